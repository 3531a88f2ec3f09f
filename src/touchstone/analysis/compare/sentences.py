"""A comparison in words. They describe, never recommend, and claim no more than their test."""

from collections.abc import Iterator

from touchstone.analysis.compare.model import Comparison, Contender
from touchstone.analysis.compare.rows import measured_alike, timing_backed, within_drift
from touchstone.analysis.pairs import Pair
from touchstone.analysis.ranking.wording import gap_words
from touchstone.analysis.units import written
from touchstone.analysis.verdict import some
from touchstone.i18n import Message, rounded
from touchstone.records import MB_PER_GB


def describe(comparison: Comparison) -> None:
    """Sets its summary, the two contenders that it is about, and the leader."""
    contenders = comparison.contenders
    if comparison.nothing_to_compare:
        comparison.top_two, comparison.summary = contenders, [Message(f"compare.nothing_{comparison.axis}")]
        return
    kind, figures = _figures(comparison)
    if len(figures) > 1:
        a, b = sorted(figures, key=lambda c: (c.cell.ko.fired, -figures[c], -(c.score or 0)))[:2]
        sentences = list(_quality(comparison, a, b, kind, figures[a], figures[b]))
    else:
        a, b = sorted(contenders, key=lambda c: (bool(c.unranked), -(c.entrant.decode_tps or 0)))[:2]
        sentences = [_why_no_quality(comparison)]
    comparison.top_two = [a, b]
    sentences += [*_price(comparison, a, b), *_standings(comparison)]
    comparison.summary = sentences + [note for note in comparison.notes if note.key != sentences[0].key]


def _figures(comparison: Comparison) -> tuple[str, dict[Contender, float]]:
    """Quality where two have it, else the task score."""
    able = [contender for contender in comparison.contenders if not contender.unranked]
    rated = {c: c.quality_pct for c in able if c.quality_pct is not None and comparison.quality_comparable}
    if len(rated) > 1 or comparison.basis != "judge":
        return str(comparison.basis), rated
    return "task", {c: c.score for c in able if c.score is not None}


def _quality(
    comparison: Comparison, a: Contender, b: Contender, kind: str, high: float, low: float
) -> Iterator[Message]:
    # The gap is that of the printed figures, so that it adds up.
    high, low = (rounded(value, 2 if kind == "task" else 1) for value in (high, low))
    both = {"a": a.label, "b": b.label, "high": high, "low": low}
    figures = Message(f"compare.{'level' if high == low else 'figures'}_{kind}", **both)
    gap = gap_words(round(abs(high - low), 2), "judge" if kind == "task" else "checks")
    pair = comparison.pair(a.label, b.label)
    backed = None if not pair or not pair.distinguishable else a if pair.lead_of(a.label) > 0 else b
    if a.cell.ko.fired or (b.cell.ko.fired and (low > high or backed is b)):
        key = "both_out" if a.cell.ko.fired else "second_out"
    elif backed is None:
        key = ("untested" if pair is None else "too_close") + ("_level" if high == low else "")
    elif high == low or backed is b:
        key = "separates" if high == low else "contradicted"
    else:
        key, comparison.leader = "lead", a
    yield Message(f"compare.{key}", figures=figures, gap=gap, b=b.label, ahead=backed and backed.label)
    if pair:
        yield from _evidence(pair, backed or a)
    if pair and kind == "judge" and high > low and not backed and pair.lead_of(a.label) <= 0:
        yield Message("compare.holistic_apart", high=a.score, low=b.score)


def p_words(p: float) -> Message:
    return Message("compare.p_tiny") if p < 0.001 else Message("compare.p", p=p)


def _evidence(pair: Pair, first: Contender) -> Iterator[Message]:
    tally = pair.tally
    wins, losses = (tally.wins, tally.losses) if first.label == pair.a else (tally.losses, tally.wins)
    p = p_words(pair.p_holm)
    key = "record" if wins or losses else "record_level"
    yield Message(f"compare.{key}", label=first.label, wins=wins, losses=losses, prompts=pair.prompts, p=p)
    if not pair.distinguishable and pair.prompts_needed:
        yield Message("compare.prompts_needed", needed=pair.prompts_needed)
    if pair.interval_misleads:
        yield Message("compare.interval_misleads")


def _why_no_quality(comparison: Comparison) -> Message:
    results = {contender.result for contender in comparison.contenders}
    if comparison.basis:
        return Message("compare.no_quality")
    if any(result.judge_doubted for result in results):
        return Message("compare.judge_unusable")
    return Message("compare.not_comparable" if any(r.basis for r in results) else "compare.not_judged")


def _speed(comparison: Comparison, a: Contender, b: Contender, speed_a: float, speed_b: float) -> Message:
    fast, slow = (a, b) if speed_a > speed_b else (b, a)
    visible = written(speed_a, "rate") != written(speed_b, "rate")
    slower_pct, drift_pct = 100 * (1 - speed_a / speed_b), 100 * a.entrant.drift_against(b.entrant)
    if visible and timing_backed(fast, slow, "decode", len(comparison.contenders)):
        key = "speed_price" if comparison.leader is a and slower_pct >= 0.5 else "speed"
    else:
        key = "speed_in_drift" if visible and within_drift(a, b, "decode") else "speed_too_close"
    speeds = {"speed_a": speed_a, "speed_b": speed_b, "pct": slower_pct, "drift": drift_pct}
    return Message(f"compare.{key}", a=a.label, b=b.label, **speeds)


def _price(comparison: Comparison, a: Contender, b: Contender) -> Iterator[Message]:
    if not measured_alike([a, b]):
        yield Message(
            "compare.other_hardware" if a.entrant.hardware != b.entrant.hardware else "compare.other_load"
        )
        return
    if a.entrant.decode_tps and b.entrant.decode_tps:
        yield _speed(comparison, a, b, a.entrant.decode_tps, b.entrant.decode_tps)
    if a.memory_mb and b.memory_mb:
        kind = Message(f"compare.memory_{comparison.memory_kind}")
        size_a, size_b = a.memory_mb / MB_PER_GB, b.memory_mb / MB_PER_GB
        yield Message("compare.memory", a=a.label, b=b.label, gb_a=size_a, gb_b=size_b, kind=kind)


def _standings(comparison: Comparison) -> Iterator[Message]:
    contenders = comparison.contenders
    if knocked_out := [c.label for c in contenders if c.cell.ko.fired]:
        yield Message("compare.knocked_out", n=len(knocked_out), labels=some(knocked_out))
    if partial := [c.label for c in contenders if c.unranked and not c.cell.variant_dropped]:
        yield Message("compare.partial", n=len(partial), labels=some(partial))
    if dropped := [c.label for c in contenders if c.cell.variant_dropped]:
        yield Message("compare.variant_dropped", labels=some(dropped))
    if len(contenders) > 2 and comparison.pareto:
        yield Message("compare.front", labels=some(comparison.pareto))
    if outside := [c.label for c in contenders if c.broken_limits]:
        yield Message("compare.outside_limits", labels=some(outside))
