"""The job of `check-judge`."""

from contextlib import ExitStack, closing
from pathlib import Path

from touchstone.analysis.trust import JudgeCheck
from touchstone.bundle import BundleWriter, read_bundle
from touchstone.config import JudgeConfig
from touchstone.errors import Refused
from touchstone.jobs.derived import refresh_derived
from touchstone.jobs.judge_session import judge_session
from touchstone.jobs.judging import judge_for, own_pack
from touchstone.jobs.servers import Servers
from touchstone.judge.probes import builtin_anchors
from touchstone.pack import Pack
from touchstone.progress import Progress
from touchstone.supervisor.exclusive import exclusive_job, runs_dir_of


def check_judge_job(
    config: JudgeConfig,
    url: str | None,
    pack: Pack | None,
    bundle_dir: Path | None,
    runs_dir: Path,
    progress: Progress,
) -> JudgeCheck:
    """With a bundle, on its pack, and the rating is stored in it too."""
    bundle = read_bundle(bundle_dir) if bundle_dir else None
    if bundle:
        if pack and pack.id != own_pack(bundle).id:
            raise Refused("judge.other_pack", pack=pack.id, path=bundle_dir)
        pack, runs_dir = own_pack(bundle), runs_dir_of(bundle.path)
    with closing(Servers()) as servers, ExitStack() as stack:
        judge = judge_for(bundle_dir, config, url, servers, progress)
        progress = stack.enter_context(exclusive_job(runs_dir, "check-judge", bundle_dir, progress))
        into = (bundle, stack.enter_context(BundleWriter(bundle.path))) if bundle else None
        with judge_session(judge, servers, bundle, progress) as session:
            check = session.check(pack or builtin_anchors("en"), "full", runs_dir, into)
        if bundle and config.model in bundle.verdicts:
            refresh_derived(bundle.path)
        return check
