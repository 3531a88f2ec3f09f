"""Which cells a comparison shows: exactly one thing varies, and the other is held."""

from collections import Counter
from collections.abc import Sequence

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


def labels_for(picks: Sequence[tuple[Result, Cell]], axis: Axis) -> list[str]:
    """As short as tells them apart. Across runs they begin with the run's name."""
    across = len({id(result) for result, _ in picks}) > 1
    show_model = axis == "model" or len({cell.model for _, cell in picks}) > 1
    show_variant = axis == "variant" or len({cell.variant for _, cell in picks}) > 1
    labels, seen = [], Counter[str]()
    for result, cell in picks:
        parts = [(across, result.name), (show_model, cell.model), (show_variant, cell.variant)]
        label = " · ".join(text for shown, text in parts if shown)
        seen[label] += 1  # two runs folders can hold the same name
        labels.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return labels
