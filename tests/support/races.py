"""A search on results that are known beforehand. The product's rules decide, and a list answers."""

from dataclasses import dataclass, field, replace

from touchstone.analysis.race import Course, Runner
from touchstone.analysis.scores import BY_CHECKS, Estimate
from touchstone.analysis.split import Split
from touchstone.run.search_plan import FEWEST_TO_SPLIT


@dataclass
class Searched:
    asked: list  # of each cell, in the race
    reserved: list = field(default_factory=list)  # the places of each confirmation
    confirmed: list = field(default_factory=list)  # whose each was
    confirmations: list = field(default_factory=list)  # and its estimate
    tries: int = 0  # the confirmations and their extensions
    loads: int = 0
    pick: int | None = None
    sure: bool = False
    held_out: Estimate | None = None
    in_race: Estimate | None = None

    @property
    def requests(self):
        return sum(self.asked) + sum(map(len, self.reserved))


def estimate(bounds):
    return BY_CHECKS.mean_of([(100 * low, 100 * high) for low, high in bounds])


def extended(split, race, found, at):
    """The places of the last confirmation with those that extend it, which then take its place."""
    is_last = found.confirmed[-1:] == [at]
    if not (more := is_last and split.to_extend(race, found.reserved[-1], found.confirmations[-1])):
        return None
    del found.confirmed[-1], found.confirmations[-1]
    return range(more.start, found.reserved.pop().stop)


def search(table, mark, tiers=None, **course):
    """`table` has each cell's scores from 0 to 1 in the order of asking, None for an open one."""
    bounds = [[(0, 1) if value is None else (value, value) for value in row] for row in table]
    course = Course(len(table[0]), None if mark is None else mark / 100, BY_CHECKS.margin, **course)
    runners = {at: Runner([], tier) for at, tier in enumerate(tiers or range(len(table)))}
    found, last = Searched([0] * len(table)), None
    while True:
        split = Split(course, max(found.asked), found.reserved, course.rows >= FEWEST_TO_SPLIT, found.tries)
        race = split.race(list(runners.values()), runners.get(last))
        runner = race.move.runner if race.move else race.winner
        at = next((at for at in runners if runners[at] is runner), None)
        if race.move:
            assert found.asked[at] < race.move.upto <= course.rows
            found.asked[at] = race.move.upto
            runners[at] = replace(runner, scores=bounds[at][: race.move.upto])
        elif places := split.to_confirm(race) or extended(split, race, found, at):
            found.confirmed.append(at)
            held_out = estimate(bounds[at][places.start : places.stop])
            found.confirmations.append(BY_CHECKS.after(found.tries, held_out))
            found.reserved.append(places)
            found.tries += 1
            runners[at] = replace(runner, confirmed=True)
            if mark is not None and found.confirmations[-1].is_under(mark):
                del runners[at]
        else:
            break
        found.loads, last = found.loads + (at != last), at
    if runner and not race.open:
        found.pick, found.in_race = at, estimate(runner.scores)
        if runner.confirmed:
            found.held_out = found.confirmations[found.confirmed.index(at)]
            found.sure = race.is_shown_near if mark is None else found.held_out.surely_reaches(mark)
    return found
