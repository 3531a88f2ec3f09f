"""A comparison in words. They describe, and never recommend."""

from collections.abc import Iterator

from touchstone.analysis.compare.model import Comparison, Contender, Pair
from touchstone.analysis.verdict import some
from touchstone.i18n import Message
from touchstone.records import MB_PER_GB


def _by_quality(comparison: Comparison) -> list[Contender]:
    return sorted(
        (c for c in comparison.contenders if c.quality_pct is not None and comparison.quality_comparable),
        key=lambda c: (-(c.quality_pct or 0), -(c.cell.task_score or 0)),
    )


def ranked(comparison: Comparison) -> list[Contender]:
    """By quality, else by task score, else by speed. The sentences are about the first two."""
    if len(rated := _by_quality(comparison)) > 1:
        return rated
    if comparison.pairs and comparison.basis == "judge":
        return sorted(comparison.contenders, key=lambda c: -(c.cell.task_score or 0))
    return sorted(comparison.contenders, key=lambda c: -(c.cell.cost.decode_tps.median or 0))


def summarise(comparison: Comparison) -> list[Message]:
    if comparison.nothing_to_compare:
        return [Message(f"compare.nothing_{comparison.axis}")]
    contenders = comparison.contenders
    rated = _by_quality(comparison)
    sentences = list(_quality(comparison, *rated[:2]) if len(rated) > 1 else _without_quality(comparison))
    if knocked_out := [c.label for c in contenders if c.cell.ko.fired]:
        sentences.append(Message("compare.knocked_out", n=len(knocked_out), labels=some(knocked_out)))
    if len(contenders) > 2 and comparison.pareto:
        sentences.append(Message("compare.front", labels=some(comparison.pareto)))
    if outside := [c.label for c in contenders if c.broken_limits]:
        sentences.append(Message("compare.outside_limits", labels=some(outside)))
    return sentences


def _quality(comparison: Comparison, leader: Contender, second: Contender) -> Iterator[Message]:
    high, low = leader.quality_pct or 0, second.quality_pct or 0
    figures = {"a": leader.label, "b": second.label, "high": round(high, 1), "low": round(low, 1)}
    if comparison.basis == "checks" and any(c.result.rating == "unusable" for c in comparison.contenders):
        yield Message("compare.checks_decide")
    lead = round(high - low, 1)
    yield Message(f"compare.{'lead' if high > low else 'level'}_{comparison.basis}", n=lead, **figures)
    yield _test(comparison.pair(leader.label, second.label), leader.label if high > low else None)
    yield from _price(comparison, leader, second, leads=high > low)


def _test(pair: Pair | None, leader: str | None) -> Message:
    if pair is None:
        return Message("compare.untested")
    ahead = leader if leader and not pair.distinguishable else pair.a if pair.diff >= 0 else pair.b
    tally = pair.tally
    wins, losses = (tally.wins, tally.losses) if ahead == pair.a else (tally.losses, tally.wins)
    p = Message("compare.p_tiny") if pair.p_holm < 0.001 else Message("compare.p", p=pair.p_holm)
    record = Message("compare.record", label=ahead, wins=wins, losses=losses, prompts=pair.prompts, p=p)
    if pair.distinguishable:
        key = "separates" if leader is None else "backed" if ahead == leader else "contradicted"
        return Message(f"compare.{key}", record=record)
    if pair.prompts_needed is None:
        return Message("compare.too_close", record=record)
    return Message("compare.too_close_until", record=record, needed=pair.prompts_needed)


def _price(comparison: Comparison, a: Contender, b: Contender, *, leads: bool) -> Iterator[Message]:
    speed_a, speed_b = a.cell.cost.decode_tps.median, b.cell.cost.decode_tps.median
    if speed_a and speed_b:
        slower_pct = 100 * (1 - speed_a / speed_b)
        key = "speed_price" if leads and slower_pct >= 0.5 else "speed"
        yield Message(
            f"compare.{key}", a=a.label, b=b.label, speed_a=speed_a, speed_b=speed_b, pct=slower_pct
        )
    if a.memory_mb and b.memory_mb:
        kind = Message(f"compare.memory_{comparison.memory_kind}")
        size_a, size_b = a.memory_mb / MB_PER_GB, b.memory_mb / MB_PER_GB
        yield Message("compare.memory", a=a.label, b=b.label, gb_a=size_a, gb_b=size_b, kind=kind)


def _without_quality(comparison: Comparison) -> Iterator[Message]:
    results = {contender.result for contender in comparison.contenders}
    a, b = ranked(comparison)[:2]
    if any(result.rating == "unusable" for result in results):
        yield Message("compare.judge_unusable")
    elif comparison.basis is None:
        yield Message("compare.not_judged")
    elif not comparison.quality_comparable:
        yield Message("compare.not_comparable")
    else:
        yield Message("compare.no_quality")
        if comparison.pairs and comparison.basis == "judge":
            high, low = a.cell.task_score, b.cell.task_score
            yield Message("compare.task_scores", a=a.label, b=b.label, high=high, low=low)
            yield _test(comparison.pair(a.label, b.label), a.label if high != low else None)
    yield from _price(comparison, a, b, leads=False)
