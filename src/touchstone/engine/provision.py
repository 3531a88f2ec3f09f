"""Programs from conda-forge, installed into the cache with no conda and no compiler."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from touchstone.engine.plan import size_text
from touchstone.engine.store import Store
from touchstone.errors import Refused
from touchstone.extras import require_extra
from touchstone.i18n import Message
from touchstone.progress import Progress

OLLAMA_VERSION = "0.24.0"  # known to import safetensors


def find_ollama(store: Store, progress: Progress) -> Path:
    return provide("ollama", OLLAMA_VERSION, _ollama_specs, store, progress)


def provide(
    program: str, version: str, specs: Callable[[], Sequence[str]], store: Store, progress: Progress
) -> Path:
    """`program` from PATH, else from the first of the package `specs` that this machine can install."""
    if on_path := shutil.which(program):
        return Path(on_path)
    prefix = store.programs / f"{program}-{version}"
    if installed := _installed(program, prefix):
        return installed
    require_extra("engine", "rattler")
    with store.locked(progress):
        if not _installed(program, prefix):
            _install(program, specs(), prefix, progress)
    if installed := _installed(program, prefix):
        return installed
    raise Refused("engine.install_failed", program=program, detail=prefix)


def _ollama_specs() -> list[str]:
    from rattler import VirtualPackage

    if sys.platform == "darwin":
        builds = ["metal*", "*"]
    elif any(package.into_generic().name.normalized == "__cuda" for package in VirtualPackage.detect()):
        builds = ["cuda*", "cpu*"]
    else:
        builds = ["cpu*"]
    return [f"ollama =={OLLAMA_VERSION} {build}" for build in builds]


def _installed(program: str, prefix: Path) -> Path | None:
    folders = os.pathsep.join(str(prefix / folder) for folder in ("bin", "Library/bin"))
    found = shutil.which(program, path=folders)
    return Path(found) if found and (prefix / "complete").exists() else None


def _install(program: str, specs: Sequence[str], prefix: Path, progress: Progress) -> None:
    import asyncio

    scratch = prefix.with_name("scratch")
    for leftover in (prefix, scratch):
        shutil.rmtree(leftover, ignore_errors=True)
    progress.stage("preparing", Message("engine.resolving", program=program))
    try:
        asyncio.run(_solve_and_link(program, specs, prefix, scratch, progress))
    except Exception as error:  # rattler's errors have no base class of their own
        raise Refused("engine.install_failed", program=program, detail=error) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    (prefix / "complete").touch()


async def _solve_and_link(
    program: str, specs: Sequence[str], prefix: Path, scratch: Path, progress: Progress
) -> None:
    from rattler import Gateway, VirtualPackage, install, solve
    from rattler.exceptions import SolverError

    gateway, machine = Gateway(cache_dir=scratch / "index"), VirtualPackage.detect()
    for spec in specs:
        try:
            packages = await solve(["conda-forge"], [spec], gateway=gateway, virtual_packages=machine)
            break
        except SolverError:
            if spec == specs[-1]:
                raise
    size = size_text(sum(package.size or 0 for package in packages))
    progress.stage("preparing", Message("engine.installing", program=program, size=size))
    await install(packages, prefix, cache_dir=scratch / "packages", show_progress=False)
