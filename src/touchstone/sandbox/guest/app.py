"""The sandbox's entry point. This folder is compiled into WebAssembly, and never imported on the host."""

import contextlib
import importlib
import json
import pkgutil
import sys
import warnings

import wit_world  # type: ignore[import-not-found]
from trial import run_trial  # type: ignore[import-not-found]

# They act as they are imported, or need a screen.
_LEFT_OUT = {"antigravity", "this", "idlelib", "tkinter", "turtledemo", "pydoc_data", "_pyrepl", "test"}


def _preload(name: str) -> None:
    """The sandbox has no files to import from, so its snapshot must hold the standard library."""
    with contextlib.suppress(Exception):  # some modules need what WebAssembly lacks
        module = importlib.import_module(name)
        for part in pkgutil.iter_modules(getattr(module, "__path__", [])):
            if not part.name.startswith("__"):
                _preload(f"{name}.{part.name}")


warnings.simplefilter("ignore")
for _name in sorted(sys.stdlib_module_names - _LEFT_OUT):
    _preload(_name)
sys.path.clear()


class WitWorld(wit_world.WitWorld):  # type: ignore[misc]
    def run(self, job: str) -> str:
        return json.dumps(run_trial(**json.loads(job)))
