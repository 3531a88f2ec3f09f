"""The judge job: the short check, then verdicts, then reports."""

import time
from contextlib import closing
from pathlib import Path

from touchstone.analysis import analyse
from touchstone.bundle import Bundle, BundleWriter, layout, read_bundle, read_manifest
from touchstone.config import JudgeConfig
from touchstone.endpoint import Address
from touchstone.errors import Refused, WorkFailed, recast
from touchstone.i18n import Message
from touchstone.jobs.derived import finished_result, write_derived
from touchstone.jobs.judge_session import JudgeSession, judge_session
from touchstone.jobs.judges import Judge, locate_judge
from touchstone.jobs.models import stored_addresses
from touchstone.jobs.outcome import Outcome
from touchstone.jobs.servers import Servers, announce_downloads
from touchstone.judge.pool import each_call
from touchstone.judge.reports import pending_passes, report_on
from touchstone.judge.verdicts import AnswerJudge, pending_answers
from touchstone.pack import Pack
from touchstone.progress import Progress
from touchstone.records import JudgeEvent
from touchstone.supervisor.exclusive import exclusive_job, runs_dir_of


def own_pack(bundle: Bundle) -> Pack:
    if bundle.manifest.kind != "eval":
        raise Refused("run.not_an_eval", path=bundle.path)
    if bundle.pack is None or bundle.pack_is_substitute:
        raise Refused("judge.no_own_pack", path=bundle.path, pack=bundle.manifest.pack_path or layout.PACK)
    return bundle.pack


def judge_for(
    bundle_dir: Path | None, config: JudgeConfig, url: str | None, servers: Servers, progress: Progress
) -> Judge:
    nearby: list[Address] = []
    if bundle_dir and not url and not config.endpoint and not (bundle_dir / layout.IMPORTED).exists():
        nearby = stored_addresses(read_manifest(bundle_dir))
    judge = locate_judge(config, url, servers, nearby)
    announce_downloads([] if judge.target else [config.model], progress)
    return judge


def judge_job(
    bundle_dir: Path, config: JudgeConfig, url: str | None, progress: Progress, *, redo: bool = False
) -> Outcome:
    read_manifest(bundle_dir)
    with closing(Servers()) as servers:
        judge = judge_for(bundle_dir, config, url, servers, progress)
        with (
            exclusive_job(runs_dir_of(bundle_dir), "judge", bundle_dir, progress) as progress,
            BundleWriter(bundle_dir) as writer,
        ):
            failure = _judge(judge, servers, writer, progress, redo=redo)
            result = finished_result(bundle_dir, config.model)
            return Outcome(result, list(filter(None, [failure, write_derived(result)])))


def judge_after_eval(
    judge: Judge, servers: Servers, writer: BundleWriter, progress: Progress
) -> WorkFailed | None:
    try:
        return _judge(judge, servers, writer, progress, redo=False)
    except Refused as refusal:  # too late for a refusal: the answers are there
        return recast(refusal, WorkFailed)


def _judge(
    judge: Judge, servers: Servers, writer: BundleWriter, progress: Progress, *, redo: bool
) -> WorkFailed | None:
    bundle, config = read_bundle(writer.path), judge.config
    pack = own_pack(bundle)
    if not any(stored.row.ok for stored in bundle.answers.values()):
        raise Refused("judge.no_answers", path=writer.path)
    if bundle.manifest.is_older:
        writer.adopt_older(bundle)
    settings = config.model_dump(exclude={"endpoint", "model"})
    bundle.judge_events.append(
        JudgeEvent(judge=config.model, event="started", ts=time.time(), redo=redo, settings=settings)
    )
    writer.append(bundle.judge_events[-1])
    try:
        with judge_session(judge, servers, bundle, progress) as session:
            if config.check:
                rating = session.check(pack, "short", runs_dir_of(writer.path), (bundle, writer)).rating
                progress.note(
                    Message("judge.rated", judge=config.model, rating=Message(f"term.rating_{rating}"))
                )
            errors = _verdicts(session, bundle, pack, config, writer, progress)
            errors += _reports(session, pack, config, writer, progress)
    except WorkFailed as failure:
        return failure
    writer.append(JudgeEvent(judge=config.model, event="finished", ts=time.time()))
    failed = list(filter(None, errors))
    return (
        WorkFailed("judge.some_failed", n=len(failed), total=len(errors), detail=failed[-1])
        if failed
        else None
    )


def _verdicts(
    session: JudgeSession,
    bundle: Bundle,
    pack: Pack,
    config: JudgeConfig,
    writer: BundleWriter,
    progress: Progress,
) -> list[str | None]:
    """For each request, the error that another try could mend, or None."""
    if not (pending := pending_answers(bundle, pack, config.model)):
        return []
    client, errors = session.client(), []
    total = len(bundle.answers)
    progress.stage("judging", Message("judge.judging", judge=config.model), total, total - len(pending))
    for verdict in each_call(client, pending, AnswerJudge(client, bundle, pack).verdict_on):
        writer.append(verdict)
        errors.append(verdict.error if verdict.unscored_reason in ("unreadable", "judge_failed") else None)
        progress.advance()
    return errors


def _reports(
    session: JudgeSession, pack: Pack, config: JudgeConfig, writer: BundleWriter, progress: Progress
) -> list[str | None]:
    bundle = read_bundle(writer.path)
    if config.model not in bundle.verdicts:
        return []
    if not (pending := pending_passes(analyse(bundle, config.model), config.holistic_passes)):
        return []
    client, errors = session.client(), []
    progress.stage("reporting", Message("judge.reporting", judge=config.model), len(pending))
    for report in each_call(client, pending, lambda item: report_on(client, bundle, pack, *item)):
        writer.append(report)
        errors.append(report.error)
        progress.advance()
    return errors
