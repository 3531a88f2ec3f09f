"""Findings in words: a ranking's notes, a comparison's summary, a diff and the gate.

Analysis decides, and these only word it. No sentence claims more than its test.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from touchstone.analysis import Cell
from touchstone.analysis.comparison import Comparison, Duel
from touchstone.analysis.diff import CellDiff, Diff, Regression
from touchstone.analysis.pairs import Pair, predecessor
from touchstone.analysis.scores import BY_CHECKS, BY_JUDGE, Basis
from touchstone.analysis.standings import Standings, measured_alike
from touchstone.analysis.units import Quantity, written
from touchstone.analysis.verdict import some
from touchstone.i18n import Message, rounded
from touchstone.stats import Interval
from touchstone.views import search_words
from touchstone.views.advice import score_words

MOST_CHANGES_NAMED = 4
_TOLD_BY_THE_RANKING = (
    "reasoning_only",
    "prompt_cut",
    "interrupted",
    "unscored",
    "judge_context",
    "stale_verdicts",
)


def english(sentences: Iterable[Message]) -> str:
    return " ".join(sentence.english for sentence in sentences)


def p_words(p: float) -> Message:
    return Message("compare.p_tiny") if p < 0.001 else Message("compare.p", p=p)


def untold(warnings: Iterable[Message]) -> list[Message]:
    """The warnings that the ranking and its next steps have not told already."""
    return [warning for warning in warnings if warning.code not in _TOLD_BY_THE_RANKING]


def scope_notes(standings: Standings) -> list[Message]:
    """What the runs are compared on, and what that leaves out."""
    runs, basis, notes = standings.runs, standings.basis, []
    if any(run.shows_agreement for run in runs):
        notes.append(Message("replacing.agreement"))
    if basis is BY_CHECKS and any(run.judge for run in runs):
        doubted = any(run.judge_doubted for run in runs)
        notes.append(Message("compare.checks_decide" if doubted else "compare.checks_in_common"))
    if len(runs) > 1:
        parts = [(run.name, run.part_of_pack) for run in runs]
        notes += [Message("compare.run_is_part", run=name, part=part) for name, part in parts if part]
    if basis and (shared := len(standings.prompts)) < (asked := len(standings.prompts_asked)):
        notes.append(Message("compare.prompts_in_common", n=shared, total=asked))
    if marked := [place.marked for place in standings.places if place.marked is not None]:
        corrected = any(draw.checks_a_grader for cell in standings.cells for draw in cell.draws)
        key = "compare.corrected" if corrected else "compare.estimated"
        key = key if any(cell.estimated for cell in standings.cells) else "compare.disputed"
        notes.append(Message(key, n=min(filter(None, marked), default=0), total=len(standings.prompts)))
    return notes


def _not_comparable(standings: Standings) -> list[Message]:
    scored = any(run.basis for run in standings.runs)
    return [Message("compare.not_comparable")] if scored and standings.basis is None else []


def _changes_between_runs(standings: Standings) -> Iterator[Message]:
    """A head-to-head holds one variant or model, and would hide a change under another."""
    places, (old, new) = standings.place_of, standings.runs
    for cell in (cell for cell in standings.cells if cell.result is new):
        before = predecessor(cell, old)
        if before and before in places and (shift := CellDiff(standings, before, cell).shift):
            ahead, behind = (cell, before) if shift == "better" else (before, cell)
            yield Message("compare.between_runs", ahead=places[ahead].label, behind=places[behind].label)


def ranking_notes(standings: Standings) -> list[Message]:
    notes, ranked = [*scope_notes(standings), *_not_comparable(standings)], standings.places
    notes += search_words.notes(standings.search) if standings.search else ()
    ranked = [place for place in ranked if place.rank]
    if len(standings.runs) == 2 and len(standings.cells) > 2:
        notes += islice(_changes_between_runs(standings), MOST_CHANGES_NAMED)
    if len({place.cell.result.hardware for place in ranked}) > 1:
        notes.append(Message("pick.other_hardware"))
    elif len({place.cell.cost.users for place in ranked}) > 1:
        notes.append(Message("pick.other_load"))
    return notes


def findings(comparison: Comparison) -> list[Message]:
    """A comparison's sentences, the headline first. They describe, and never recommend."""
    if comparison.nothing_to_compare:
        return [Message(f"compare.nothing_{comparison.axis}")]
    if (duel := comparison.duel) is None:
        left = [comparison.labels[cell] for cell in comparison.within]
        headline = Message("compare.one_within" if left else "compare.none_within", label=left)
        return [headline, *outside_limits(comparison)]
    quality = _quality(comparison, duel) if duel.figure else [Message(f"compare.{duel.finding}")]
    return [*quality, *_cost(comparison, duel.a, duel.b), *_field(comparison), *outside_limits(comparison)]


def outside_limits(comparison: Comparison) -> list[Message]:
    named = [
        Message("compare.with_misses", label=comparison.listed_labels[cell], misses=misses)
        for cell, misses in comparison.ruled_out.items()
    ]
    return [Message("compare.outside_limits", labels=some(named))] if named else []


def summary(comparison: Comparison) -> list[Message]:
    """The findings with their scope, for where they stand without the ranking."""
    return [*findings(comparison), *(scope_notes(comparison.standings) if comparison.duel else ())]


def _gap_words(basis: Basis, ends: Iterable[float]) -> Message:
    """Open answers make a gap a range."""
    least, most = sorted(round(end, 2) for end in ends)
    return Message(f"pick.gap_{basis.key}" + "_range" * (least < most), least=least, n=most)


def _gap_of(duel: Duel, high: Quantity, low: Quantity) -> Interval:
    """It starts from the figures as they are printed, so that it adds up."""
    digits = 2 if duel.figure == BY_JUDGE.figure else 1
    ahead, behind = (rounded(q.high or 0, digits) - rounded(q.low or 0, digits) for q in (high, low))
    gap = duel.high - duel.low
    return (gap - behind, gap + ahead) if gap >= 0 else (-gap - ahead, behind - gap)


def _quality(comparison: Comparison, duel: Duel) -> Iterator[Message]:
    labels, pair = comparison.labels, duel.pair
    unit, row = BY_JUDGE if duel.figure == BY_JUDGE.figure else BY_CHECKS, comparison.rows[duel.figure or ""]
    high, low = (
        Quantity(unit.unit, *ends or (None,), mark=cell.result.pass_mark if row.against_mark else None)
        for cell, ends in zip((duel.a, duel.b), duel.shared or map(row.ends, (duel.a, duel.b)), strict=True)
    )
    both = {"a": labels[duel.a], "b": labels[duel.b], "high": high, "low": low}
    figure = unit.worded_for([duel.a, duel.b]).figure if duel.figure == unit.figure else duel.figure
    level = duel.high == duel.low and str(high) == str(low)
    yield Message(
        f"compare.{duel.finding}" + "_level" * (level and duel.finding in ("untested", "too_close")),
        figures=Message(f"compare.{'level' if level else 'figures'}_{figure}", **both),
        gap=_gap_words(unit, _gap_of(duel, high, low)),
        b=labels[duel.b],
        ahead=pair and pair.ahead and labels[pair.ahead],
    )
    if pair is None:
        return
    if duel.shared:
        yield Message("search.on_shared", n=pair.prompts)
    yield from _evidence(pair, labels)
    if duel.figure == "quality" and duel.high > duel.low and not pair.ahead and pair.diff <= 0:
        first, second = (score_words(BY_JUDGE, comparison.places[cell].ends) for cell in (duel.a, duel.b))
        yield Message("compare.holistic_apart", high=first, low=second)


def _evidence(pair: Pair, labels: dict[Cell, str]) -> Iterator[Message]:
    first, tally = pair.ahead or pair.a, pair.tally
    wins, losses = (tally.wins, tally.losses) if first is pair.a else (tally.losses, tally.wins)
    key, p = "compare.record" if wins or losses else "compare.record_level", p_words(pair.p_holm)
    if wins or losses or not tally.open:
        yield Message(key, label=labels[first], wins=wins, losses=losses, prompts=pair.prompts, p=p)
    if not pair.distinguishable and pair.prompts_needed:
        yield Message("compare.prompts_needed", needed=pair.prompts_needed)
    if tally.open:
        yield Message("compare.unmarked_prompts" if pair.marks else "compare.open_prompts", n=tally.open)


def _cost(comparison: Comparison, a: Cell, b: Cell) -> Iterator[Message]:
    if not measured_alike([a, b]):
        other_hardware = a.result.hardware != b.result.hardware
        yield Message("compare.other_hardware" if other_hardware else "compare.other_load")
        return
    both = {"a": comparison.labels[a], "b": comparison.labels[b]}
    if (speed_a := a.cost["decode"]) and (speed_b := b.cost["decode"]):
        fast, slow = (a, b) if speed_a > speed_b else (b, a)
        visible, slower_pct = (
            written(speed_a, "rate") != written(speed_b, "rate"),
            100 - 100 * speed_a / speed_b,
        )
        if visible and comparison.timing_backed(fast, slow, "decode"):
            key = "speed_price" if comparison.leader is a and slower_pct >= 0.5 else "speed"
        else:
            key = (
                "speed_in_drift" if visible and comparison.within_drift(a, b, "decode") else "speed_too_close"
            )
        drift_pct = 100 * comparison.standings.drift(a, b)
        yield Message(
            f"compare.{key}", **both, speed_a=speed_a, speed_b=speed_b, pct=slower_pct, drift=drift_pct
        )
    if (mb_a := comparison.places[a].memory_mb) and (mb_b := comparison.places[b].memory_mb):
        kind = Message(f"compare.memory_{comparison.standings.memory_kind}")
        yield Message(
            "compare.memory", **both, of_a=Quantity("memory", mb_a), of_b=Quantity("memory", mb_b), kind=kind
        )


def _field(comparison: Comparison) -> Iterator[Message]:
    cells = comparison.cells
    groups = {
        "knocked_out": [cell for cell in cells if cell.ko.fired],
        "variant_dropped": [c for c in cells if c.variant_dropped and not c.only_settings_dropped],
        "settings_dropped": [cell for cell in cells if cell.only_settings_dropped],
        "front": comparison.pareto if len(cells) > 2 else [],
    }
    for key, named in groups.items():
        if named:
            yield Message(f"compare.{key}", n=len(named), labels=some([comparison.labels[c] for c in named]))


def diff_notes(diff: Diff) -> list[Message]:
    notes = [*scope_notes(diff.standings), *_not_comparable(diff.standings)]
    for run in (diff.old, diff.new):
        if alone := diff.unmatched(run):
            notes.append(Message("diff.only_in", run=run.name, cells=[cell.label for cell in alone]))
    return notes


def change_summary(change: CellDiff) -> list[Message]:
    """The trend, then what makes it worse whatever the mean does, then the mean."""
    before, after = change.before, change.after
    sentences = [Message(f"diff.trend_{change.trend}")] if change.trend else []
    if after.ko.fired != before.ko.fired:
        sentences.append(Message("diff.new_ko" if after.ko.fired else "diff.ko_lifted", reason=after.reason))
    elif before.verdict != after.verdict and before.verdict and after.verdict:
        words = {"old": before.verdict_word, "new": after.verdict_word}
        sentences.append(Message("diff.verdict_moved", **words, reason=after.reason))
    unnamed = [
        id_ for id_ in change.new_red_flags if not (change.new_ko and id_ in after.ko.red_flag_prompts)
    ]
    if unnamed:
        sentences.append(Message("diff.new_red_flags", n=len(unnamed), prompts=some(unnamed)))
    sentences += [
        Message("diff.doubt", run=cell.result.name, reason=cell.why_dropped) for cell in change.doubts
    ]
    for key, sign in (("diff.edited_rose", 1), ("diff.edited_fell", -1)):
        if ids := [prompt.prompt_id for prompt in change.changes if sign * prompt.edit_gain > 0]:
            sentences.append(Message(key, n=len(ids), prompts=some(ids)))
    return [*sentences, *_change_in_mean(change)]


def _change_in_mean(change: CellDiff) -> Iterator[Message]:
    if (pair := change.pair) is None:
        yield Message("diff.nothing_tested")
        return
    if pair.tally.ties == pair.prompts and not pair.marks:
        yield Message("diff.level", n=pair.prompts)
        return
    if not (change.trend or change.doubts):
        undecided = "diff.trend_unknown" if change.awaits_open_answers else "diff.trend_open"
        yield Message("diff.trend_small" if pair.distinguishable else undecided)
    better, worse = len(change.moved("better")), len(change.moved("worse"))
    yield Message("diff.moved", n=pair.prompts, better=better, worse=worse)
    if pair.tally.open and not pair.marks:
        yield Message("compare.open_prompts", n=pair.tally.open)
    else:
        tested = {"diff": pair.diff, "low": pair.ci[0], "high": pair.ci[1], "p": p_words(pair.p_holm)}
        yield Message(f"diff.tested_{pair.basis.worded_for([pair.a, pair.b]).key}", **tested)


def regression_words(found: Regression) -> Message:
    cell = found.cell
    if pair := found.pair:
        key = f"compare.drop_{pair.basis.worded_for([pair.a, pair.b]).key}"
        moved = pair.reach if pair.is_open and not pair.marks else (pair.diff, pair.diff)
        return Message(
            key, cell=cell.label, drop=_gap_words(pair.basis, (-end for end in moved)), p=p_words(pair.p_holm)
        )
    if found.kind == "verdict" and found.before:
        words = {"old": found.before.verdict_word, "new": cell.verdict_word}
        return Message("compare.verdict_fell", cell=cell.label, **words, reason=found.reason)
    key = "compare.new_ko" if found.kind == "knock_out" else "compare.not_tested"
    return Message(key, cell=cell.label, reason=found.reason)
