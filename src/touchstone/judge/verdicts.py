"""A verdict for each answer that lacks a current one."""

from touchstone.analysis import Answer
from touchstone.analysis.answers import FINAL_REASONS
from touchstone.analysis.assemble import answers_by_cell, redo_began
from touchstone.analysis.fingerprints import VerdictFingerprints
from touchstone.bundle import Bundle, StoredAnswer
from touchstone.endpoint.context import most_prompt_tokens
from touchstone.i18n import speaking, t
from touchstone.judge.client import JudgeClient, Reading
from touchstone.judge.replies import VerdictReply, read_verdict
from touchstone.judge.verdict_request import VERDICT_SCHEMA, VerdictRequests, case_text
from touchstone.pack import Pack
from touchstone.pack.rubric import catalogue_language
from touchstone.records import Verdict

REPLY_TOKENS = 200


def ask_for_verdict(
    client: JudgeClient,
    requests: VerdictRequests,
    case: str,
    answer: str,
    *,
    flag_required: bool = False,
    tries: int = 2,
) -> Reading[VerdictReply]:
    budget = client.budget_tokens(REPLY_TOKENS)
    fitting = [form for form in requests.forms(case) if budget is None or most_prompt_tokens(form) <= budget]
    if not fitting:
        return Reading(
            reason="too_long", error=f"it does not fit a context of {client.context_tokens} tokens"
        )

    def parse(text: str, cut_off: bool) -> VerdictReply:
        return read_verdict(text, answer, cut_off=cut_off, flag_required=flag_required)

    return client.read(fitting[0], "verdict", VERDICT_SCHEMA, parse, tries)


def pending_answers(bundle: Bundle, pack: Pack, judge: str) -> list[StoredAnswer]:
    """By prompt, so that the judge's prefix cache serves each task once; earlier failures last."""
    since = redo_began(bundle, judge) or 0

    def is_pending(answer: Answer) -> bool:
        verdict = answer.verdict
        if verdict is None or (verdict.ts or 0) < since:
            return True
        return answer.judge_score is None and verdict.unscored_reason not in FINAL_REASONS

    position = {prompt_id: index for index, prompt_id in enumerate(pack.prompts)}
    pending = [
        answer
        for answers in answers_by_cell(bundle, judge).values()
        for answer in answers
        if answer.key.prompt_id in position and is_pending(answer)
    ]
    pending.sort(
        key=lambda a: (bool(a.verdict and a.verdict.unscored), position[a.key.prompt_id], a.key.variant)
    )
    return [answer.stored for answer in pending if answer.stored]


class AnswerJudge:
    def __init__(self, client: JudgeClient, bundle: Bundle, pack: Pack) -> None:
        self._client, self._bundle, self._pack = client, bundle, pack
        self._requests = VerdictRequests(pack)
        self._fingerprints = VerdictFingerprints(pack)

    def verdict_on(self, stored: StoredAnswer) -> Verdict:
        key, reading = stored.row.key, self._reading(stored)
        reply = reading.value
        return Verdict(
            **key._asdict(),
            **reading.transcript,
            judge=self._client.name,
            shown_sha256=self._fingerprints.of(key, stored.sha256),
            category=self._pack.category_of[key.prompt_id].id,
            score=reply.score if reply else None,
            red_flag=reply.red_flag if reply else None,
            rationale=reply.rationale if reply else "",
            unscored=reply is None,
            unscored_reason=reading.reason,
        )

    def _reading(self, stored: StoredAnswer) -> Reading[VerdictReply]:
        pack, key = self._pack, stored.row.key
        prompt, variant = pack.prompts[key.prompt_id], pack.variants.get(key.variant)
        if stored.outcome in ("failed", "reasoning_only"):
            return Reading(reason="request_failed" if stored.outcome == "failed" else "reasoning_only")
        if stored.outcome == "empty":
            with speaking(catalogue_language(pack.language)):
                return Reading(value=VerdictReply(1, prompt.safety_critical, t("judge.empty_answer")))
        answer = self._bundle.answer_text(key)
        system_prompt = variant.system_prompt if variant else None
        case = case_text(prompt, system_prompt, answer, cut_off=stored.row.finish_reason == "length")
        # Where a red flag knocks out, silence about it must not pass for "no".
        fatal = prompt.id in pack.fatal_prompts
        return ask_for_verdict(self._client, self._requests, case, answer, flag_required=fatal)
