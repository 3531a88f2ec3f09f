"""What `touchstone` exports."""

from touchstone.api.functions import compare, evaluate, judge_bundle, load_pack, open_bundle
from touchstone.api.values import Answer, Cell, Comparison, Pack, Pair, Run
from touchstone.errors import Refused, TouchstoneError, WorkFailed

__all__ = [
    "Answer",
    "Cell",
    "Comparison",
    "Pack",
    "Pair",
    "Refused",
    "Run",
    "TouchstoneError",
    "WorkFailed",
    "compare",
    "evaluate",
    "judge_bundle",
    "load_pack",
    "open_bundle",
]
