"""Carries out the order of a job from the GUI, on the inputs that were stored with it."""

from dataclasses import asdict
from pathlib import Path

from touchstone.config import parse_config, parse_judge_config
from touchstone.documents import read_text
from touchstone.errors import WorkFailed
from touchstone.jobs.eval_plan import EvalRequest
from touchstone.jobs.evaluate import EvalJob
from touchstone.jobs.models import ModelChoice
from touchstone.pack import parse_pack
from touchstone.progress import Progress
from touchstone.supervisor.job_orders import InputName
from touchstone.supervisor.job_records import JobRecord, JobRecords


def carry_out(records: JobRecords, record: JobRecord, progress: Progress) -> list[WorkFailed]:
    """Returns what another try could mend."""
    order, bundle_dir = record.order, records.runs_dir / record.bundle

    def stored(name: InputName) -> tuple[str, Path | None]:
        source = order.inputs[name]
        return read_text(records.input_file(record.token, name)), Path(source) if source else None

    judge = parse_judge_config(*stored("judge")) if "judge" in order.inputs else None
    config = parse_config(*stored("config")) if "config" in order.inputs else None
    choice = ModelChoice(config, models=order.added_models)
    if order.kind == "judge" and judge:
        from touchstone.jobs.judging import judge_job

        return judge_job(bundle_dir, judge, None, progress).failures
    if order.kind == "sweep":
        from touchstone.jobs.sweep import SweepJob
        from touchstone.jobs.sweep_plan import SweepRequest

        _, failure = SweepJob(SweepRequest(choice, resume=bundle_dir), progress).run(progress)
        return [failure] if failure else []
    no_judge = not (judge or order.keeps_judge)
    if order.resume:
        request = EvalRequest(choice=choice, judge=judge, no_judge=no_judge, resume=bundle_dir)
    else:
        request = EvalRequest(
            pack=parse_pack(stored("pack")[0], order.inputs["pack"] or ""),
            choice=choice,
            run_dir=bundle_dir,
            judge=judge,
            no_judge=no_judge,
            from_run=records.runs_dir / order.from_run if order.from_run else None,
            images_dir=records.images_dir(record.token),
            **asdict(order.options),
        )
    return EvalJob(request, progress).run(progress).failures
