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
    short = [cell for cell in cells if cell.verdict not in ("yes", required.value)]
    for cell in short:
        say(t("cli.requirement_missed", cell=cell.label, required=required.value, reason=cell.reason))
    if short or not cells:
        raise typer.Exit(GATE_FAILED)


def _show_sweep(bundle: Path, model: str | None, *, as_json: bool) -> None:
    from touchstone.jobs.sweep import open_sweep
    from touchstone.views.sweep_files import sweep_json
    from touchstone.views.terminal.sweep import sweep_lines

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
) -> None:
    from touchstone.bundle import read_manifest
    from touchstone.jobs.reading import open_result
    from touchstone.views.as_json import answer_json, result_json
    from touchstone.views.terminal.result import prompt_lines, scorecard_lines

    if read_manifest(bundle).kind == "sweep":
        if unfit := flags.given(prompt=prompt, variant=variant, judge=judge, require=require)[::2]:
            raise Refused("sweep.not_for_a_sweep", path=bundle, flags=unfit)
        _show_sweep(bundle, model, as_json=as_json)
        return
    result = open_result(bundle, judge)
    cells = result.select(model, variant)
    if prompt is not None and prompt not in result.prompt_ids:
        raise Refused("cli.unknown_prompt", name=prompt, known=result.prompt_ids[:30])
    if as_json:
        answers = [
            answer_json(result, a) for cell in cells for a in cell.answers_by_prompt.get(prompt or "", ())
        ]
        print_json(result_json(result, cells) | ({"answers": answers} if prompt else {}))
    else:
        print_lines(prompt_lines(result, cells, prompt) if prompt else scorecard_lines(result, cells))
    if require:
        _gate(cells, require)
