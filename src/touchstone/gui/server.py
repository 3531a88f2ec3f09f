"""The application in a quiet web server."""

import gc
import threading
from pathlib import Path

import uvicorn

from touchstone.gui.app import create_app
from touchstone.gui.library import EXAMPLE_DIR
from touchstone.views.rendering import compile_templates

_SHUTDOWN_WAIT_S = 2
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def prepare_process() -> None:
    """For a process that only serves pages. Reading a big run makes many objects and next to no garbage."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 2, 2)
    threading.Thread(target=compile_templates, daemon=True).start()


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
