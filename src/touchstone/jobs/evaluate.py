"""The eval job, and the judging that may follow it under the same lock."""

from contextlib import closing

from touchstone.bundle import BundleWriter, layout
from touchstone.errors import WorkFailed
from touchstone.jobs.derived import finished_result, write_derived
from touchstone.jobs.eval_plan import EvalRequest, plan_eval
from touchstone.jobs.judges import Judge, locate_judge
from touchstone.jobs.models import stored_addresses
from touchstone.jobs.outcome import Outcome
from touchstone.jobs.servers import Servers, announce_downloads
from touchstone.progress import Progress
from touchstone.run.execute import Evaluation
from touchstone.run.plan import pending_by_model
from touchstone.supervisor.exclusive import exclusive_job, runs_dir_of


class EvalJob:
    """Making one checks everything that can be checked, and writes nothing."""

    def __init__(self, request: EvalRequest, progress: Progress) -> None:
        self.has_begun = False  # from then on, a resume takes up this very plan
        self._servers = Servers()
        self._plan, self._pack = plan_eval(request, self._servers)
        self.bundle_dir = self._plan.bundle_dir
        self._judge = self._locate_judge(request)
        builtin_judge = [self._judge.config.model] if self._judge and not self._judge.target else []
        announce_downloads([*self._plan.builtin_models, *builtin_judge], progress)

    def run(self, progress: Progress) -> Outcome:
        plan = self._plan
        with (
            exclusive_job(runs_dir_of(plan.bundle_dir), "eval", plan.bundle_dir, progress) as progress,
            closing(self._servers),
            BundleWriter(plan.bundle_dir) as writer,
        ):
            failures = [self._evaluate(writer, progress)]
            if self._judge:
                from touchstone.jobs.judging import judge_after_eval  # an eval alone stays small without it

                failures.append(judge_after_eval(self._judge, self._servers, writer, progress))
            result = finished_result(plan.bundle_dir, self._judge.config.model if self._judge else None)
            failures.append(write_derived(result))
        return Outcome(result, [failure for failure in failures if failure])

    def _locate_judge(self, request: EvalRequest) -> Judge | None:
        if request.judge is None:
            return None
        plan = self._plan
        nearby = [target.server.address for target in plan.targets.values() if target]
        if not request.judge_url and not request.judge.endpoint:
            nearby += filter(None, [request.choice.address_of(None)])
            if plan.found_as and not (plan.bundle_dir / layout.IMPORTED).exists():
                nearby += stored_addresses(plan.manifest)
        return locate_judge(request.judge, request.judge_url, self._servers, nearby)

    def _evaluate(self, writer: BundleWriter, progress: Progress) -> WorkFailed | None:
        plan, pack = self._plan, self._pack
        targets = plan.begin(pack, self._servers, writer, progress)
        self.has_begun = True
        pending = pending_by_model(plan.bundle_dir, plan.manifest, pack)
        if not (targets := {label: target for label, target in targets.items() if label in pending}):
            return None
        evaluation = Evaluation(plan.manifest, pack, writer, progress, plan.machine)
        return evaluation.run(pending, targets, judge_follows=self._judge is not None)
