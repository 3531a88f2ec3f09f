"""How far the machine's speed moved during a job: the first model answers a few prompts again at the end.

Models run one after the other, so without this a machine that warmed up would pass for a slower model.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from touchstone.bundle import BundleWriter
from touchstone.i18n import Message
from touchstone.progress import Progress
from touchstone.records import AnswerKey, DriftProbe, EvalResponse
from touchstone.run.plan import Requests
from touchstone.run.session import ModelSession

PROMPTS = 6  # with fewer, no test could show a difference in speed
_ENOUGH_TOKENS = 32  # shorter answers give a noisy rate


class _Speed(NamedTuple):
    cost: tuple[bool, float]  # the lowest is the best to ask again: long enough, and then quick
    key: AnswerKey
    decode_tps: float


class Drift:
    def __init__(self) -> None:
        self._speeds: dict[str, dict[str, _Speed]] = defaultdict(dict)  # by model, then prompt

    def note(self, row: EvalResponse) -> None:
        if row.ok and row.decode_tps and not row.is_cold_start and not row.concurrency:
            cost = (row.completion_tokens or 0) < _ENOUGH_TOKENS, row.e2e_s or 0
            self._speeds[row.model].setdefault(row.prompt_id, _Speed(cost, row.key, row.decode_tps))

    def measure(
        self,
        sessions: Mapping[str, ModelSession],
        requests: Requests,
        writer: BundleWriter,
        progress: Progress,
    ) -> None:
        """Only where two models could be told apart by speed. A failed probe leaves no row."""
        timed = [model for model, speeds in self._speeds.items() if len(speeds) >= PROMPTS]
        if len(timed) < 2:
            return
        first, last = sessions[timed[0]], list(sessions.values())[-1]
        progress.stage("answering", Message("run.drift", model=first.entry.label), PROMPTS)
        last.server.unload(last.name)
        first.load()
        for _, key, before in sorted(self._speeds[timed[0]].values())[:PROMPTS]:
            row = first.answer(key, requests.of(key))
            progress.advance()
            if not row.ok:
                break
            if row.decode_tps and row.t_start and not row.is_cold_start:
                writer.append(
                    DriftProbe(
                        **key._asdict(),
                        t_start=row.t_start,
                        first_decode_tps=before,
                        decode_tps=row.decode_tps,
                    )
                )
        first.server.unload(first.name)
