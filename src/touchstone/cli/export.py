"""`touchstone export`."""

from pathlib import Path
from typing import Annotated

import typer

from touchstone.cli import flags
from touchstone.cli.output import print_lines
from touchstone.i18n import t


def export(
    bundle: flags.BundleArgument,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help=t("cli.export_out"))] = None,
    judge: flags.ShownJudge = None,
) -> None:
    from touchstone.jobs.exporting import export_run

    out = out or Path(f"{bundle.resolve().name}.html")
    export_run(bundle, out, judge)
    print_lines([t("cli.wrote", path=out)])
