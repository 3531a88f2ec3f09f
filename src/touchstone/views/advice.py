"""The pick in words: which one to take and how sure that is, or why there is none.

Analysis decides, and these only word it. No sentence claims more than its test.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from touchstone.analysis.places import Pick, Place
from touchstone.analysis.scores import BY_JUDGE, BY_SHARE, Basis
from touchstone.analysis.standings import Standings
from touchstone.analysis.units import Quantity
from touchstone.analysis.verdict import Shortfall, percent_beside, some
from touchstone.i18n import Message
from touchstone.records import APP_ALONE
from touchstone.stats import Interval
from touchstone.views import search_words
from touchstone.views.replacing import with_as_good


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


def score_words(basis: Basis, ends: Interval | None, mark: float | None = None) -> Message:
    return Message(f"pick.score_{basis.key}", value=Quantity(basis.unit, *ends or (None,), mark=mark))


def _score_of(place: Place, basis: Basis) -> Message:
    return score_words(basis, place.ends, place.cell.result.pass_mark)


def advice_on(standings: Standings) -> Advice:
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
    details += search_words.gain(pick, search) if search else ()
    headline = Message(key, label=_name(pick.place, standings))
    return Advice(headline, [*details, *_caveats(pick, standings), *_scope(standings)])


def _best_so_far(standings: Standings) -> Iterator[Message]:
    best = next((place for place in standings.places if not _only_for_comparison(place)), None)
    if best and best.score and standings.basis:
        score, label = _score_of(best, standings.basis), _name(best, standings)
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
            score=_score_of(favourite, basis),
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
    score = _score_of(place, basis)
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
            passed=Quantity("percent", *passing.ends, mark=place.cell.result.pass_mark),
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
        f"pick.why_{key}", has=has, rival=_name(rival, standings, place), other=_score_of(rival, basis)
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
    mark, passing, constant = cell.result.pass_mark, cell.passing, cell.result.expected.constant_pct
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
        if is_mixed or (len(standings.runs) > 1 and len(standings.prompts) != passing.prompts):
            yield Message("pick.own_verdict", n=passing.prompts)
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
        if gone := result.bundle.taken_out:
            yield Message("pick.without_models", models=[*dict.fromkeys(m for m, _ in gone)], n=gone.total())


def _only_for_comparison(place: Place) -> bool:
    return place.cell.is_current or (place.stop is not None and place.stop.cause == "given")


def reasons_out(standings: Standings) -> dict[str, list[Place]]:
    """The places that are no candidates and that the advice leaves out, each once, by all of its reasons."""
    places, explained = defaultdict(list), advice_on(standings).explained
    for place in standings.places if standings.basis else ():
        is_racing = (place.stopped or place.cell.may_yet_confirm) and not place.stop
        if place.why_out and not (place is explained or is_racing or _only_for_comparison(place)):
            reasons = [place.stop.reason] if place.stop else place.why_out
            words = (str(why.for_all if isinstance(why, Shortfall) else why) for why in reasons)
            places["; ".join(words)].append(place)
    return places
