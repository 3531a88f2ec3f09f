"""Contenders side by side, with every difference tested."""

from touchstone.analysis.compare.build import compare_cells, compare_runs
from touchstone.analysis.compare.model import AXES, Axis, Comparison, Contender, FigureRow
from touchstone.analysis.compare.regression import Regression, find_regressions
from touchstone.analysis.compare.selection import default_axis
from touchstone.analysis.pairs import Pair
from touchstone.analysis.ranking import Limits

__all__ = [
    "AXES",
    "Axis",
    "Comparison",
    "Contender",
    "FigureRow",
    "Limits",
    "Pair",
    "Regression",
    "compare_cells",
    "compare_runs",
    "default_axis",
    "find_regressions",
]
