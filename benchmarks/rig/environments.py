"""An environment for each tool, kept in the user's cache. touchstone's holds its base install."""

import subprocess
import sys
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

ROOT = Path(__file__).resolve().parents[2]
_FOLDER = user_cache_path("touchstone") / "benchmarks"
PEERS = {"llama-benchy": ["llama-benchy==0.4.0"], "inspect": ["inspect-ai==0.3.298", "openai"]}
_OURS = ["--constraint", ROOT / "requirements.txt", "--reinstall-package", "touchstone-eval", ROOT]


def _uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


@cache
def program(name):
    """The path of a tool's command. touchstone is installed afresh from this checkout."""
    folder = _FOLDER / name
    stamp, wanted = folder / "installed", PEERS.get(name, _OURS)
    if name not in PEERS or not stamp.exists() or stamp.read_text() != str(wanted):
        print(f"Installing {name} into {folder}", file=sys.stderr)
        _uv("venv", "--clear", "--python", sys.executable, folder)
        _uv("pip", "install", "--compile-bytecode", "--python", folder / "bin/python", *wanted)
        stamp.write_text(str(wanted))
    return folder / "bin" / name


def installed_bytes(name):
    """With compiled bytecode, as pip leaves it, and without Python itself."""
    files = (program(name).parents[1] / "lib").rglob("*")
    return sum(file.stat().st_size for file in files if file.is_file())
