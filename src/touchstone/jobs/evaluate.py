"""The eval job: plan, copy what an earlier run holds, ask for the rest, then judge under the same lock."""

import filecmp
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from touchstone.bundle import BundleWriter, layout
from touchstone.bundle.images import images_in, keep_images
from touchstone.errors import Refused, WorkFailed
from touchstone.i18n import Message
from touchstone.jobs.code_checks import require_sandbox, store_check_results
from touchstone.jobs.eval_again import plan_again
from touchstone.jobs.eval_judge import FollowingJudge
from touchstone.jobs.eval_plan import EvalPlan, EvalRequest, plan_new
from touchstone.jobs.eval_resume import plan_resume
from touchstone.jobs.judges import copy_judging
from touchstone.jobs.outcome import Outcome, finished_result, write_derived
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
        self._plan = _planned(request, self._servers)
        self.bundle_dir = self._plan.models.bundle_dir
        require_sandbox(self._plan.requests.pack)
        _refuse_the_blind(self._plan)
        if request.pack is None:
            _note_edits(request.from_run or self.bundle_dir, self._plan, progress)
        self._following = FollowingJudge(request, self._plan, self._servers, progress)
        self._judge = self._following.judge
        builtin_judge = [self._judge.config.model] if self._judge and not self._judge.target else []
        announce_downloads([*self._plan.models.builtin_models, *builtin_judge], progress)

    def run(self, progress: Progress) -> Outcome:
        with (
            exclusive_job(runs_dir_of(self.bundle_dir), "eval", self.bundle_dir, progress) as progress,
            closing(self._servers),
            BundleWriter(self.bundle_dir) as writer,
        ):
            failures = [self._evaluate(writer, progress)]
            store_check_results(writer, self._plan.requests.pack, progress)
            if self._plan.earlier:
                copy_judging(self._plan.earlier.bundle, writer)
            if self._judge:
                from touchstone.jobs.judging import judge_after_eval  # an eval alone stays small without it

                failures.append(judge_after_eval(self._judge, self._servers, writer, progress))
            result = finished_result(self.bundle_dir, self._judge.config.model if self._judge else None)
            failures += [self._following.missed(result), write_derived(result)]
        return Outcome(result, [failure for failure in failures if failure])

    def _evaluate(self, writer: BundleWriter, progress: Progress) -> WorkFailed | None:
        plan, requests, earlier = self._plan.models, self._plan.requests, self._plan.earlier
        if plan.found_as is None:
            keep_images(self.bundle_dir, requests.images.values())
            requests = replace(requests, images=images_in(self.bundle_dir, plan.manifest))
            if earlier and earlier.bundle.imported and not plan.targets:
                writer.mark_imported()  # its models' addresses are still a stranger's
        targets = plan.begin(requests.pack, self._servers, writer, progress)
        self.has_begun = True
        pending = pending_by_model(self.bundle_dir, plan.manifest, requests.pack)
        if earlier:
            pending = earlier.copy_into(writer, requests, pending, progress)
        if not (targets := {label: target for label, target in targets.items() if label in pending}):
            return None
        evaluation = Evaluation(requests, writer, progress, plan.machine)
        return evaluation.run(pending, targets, judge_follows=self._judge is not None)


def _planned(request: EvalRequest, servers: Servers) -> EvalPlan:
    if request.system_prompt_files:
        from touchstone.pack.system_prompts import read_system_prompts

        from_files = read_system_prompts(request.system_prompt_files)
        request = replace(request, system_prompts={**request.system_prompts, **from_files})
    if request.resume:
        return plan_resume(request, request.resume, servers)
    return plan_again(request, request.from_run, servers) if request.from_run else plan_new(request, servers)


def _refuse_the_blind(plan: EvalPlan) -> None:
    """Where a server tells beforehand that its model cannot read the pack's images."""
    manifest, pack = plan.requests.manifest, plan.requests.pack
    for label, target in plan.models.targets.items() if plan.requests.images else ():
        told = target and not target.server.loads_to_tell_facts and target.server.facts(target.name)
        if told and told.takes_images is False:
            prompts = [id_ for id_ in manifest.only or pack.prompts if pack.prompts[id_].images]
            raise Refused("run.cannot_see", model=label, prompts=prompts[:8])


def _note_edits(run: Path, plan: EvalPlan, progress: Progress) -> None:
    """The stored pack is used, so someone who has edited its file would wait in vain for the effect."""
    file = Path(plan.requests.manifest.pack_path or "")
    with suppress(OSError, ValueError):  # it is gone, or its name is a stranger's
        is_newer = file.is_file() and file.stat().st_mtime > (run / layout.PACK).stat().st_mtime
        if is_newer and not filecmp.cmp(file, run / layout.PACK, shallow=False):
            progress.note(Message("run.pack_file_edited", file=file, run=run))
