"""What `touchstone` exports."""

from touchstone.api.functions import compare, diff, evaluate, export, judge_bundle, load_pack, open_bundle
from touchstone.api.values import Answer, Cell, CellDiff, Comparison, Diff, Pack, Pair, Pick, Place, Run
from touchstone.errors import Refused, TouchstoneError, WorkFailed

__all__ = [
    "Answer",
    "Cell",
    "CellDiff",
    "Comparison",
    "Diff",
    "Pack",
    "Pair",
    "Pick",
    "Place",
    "Refused",
    "Run",
    "TouchstoneError",
    "WorkFailed",
    "compare",
    "diff",
    "evaluate",
    "export",
    "judge_bundle",
    "load_pack",
    "open_bundle",
]
