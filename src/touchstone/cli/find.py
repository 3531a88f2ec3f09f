"""`touchstone find`."""

from dataclasses import replace
from typing import Annotated

import typer

from touchstone.cli import flags
from touchstone.cli.evaluate import EvalOrder, run_order, taking_eval_flags
from touchstone.i18n import t


@taking_eval_flags
def find(
    order: EvalOrder,
    pass_mark: flags.PassMark = None,
    max_memory: flags.MaxMemory = None,
    min_speed: flags.MinSpeed = None,
    prefer: flags.Prefer = None,
    time: Annotated[str | None, typer.Option("--time", metavar="30m", help=t("search.flag_time"))] = None,
) -> None:
    from touchstone.run.spec import SearchGoal

    goal = SearchGoal.typed(pass_mark, max_memory, min_speed, prefer, time)
    run_order(replace(order, spec=replace(order.spec, search=goal)))
