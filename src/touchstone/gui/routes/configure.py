"""`/config`: the forms that start a job. A form's choices are in its address, so a reload keeps them."""

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from touchstone.bundle.lock import running_job
from touchstone.errors import Refused
from touchstone.gui.forms import Asked, Posted, form_page
from touchstone.gui.job_forms import FormReader
from touchstone.gui.job_pages import FIRST_PACK, as_that_run, job_form, plan_context, public, with_last_judge
from touchstone.gui.pack_files import working_pack_of
from touchstone.gui.pages import Runs
from touchstone.gui.server_choices import Servers

router = APIRouter()


@router.get("/config")
def configure(runs: Runs, servers: Servers, fields: Asked) -> Response:
    if not (fields.one("pack_path") or fields.one("bundle") or fields.one("resume_dir")):
        fields = fields.plus(pack_path=FIRST_PACK)
    return job_form(FormReader(fields, runs, servers))


@router.post("/config")
def change_servers(runs: Runs, servers: Servers, fields: Posted) -> Response:
    """Connects to a typed server or forgets one, and shows the form again. A post, for the key's sake."""
    try:
        if url := fields.one("forget_server"):
            servers.forget(url)
        elif url := fields.one("server_url"):
            servers.add(url, fields.one("server_key"))
    except Refused as refusal:
        return job_form(FormReader(fields, runs, servers), refusal)
    return RedirectResponse(public(fields).address("/config"), 303)


@router.get("/runs/eval")
@router.get("/runs/judge")
@router.get("/queue/retry")
def refused_form(fields: Asked) -> Response:
    """Where a link on a form that came back refused leads, such as the one to the other language."""
    return RedirectResponse(public(fields).address("/config"), 303)


@router.get("/config/plan")
def plan(runs: Runs, servers: Servers, fields: Asked) -> Response:
    context = plan_context(FormReader(fields, runs, servers))
    return form_page("_plan.html", public(fields), 200, job=running_job(runs.runs_dir), **context)


@router.get("/config/judge/{name}")
def choose_judge(runs: Runs, servers: Servers, fields: Asked, name: str) -> Response:
    fields = with_last_judge(fields.without("bundle"), runs.runs_dir, name).plus(bundle=name)
    return job_form(FormReader(fields, runs, servers))


@router.get("/config/resume/{name}")
def resume(runs: Runs, servers: Servers, fields: Asked, name: str) -> Response:
    """With `add_models=1`, the form that adds models to the run."""
    fields = with_last_judge(fields.without("resume_dir"), runs.runs_dir, name).plus(resume_dir=name)
    return job_form(FormReader(fields, runs, servers))


@router.get("/config/again/{name}")
def run_again(runs: Runs, fields: Asked, name: str) -> Response:
    """The start form, filled in as that run was, with its pack's file as it is now."""
    result = runs.result(runs.locate(name, to_write=True).name)
    named = fields.one("pack_path") or working_pack_of(result, runs.runs_dir).named
    return RedirectResponse(as_that_run(result, named, runs.runs_dir).address("/config"), 303)
