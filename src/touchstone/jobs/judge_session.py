"""A judge, loaded and checked."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from touchstone.analysis.trust import JudgeCheck, latest_check, rate_judge
from touchstone.bundle import Bundle, BundleWriter
from touchstone.bundle.judge_check_cache import JudgeCheckCache
from touchstone.endpoint.names import same_model
from touchstone.i18n import Message
from touchstone.jobs.judges import Judge
from touchstone.jobs.servers import Servers
from touchstone.judge.check import check_key, run_check
from touchstone.judge.client import JudgeClient
from touchstone.judge.probes import Form
from touchstone.pack import Pack
from touchstone.progress import Progress
from touchstone.records import ProbeCall
from touchstone.run.session import SHORTEST_LOAD_DEADLINE_S, WARM_UP, WARM_UP_TOKENS


class JudgeSession:
    """The judge loads only when there is something to ask it."""

    def __init__(self, judge: Judge, servers: Servers, contenders: Iterable[str], progress: Progress) -> None:
        target = judge.target or servers.on_builtin_engine(judge.config.model, progress)
        self._client = JudgeClient(target.server, target.name, judge.config)
        self._url = target.server.address.url if judge.target else None
        self._contenders = list(contenders)
        self._progress = progress
        self._ready = self._loaded_by_us = False

    def client(self) -> JudgeClient:
        if not self._ready:
            self._load()
        return self._client

    def close(self) -> None:
        """A judge that stayed would weigh on the next run's memory."""
        if self._loaded_by_us:
            self._client.server.unload(self._client.model)

    def _load(self) -> None:
        client = self._client
        server, deadline_s = client.server, max(client.config.call_timeout_s, SHORTEST_LOAD_DEADLINE_S)
        self._progress.stage("loading", Message("run.loading", model=client.name))
        for model in self._contenders:
            if (name := server.name_for(model)) and not same_model(name, client.model):
                server.unload(name)
        self._loaded_by_us = server.is_loaded(client.model) is False
        if not server.load(client.model, deadline_s) and self._loaded_by_us:
            # Only a loaded model tells its context.
            server.chat(
                {"model": client.model, "messages": WARM_UP, "max_tokens": WARM_UP_TOKENS}, deadline_s
            )
        client.learn_context(server.facts(client.model).context_tokens)
        self._ready = True

    def check(
        self, pack: Pack, form: Form, runs_dir: Path, into: tuple[Bundle, BundleWriter] | None
    ) -> JudgeCheck:
        """The full form always runs; the short one only where no rating is kept for judge and pack."""
        key = check_key(self._client, pack, self._url)
        kept = JudgeCheckCache(runs_dir, key)
        in_bundle = [call for call in into[0].probe_calls if call.check_id.startswith(key)] if into else []
        stored = {(call.check_id, call.anchor, call.case) for call in in_bundle}

        def copy_to_bundle(call: ProbeCall) -> None:
            if into and (identity := (call.check_id, call.anchor, call.case)) not in stored:
                stored.add(identity)
                into[1].append(call)

        def store(call: ProbeCall) -> None:
            kept.add(call)
            copy_to_bundle(call)

        earlier = kept.calls()
        check = latest_check([*in_bundle, *earlier]) if form == "short" else None
        check = check or rate_judge(run_check(self.client(), pack, form, key, earlier, store, self._progress))
        for call in check.calls:
            copy_to_bundle(call)
        return check


@contextmanager
def judge_session(
    judge: Judge, servers: Servers, bundle: Bundle | None, progress: Progress
) -> Iterator[JudgeSession]:
    session = JudgeSession(judge, servers, [m.id for m in bundle.manifest.models] if bundle else [], progress)
    yield session
    session.close()  # not after Ctrl-C or a failure, where the server may no longer answer
