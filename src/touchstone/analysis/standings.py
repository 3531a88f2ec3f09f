"""Where cells stand: what they can be compared on, their ranking, the tests between them, and the pick.

Every view of a run or of several, and every gate, reads one `Standings`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from math import inf

from touchstone.analysis.cost import LEAST_GAIN, MemoryKind, memory_kind
from touchstone.analysis.likeness import scored_alike, shared_prompts
from touchstone.analysis.limits import Limits, Preference, limits_of
from touchstone.analysis.pairs import Focus, Pair, PairedTests
from touchstone.analysis.places import Doubt, Pick, Place, labels_for
from touchstone.analysis.result import Cell, Result, runs_of
from touchstone.analysis.scores import BY_CHECKS, BY_JUDGE, PASSING, Basis
from touchstone.analysis.search import Search, search_of
from touchstone.i18n import Message
from touchstone.stats import prompts_to_show_mark, prompts_to_show_within

_LEAST_GAIN_OF_AN_APP_S = 0.001  # a function may take microseconds, and nobody waits for twice that
_COSTS: tuple[Preference, ...] = ("memory", "speed")


def measured_alike(cells: Sequence[Cell]) -> bool:
    """Whether their costs were measured on one kind of hardware, with as many requests in flight."""
    return len({(c.result.hardware, c.cost.users) for c in cells if any(c.cost.figures.values())}) < 2


class Standings:
    """The cells of one run or of several, under the reader's limits. Each part is worked out when read."""

    def __init__(
        self,
        results: Sequence[Result],
        limits: Limits | None = None,
        cells: Sequence[Cell] | None = None,
        focus: Focus = (None, None),
    ) -> None:
        """`cells` narrows it to some of those runs' cells."""
        self.results, self.limits = list(dict.fromkeys(results)), limits or Limits()
        if len(self.results) == 1:
            self.limits = self.limits.over(limits_of(self.result.manifest.search))
        self.cells = [c for result in self.results for c in result.cells] if cells is None else list(cells)
        self.focus = focus
        self.runs = runs_of(self.cells)  # without those that have no cell here
        self.prompts = dict.fromkeys(shared_prompts(self.runs))

    @property
    def result(self) -> Result:
        """The run, for the views of a single one."""
        return self.results[0]

    @cached_property
    def searches(self) -> dict[Result, Search]:
        found = {
            run: search_of(run, self.limits.over(limits_of(run.manifest.search))) for run in self.results
        }
        return {run: search for run, search in found.items() if search}

    @property
    def search(self) -> Search | None:
        """The search, where these are all the cells of one."""
        is_whole = len(self.results) == 1 and len(self.cells) == len(self.result.cells)
        return self.searches.get(self.result) if is_whole else None

    @cached_property
    def prompts_asked(self) -> set[str]:
        return {id_ for run in self.runs for id_ in run.prompt_ids}

    @cached_property
    def same_pack(self) -> bool:
        """All ran the same prompts of the same pack, so their reports can be compared too."""
        if len(self.runs) < 2:
            return True
        return self.prompts.keys() == self.prompts_asked and len({run.pack_content for run in self.runs}) == 1

    @cached_property
    def basis(self) -> Basis | None:
        """None where there are no scores, or none that can be compared."""
        if len(self.runs) < 2:
            return self.runs[0].basis if self.runs else None
        judged, bases = [run for run in self.runs if run.judge_usable], {run.basis for run in self.runs}
        if (self.prompts or self.same_pack) and all(scored_alike(a, b) for a, b in combinations(judged, 2)):
            if bases == {BY_JUDGE}:
                return BY_JUDGE
            # What no second reader saw is open, or was sure without one.
            if PASSING in bases and None not in bases:
                return PASSING
        answers = (answer for cell in self.cells for answer in cell.answers)
        graded = (a for a in answers if a.has_checks or (a.override and a.override.blind))
        if any(answer.key.prompt_id in self.prompts for answer in graded):
            return BY_CHECKS
        return BY_CHECKS if self.prompts and all(run.basis is BY_CHECKS for run in self.runs) else None

    @cached_property
    def why_open(self) -> dict[Result, Counter[str]]:
        """For each run, how many of these cells' answers are open, by cause."""
        causes: dict[Result, Counter[str]] = {run: Counter() for run in self.runs}
        for cell in (cell for cell in self.cells if not self._is_out_of_its_search(cell)):
            causes[cell.result] += cell.why_open(cell.basis)
        return causes

    @cached_property
    def memory_kind(self) -> MemoryKind:
        return memory_kind((c.cost.peak_server_mb, c.cost.memory_mb["system"]) for c in self.cells)

    @cached_property
    def tests(self) -> PairedTests:
        return PairedTests(self.cells, self.basis, self.prompts, self.focus)

    @cached_property
    def place_of(self) -> dict[Cell, Place]:
        """Every cell's place, best first. The order of the cells changes nothing."""
        places = sorted(
            (self._place(cell, label) for cell, label in labels_for(self.cells).items()), key=_order
        )
        for index, place in enumerate(places):
            if place.in_contention:
                place.rank = (
                    places[index - 1].rank if index and places[index - 1].low == place.low else index + 1
                )
            missed = self.limits.shortfalls(place.memory_mb, place.decode_tps)
            place.why_out = [place.stopped] if place.stopped else [*self._unfit(place), *missed]
        return {place.cell: place for place in places}

    def _place(self, cell: Cell, label: str) -> Place:
        score, memory_mb = self.tests.estimate(cell), cell.cost.memory_mb[self.memory_kind]
        missed, search = self.limits.missed_by(memory_mb, cell.cost["decode"]), self.searches.get(cell.result)
        stopped, stop = (search.why_not_the_leader(cell), search.stop_of(cell)) if search else (None, None)
        return Place(cell, label, score, memory_mb, missed, stopped, stop)

    def _is_open_in_its_search(self, cell: Cell) -> bool:
        search = self.searches.get(cell.result)
        return search is not None and search.entrant_for(cell) in search.open

    def _is_out_of_its_search(self, cell: Cell) -> bool:
        search = self.searches.get(cell.result)
        return search is not None and search.stop_of(cell) is not None

    def _unfit(self, place: Place) -> Iterator[Message]:
        cell = place.cell
        if cell.is_current:
            yield cell.reason if cell.sets_the_checks else Message("replacing.is_current")
        elif cell.verdict in ("no", "incomplete"):
            yield cell.reason
        elif place.score is None:
            yield Message("pick.no_score")
        elif self._is_open_in_its_search(cell):
            yield Message("search.open")
        elif cell.may_yet_confirm:
            yield Message("search.confirming")
        elif not cell.is_decided and cell.ko.is_open:
            yield Message("search.safety_open")
        elif (beside := place.beside_current) and (why := beside.why_not):
            yield why
        surely, possibly = self.beats_constant(place)
        if place.in_contention and not possibly:
            yield Message(
                "pick.constant" if cell.result.expected.constant_pct else "pick.nothing_right",
                pct=cell.result.expected.constant_pct,
            )
        elif place.in_contention and not (surely or cell.verdict in ("no", "incomplete")):
            yield Message("pick.maybe_constant")

    def beats_constant(self, place: Place) -> tuple[bool, bool]:
        """Whether a cell does better than any constant answer would, at its low end and at its high end."""
        constant_pct, lowest = (
            place.cell.result.expected.constant_pct,
            self.basis.lowest if self.basis else inf,
        )
        if constant_pct and (passing := place.cell.passing):
            return passing.reach[0] > constant_pct, passing.reach[1] > constant_pct
        return place.reach[0] > lowest, place.reach[1] > lowest

    @property
    def places(self) -> list[Place]:
        return list(self.place_of.values())

    @property
    def candidates(self) -> list[Place]:
        return [place for place in self.places if place.candidate]

    @cached_property
    def good_enough(self) -> list[Place]:
        """The candidates that reach their pass mark; without one, those near the best. The best is first."""
        return [place for place in self.candidates if self._can_stand_in(place, self.candidates[0])]

    def _can_stand_in(self, place: Place, best: Place) -> bool:
        if place is best or place.cell.result.pass_mark is not None:
            return True
        pair = self._is_near(place.low, best.low) and self.tests.pair(place.cell, best.cell)
        return bool(pair and not _may_trail(pair))

    def _is_near(self, score: float, best: float) -> bool:
        return self.basis is not None and round(best - score, 9) <= self.basis.close_within

    @cached_property
    def _choice(self) -> list[Place]:
        """Where cost decides, one of wholly unknown cost comes after the measured that are good enough."""
        measured = [place for place in self.good_enough if place.is_measured]
        return measured if measured and self.limits.prefer != "quality" else self.good_enough

    @cached_property
    def favourite(self) -> Place | None:
        """The cheapest that is good enough, by the low ends. Of those that cost about the least, the best."""
        if not (good := self._choice):
            return None
        cheaper = [place for place in good if self._gain(place, good[0], self._deciding)]
        return next(
            (p for p in cheaper if not any(self._gain(o, p, self._deciding) for o in cheaper)), good[0]
        )

    @cached_property
    def _deciding(self) -> Preference:
        return _deciding_cost(self._choice, self.limits.prefer)

    @cached_property
    def challengers(self) -> list[Place]:
        """The cells that open answers or further marks could put in the favourite's place."""
        if (favourite := self.favourite) is None:
            return []
        if self.search:
            return [place for place in self.places if self._is_open_in_its_search(place.cell)]
        others = (p for p in self.places if p is not favourite and p.still_in)
        unsettled = (p for p in others if p.is_open or favourite.marked is not None)
        return [place for place in unsettled if self._could_overturn(place, favourite)]

    def _most_ahead(self, place: Place, of: Place) -> float:
        """By how much one cell can still end ahead of another."""
        marked = place.marked is not None or of.marked is not None
        pair = self.tests.pair(place.cell, of.cell) if marked and place is not of else None
        return pair.reach[1] if pair else place.reach[1] - of.reach[0]

    def _could_overturn(self, place: Place, favourite: Place) -> bool:
        if favourite.cell.result.pass_mark is None:
            pair = self.tests.pair(favourite.cell, place.cell)
            if not self._is_near(0, self._most_ahead(place, favourite)) or (pair and _may_trail(pair)):
                return True
            if not self._is_near(self._most_ahead(place, self.good_enough[0]), 0):
                return False
        if self.limits.prefer != "quality" and place.is_measured and not favourite.is_measured:
            return True
        if self._deciding == "quality":
            return self._most_ahead(place, favourite) > 0
        if place.cell.is_given:  # its cost stays unknown, however its open answers are settled
            return False
        # A mark that may be a slip must not pass the pick on to a cell that is no cheaper.
        no_dearer = not self._gain(favourite, place, self._deciding)
        if place.cell.disputed and no_dearer and self._most_ahead(place, favourite) > 0:
            return True
        cost = place.memory_mb if self._deciding == "memory" else place.answer_s
        return not cost or bool(self._gain(place, favourite, self._deciding))

    @cached_property
    def pick(self) -> Pick | None:
        """The favourite, unless open answers or further marks could overturn it."""
        if (chosen := self.favourite) is None or self.challengers:
            return None
        others = [
            place
            for place in self.places
            if place is not chosen and place.score and not place.cell.is_current
        ]
        others = [place for place in others if not place.missed_limits] or others
        rival = min(others, key=lambda p: (p.cell.model == chosen.cell.model, not p.candidate), default=None)
        pair = self.tests.pair(chosen.cell, rival.cell) if rival else None
        memory, speed = (self._gain(chosen, rival, cost) if rival else None for cost in _COSTS)
        return Pick(chosen, self._deciding, *self._certainty(chosen), rival, pair, memory, speed)

    def _certainty(self, chosen: Place) -> tuple[Doubt | None, int | None, Pair | None]:
        """What keeps it from being sure, how many prompts would settle that, and its closest pair."""
        result, passing = chosen.cell.result, chosen.cell.passing
        mark, needs = result.pass_mark, dict[Doubt, int | None]()
        if result.bundle.sample and not result.bundle.sample.representative:
            return "uneven_sample", None, None
        if self.basis is not BY_CHECKS and any(cell.presumed for cell in self.cells):
            return "older_check", None, None
        if result.bundle.search and not chosen.cell.held_out:
            return "unconfirmed", None, None
        search = self.searches.get(result)
        if search and result.status == "running" and search.next_round:
            return "unsettled", None, None
        if search and mark is None and not search.race_is_over:
            return "unsettled", None, None
        if search and mark is None and not search.is_shown_near:
            return "close", None, None
        if passing and passing.ci[0] <= result.expected.constant_pct + 1e-9:
            needs["constant"] = prompts_to_show_mark(
                passing.low / 100, passing.prompts, result.expected.constant_pct / 100
            )
        if passing and mark is not None and not passing.surely_reaches(mark):
            needs["mark"] = prompts_to_show_mark(passing.low / 100, passing.prompts, mark / 100)
        # A cell that is out on its scores is out on evidence no firmer than this.
        others = (p.cell for p in self.places if p is not chosen and p.in_contention and not p.missed_limits)
        pairs = [pair for other in others if mark is None and (pair := self.tests.pair(chosen.cell, other))]
        has_rivals = pairs or chosen.beside_current or (search and search.has_rivals)
        if mark is None and not has_rivals and (chosen.cell.verdict is None or len(self.cells) == 1):
            return "no_bar", None, None
        behind = [
            prompts_to_show_within(pair.least_gaps, basis.close_within, basis.highest - basis.lowest)
            for pair in pairs
            if pair.ci[0] < -(basis := pair.basis).close_within
        ]
        if behind:
            needs["rival"] = max(behind, key=lambda needed: needed or inf)
        if not needs and (beside := chosen.beside_current) and beside.whole.replaces != "yes":
            needs["current"] = beside.whole.prompts_needed
        doubt = max(needs, key=lambda doubt: needs[doubt] or inf, default=None)
        # Until the review is through, it is marks that are lacking and not prompts.
        needed = needs[doubt] if doubt and chosen.marked is None else None
        return doubt, needed, min(pairs, key=lambda pair: pair.ci[0], default=None)

    @property
    def safe_choice(self) -> Place | None:
        """Under a pass mark, the best cell that is sure, for a reader whom a best guess does not serve."""
        marked = (place for place in self.good_enough if place.cell.result.pass_mark is not None)
        return next((place for place in marked if self._certainty(place)[0] is None), None)

    @property
    def picked(self) -> Cell | None:
        return self.pick.place.cell if self.pick else None

    @property
    def nearest(self) -> Place:
        """Where there is no pick: the cell that only a limit keeps out, and else the first."""
        fit = [p for p in self.places if p.missed_limits and len(p.why_out) == len(p.missed_limits)]
        return min(fit, key=_distance_to_limits) if fit else self.places[0]

    @property
    def undecided(self) -> list[Place]:
        """The cells that are no candidates yet, and could become some."""
        able = (p for p in self.places if p.in_contention and not (p.candidate or p.missed_limits))
        return [
            p for p in able if p.still_in or (p.cell.verdict == "incomplete" and self.beats_constant(p)[1])
        ]

    def _gain(self, place: Place, over: Place, cost: Preference) -> float | None:
        """The share of memory saved or of speed gained. None where that does not count or cannot be told."""
        a, b = place.cell, over.cell
        if a.result.hardware != b.result.hardware:
            return None
        if cost == "memory" and place.memory_mb and over.memory_mb:
            share, least = 1 - place.memory_mb / over.memory_mb, LEAST_GAIN
        elif cost == "speed" and place.answer_s and over.answer_s and a.cost.users == b.cost.users:
            share, least = over.answer_s / place.answer_s - 1, max(LEAST_GAIN, self.drift(a, b) + 1e-6)
            if a.cost.unseen_drift or b.cost.unseen_drift:
                least = max(least, _LEAST_GAIN_OF_AN_APP_S / place.answer_s)
        else:
            return None
        return share if round(share, 9) >= least else None

    def drift(self, a: Cell, b: Cell) -> float:
        """The share by which the machine's own speed may have moved between timing these two."""
        least = max(a.cost.unseen_drift, b.cost.unseen_drift)
        if a.result is not b.result:
            return max(a.result.speed_drift or 0, b.result.speed_drift or 0, self._drift_between_runs, least)
        # A model's variants take turns prompt by prompt, so drift hits them alike.
        return 0 if a.model == b.model else max(a.result.speed_drift or 0, least)

    @cached_property
    def _drift_between_runs(self) -> float:
        """The widest change in the speed of a cell that several runs measured under the same conditions."""
        speeds = defaultdict(list)
        for cell in (cell for run in self.runs for cell in run.cells):
            if speed := cell.cost["decode"]:
                engine = cell.quant, cell.engine, cell.engine_version
                speeds[cell.result.hardware, cell.label, cell.cost.users, *engine].append(speed)
        return max((max(found) / min(found) - 1 for found in speeds.values()), default=0)


def _may_trail(pair: Pair) -> bool:
    """Marks that are yet to come count by the margin alone, or a review of close cells would never end."""
    return pair.ahead is pair.b if pair.marks else pair.a_may_be_behind


def _order(place: Place) -> tuple[object, ...]:
    """Of equal low ends the narrower range comes first, so that an open answer never gains a place."""
    cell = place.cell
    cost = place.memory_mb or inf, place.answer_s or inf
    score = -place.low, place.high, bool(cell.result.part_of_pack)
    return not place.in_contention, cell.ko.fired, *score, *cost, place.label


def _deciding_cost(close: Sequence[Place], prefer: Preference) -> Preference:
    """The preference, unless its figure is unknown or cannot be compared."""
    if len({place.cell.result.hardware for place in close}) > 1:
        return "quality"
    if prefer == "memory" and all(place.memory_mb for place in close):
        return "memory"
    timed_alike = len({place.cell.cost.users for place in close}) == 1
    return "speed" if prefer != "quality" and timed_alike and all(p.answer_s for p in close) else "quality"


def _distance_to_limits(place: Place) -> tuple[float, ...]:
    memory = (place.memory_mb or inf) if "memory" in place.missed_limits else 0
    speed = -(place.decode_tps or 0) if "speed" in place.missed_limits else -inf
    return len(place.missed_limits), memory, speed
