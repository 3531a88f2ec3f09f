"""Which judge to suggest. Only those that docs/benchmarks.md has figures for, and that passed the check."""

from typing import NamedTuple

from touchstone.i18n import Message


class MeasuredJudge(NamedTuple):
    model: str  # for the built-in engine
    name: str  # as it stands in any server's id for it
    memory_gb: float  # of the server's processes, at a context of 4,096 tokens


# The best first.
MEASURED = (MeasuredJudge("hf:HuggingFaceTB/SmolLM3-3B@Q4_K_M", "smollm3", 3.5),)
MEMORY_SHARE = 0.75  # the rest is for the system


def fitting_judge(ram_gb: float | None, instead_of: str = "") -> MeasuredJudge | None:
    others = (judge for judge in MEASURED if judge.name not in instead_of.lower())
    return next((j for j in others if ram_gb is None or j.memory_gb <= MEMORY_SHARE * ram_gb), None)


def suggestion(ram_gb: float | None, instead_of: str = "") -> Message:
    if judge := fitting_judge(ram_gb, instead_of):
        return Message("judge.suggested", model=judge.model, memory=judge.memory_gb)
    if fitting_judge(ram_gb):
        return Message("judge.suggest_larger")
    return Message("judge.none_fits", memory=min(judge.memory_gb for judge in MEASURED), ram=ram_gb)
