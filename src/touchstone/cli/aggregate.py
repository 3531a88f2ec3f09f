"""`touchstone aggregate`."""

from pathlib import Path
from typing import Annotated

import typer

from touchstone.cli import flags
from touchstone.cli.output import print_json, print_lines, say, warn
from touchstone.i18n import Message, t


def aggregate(
    runs: flags.RunsDir = Path("runs"),
    judge: flags.ShownJudge = None,
    as_json: flags.AsJson = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help=t("cli.aggregate_out"))] = None,
) -> None:
    from touchstone.analysis.aggregate import aggregate as grouped
    from touchstone.jobs.exporting import save_export
    from touchstone.jobs.reading import open_all
    from touchstone.views.as_json import aggregate_json
    from touchstone.views.tables import aggregate_csv
    from touchstone.views.terminal.comparison import aggregate_lines

    damaged: dict[str, Message] = {}
    groups = grouped(open_all(runs, judge, damaged))
    warn(damaged.values())
    if out:
        save_export(out, aggregate_csv(groups))
        say(t("cli.wrote", path=out))
    if as_json:
        print_json(aggregate_json(groups, damaged))
    else:
        print_lines(aggregate_lines(groups))
