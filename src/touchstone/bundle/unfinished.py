"""Whose doing it is that an answer did not come to its end: the model's, the server's or the user's."""

import re
from collections.abc import Mapping
from typing import Any

from touchstone.bundle.contents import AnswerState, Bundle, Cut, NoAnswer
from touchstone.records import EvalResponse, Step

_CAP_NAMES = (
    *("max_tokens", "max_completion_tokens", "max_output_tokens", "max_new_tokens"),
    *("n_predict", "num_predict"),
)
# Servers count a reply's first and last tokens in different ways, so a cap is not always met exactly.
_NEARLY_SHARE, _NEARLY_TOKENS = 0.9, 2

_GUARD_REPEATS, _GUARD_CHARS = 25, 40
_GUARD_ERROR = re.compile(r"repeat limit|repetition (loop|detected)", re.IGNORECASE)

_LOOP_REPEATS, _SHORTEST_LOOP_CHARS, _LONGEST_PHRASE_CHARS = 4, 200, 1000
_LIST_NUMBER = re.compile(r"(?<=\n) *\d{1,4}(?:[.)] |[.)]?\Z)")  # the cap may fall within the last one


def fault_in(
    response: EvalResponse, state: AnswerState, bundle: Bundle
) -> tuple[NoAnswer | None, Cut | None]:
    """How the model itself failed to answer, or else how the server cut it short. At most one holds."""
    if state == "failed":
        return _own_failure(response), None
    if "prompt_cut" in response.warnings:
        return None, "prompt_cut"
    if step := _step_at_the_servers_cap(response, bundle) or _step_past_our_context(response, bundle):
        return ("loop_guard", None) if _goes_in_circles(step) else (None, "answer_cut")
    return "reasoning_only" if state == "reasoning_only" else None, None


def _own_failure(response: EvalResponse) -> NoAnswer | None:
    if response.error_kind == "deadline":
        # A server that never sent a token was silent, which says nothing about the model.
        wrote = response.response_text.strip() or response.reasoning_chars or response.completion_tokens
        return "deadline" if wrote else None
    looped = response.error_kind == "loop" or (
        response.error_kind == "incomplete" and _ends_in_one_token(response)
    )
    return "loop_guard" if looped or _GUARD_ERROR.search(response.error or "") else None


def _ends_in_one_token(response: EvalResponse) -> bool:
    """Ollama's loop guard ends a stream with no finish reason. Only the text tells that from a crash."""
    tail = (response.response_text or response.reasoning_text or "").rstrip()
    return bool(tail) and any(tail.endswith(tail[-n:] * _GUARD_REPEATS) for n in range(1, _GUARD_CHARS + 1))


def _step_at_the_servers_cap(response: EvalResponse, bundle: Bundle) -> Step | None:
    """Where a run does not tell what was requested, a cap may have been the user's."""
    if response.finish_reason != "length" and not response.steps:
        return None
    prompt = bundle.pack.prompts.get(response.prompt_id) if bundle.pack else None
    model = next((entry for entry in bundle.manifest.models if entry.label == response.model), None)
    if not (prompt and model):
        return None
    cap = _cap_in(bundle.manifest.sampling_for(model, prompt, response.repeat))
    for step in response.transcript:
        counted = None if "tokens_estimated" in response.warnings else step.completion_tokens
        is_short = cap is None or (counted is not None and counted < _NEARLY_SHARE * cap - _NEARLY_TOKENS)
        if step.finish_reason == "length" and is_short:
            return step
    return None


def _step_past_our_context(response: EvalResponse, bundle: Bundle) -> Step | None:
    """The built-in engine's Ollama writes on when its context is full, and forgets the prompt meanwhile."""
    if "context_full" not in response.warnings:
        return None
    is_ours = any(entry.label == response.model and entry.launch_context for entry in bundle.manifest.models)
    return response.transcript[-1] if is_ours else None


def _cap_in(sampling: Mapping[str, Any]) -> float | None:
    """The lowest cap of a request. To llama-server and Ollama, a negative one means none."""
    caps = (sampling.get(name) for name in _CAP_NAMES)
    return min((cap for cap in caps if isinstance(cap, int | float) and cap > 0), default=None)


def _goes_in_circles(step: Step) -> bool:
    """Whether a reply ends in the same phrase over and over, also as the items of a numbered list."""
    said = step.text if step.text.strip() else step.reasoning_text or ""
    tail = " ".join(_LIST_NUMBER.sub("", said[-2 * _LOOP_REPEATS * _LONGEST_PHRASE_CHARS :]).split())
    for phrase in range(1, _LONGEST_PHRASE_CHARS + 1):
        loop = max(_LOOP_REPEATS * phrase, _SHORTEST_LOOP_CHARS)
        if loop <= len(tail) and tail.endswith(tail[-loop:-phrase]):
            return True
    return False
