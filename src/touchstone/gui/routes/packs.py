"""`/packs/…`: a run's pack, a built-in one, or a pack file in the working folder or the runs folder."""

from pathlib import Path

from fastapi import APIRouter, Request, Response

from touchstone.errors import Refused
from touchstone.gui.library import NotFound
from touchstone.gui.own_files import own_document
from touchstone.gui.pages import Runs, page, run_page
from touchstone.pack import builtin_packs, load_pack

router = APIRouter()


def _builtin(named: str) -> Path | None:
    found = (file for id_, file in builtin_packs().items() if named in (id_, file.name, f"packs/{file.name}"))
    return next(found, None)


@router.get("/packs/runs/{name}/pack.yaml")
def pack_as_run(request: Request, runs: Runs, name: str, judge: str = "") -> Response:
    result = runs.result(name, judge)
    if result.pack is None:
        raise NotFound("rubric.run_has_no_pack", name=name)
    return run_page(request, "pack.html", result, pack=result.pack)


@router.get("/packs/{named:path}")
def pack_file(request: Request, runs: Runs, named: str) -> Response:
    if (path := own_document(named, runs.runs_dir) or _builtin(named)) is None:
        raise NotFound("rubric.no_such_pack", name=named)
    try:
        pack = load_pack(path)
    except Refused as error:
        # The loader's message quotes the file, which may be a config with a key in it.
        raise NotFound("rubric.not_a_pack", name=named) from error
    return page(request, "pack.html", pack=pack, result=None)
