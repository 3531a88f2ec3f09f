"""`/config`: the forms that start a job. A form's choices are in its address, so a reload keeps them."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from touchstone.bundle.lock import running_job
from touchstone.config import holds_secret
from touchstone.errors import Busy, Refused
from touchstone.gui.forms import Asked, Fields, Posted, field_errors, form_page
from touchstone.gui.job_commands import terminal_command
from touchstone.gui.job_forms import FILE_PREFIX, JUDGE_FIELDS, NO_JUDGE, FormReader
from touchstone.gui.library import NotFound
from touchstone.gui.own_files import listed_files
from touchstone.gui.pack_files import pack_file, working_pack_of
from touchstone.gui.pages import Runs
from touchstone.gui.server_choices import Servers
from touchstone.pack import Pack, builtin_packs
from touchstone.supervisor.job_records import JobRecords, new_token

router = APIRouter()

FIRST_PACK = "starter"


def public(fields: Fields) -> Fields:
    """Those that an address or a job's record may hold."""
    return fields.without("server_url", "server_key", "forget_server", "once", "queue")


def last_judge(runs_dir: Path, name: str) -> Fields:
    """The judge that the latest job on this run was given."""
    forms = (
        Fields.of(record.form).only(*JUDGE_FIELDS) for record in reversed(JobRecords(runs_dir).all(name))
    )
    judge = next((form for form in forms if form.pairs), Fields())
    return Fields().plus(judge=FILE_PREFIX + path) if (path := judge.one("judge_config_path")) else judge


def with_last_judge(fields: Fields, runs_dir: Path, name: str) -> Fields:
    """A form that has a judge's field has decided, even if it is empty."""
    has_decided = any(fields.every(field) for field in JUDGE_FIELDS)
    return fields if has_decided else Fields((*fields.pairs, *last_judge(runs_dir, name).pairs))


def _plan(reader: FormReader) -> dict[str, Any]:
    """What would be done, or what is still missing. It asks no server."""
    try:
        form = reader.evaluation()
    except NotFound:
        raise
    except Refused as refusal:
        return {"form": None, "problem": refusal.message}
    documents = (form.pack, form.models.config, form.judge and form.judge.config)
    warnings = [warning for document in documents if document for warning in document.warnings]
    return {"form": form, "command": terminal_command(form, reader.runs.runs_dir), "warnings": warnings}


def _pack_or_none(named: str, runs_dir: Path) -> Pack | None:
    try:
        return pack_file(named, runs_dir).load()
    except Refused:
        return None  # the plan says why, once it is chosen


def job_form(reader: FormReader, refusal: Refused | None = None) -> Response:
    """The form that these fields belong to, filled in, with the refusal beside its field."""
    fields, runs, files = public(reader.fields), reader.runs, listed_files()
    # A key is never shown again, so the address that lacks one is filled in for another try.
    typed_url = reader.fields.one("server_url")
    if refusal and refusal.message.code == "key_needed":
        typed_url = str(refusal.message.params["url"])
    context: dict[str, Any] = {
        **{"fields": fields, "errors": field_errors(refusal), "files": files, "once": new_token()},
        **{"job": running_job(runs.runs_dir), "file_prefix": FILE_PREFIX, "no_judge": NO_JUDGE},
        "typed_url": "" if holds_secret(typed_url) or not refusal else typed_url,
    }
    if fields.one("bundle"):
        template, context["result"] = "choose_judge.html", runs.result(reader.run("bundle").path.name)
    elif fields.one("resume_dir"):
        template, context["run"] = "resume.html", reader.run("resume_dir")
    else:
        names = [fields.one("pack_path")] if fields.one("from_run") else []
        names += [*files.packs, FIRST_PACK, *builtin_packs(), fields.one("pack_path")]
        packs = {named: _pack_or_none(named, runs.runs_dir) for named in dict.fromkeys(names) if named}
        source = runs.result(reader.run("from_run").path.name) if fields.one("from_run") else None
        template, context = "config.html", context | _plan(reader) | {"packs": packs, "source": source}
    status = 409 if isinstance(refusal, Busy) else 422 if refusal else 200
    takes_only_files = "run" in context and context["run"].is_imported
    servers = [] if takes_only_files else reader.servers.statuses()
    return form_page(template, fields, status, servers=servers, **context)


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
    context = _plan(FormReader(fields, runs, servers))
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
    manifest, flags = result.manifest, result.manifest.sampling_flags
    named = fields.one("pack_path") or working_pack_of(result, runs.runs_dir).named
    numbers = {"repeats": manifest.repeats, "limit": manifest.limit, **flags}
    numbers["concurrency"] = manifest.concurrency if manifest.concurrency > 1 else None
    filled = Fields().plus(
        from_run=name, pack_path=named, only=", ".join(() if manifest.limit else manifest.only or ())
    )
    filled = filled.plus(**{field: str(value) for field, value in numbers.items() if value is not None})
    left_out = set(result.pack.variants if result.pack else ()).difference(manifest.variants)
    if left_out and (pack := _pack_or_none(named, runs.runs_dir)):
        filled = Fields((*filled.pairs, *(("variant", id_) for id_ in pack.variants if id_ not in left_out)))
    return RedirectResponse(public(with_last_judge(filled, runs.runs_dir, name)).address("/config"), 303)
