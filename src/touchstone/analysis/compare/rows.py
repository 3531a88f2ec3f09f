"""The head-to-head table: each figure, who wins it, and whether a test backs that."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations
from operator import attrgetter
from typing import Literal

from touchstone.analysis.compare.model import Basis, Contender, Pair, Row
from touchstone.analysis.compare.pairs import differences, run_paired_tests
from touchstone.stats import ALPHA, sign_test_p

Direction = Literal[1, 0, -1]  # higher wins, nobody wins, lower wins
Backing = Callable[[str, str], bool]  # does a test put the first above the second?

_TIMINGS: dict[str, tuple[str, Direction]] = {
    "decode": ("decode_tps", 1),
    "prefill": ("prefill_tps", 1),
    "ttft": ("ttft_s", -1),
    "e2e": ("e2e_s", -1),
}
_UNTESTED: dict[str, tuple[str, Direction]] = {
    "ttft_p95": ("cell.cost.ttft_s.p95", -1),
    "words": ("cell.cost.answer_words", 0),
    "ram": ("memory_mb", -1),
    "server_ram": ("cell.cost.peak_server_mb", -1),
    "system_ram": ("cell.cost.peak_sys_mb", -1),
    "footprint": ("cell.cost.peak_footprint_mb", -1),
    "gpu": ("cell.cost.peak_gpu_mb", -1),
    "cpu_avg": ("cell.cost.cpu_avg_pct", 0),
    "cpu": ("cell.cost.cpu_max_pct", -1),
    "cpu_per_answer": ("cell.cost.server_cpu_s_per_answer", -1),
    "cpu_per_1k": ("cell.cost.server_cpu_s_per_1k_tokens", -1),
    "load": ("cell.cost.load_s", -1),
}
# Where a contender holds each cost figure, by the key of its row.
FIGURE_PATHS = {key: f"cell.cost.{name}.median" for key, (name, _) in _TIMINGS.items()} | {
    key: path for key, (path, _) in _UNTESTED.items()
}


def _row(values: dict[str, float | None], direction: Direction, backing: Backing | None = None) -> Row:
    known = {label: value * direction for label, value in values.items() if value is not None}
    ranked = sorted(known, key=known.__getitem__, reverse=True)
    if len(ranked) < 2 or math.isclose(known[ranked[0]], known[ranked[1]]):
        return Row(values, None, None)
    winner, *others = ranked
    return Row(values, winner, all(backing(winner, other) for other in others) if backing else None)


def _backed_by(pairs: Sequence[Pair]) -> Backing:
    firm = {(p.a, p.b) if p.diff > 0 else (p.b, p.a) for p in pairs if p.distinguishable}
    return lambda a, b: (a, b) in firm


def _backed_by_timings(contenders: Sequence[Contender], name: str, direction: Direction) -> Backing:
    by_prompt = {c.label: getattr(c.cell.cost, name).by_prompt for c in contenders}

    def backing(a: str, b: str) -> bool:
        gaps = [gap * direction for gap in differences(by_prompt[a], by_prompt[b]).values()]
        ahead = sum(gap > 0 for gap in gaps) > sum(gap < 0 for gap in gaps)
        return ahead and sign_test_p(gaps) * math.comb(len(contenders), 2) < ALPHA

    return backing


def figure_rows(
    contenders: Sequence[Contender],
    pairs: Sequence[Pair],
    basis: Basis | None,
    *,
    comparable: bool,
    same_pack: bool,
) -> dict[str, Row]:
    def values(path: str) -> dict[str, float | None]:
        return {contender.label: attrgetter(path)(contender) for contender in contenders}

    checks = {contender.label: contender.cell.prompt_checks_pct for contender in contenders}
    check_pairs = (
        pairs if basis == "checks" else run_paired_tests(list(combinations(checks, 2)), checks, "checks", {})
    )
    by_judge = comparable and basis == "judge"
    rows = {
        "quality": _row(values("quality_pct"), 1 if comparable else 0, _backed_by(pairs)),
        "task_score": _row(values("cell.task_score"), 1 if by_judge else 0, _backed_by(pairs)),
        "checks": _row(values("cell.checks_pct"), 1 if same_pack else 0, _backed_by(check_pairs)),
    }
    for key, (name, direction) in _TIMINGS.items():
        backing = _backed_by_timings(contenders, name, direction)
        rows[key] = _row(values(FIGURE_PATHS[key]), direction, backing)
    return rows | {key: _row(values(path), direction) for key, (path, direction) in _UNTESTED.items()}


def dimension_rows(contenders: Sequence[Contender], *, by_judge: bool) -> dict[str, Row]:
    ids = [d.id for c in contenders if c.result.pack for d in c.result.pack.dimensions]
    ids += [id_ for contender in contenders for id_ in contender.cell.holistic.dimensions]

    def score(contender: Contender, dimension_id: str) -> float | None:
        found = contender.cell.holistic.dimensions.get(dimension_id)
        return found.score if found else None

    return {
        id_: _row({c.label: score(c, id_) for c in contenders}, 1 if by_judge else 0)
        for id_ in dict.fromkeys(ids)
    }


def pareto_front(contenders: Sequence[Contender]) -> list[str]:
    points = {
        contender.label: (contender.quality_pct, speed)
        for contender in contenders
        if contender.quality_pct is not None
        and (speed := contender.cell.cost.decode_tps.median)
        and not contender.cell.ko.fired
    }
    return [
        label
        for label, point in points.items()
        if not any(
            other != point and other[0] >= point[0] and other[1] >= point[1] for other in points.values()
        )
    ]
