"""`touchstone eval`."""

from pathlib import Path
from typing import Annotated

import typer

from touchstone.cli import flags
from touchstone.cli.endings import conclude, resumable, resume_arguments
from touchstone.cli.output import command_line, say
from touchstone.errors import Refused
from touchstone.i18n import t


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
    judge: Annotated[str | None, typer.Option("--judge", metavar="MODEL", help=t("cli.judge_after"))] = None,
    judge_url: Annotated[str | None, typer.Option(metavar="URL", help=t("cli.judge_url"))] = None,
    judge_config: flags.JudgeConfigFile = None,
) -> None:
    from touchstone.cli.progress import shown_progress
    from touchstone.jobs.eval_plan import EvalRequest
    from touchstone.jobs.evaluate import EvalJob

    if judge_url and not (judge or judge_config):
        raise Refused("cli.judge_url_alone")
    request = EvalRequest(
        pack=flags.chosen_pack(pack),
        choice=flags.chosen_models(config, url, models, resuming=resume is not None),
        variants=variants or (),
        only=[id_.strip() for ids in only or () for id_ in ids.split(",") if id_.strip()],
        repeats=repeats,
        run_dir=run_dir,
        runs_dir=out,
        resume=resume,
        judge=flags.chosen_judge(judge_config, judge) if judge or judge_config else None,
        judge_url=judge_url,
    )
    job: EvalJob | None = None

    def again() -> list[object]:
        return resume_arguments(
            "eval", job, config, judge=judge, judge_url=judge_url, judge_config=judge_config
        )

    with resumable(again), shown_progress() as progress:
        job = EvalJob(request, progress)
        outcome = job.run(progress)
    conclude(outcome, again)
    say("\n" + t("cli.saved", path=job.bundle_dir))
    if outcome.result.judge is None:
        say(
            t(
                "cli.next_judge",
                command=command_line("judge", "--bundle", job.bundle_dir, "--judge-model", "MODEL"),
            )
        )
    if len(outcome.result.cells) > 1:
        say(t("cli.next_compare", command=command_line("compare", job.bundle_dir)))
