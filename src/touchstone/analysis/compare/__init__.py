"""Contenders side by side, with every difference tested."""

from touchstone.analysis.compare.build import compare_cells, compare_runs
from touchstone.analysis.compare.model import AXES, Axis, Comparison, Contender, Limits, Pair, Row
from touchstone.analysis.compare.regression import Regression, find_regressions
from touchstone.analysis.compare.selection import default_axis

__all__ = [
    "AXES",
    "Axis",
    "Comparison",
    "Contender",
    "Limits",
    "Pair",
    "Regression",
    "Row",
    "compare_cells",
    "compare_runs",
    "default_axis",
    "find_regressions",
]
