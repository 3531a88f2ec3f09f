"""A job's form as a page: empty, filled in from a run, or sent back with what was wrong."""

from pathlib import Path
from typing import Any

from fastapi import Response

from touchstone.analysis import Result
from touchstone.bundle.lock import running_job
from touchstone.config import holds_secret
from touchstone.errors import Busy, Refused
from touchstone.gui.forms import Fields, field_errors, form_page
from touchstone.gui.job_commands import terminal_command
from touchstone.gui.job_forms import FILE_PREFIX, JUDGE_FIELDS, NO_JUDGE, FormReader
from touchstone.gui.library import NotFound
from touchstone.gui.own_files import listed_files
from touchstone.gui.pack_files import pack_file
from touchstone.jobs.eval_again import carried_over
from touchstone.pack import Pack, builtin_packs
from touchstone.supervisor.job_records import JobRecords, new_token

FIRST_PACK = "starter"
_PUBLIC_FIELDS = (
    *(
        "bundle",
        "resume_dir",
        "add_models",
        "from_run",
        "model",
        "engine_models",
        "config_path",
        *JUDGE_FIELDS,
    ),
    *("pack_path", "variants_offered", "variant", "only", "limit", "repeats"),
    *("temperature", "max_tokens", "concurrency"),
)


def public(fields: Fields) -> Fields:
    """Those that an address or a job's record may hold."""
    return fields.only(*_PUBLIC_FIELDS)


def _last_judge(runs_dir: Path, name: str) -> Fields:
    """The judge that the latest job on this run was given."""
    forms = (
        Fields.of(record.form).only(*JUDGE_FIELDS) for record in reversed(JobRecords(runs_dir).all(name))
    )
    judge = next((form for form in forms if form.pairs), Fields())
    return Fields().plus(judge=FILE_PREFIX + path) if (path := judge.one("judge_config_path")) else judge


def with_last_judge(fields: Fields, runs_dir: Path, name: str) -> Fields:
    """A form that has a judge's field has decided, even if it is empty."""
    has_decided = any(fields.every(field) for field in JUDGE_FIELDS)
    return fields if has_decided else Fields((*fields.pairs, *_last_judge(runs_dir, name).pairs))


def plan_context(reader: FormReader) -> dict[str, Any]:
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


def pack_or_none(named: str, runs_dir: Path) -> Pack | None:
    try:
        return pack_file(named, runs_dir).load()
    except Refused:
        return None  # the plan says why, once it is chosen


def _start_context(reader: FormReader, own_packs: list[str]) -> dict[str, Any]:
    chosen, runs = reader.fields.one("pack_path"), reader.runs
    source = runs.result(reader.run("from_run").path.name) if reader.fields.one("from_run") else None
    names = [chosen if source else "", *own_packs, FIRST_PACK, *builtin_packs(), chosen]
    packs = {named: pack_or_none(named, runs.runs_dir) for named in dict.fromkeys(names) if named}
    return plan_context(reader) | {"packs": packs, "source": source}


def _typed_url(fields: Fields, refusal: Refused | None) -> str:
    """A key is never shown again, so the address that lacks one is filled in for another try."""
    if refusal and refusal.message.code == "key_needed":
        return str(refusal.message.params["url"])
    return fields.one("server_url") if refusal and not holds_secret(fields.one("server_url")) else ""


def job_form(reader: FormReader, refusal: Refused | None = None) -> Response:
    """The form that these fields belong to, filled in, with the refusal beside its field."""
    fields, runs, files, takes_only_files = public(reader.fields), reader.runs, listed_files(), False
    context: dict[str, Any]
    if fields.one("bundle"):
        template, context = "choose_judge.html", {"result": runs.result(reader.run("bundle").path.name)}
    elif fields.one("resume_dir"):
        run = reader.run("resume_dir")
        template, context, takes_only_files = "resume.html", {"run": run}, run.is_imported
    else:
        template, context = "config.html", _start_context(reader, files.packs)
    return form_page(
        template,
        fields,
        409 if isinstance(refusal, Busy) else 422 if refusal else 200,
        fields=fields,
        errors=field_errors(refusal),
        typed_url=_typed_url(reader.fields, refusal),
        servers=[] if takes_only_files else reader.servers.statuses(),
        files=files,
        job=running_job(runs.runs_dir),
        once=new_token(),
        file_prefix=FILE_PREFIX,
        no_judge=NO_JUDGE,
        **context,
    )


def as_that_run(result: Result, pack_name: str, runs_dir: Path) -> Fields:
    """The start form's fields. What the run left out stays out, and what its pack has gained comes in."""
    manifest, before, now = result.manifest, result.pack, pack_or_none(pack_name, runs_dir)
    concurrency = manifest.concurrency if manifest.concurrency > 1 else None
    numbers = {"repeats": manifest.repeats, "limit": manifest.limit, "concurrency": concurrency}
    pairs = [("from_run", result.name), ("pack_path", pack_name)]
    pairs += [(name, str(n)) for name, n in (numbers | manifest.sampling_flags).items() if n is not None]
    if before and now:
        pairs += [("variant", id_) for id_ in carried_over(manifest.variants, before.variants, now.variants)]
        if manifest.only and not manifest.limit:
            pairs.append(("only", ", ".join(carried_over(manifest.only, before.prompts, now.prompts))))
    return public(with_last_judge(Fields.of(pairs), runs_dir, result.name))
