"""`touchstone eval`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from touchstone.cli import flags, table_flags
from touchstone.cli.endings import conclude, resumable, resume_arguments
from touchstone.cli.output import say, warn
from touchstone.errors import Refused
from touchstone.i18n import t
from touchstone.views.commands import command_line

if TYPE_CHECKING:
    from touchstone.analysis import Result
    from touchstone.run.spec import EvalSpec

NEED_A_JUDGE = ("tables.some_checked", "tables.none_checked")  # untrue once a function checks every answer


def evaluate(
    pack: Annotated[str | None, typer.Option("--pack", metavar="NAME|FILE", help=t("cli.pack"))] = None,
    config: flags.ConfigFile = None,
    url: flags.Url = None,
    models: flags.Models = None,
    run_dir: flags.RunDir = None,
    out: flags.OutDir = None,
    resume: Annotated[Path | None, typer.Option(metavar="DIR", help=t("cli.resume"))] = None,
    variants: Annotated[
        list[str] | None, typer.Option("--variant", metavar="ID", help=t("cli.variants"))
    ] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="IDS", help=t("cli.only"))] = None,
    repeats: Annotated[int | None, typer.Option(metavar="N", help=t("cli.repeats"))] = None,
    checks: flags.Checks = None,
    no_check: flags.NoCheck = False,
    judge: Annotated[str | None, typer.Option("--judge", metavar="MODEL", help=t("cli.judge_after"))] = None,
    judge_url: Annotated[str | None, typer.Option(metavar="URL", help=t("cli.judge_url"))] = None,
    judge_config: flags.JudgeConfigFile = None,
    no_judge: Annotated[bool, typer.Option("--no-judge", help=t("run.flag_no_judge"))] = False,
    from_run: Annotated[Path | None, typer.Option("--from", metavar="RUN", help=t("run.flag_from"))] = None,
    same_model: Annotated[bool, typer.Option("--same-model", help=t("run.flag_same_model"))] = False,
    system_prompts: Annotated[
        list[Path] | None, typer.Option("--system-prompt", metavar="FILE", help=t("run.flag_system_prompt"))
    ] = None,
    temperature: Annotated[float | None, typer.Option(metavar="T", help=t("run.flag_temperature"))] = None,
    max_tokens: Annotated[int | None, typer.Option(metavar="N", help=t("run.flag_max_tokens"))] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help=t("run.flag_limit"))] = None,
    concurrency: Annotated[int | None, typer.Option(metavar="N", help=t("run.flag_concurrency"))] = None,
    columns: table_flags.Columns = None,
    answers: table_flags.Answers = None,
    template: table_flags.Template = None,
    first_option: table_flags.FirstOption = None,
    header: table_flags.Header = None,
    as_json: flags.AsJson = False,
) -> None:
    from touchstone.cli.progress import shown_progress
    from touchstone.jobs.evaluate import EvalJob
    from touchstone.run.spec import EvalSpec
    from touchstone.views.find_hints import hint_before

    if judge_url and not (judge or judge_config):
        raise Refused("cli.judge_url_alone")
    spec = EvalSpec(
        choice=flags.chosen_models(config, url, models, resuming=bool(resume or from_run or answers)),
        variants=variants or (),
        only=[id_.strip() for ids in only or () for id_ in ids.split(",") if id_.strip()],
        limit=limit,
        repeats=repeats,
        temperature=temperature,
        max_tokens=max_tokens,
        concurrency=concurrency,
        system_prompt_files=system_prompts or (),
        checks=checks or (),
        no_checks=no_check,
        run_dir=run_dir,
        runs_dir=out,
        resume=resume,
        from_run=from_run,
        same_model=same_model,
        judge=flags.chosen_judge(judge_config, judge) if judge or judge_config else None,
        judge_url=judge_url,
        no_judge=no_judge,
    )
    spec = _with_pack(spec, pack, answers or [], columns, template, first_option, header)
    job: EvalJob | None = None
    judged = {"judge": judge, "judge_url": judge_url, "judge_config": judge_config}

    def again() -> list[object]:
        switches = ["--no-judge"] * no_judge + ["--json"] * as_json if job and job.has_begun else []
        return [*resume_arguments("eval", job, config, **judged), *switches]

    with resumable(again), shown_progress() as progress:
        job = EvalJob(spec, progress)
        if hint := hint_before(spec, job.lineup.manifest, flags.given(**judged)):
            progress.note(hint)
        outcome = job.run(progress)
    conclude(outcome, again, as_json=as_json)
    _say_what_next(job.lineup.bundle_dir, outcome.result, from_run)


def _with_pack(
    spec: "EvalSpec",
    name: str | None,
    answers: list[str],
    columns: list[str] | None,
    template: str | None,
    first_option: int | None,
    header: table_flags.YesOrNo | None,
) -> "EvalSpec":
    from touchstone.run.prompts import open_with_answers, refuse_unless_a_table

    options = table_flags.import_options(columns, template, first_option, header)
    pack, summary, warnings = open_with_answers(name, options, answers, spec) or (None, (), ())
    given = {"--column": columns, "--template": template, "--first-option": first_option, "--header": header}
    refuse_unless_a_table(pack, given)
    for line in summary:
        if not (line.key in NEED_A_JUDGE and spec.names_checks):
            say(line)
    warn(warnings)
    return replace(spec, pack=pack)


def _say_what_next(bundle_dir: Path, result: "Result", from_run: Path | None) -> None:
    from touchstone.analysis import Standings
    from touchstone.views.find_hints import hint_after

    say("\n" + t("cli.saved", path=bundle_dir))
    if hint := hint_after(Standings([result])):
        say(f"{hint.words} {hint.command}")
    if result.judge is None:
        command = command_line("judge", "--bundle", bundle_dir, "--judge-model", "MODEL")
        say(t("cli.next_judge", command=command))
    if len(result.cells) > 1:
        say(t("cli.next_compare", command=command_line("compare", bundle_dir)))
    if from_run:
        say(t("run.next_diff", command=command_line("diff", from_run, bundle_dir)))
