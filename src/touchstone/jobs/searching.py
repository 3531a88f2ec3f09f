"""The part of an eval job that makes it a search: each round is checked and judged before the next."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from touchstone.analysis import analyse
from touchstone.bundle import BundleWriter, read_bundle
from touchstone.errors import WorkFailed
from touchstone.i18n import Message
from touchstone.jobs.code_checks import store_check_results
from touchstone.jobs.judges import Judge, copy_judging, work_for_a_judge
from touchstone.progress import Phase, Progress
from touchstone.records import AnswerKey
from touchstone.run.plan import EvalPlan
from touchstone.run.search_loop import SearchLoop

if TYPE_CHECKING:
    from touchstone.jobs.own_checks import OwnChecks

_TO_WRITE_THE_RESULT_S = 1


class _SayingOnce(Progress):
    """The judge would say the same of itself in every round."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._said = progress, set[str]()

    def stage(self, phase: Phase, label: Message, total: int | None = None, done: int = 0) -> None:
        self._progress.stage(phase, label, total, done)

    def advance(self, amount: int = 1) -> None:
        self._progress.advance(amount)

    def note(self, message: Message) -> None:
        if message.english not in self._said:
            self._said.add(message.english)
            self._progress.note(message)


class _Grading:
    def __init__(
        self,
        plan: EvalPlan,
        own: "OwnChecks | None",
        judge: Judge | None,
        writer: BundleWriter,
        progress: Progress,
    ) -> None:
        self._plan, self._judge, self._writer, self._progress = plan, judge, writer, progress
        self._own = own
        self._offered: set[AnswerKey | str] = set()  # answers and reports that the judge has had its turn on
        self.failure: WorkFailed | None = None  # of some answers, which stay open while the search goes on

    def __call__(self, make_room: Callable[[], None]) -> WorkFailed | None:
        store_check_results(self._writer, self._plan.pack, self._own, self._progress)
        if self._plan.source:
            copy_judging(self._plan.source.bundle, self._writer)
        if self._judge is None or not (work := self._new_work()):
            return None
        from touchstone.jobs.judging import judge_after_eval

        self._offered |= work
        if (address := self._judge.model.address) is None or address.is_loopback:
            make_room()
        failure = judge_after_eval(self._judge, self._writer, self._progress)
        if failure and failure.message.code != "some_failed":
            return failure
        self.failure = failure
        return None

    def _new_work(self) -> set[AnswerKey | str]:
        bundle = read_bundle(self._writer.path)
        answers = {key for key in work_for_a_judge(bundle) if bundle.answers[key].row.ok}
        if new := answers - self._offered:
            return {*new}
        result = analyse(bundle)
        due = (cell for cell in result.cells if result.rules.by_report and cell.awaits_report)
        reports: set[AnswerKey | str] = {f"{cell.label} on {len(cell.answers)}" for cell in due}
        return reports - self._offered


def search(
    plan: EvalPlan,
    own: "OwnChecks | None",
    judge: Judge | None,
    writer: BundleWriter,
    progress: Progress,
    ends_at: float,
) -> WorkFailed | None:
    """Returns what a resume could mend. `ends_at` is on the monotonic clock."""
    progress = _SayingOnce(progress)
    grading = _Grading(plan, own, judge, writer, progress)
    loop = SearchLoop(plan, grading, writer, progress, ends_at - _TO_WRITE_THE_RESULT_S)
    return loop.run("done") or grading.failure
