"""The application in a quiet web server."""

from pathlib import Path

import uvicorn

from touchstone.gui.app import create_app
from touchstone.gui.library import EXAMPLE_DIR

_SHUTDOWN_WAIT_S = 2


def server_for(runs_dir: Path, example_dir: Path = EXAMPLE_DIR) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(runs_dir, example_dir),
        log_level="warning",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_WAIT_S,
    )
    return uvicorn.Server(config)
