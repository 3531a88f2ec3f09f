"""A run as a zip, out and in, and the trash."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from touchstone.bundle import list_runs, locate_run, read_manifest
from touchstone.bundle.archive import MOST_BYTES, too_large, write_zip
from touchstone.bundle.trash import TRASH_DIR, move_into
from touchstone.errors import Refused
from touchstone.gui.forms import Posted
from touchstone.gui.library import NotFound
from touchstone.gui.own_files import near
from touchstone.gui.pages import Runs, page, saved_as
from touchstone.jobs.moving import delete_run, import_zip
from touchstone.views.links import Links

router = APIRouter()

_BLOCK_BYTES = 1 << 20


def _zipped(bundle_dir: Path) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as file:
        write_zip(bundle_dir, file)
        file.seek(0)
        while block := file.read(_BLOCK_BYTES):
            yield block


@router.get("/zip/{name}")
def download(runs: Runs, name: str) -> Response:
    read_manifest(bundle_dir := runs.locate(name))
    return StreamingResponse(
        _zipped(bundle_dir), media_type="application/zip", headers=saved_as(f"{name}.zip")
    )


@router.get("/import")
def import_and_trash(request: Request, runs: Runs, deleted: str = "") -> Response:
    trash_dir = runs.runs_dir / TRASH_DIR
    trashed = [path.name for path in list_runs(trash_dir)]
    return page(request, "import.html", trashed=trashed, trash_dir=near(trash_dir), deleted=deleted)


@router.post("/runs/import")
async def upload(request: Request, runs: Runs) -> Response:
    if int(request.headers.get("content-length", 0)) > MOST_BYTES + _BLOCK_BYTES:
        raise too_large("zip")
    async with request.form(max_files=1) as form:
        if not isinstance(file := form.get("file"), UploadFile) or not file.filename:
            raise Refused("moving.no_file")
        bundle_dir, _ = await run_in_threadpool(import_zip, file.file, file.filename, runs.runs_dir)
    return RedirectResponse(Links().run("result", bundle_dir.name), 303)


@router.post("/runs/delete")
def delete(runs: Runs, fields: Posted) -> Response:
    trashed = delete_run(runs.locate(fields.one("name"), to_write=True))
    return RedirectResponse(f"/import?{urlencode({'deleted': trashed.name})}", 303)


@router.post("/runs/restore")
def restore(runs: Runs, fields: Posted) -> Response:
    if (trashed := locate_run(runs.runs_dir / TRASH_DIR, fields.one("name"))) is None:
        raise NotFound("gui.no_such_run", name=fields.one("name"))
    move_into(trashed, runs.runs_dir)
    return RedirectResponse("/", 303)
