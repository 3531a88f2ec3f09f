"""A search in words and as JSON: what its figure rests on, what it gained and saved, and who is out."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from touchstone.analysis import Cell
from touchstone.analysis.nearest import nearest_example
from touchstone.analysis.places import Pick
from touchstone.analysis.scores import BY_JUDGE
from touchstone.analysis.search import Search, Stop
from touchstone.analysis.standings import Standings
from touchstone.analysis.units import Quantity
from touchstone.analysis.verdict import some
from touchstone.i18n import Message
from touchstone.run.search_plan import FEWEST_TO_SPLIT, contradicting


def evidence(pick: Pick, search: Search, has: Message) -> Iterator[Message]:
    """The rows behind the pick's figure."""
    cell, log = pick.place.cell, search.log
    if cell.held_out:
        yield Message("search.on_held_out", has=has, n=len(cell.held_out.answers_by_prompt))
    else:
        yield Message("search.on_searched", has=has, n=len(cell.answers_by_prompt))
        why = (
            "too_small" if not log.plan.holds_out else "not_confirmed" if search.next_round else "none_unseen"
        )
        yield Message(f"search.{why}", n=len(log.order), fewest=FEWEST_TO_SPLIT)


def gain(pick: Pick, search: Search) -> Iterator[Message]:
    """What the same model did with the prompt as given. One that thinks may only have been asked not to."""
    cell, log = pick.place.cell, search.log
    own = [one for one in search.entrants if one.model == cell.model and one.cell and one.cell.score]
    unthinking = (
        one
        for one in own
        if one.variant.thinking is False and not (one.variant.examples or one.variant.response_format)
    )
    plain = next((one for one in own if not one.is_recipe), None) or next(unthinking, None)
    if plain is None or (given := plain.cell) is None or given is cell:
        return
    if cell.variant in log.plan.recipes and given.score and (basis := given.basis):
        how = Message("search.how_unthinking" if plain.is_recipe else "search.how_given")
        score = Message(f"pick.score_{basis.key}", value=Quantity(basis.unit, *given.score.ends))
        word = basis.worded_for([given]).key
        key = f"search.as_given_{word}" if word in ("agreement", "shares") else "search.as_given"
        yield Message(key, how=how, score=score, n=given.score.prompts)


def unfinished(search: Search) -> Message | None:
    """Why the search stopped short, where it has more to ask."""
    if search.next_round is None:
        return None
    if search.result.status == "running":
        return Message("search.is_running")
    return Message(
        {"time": "search.time_was_up", "done": "search.has_more", None: "search.interrupted"}[
            search.log.ending
        ]
    )


def _duplicates(search: Search) -> int:
    log = search.log
    return len(log.prompts) - len(log.order) - len(log.plan.examples)


def remarks(search: Search) -> Iterator[Message]:
    """What follows the headline's own sentences."""
    leader = search.leader
    if why := unfinished(search):
        racing = [
            one.label if leader and one.model == leader.model else one.model
            for one in search.racing
            if one is not leader
        ]
        labels = some(list(dict.fromkeys(racing)))
        yield Message("search.ended_with" if racing else "search.ended", why=why, labels=labels)
    if not search.log.plan.holds_out and not leader:
        yield Message("search.too_small", n=len(search.log.order), fewest=FEWEST_TO_SPLIT)
    if (pack := search.result.pack) and _duplicates(search):
        at_odds = contradicting(pack.prompts[id_] for id_ in search.log.prompts)
        yield from [Message("search.contradicting", n=len(at_odds), ids=some(at_odds))] if at_odds else ()
    if (nearest := nearest_example(search)) and search.basis is not BY_JUDGE:
        key = "search.nearest_agreement" if search.result.shows_agreement else "search.nearest"
        yield Message(key, pct=nearest.score, examples=nearest.examples, n=nearest.n)


def _unasked(search: Search) -> Iterator[tuple[list[str], Stop]]:
    """A model that was never loaded is named once, and not with each of its recipes."""
    loaded = {one.model for one in search.entrants if one.cell}
    stops = (stop for one, stop in search.stops.items() if one.model not in loaded and not one.is_given)
    for _, alike in groupby(stops, key=lambda stop: stop.reason.english):
        same = list(alike)
        yield list(dict.fromkeys(stop.entrant.model for stop in same)), same[0]


def notes(search: Search) -> list[Message]:
    """What stands under the ranking: the models that it does not show, and the requests saved."""
    log = search.log
    found = [
        Message("search.never_loaded", models=some(models), why=stop.reason)
        for models, stop in _unasked(search)
    ]
    found.append(Message("search.asked", n=search.asked, total=search.everything))
    if examples := len(log.plan.examples):
        found.append(Message("search.examples", n=examples))
    if duplicates := _duplicates(search):
        found.append(Message("search.duplicates", n=duplicates))
    return found


def search_columns(standings: Standings, cell: Cell) -> dict[str, object]:
    """For a file: which prompts a cell's score is from, and why it was stopped. Nothing for an eval."""
    if (search := standings.searches.get(cell.result)) is None:
        return {}
    stop = search.stop_of(cell)
    return {
        "prompts_asked": len(cell.answers_by_prompt),
        "prompts_scored": len(cell.reported.answers_by_prompt),
        "scored_on": "confirmation" if cell.held_out else "search",
        "stopped": stop and stop.reason.english,
    }


def search_json(standings: Standings) -> dict[str, Any] | None:
    if (search := standings.searches.get(standings.result)) is None:
        return None
    labels = {place.cell: place.label for place in standings.places}
    leader, nearest = search.leader, nearest_example(search)
    score = leader.cell.score if leader and leader.cell and leader.cell.held_out else None
    return {
        "asked": search.asked,
        "of": search.everything,
        "settled": search.settled,
        "out_of_time": search.log.ending == "time",
        "stopped": [
            {
                "label": (one.cell and labels.get(one.cell)) or one.label,
                "model": one.model,
                "variant": one.variant.id,
                "after": stop.after,
                "why": stop.reason.english,
                "code": stop.why.code,
            }
            for one, stop in search.stops.items()
            if stop.cause != "given"
        ],
        "still_in": [one.label for one in search.still_in],
        "held_out": leader
        and score
        and {
            "n": score.prompts,
            "score": score.low,
            "ci": list(score.ci),
            "prompts": leader.rounds.held_out,
        },
        "examples": search.log.plan.examples,
        "nearest_example": nearest and nearest._asdict() | {"ci": list(nearest.ci)},
    }
