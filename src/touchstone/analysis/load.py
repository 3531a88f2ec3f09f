"""A server under load: its throughput, and how many users it serves promptly."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from touchstone.records import EvalResponse, ModelLoad

_ROUND_WAITS_S = (2, 5, 10, 20, 30, 60, 120, 300, 600)


class Wait(NamedTuple):
    """How long a number of users waited for their first token."""

    users: int
    slow_end_s: float | None  # P95, or the longest wait where the sample cannot bear one
    errors: int


@dataclass(frozen=True, slots=True)
class Capacity:
    """Up to `users` users get their first token within `within_s`, and none of their requests fails."""

    length: int
    users: int | None  # None if even the fewest do not
    within_s: float | None
    beyond: Wait | None  # the next number of users that was measured


def total_tps(rows: Sequence[EvalResponse], loads: Sequence[ModelLoad]) -> float | None:
    """Tokens generated for all users, over the time in which any request was in flight.

    Only the last sitting counts, since a kill loses tokens whose time the stored requests shared.
    A failed request adds its time and no tokens.
    """
    spans = [
        (row.t_start, row.t_end, row) for row in rows if row.t_start is not None and row.t_end is not None
    ]
    latest = max((start for start, _, _ in spans), default=0.0)
    sitting_began = max((load.t_start for load in loads if load.t_start <= latest), default=0.0)
    tokens, busy_s, busy_until = 0, 0.0, 0.0
    for start, end, row in sorted(spans, key=lambda span: span[0]):
        if start < sitting_began:
            continue
        if row.is_cold_start or (row.ok and not row.completion_tokens):
            return None
        tokens += row.completion_tokens or 0 if row.ok else 0
        busy_s += max(0.0, end - max(start, busy_until))
        busy_until = max(busy_until, end)
    return tokens / busy_s if tokens and busy_s else None


def capacity_of(length: int, waits: Sequence[Wait]) -> Capacity | None:
    """`waits` are by rising users. The bound is 2 s, or the next round figure that the fewest users meet."""
    if not waits or (waits[0].slow_end_s is None and not waits[0].errors):
        return None
    least_s = waits[0].slow_end_s or 0
    within_s = next((bound for bound in _ROUND_WAITS_S if least_s <= bound), least_s)
    served = list(
        takewhile(lambda w: not w.errors and w.slow_end_s is not None and w.slow_end_s <= within_s, waits)
    )
    beyond = waits[len(served)] if len(served) < len(waits) else None
    return (
        Capacity(length, served[-1].users, within_s, beyond)
        if served
        else Capacity(length, None, None, beyond)
    )
