"""Turns a reply's events into text, counts and speeds."""

from bisect import bisect_right
from itertools import accumulate

from touchstone.endpoint.events import Events
from touchstone.endpoint.http import count_in
from touchstone.endpoint.reasoning import split_reasoning
from touchstone.endpoint.reply import Reply, joined

FEWEST_CHUNKS = 3
SHORTEST_SPAN_S = 0.005
FASTEST_PLAUSIBLE_TPS = 10_000
_SAME_INSTANT_S = 0.001
_LARGEST_NATURAL_BURST = 8  # speculative decoding sends a few tokens at once


def read_completion(completion: Reply, events: Events, sent_at: float, *, counts_end_token: bool) -> None:
    content = joined(events.content)
    split = split_reasoning(content)
    completion.text = split.answer
    completion.reasoning = joined(events.reasoning) + split.reasoning
    completion.raw_text = content if split.answer != content else None
    completion.tool_calls, completion.logprobs = events.tool_calls.assembled(), tuple(events.logprobs)
    completion.finish_reason, completion.served_model = events.finish_reason, events.model
    completion.loaded_meanwhile = events.saw_loading
    _read_counts(completion, events)
    if completion.fault:
        return  # a failure's timings say nothing about the model
    completion.e2e_s = (events.finish_time or sent_at) - sent_at
    if not events.streamed:
        completion.warnings.append("buffered_stream")
    elif events.token_times:
        completion.ttft_s = events.token_times[0] - sent_at
        if split.answer.strip():
            chunk = bisect_right(list(accumulate(map(len, events.content))), split.answer_from)
            completion.first_answer_s = events.content_times[chunk] - sent_at
        _read_decode_rate(completion, events, counts_end_token=counts_end_token)


def _read_counts(completion: Reply, events: Events) -> None:
    usage, timings = events.usage, events.timings
    cached = count_in(usage, "prompt_tokens_details", "cached_tokens")
    completion.cached_tokens = count_in(timings, "cache_n") if cached is None else cached
    # Some servers send zeros where they counted nothing.
    completion.prompt_tokens = count_in(usage, "prompt_tokens") or None
    completion.completion_tokens = count_in(usage, "completion_tokens") or count_in(timings, "predicted_n")
    if completion.prompt_tokens is None and (evaluated := count_in(timings, "prompt_n")):
        completion.prompt_tokens = evaluated + (completion.cached_tokens or 0)


def _read_decode_rate(completion: Reply, events: Events, *, counts_end_token: bool) -> None:
    times = events.token_times
    if len(times) < FEWEST_CHUNKS:
        return
    tokens, span_s = completion.completion_tokens or len(times), times[-1] - times[0]
    if completion.completion_tokens and not completion.reasoning:
        # Hosted models think before the first chunk, and count tokens that they never stream.
        tokens -= count_in(events.usage, "completion_tokens_details", "reasoning_tokens") or 0
    first_burst = bisect_right(times, times[0] + _SAME_INSTANT_S)
    held_back = first_burst > max(_LARGEST_NATURAL_BURST, len(times) // 10)
    if span_s < SHORTEST_SPAN_S or held_back or tokens > FASTEST_PLAUSIBLE_TPS * span_s:
        completion.warnings.append("buffered_stream")
        return
    if counts_end_token and completion.finish_reason == "stop" and tokens > len(times) and events.finish_time:
        span_s = events.finish_time - times[0]  # the last token has no text, and comes with the finish
    if not completion.completion_tokens:
        completion.warnings.append("tokens_estimated")
    completion.decode_tps = (tokens - 1) / span_s if tokens > 1 else None
