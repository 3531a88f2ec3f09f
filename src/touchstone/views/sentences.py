"""Findings in words: the pick, a comparison's summary, a diff and the gate.

Analysis decides, and these only word it. No sentence claims more than its test.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from touchstone.analysis import Cell
from touchstone.analysis.comparison import Comparison, Duel
from touchstone.analysis.diff import CellDiff, Diff, Regression
from touchstone.analysis.pairs import Pair, predecessor
from touchstone.analysis.scores import BY_CHECKS, BY_JUDGE, BY_SHARE, Basis
from touchstone.analysis.standings import Pick, Place, Standings, measured_alike
from touchstone.analysis.units import Quantity, written
from touchstone.analysis.verdict import Shortfall, percent_beside, some
from touchstone.i18n import Message
from touchstone.records import APP_ALONE
from touchstone.stats import Interval
from touchstone.views import search_words
from touchstone.views.replacing import with_as_good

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


@dataclass(frozen=True, slots=True)
class Advice:
    """Which one to take, how sure that is, and what it saves; or why there is no pick."""

    headline: Message
    details: list[Message] = field(default_factory=list)
    explained: Place | None = None  # the place whose reasons for being out stand in the details


def _name(place: Place, standings: Standings, beside: Place | None = None) -> Message:
    """A cell for the middle of a sentence, where "model · none" would tell a newcomer nothing.

    A variant that it shares with the cell that it is named `beside` is not said again.
    """
    cell, name = place.cell, Message("term.as_told", text=place.cell.model)
    others = [other for other in ([beside.cell] if beside else standings.cells) if not other.is_given]
    if cell.asked_as and cell.asked_as.is_recipe:
        name = Message("pick.name_recipe", model=name, variant=cell.variant)
    elif not cell.is_given and any(other.variant != cell.variant for other in others or standings.cells):
        bare = cell.result.rubric and cell.system_prompt is None
        is_plain = bare and standings.search
        name = Message(
            "pick.name_as_given" if is_plain else "pick.name_bare" if bare else "pick.name_variant",
            model=name,
            variant=cell.variant,
        )
    return Message("pick.name_in_run", name=name, run=cell.result.name) if len(standings.runs) > 1 else name


def score_words(basis: Basis, ends: Interval | None) -> Message:
    return Message(f"pick.score_{basis.key}", value=Quantity(basis.unit, *ends or (None,)))


def advice(standings: Standings) -> Advice:
    usual = _usual_advice(standings)
    headline, details = with_as_good(
        standings, (usual.headline, usual.details), partial(_name, standings=standings)
    )
    explained = usual.explained if set(usual.details) <= set(details) else None
    remarks = search_words.remarks(standings.search) if standings.search else ()
    return Advice(headline, [*details, *remarks], explained)


def _usual_advice(standings: Standings) -> Advice:
    pick, basis = standings.pick, standings.basis
    if standings.search and not standings.favourite and standings.search.next_round:
        return Advice(Message("search.no_pick_yet"), [*_best_so_far(standings), *_scope(standings)])
    if basis is None:
        return Advice(Message("pick.none_unscored"), [Message("pick.needs_scores"), *_scope(standings)])
    if pick is None:
        return _no_pick(standings, basis)
    only = not standings.search and len(standings.cells) == 1 and pick.place.cell.result.pass_mark is None
    key = "pick.take" if pick.sure else "pick.only" if only else "pick.guess"
    if search := standings.search:
        details = [*search_words.evidence(pick, search, _has(pick.place, basis))]
    else:
        details = [_why(pick, standings, basis), *_savings(pick)]
    details += _certainty(pick, standings, basis)
    headline = Message(key, label=_name(pick.place, standings))
    return Advice(headline, [*details, *_caveats(pick, standings), *_scope(standings)])


def _best_so_far(standings: Standings) -> Iterator[Message]:
    best = next((place for place in standings.places if not _only_for_comparison(place)), None)
    if best and best.score and standings.basis:
        score, label = score_words(standings.basis, best.ends), _name(best, standings)
        yield Message("search.best_so_far", label=label, score=score, n=best.score.prompts)


def _no_pick(standings: Standings, basis: Basis) -> Advice:
    if not standings.cells:
        return Advice(Message("pick.none"))
    estimated = any(place.marked is not None for place in standings.places)
    not_yet = "pick.not_yet_marks" if estimated else "pick.not_yet"
    first = next(iter(standings.challengers), None)
    if first and first.rank == 1 and first.cell.disputed and not first.candidate:
        why = Message("pick.falls_short", label=_name(first, standings), misses=first.why_out)
        return Advice(Message(not_yet), [why, *_scope(standings)], first)
    if favourite := standings.favourite:
        ahead = Message(
            "pick.could_be_outmarked" if estimated else "pick.could_be_overturned",
            label=_name(favourite, standings),
            score=score_words(basis, favourite.ends),
            others=some([_name(place, standings) for place in standings.challengers]),
        )
        return Advice(Message(not_yet), [ahead, *_scope(standings)])
    key, nearest = "pick.none", standings.nearest
    if standings.undecided:
        nearest = standings.undecided[0]
        key = not_yet if nearest.still_in else "pick.no_verdict_yet"
    elif standings.cells and not any(standings.beats_constant(place)[1] for place in standings.places):
        key = "pick.none_useful"
    wording = "pick.falls_short" if len(standings.cells) == 1 else "pick.nearest"
    why = Message(wording, label=_name(nearest, standings), misses=nearest.why_out)
    mark, passing, hedge = nearest.cell.result.pass_mark, nearest.cell.passing, []
    if key == "pick.none" and mark is not None and passing and passing.high < mark <= passing.ci[1]:
        most = percent_beside((passing.ci[1], passing.ci[1]), mark)
        hedge = [] if nearest.cell.ko.fired else [Message("pick.may_reach", n=passing.prompts, most=most)]
    if standings.search and key == "pick.none":
        is_close = standings.search.missed_narrowly(nearest.cell)
        key, hedge = ("search.none_shown", hedge) if is_close else (key, [])
    return Advice(Message(key), [why, *hedge, *_scope(standings)], nearest)


def _has(place: Place, basis: Basis) -> Message:
    score = score_words(basis, place.ends)
    about = place.marked and place.cell.estimated
    word = basis.worded_for([place.cell]).key
    has = Message(
        f"pick.has_{word}",
        score=Message("pick.about", score=score) if about else score,
    )
    if basis is BY_JUDGE and place.cell.result.pass_mark is not None and (passing := place.cell.passing):
        has = Message(
            "pick.has_both_shares" if place.cell.in_shares else "pick.has_both",
            has=has,
            passed=Quantity("percent", *passing.ends),
        )
    return has


def _why(pick: Pick, standings: Standings, basis: Basis) -> Message:
    place, rival, has = pick.place, pick.rival, _has(pick.place, basis)
    if rival is None:
        return Message("pick.why_alone", has=has)
    ahead = pick.pair and pick.pair.ahead
    if not rival.candidate:
        key = "rival_unmarked" if rival.still_in and rival.marked is not None else "rival_out"
    elif ahead is place.cell:
        key = "leads"
    elif ahead or rival.low - place.low > basis.close_within:
        key = "trails"
    else:
        key = "level" if place.ends == rival.ends else "close"
    return Message(
        f"pick.why_{key}", has=has, rival=_name(rival, standings, place), other=score_words(basis, rival.ends)
    )


def _savings(pick: Pick) -> Iterator[Message]:
    place, rival = pick.place, pick.rival
    if rival and pick.memory_saved:
        own, other = Quantity("memory", place.memory_mb), Quantity("memory", rival.memory_mb)
        yield Message("pick.saves_memory", pct=100 * pick.memory_saved, own=own, other=other)
    if rival and pick.speed_gained:
        own, other = Quantity("seconds", place.answer_s), Quantity("seconds", rival.answer_s)
        yield Message("pick.saves_time", own=own, other=other)


def _certainty(pick: Pick, standings: Standings, basis: Basis) -> Iterator[Message]:
    cell, closest = pick.place.cell, pick.closest
    mark, passing, constant = cell.result.pass_mark, cell.passing, cell.result.constant_pct
    # Across runs the figure is from the prompts that they share, whatever a search asked those for.
    is_mixed = cell.result.bundle.search and len(standings.runs) > 1
    if is_mixed or (pick.doubt == "unconfirmed" and not standings.search):
        yield Message("search.chosen_on_them")
    if pick.doubt == "close" or (pick.sure and mark is None and standings.search):
        gap = Message(f"pick.gap_{basis.key}", n=basis.close_within)
        yield Message("search.near_the_best" if pick.sure else "search.maybe_near", gap=gap)
    if pick.doubt == "older_check":
        yield Message("pick.older_check")
    if (
        pick.doubt
        in ("uneven_sample", "older_check", "no_bar", "current", "unconfirmed", "unsettled", "close")
        or passing is None
    ):
        return
    least = percent_beside((passing.ci[0], passing.ci[0]), constant if mark is None else mark)
    if pick.doubt == "constant":
        yield Message("pick.like_constant" if constant else "pick.none_right", pct=constant)
    elif mark is not None:
        key = "pick.mark_sure" if pick.sure else "pick.marks_unsure" if passing.marked else "pick.mark_unsure"
        yield Message(key, mark=mark, least=least, n=passing.marked or passing.prompts)
    elif closest and closest.ci[0] < 0:
        gap = Message(f"pick.gap_{basis.key}", n=-closest.ci[0])
        rival = _name(standings.place_of[closest.b], standings, pick.place)
        yield Message("pick.risk" if pick.sure else "pick.doubt", gap=gap, rival=rival)
    if pick.sure:
        return
    if passing.marked is not None or (closest and closest.marks):
        yield Message("pick.more_marks")
    elif passing.is_open or (closest and closest.is_open):
        yield Message("pick.open_first")
    elif pick.prompts_needed and standings.search and standings.search.settled:
        yield Message("search.needed", n=pick.prompts_needed)
    elif passing.low:
        yield Message("pick.needed" if pick.prompts_needed else "pick.never_sure", n=pick.prompts_needed)
    if safe := standings.safe_choice:
        yield Message("pick.safe_choice", label=_name(safe, standings, pick.place))


def _caveats(pick: Pick, standings: Standings) -> Iterator[Message]:
    cell = pick.place.cell
    if cell.verdict == "limited":
        yield Message("pick.reservation", reason=cell.reason)
    if cell.verdict is None and cell.result.pass_mark is None and standings.basis in BY_SHARE:
        yield Message("pick.no_mark")
    if len(standings.good_enough) > 1 and (standings.limits.prefer, pick.decided_by) == ("memory", "speed"):
        has_app = any(place.cell.cost.unmeasured_reason == APP_ALONE for place in standings.good_enough)
        yield Message("pick.speed_decides_for_apps" if has_app else "pick.speed_decides")


def _scope(standings: Standings) -> Iterator[Message]:
    """What narrows a single run's question. `scope_notes` tells it of several."""
    if len(standings.results) == 1:
        result = standings.result
        if result.part_of_pack:
            yield Message("pick.on_part", part=result.part_of_pack)
        if result.category:
            yield Message("pick.on_category", name=result.category_names[result.category])


def _only_for_comparison(place: Place) -> bool:
    return place.cell.is_current or (place.stopped is not None and place.stopped.code == "for_comparison")


def reasons_out(standings: Standings) -> dict[str, list[Place]]:
    """The places that are no candidates and that the advice leaves out, each once, by all of its reasons."""
    places, explained, search = defaultdict(list), advice(standings).explained, standings.search
    for place in standings.places if standings.basis else ():
        is_racing = place.stopped is not None and place.stopped.code == "still_in"
        if place.why_out and not (place is explained or is_racing or _only_for_comparison(place)):
            stop = search.stops.get(one) if search and (one := search.entrant_for(place.cell)) else None
            reasons = [stop.reason] if stop else place.why_out
            words = (str(why.for_all if isinstance(why, Shortfall) else why) for why in reasons)
            places["; ".join(words)].append(place)
    return places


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
    if (duel := comparison.duel) is None:
        return [Message(f"compare.nothing_{comparison.axis}")]
    quality = _quality(comparison, duel) if duel.figure else [Message(f"compare.{duel.finding}")]
    return [*quality, *_cost(comparison, duel.a, duel.b), *_field(comparison)]


def summary(comparison: Comparison) -> list[Message]:
    """The findings with their scope, for where they stand without the ranking."""
    return [*findings(comparison), *(scope_notes(comparison.standings) if comparison.duel else ())]


def _quality(comparison: Comparison, duel: Duel) -> Iterator[Message]:
    labels, pair = comparison.labels, duel.pair
    unit, row = BY_JUDGE if duel.figure == BY_JUDGE.figure else BY_CHECKS, comparison.rows[duel.figure or ""]
    high, low = (
        Quantity(unit.unit, *ends or (None,)) for ends in duel.shared or map(row.ends, (duel.a, duel.b))
    )
    both = {"a": labels[duel.a], "b": labels[duel.b], "high": high, "low": low}
    figure = unit.worded_for([duel.a, duel.b]).figure if duel.figure == unit.figure else duel.figure
    level = duel.high == duel.low and str(high) == str(low)
    yield Message(
        f"compare.{duel.finding}" + "_level" * (level and duel.finding in ("untested", "too_close")),
        figures=Message(f"compare.{'level' if level else 'figures'}_{figure}", **both),
        gap=Message(f"pick.gap_{unit.key}", n=round(abs(duel.high - duel.low), 2)),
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
    cells, places = comparison.cells, comparison.places
    groups = {
        "knocked_out": [cell for cell in cells if cell.ko.fired],
        "variant_dropped": [c for c in cells if c.variant_dropped and not c.only_settings_dropped],
        "settings_dropped": [cell for cell in cells if cell.only_settings_dropped],
        "front": comparison.pareto if len(cells) > 2 else [],
        "outside_limits": [cell for cell in cells if places[cell].missed_limits],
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
        return Message(key, cell=cell.label, drop=-pair.diff, p=p_words(pair.p_holm))
    if found.kind == "verdict" and found.before:
        words = {"old": found.before.verdict_word, "new": cell.verdict_word}
        return Message("compare.verdict_fell", cell=cell.label, **words, reason=found.reason)
    key = "compare.new_ko" if found.kind == "knock_out" else "compare.not_tested"
    return Message(key, cell=cell.label, reason=found.reason)
