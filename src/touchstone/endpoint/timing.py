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


def read_reply(reply: Reply, events: Events, sent_at: float, *, counts_end_token: bool) -> None:
    content = joined(events.content)
    split = split_reasoning(content)
    reply.text = split.answer
    reply.reasoning = joined(events.reasoning) + split.reasoning
    reply.raw_text = content if split.answer != content else None
    reply.tool_calls, reply.logprobs = events.tool_calls.assembled(), tuple(events.logprobs)
    reply.finish_reason, reply.served_model = events.finish_reason, events.model
    reply.loaded_meanwhile = events.saw_loading
    _read_counts(reply, events)
    if reply.fault:
        return  # a failure's timings say nothing about the model
    reply.e2e_s = (events.finish_time or sent_at) - sent_at
    if not events.streamed:
        reply.warnings.append("buffered_stream")
    elif events.token_times:
        reply.ttft_s = events.token_times[0] - sent_at
        if split.answer.strip():
            chunk = bisect_right(list(accumulate(map(len, events.content))), split.answer_from)
            reply.first_answer_s = events.content_times[chunk] - sent_at
        _read_decode_rate(reply, events, counts_end_token=counts_end_token)


def _read_counts(reply: Reply, events: Events) -> None:
    usage, timings = events.usage, events.timings
    cached = count_in(usage, "prompt_tokens_details", "cached_tokens")
    reply.cached_tokens = count_in(timings, "cache_n") if cached is None else cached
    # Some servers send zeros where they counted nothing.
    reply.prompt_tokens = count_in(usage, "prompt_tokens") or None
    reply.completion_tokens = count_in(usage, "completion_tokens") or count_in(timings, "predicted_n")
    if reply.prompt_tokens is None and (evaluated := count_in(timings, "prompt_n")):
        reply.prompt_tokens = evaluated + (reply.cached_tokens or 0)


def _read_decode_rate(reply: Reply, events: Events, *, counts_end_token: bool) -> None:
    times = events.token_times
    if len(times) < FEWEST_CHUNKS:
        return
    tokens, span_s = reply.completion_tokens or len(times), times[-1] - times[0]
    if reply.completion_tokens and not reply.reasoning:
        # Hosted models think before the first chunk, and count tokens that they never stream.
        tokens -= count_in(events.usage, "completion_tokens_details", "reasoning_tokens") or 0
    first_burst = bisect_right(times, times[0] + _SAME_INSTANT_S)
    held_back = first_burst > max(_LARGEST_NATURAL_BURST, len(times) // 10)
    if span_s < SHORTEST_SPAN_S or held_back or tokens > FASTEST_PLAUSIBLE_TPS * span_s:
        reply.warnings.append("buffered_stream")
        return
    if counts_end_token and reply.finish_reason == "stop" and tokens > len(times) and events.finish_time:
        span_s = events.finish_time - times[0]  # the last token has no text, and comes with the finish
    if not reply.completion_tokens:
        reply.warnings.append("tokens_estimated")
    if tokens > 1:
        reply.decode_tps, reply.decode_s = (tokens - 1) / span_s, span_s
