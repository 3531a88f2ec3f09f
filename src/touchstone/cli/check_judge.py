"""`touchstone check-judge`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from touchstone.cli import flags
from touchstone.cli.endings import resumable
from touchstone.cli.output import print_json, print_lines
from touchstone.errors import GATE_FAILED
from touchstone.i18n import t


def check_judge(
    judge_config: flags.JudgeConfigFile = None,
    url: flags.JudgeUrl = None,
    judge_model: flags.JudgeModel = None,
    pack: Annotated[str | None, typer.Option("--pack", metavar="NAME|FILE", help=t("cli.check_pack"))] = None,
    bundle: Annotated[Path | None, typer.Option(metavar="DIR", help=t("cli.check_bundle"))] = None,
    runs: flags.RunsDir = Path("runs"),
    as_json: flags.AsJson = False,
) -> None:
    from touchstone.cli.progress import shown_progress
    from touchstone.jobs.judge_check import check_judge_job
    from touchstone.views.as_json import check_json
    from touchstone.views.terminal.judge_check import check_lines

    config, anchors = flags.chosen_judge(judge_config, judge_model), flags.chosen_pack(pack)
    with resumable(lambda: sys.argv[1:]), shown_progress() as progress:
        check = check_judge_job(config, url, anchors, bundle, runs, progress)
    if as_json:
        print_json(check_json(check))
    else:
        print_lines(check_lines(check))
    if check.rating == "unusable":
        raise typer.Exit(GATE_FAILED)
