"""How a search shares out its rows. The race takes them from the start of the order, and confirmations from
its end, so that a confirmation rests on rows that the race has not seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, fsum, sqrt

from touchstone.analysis.race import Course, Race, Runner
from touchstone.analysis.result import FEWEST_TO_CONFIRM
from touchstone.analysis.scores import Estimate
from touchstone.stats.intervals import z_after
from touchstone.stats.significance import Z_POWER_80

FEWEST_WANTED_TO_CONFIRM = 50
# A mark needs more rows to confirm, and fewer to tell a cell from it than to tell two cells apart.
_MOST_SEARCHED = {"mark": 400, "rivals": 900}
_MOST_RESERVED = {"mark": 200, "rivals": 100}
_RESERVED_SHARE = 0.4
_MOST_TO_CONFIRM = 300
_MOST_WHEN_EXTENDED = 900
_GROWTH_BY_EXTENSION = 3
_SHARE_FOR_ONE_TRY = 2 / 3  # of the unseen rows, so that some are left if this cell fails them


@dataclass(frozen=True, slots=True)
class Split:
    course: Course
    searched: int  # the most that any cell has been asked in the race
    reserved: Sequence[range]  # the places of each confirmation that has begun
    holds_out: bool
    tries: int = 0  # the confirmations so far, and their extensions

    @property
    def unseen(self) -> range:
        return range(self.searched, min((own.start for own in self.reserved), default=self.course.rows))

    def _limit(self, rows: int) -> int:
        """The most prompts that a runner is asked, where so many are not yet taken to confirm one."""
        if not self.holds_out:
            return rows
        goal = "rivals" if self.course.among_rivals else "mark"
        reserved = min(ceil(_RESERVED_SHARE * rows), _MOST_RESERVED[goal])
        return max(self.searched, min(_MOST_SEARCHED[goal], rows - reserved), 1)

    def race(self, runners: Sequence[Runner], last: Runner | None = None) -> Race:
        """A confirmation leaves fewer rows for a race that goes on, but does not undo the one that ended."""
        if self.reserved:
            ended = Race(runners, self.course, self._limit(min(own.stop for own in self.reserved)), last)
            if ended.winner and ended.winner.confirmed:
                return ended
        return Race(runners, self.course, self._limit(self.unseen.stop), last)

    def to_confirm(self, race: Race) -> range:
        """The places that are to confirm the leader. Empty where it has had some, or too few are left."""
        leader, unseen, mark = race.leader, self.unseen, self.course.mark
        if not (self.holds_out and leader) or leader.confirmed or len(unseen) < FEWEST_TO_CONFIRM:
            return range(0)
        if mark is None:
            return unseen[-_MOST_RESERVED["rivals"] :]
        wanted = _rows_to_show(leader, mark, self.tries)
        if any(runner is not leader and runner not in race.lost for runner in race.runners):
            wanted = min(wanted, ceil(_SHARE_FOR_ONE_TRY * len(unseen)))
        return unseen[-max(FEWEST_WANTED_TO_CONFIRM, wanted) :]

    def to_extend(self, race: Race, own: range, held_out: Estimate) -> range:
        """More places for a winner that its confirmation left a best guess, if they can likely settle it.

        The score decides whether there are more, and never how many, so each try has a size that is fixed.
        """
        winner, course, unseen = race.winner, self.course, self.unseen
        if winner is None or course.mark is None or race.open or own.start != unseen.stop:
            return range(0)
        bar = max(course.mark, fsum(course.constant) / course.rows)
        room = min(len(unseen), _MOST_WHEN_EXTENDED - len(own))
        if room < FEWEST_TO_CONFIRM or held_out.surely_reaches(100 * bar) or held_out.marked is not None:
            return range(0)
        passed, most = held_out.low / 100 * len(own), len(own) + room
        share = (winner.mean * winner.asked + passed) / (winner.asked + len(own))
        if (passed + share * room) / most <= bar + z_after(self.tries) * sqrt(bar * (1 - bar) / most):
            return range(0)
        return unseen[-min(room, (_GROWTH_BY_EXTENSION - 1) * len(own)) :]


def _rows_to_show(runner: Runner, mark: float, earlier_tries: int) -> int:
    """As many as would show its score in the race to be over the mark, four times in five."""
    if (share := runner.likely) <= mark:
        return _MOST_TO_CONFIRM
    spread = z_after(earlier_tries) * sqrt(mark * (1 - mark)) + Z_POWER_80 * sqrt(share * (1 - share))
    return min(ceil((spread / (share - mark)) ** 2), _MOST_TO_CONFIRM)
