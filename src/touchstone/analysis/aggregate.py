"""Which runs can stand in one list, and in what order. The values are plain, so that they can be cached."""

from dataclasses import dataclass
from typing import Any

from touchstone.analysis.judge_identity import differences, identity_of
from touchstone.analysis.result import Cell, Result
from touchstone.analysis.scores import BY_JUDGE


@dataclass(frozen=True, slots=True)
class Scoring:
    """What a run's scores were made with."""

    pack_content: str
    judge: dict[str, Any] | None  # its identity

    @classmethod
    def of(cls, result: Result) -> "Scoring":
        return cls(
            result.pack_content, dict(identity_of(result.bundle, result.judge)) if result.judge else None
        )

    def is_like(self, other: "Scoring") -> bool:
        if self.judge is None or other.judge is None:
            return self == other
        return self.pack_content == other.pack_content and not differences(self.judge, other.judge)


def list_order(cell: Cell) -> tuple[float, ...]:
    """A sort key. Answering fewer prompts never lifts a cell above one that answered them all."""
    return (
        cell.ko.fired,
        not cell.is_decided,
        cell.result.part_of_pack is not None,
        cell.basis is not BY_JUDGE,
        cell.basis is None,
        -cell.score.low if cell.score else 0,
        cell.score.high if cell.score else 0,
        -(cell.quality_pct or 0) if cell.result.judge_usable else 0,
    )
