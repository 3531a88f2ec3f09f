"""`touchstone import` and `touchstone export`."""

from pathlib import Path
from typing import Annotated

import typer

from touchstone.cli import flags
from touchstone.cli.output import print_lines, warn
from touchstone.errors import Refused
from touchstone.i18n import Message, t


def import_run(
    file: Annotated[Path, typer.Argument(metavar="FILE.zip", help=t("moving.zip_help"))],
    runs: flags.RunsDir = Path("runs"),
) -> None:
    from touchstone.jobs.moving import import_zip

    try:
        source = file.open("rb")
    except OSError as error:
        raise Refused("bundle.unreadable", path=file, cause=error.strerror) from error
    with source:
        bundle_dir, left_out = import_zip(source, file.name, runs)
    if left_out:
        warn([Message("moving.left_out", names=left_out[:20])])
    print_lines([t("moving.imported", path=bundle_dir)])


def export(
    bundle: flags.BundleArgument,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help=t("cli.export_out"))] = None,
    judge: flags.ShownJudge = None,
    model: Annotated[str | None, typer.Option(metavar="ID", help=t("take_away.help_model"))] = None,
    variant: Annotated[str | None, typer.Option(metavar="ID", help=t("take_away.help_variant"))] = None,
    max_memory: flags.MaxMemory = None,
    min_speed: flags.MinSpeed = None,
    prefer: flags.Prefer = None,
    pass_mark: flags.PassMark = None,
    category: flags.Category = None,
) -> None:
    from touchstone.analysis import Standings
    from touchstone.analysis.limits import parse_limits, parse_pass_mark
    from touchstone.jobs.exporting import export_run
    from touchstone.jobs.results import open_result

    limits, mark = parse_limits(max_memory, min_speed, prefer), parse_pass_mark(pass_mark)
    out = out or Path(f"{bundle.resolve().name}.html")
    usage = export_run(
        bundle, out, lambda: Standings([open_result(bundle, judge, mark, category)], limits), model, variant
    )
    print_lines([t("cli.wrote", path=out), *usage])
