"""`/config`: choosing models, a pack and a judge. The choice is in the address, so a reload keeps it."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response

from touchstone.bundle.lock import running_job
from touchstone.errors import Refused
from touchstone.gui.forms import Asked
from touchstone.gui.job_commands import equivalent
from touchstone.gui.job_forms import FILE_PREFIX, Fields, eval_wish, judge_wish
from touchstone.gui.own_files import listed_files, pack_named
from touchstone.gui.pages import Runs, page
from touchstone.gui.server_choices import look_around
from touchstone.pack import Pack, builtin_packs

router = APIRouter()

FIRST_PACK = "starter"


def _plan(fields: Fields, runs_dir: Path) -> dict[str, Any]:
    """What would be done, or what is still missing. It asks no server."""
    job = running_job(runs_dir)
    try:
        wish, judge = eval_wish(fields, runs_dir), judge_wish(fields, runs_dir)
    except Refused as refusal:
        return {"job": job, "wish": None, "problem": refusal.message}
    command, models_file = equivalent(wish, judge, runs_dir)
    warnings = [*wish.pack.warnings, *(wish.config.warnings if wish.config else ())]
    warnings += judge.config.warnings if judge else []
    return {
        **{"job": job, "wish": wish, "judge": judge},
        **{"command": command, "models_file": models_file, "warnings": warnings},
    }


def _pack_or_none(named: str, runs_dir: Path) -> Pack | None:
    try:
        return pack_named(named, runs_dir)[0]
    except Refused:
        return None  # the plan says why, once it is chosen


def _choices(fields: Fields) -> dict[str, Any]:
    return {"fields": fields, "found": look_around(), "files": listed_files(), "file_prefix": FILE_PREFIX}


@router.get("/config")
def configure(request: Request, runs: Runs, fields: Asked) -> Response:
    fields = fields.with_default("pack_path", FIRST_PACK)
    choices = _choices(fields)
    names = [*choices["files"].packs, FIRST_PACK, *builtin_packs(), fields.one("pack_path")]
    packs = {named: _pack_or_none(named, runs.runs_dir) for named in dict.fromkeys(names)}
    return page(request, "config.html", packs=packs, **choices, **_plan(fields, runs.runs_dir))


@router.get("/config/plan")
def plan(request: Request, runs: Runs, fields: Asked) -> Response:
    return page(request, "_plan.html", **_plan(fields, runs.runs_dir))


@router.get("/config/judge/{name}")
def choose_judge(request: Request, runs: Runs, fields: Asked, name: str) -> Response:
    runs.locate(name, to_write=True)
    job = running_job(runs.runs_dir)
    return page(request, "choose_judge.html", result=runs.result(name), job=job, **_choices(fields))


@router.get("/config/resume/{name}")
def choose_config(request: Request, runs: Runs, name: str) -> Response:
    runs.locate(name, to_write=True)
    job = running_job(runs.runs_dir)
    return page(request, "choose_config.html", name=name, job=job, files=listed_files())
