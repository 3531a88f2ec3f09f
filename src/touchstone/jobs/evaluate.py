"""The eval job, and the judging that may follow it under the same lock."""

from contextlib import closing
from pathlib import Path

from touchstone.bundle import BundleWriter, Host, layout, read_manifest
from touchstone.errors import Refused, WorkFailed
from touchstone.jobs.derived import finished_result, write_derived
from touchstone.jobs.eval_plan import EvalPlan, EvalRequest, plan_new, plan_resume
from touchstone.jobs.exclusive import exclusive_job, runs_dir_of
from touchstone.jobs.folders import refuse_if_taken
from touchstone.jobs.judges import Judge, locate_judge
from touchstone.jobs.models import stored_addresses
from touchstone.jobs.outcome import Outcome
from touchstone.jobs.servers import Servers, announce_downloads
from touchstone.machine import detect_host
from touchstone.progress import Progress
from touchstone.run.execute import Evaluation
from touchstone.run.plan import pending_by_model


class EvalJob:
    """Making one checks everything that can be checked, and writes nothing."""

    def __init__(self, request: EvalRequest, progress: Progress) -> None:
        self.has_begun = False  # from then on, a resume takes up this very plan
        self._servers = servers = Servers()
        self._found_as = read_manifest(request.resume) if request.resume else None
        self._plan = (
            plan_resume(request, request.resume, servers) if request.resume else plan_new(request, servers)
        )
        self._judge = self._locate_judge(request)
        plan = self._plan
        builtin = [
            m.id for m in plan.manifest.models if m.label in plan.targets and not plan.targets[m.label]
        ]
        if self._judge and not self._judge.target:
            builtin.append(self._judge.config.model)
        announce_downloads(builtin, progress)

    @property
    def bundle_dir(self) -> Path:
        return self._plan.bundle_dir

    def run(self, progress: Progress) -> Outcome:
        plan = self._plan
        with (
            exclusive_job(runs_dir_of(plan.bundle_dir), "eval", plan.bundle_dir, progress) as progress,
            closing(self._servers),
            BundleWriter(plan.bundle_dir) as writer,
        ):
            failures = [self._evaluate(plan, writer, progress)]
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
            if not plan.is_new and not (plan.bundle_dir / layout.IMPORTED).exists():
                nearby += stored_addresses(plan.manifest)
        return locate_judge(request.judge, request.judge_url, self._servers, nearby)

    def _evaluate(self, plan: EvalPlan, writer: BundleWriter, progress: Progress) -> WorkFailed | None:
        manifest = plan.manifest
        # The plan was made before the lock was ours.
        if plan.is_new:
            refuse_if_taken(plan.bundle_dir, plan.pack)
        elif read_manifest(plan.bundle_dir) != self._found_as:
            raise Refused("run.changed_meanwhile", path=plan.bundle_dir)
        pending = pending_by_model(plan.bundle_dir, manifest, plan.pack)
        targets = {
            entry.label: plan.targets[entry.label] or self._servers.on_builtin_engine(entry.id, progress)
            for entry in manifest.models
            if entry.label in pending
        }
        if plan.is_new:
            writer.create(manifest, plan.pack)
        elif targets:
            writer.save_manifest(manifest)
        self.has_begun = True
        if not targets:
            return None
        here = Host(**detect_host(None))
        machine = manifest.host.machine if here.hardware == manifest.host.hardware else here.machine
        evaluation = Evaluation(manifest, plan.pack, writer, progress, machine)
        return evaluation.run(pending, targets, judge_follows=self._judge is not None)
