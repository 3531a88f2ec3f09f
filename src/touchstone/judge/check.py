"""Runs the probes on a judge."""

import secrets
from collections.abc import Callable, Sequence

from touchstone.analysis.fingerprints import content_fingerprint, sha256_of
from touchstone.analysis.trust import calls_by_check, is_complete
from touchstone.errors import WorkFailed
from touchstone.i18n import Message
from touchstone.judge.client import JudgeClient
from touchstone.judge.pool import each_call
from touchstone.judge.probes import Form, ProbeCase, probe_cases
from touchstone.judge.verdict_request import VerdictRequests, case_text
from touchstone.judge.verdicts import REPLY_TOKENS, ask_for_verdict
from touchstone.pack import Pack
from touchstone.progress import Progress
from touchstone.records import ProbeCall

_RUBRIC_AND_PADDING_TOKENS = 700


def check_key(client: JudgeClient, pack: Pack, url: str | None) -> str:
    """A rating is kept for as long as all of this stays the same. `url` is None on the built-in engine."""
    config = client.config
    settings = [client.model, url, config.temperature, config.suppress_thinking, config.max_tokens]
    return sha256_of([settings, content_fingerprint(pack), VerdictRequests(pack).forms("")])[:16]


def run_check(
    client: JudgeClient,
    pack: Pack,
    form: Form,
    key: str,
    earlier: Sequence[ProbeCall],
    store: Callable[[ProbeCall], None],
    progress: Progress,
) -> list[ProbeCall]:
    """Goes on with an unfinished check among `earlier`. A failed call leaves the check without a rating."""
    budget = client.budget_tokens(REPLY_TOKENS)
    cases = probe_cases(pack, form, budget and 3 * (budget - _RUBRIC_AND_PADDING_TOKENS))
    last = (calls_by_check(earlier) or [[]])[-1]
    resumable = last and not is_complete(last) and (last[0].form, last[0].planned) == (form, len(cases))
    calls = list(last) if resumable else []
    check_id = calls[0].check_id if calls else f"{key}-{secrets.token_hex(4)}"
    done = {(call.anchor, call.case) for call in calls}
    requests = VerdictRequests(pack)

    def ask(probe: ProbeCase) -> ProbeCall | str:
        case = case_text(probe.prompt, None, probe.answer)
        reading = ask_for_verdict(client, requests, case, probe.answer, tries=1)
        if reading.reason in ("judge_failed", "too_long"):
            return reading.error or reading.reason
        reply = reading.value
        return ProbeCall(
            **reading.transcript,
            judge=client.name,
            check_id=check_id,
            form=form,
            planned=len(cases),
            anchor=probe.prompt.id,
            case=probe.case,
            task=probe.prompt.task,
            answer=probe.answer,
            score=reply.score if reply else None,
            red_flag=reply.red_flag if reply else None,
            rationale=reply.rationale if reply else "",
        )

    progress.stage("checking", Message("judge.checking", judge=client.name), len(cases), len(calls))
    failure = None
    for outcome in each_call(client, [c for c in cases if (c.prompt.id, c.case) not in done], ask):
        if isinstance(outcome, str):
            failure = outcome
        else:
            store(outcome)
            calls.append(outcome)
        progress.advance()
    if failure:
        raise WorkFailed(
            "judge.check_failed", judge=client.name, done=len(calls), planned=len(cases), detail=failure
        )
    return calls
