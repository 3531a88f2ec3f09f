"""Which cells a comparison shows: exactly one thing varies, and the other is held."""

from touchstone.analysis.cell import Cell
from touchstone.analysis.compare.model import Axis
from touchstone.analysis.result import Result


def default_axis(result: Result) -> Axis:
    return "model" if len(result.models) > 1 else "variant"


def held_options(result: Result, axis: Axis) -> list[str]:
    return result.variants if axis == "model" else result.models


def held_value(result: Result, axis: Axis, wanted: str | None) -> str:
    options = held_options(result, axis)
    if wanted is not None and wanted in options:
        return wanted
    return "baseline" if axis == "model" and "baseline" in options else next(iter(options), "")


def cells_along(result: Result, axis: Axis, held: str) -> list[Cell]:
    return [cell for cell in result.cells if (cell.variant if axis == "model" else cell.model) == held]
