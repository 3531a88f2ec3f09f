"""The API keys of a job that waits in the queue.

They lie in the user's cache, readable only by the user, since a runs folder gets shared and backed up.
They are removed when the job begins or is taken out of the queue.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from touchstone.bundle.files import once_closed, writing


def _file(token: str) -> Path:
    from platformdirs import user_cache_dir

    cache = os.environ.get("TOUCHSTONE_CACHE") or user_cache_dir("touchstone", appauthor=False)
    return Path(cache).expanduser() / "job-keys" / f"{token}.json"


def keep(token: str, keys: Mapping[str, str]) -> None:
    if not keys:
        return
    path = _file(token)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600, exist_ok=False)
        path.write_text(json.dumps(keys), encoding="ascii")


def read(token: str) -> dict[str, str]:
    """By variable."""
    try:
        keys: dict[str, str] = json.loads(_file(token).read_bytes())
    except (OSError, ValueError):
        return {}  # most jobs have none; one that misses its key is refused, and says so
    return keys


def discard(token: str) -> None:
    if os.path.exists(path := _file(token)):  # noqa: PTH110 (pathlib's raises where the cache is unreadable)
        with writing(path):
            once_closed(lambda: path.unlink(missing_ok=True))
