"""`touchstone show`."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from touchstone.cli import flags
from touchstone.cli.output import print_json, print_lines, say
from touchstone.errors import GATE_FAILED, Refused
from touchstone.i18n import t

if TYPE_CHECKING:
    from touchstone.analysis import Cell


class Required(StrEnum):
    yes = "yes"
    limited = "limited"


def _gate(cells: Sequence["Cell"], required: Required) -> None:
    """An unjudged or incomplete cell does not pass, and neither does a run with no cell."""
    from touchstone.analysis.as_good import beside_current

    cells = [cell for cell in cells if not cell.is_current]  # it is what the others are held against
    short = {cell: cell.reason for cell in cells if cell.verdict not in ("yes", required.value)}
    for found in filter(None, map(beside_current, cells)):
        if found.cell not in short and (why := found.why_not):
            short[found.cell] = why
    for cell, reason in short.items():
        say(t("cli.requirement_missed", cell=cell.label, required=required.value, reason=reason))
    if short or not cells:
        raise typer.Exit(GATE_FAILED)


def _show_sweep(bundle: Path, model: str | None, *, as_json: bool) -> None:
    from touchstone.jobs.sweep import open_sweep
    from touchstone.views.sweep import sweep_json, sweep_lines

    sweep = open_sweep(bundle).only(model)
    if as_json:
        print_json(sweep_json(sweep))
    else:
        print_lines(sweep_lines(sweep))


def show(
    bundle: flags.BundleArgument,
    as_json: flags.AsJson = False,
    prompt: Annotated[str | None, typer.Option(metavar="ID", help=t("cli.show_prompt"))] = None,
    model: Annotated[str | None, typer.Option(metavar="ID", help=t("cli.show_model"))] = None,
    variant: Annotated[str | None, typer.Option(metavar="ID", help=t("cli.show_variant"))] = None,
    judge: flags.ShownJudge = None,
    require: Annotated[Required | None, typer.Option(help=t("cli.require"))] = None,
    category: flags.Category = None,
    failed: Annotated[bool, typer.Option("--failed", help=t("pick.help_failed"))] = False,
    details: flags.Details = False,
    pass_mark: flags.PassMark = None,
    max_memory: flags.MaxMemory = None,
    min_speed: flags.MinSpeed = None,
    prefer: flags.Prefer = None,
) -> None:
    from touchstone.analysis import Standings
    from touchstone.analysis.limits import parse_limits, parse_pass_mark
    from touchstone.bundle import read_manifest
    from touchstone.jobs.results import open_result
    from touchstone.views.as_json import answer_json, result_json
    from touchstone.views.terminal.answers import failed_lines, prompt_lines
    from touchstone.views.terminal.result import scorecard_lines

    if read_manifest(bundle).kind == "sweep":
        unfit = flags.given(prompt=prompt, variant=variant, judge=judge, require=require, category=category)
        unfit += flags.given(
            failed=failed, pass_mark=pass_mark, max_memory=max_memory, min_speed=min_speed, prefer=prefer
        )
        if unfit:
            raise Refused("sweep.not_for_a_sweep", path=bundle, flags=unfit[::2])
        _show_sweep(bundle, model, as_json=as_json)
        return
    limits = parse_limits(max_memory, min_speed, prefer)
    result = open_result(bundle, judge, parse_pass_mark(pass_mark), category)
    cells = result.select(model, variant)
    standings = Standings([result], limits, cells)
    if prompt is not None and prompt not in result.prompt_ids:
        raise Refused("cli.unknown_prompt", name=prompt, known=result.prompt_ids[:30])
    if as_json:
        shown = result_json(standings)
        if prompt or failed:
            answers = (a for cell in cells for a in cell.answers if prompt in (None, a.key.prompt_id))
            shown["answers"] = [
                answer_json(result, answer) for answer in answers if answer.failed or not failed
            ]
        print_json(shown)
    elif prompt:
        print_lines(prompt_lines(result, cells, prompt, failed=failed))
    elif failed:
        print_lines(failed_lines(standings))
    else:
        print_lines(scorecard_lines(standings, details=details))
    if require:
        leader = standings.search and standings.search.leader  # a search is asked for one set-up
        _gate([leader.cell] if leader and leader.cell else cells, require)
