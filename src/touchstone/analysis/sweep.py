"""A sweep's figures: speed and memory for each model and prompt length."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Literal

from touchstone.analysis.cost import Timeline
from touchstone.analysis.warnings import fitness, requests, storage
from touchstone.bundle import Bundle, ModelEntry
from touchstone.bundle.sweep_plan import keys_at, lengths_of
from touchstone.errors import Refused
from touchstone.i18n import Message
from touchstone.records import AnswerKey, EvalResponse
from touchstone.stats import Interval, percentile, quantile_interval

FEWEST_FOR_P95 = 20  # among fewer, not one request lies beyond it
# A sweep caps every answer, so these say nothing about it.
_EXPECTED_WARNINGS = ("cut_off", "reasoning_only")

State = Literal["measured", "past_context", "failed", "pending"]


@dataclass(frozen=True, slots=True)
class Spread:
    n: int
    p50: float | None
    p50_ci: Interval | None
    p95: float | None  # at the slow end: 95% of the requests did at least this well
    p95_ci: Interval | None


@dataclass(frozen=True, slots=True)
class Step:
    """One model at one prompt length."""

    length: int  # as asked for
    state: State
    missing: list[AnswerKey]  # what a resume asks
    requests: int  # those behind the figures
    prompt_tokens: int | None  # as the server counted
    completion_tokens: int | None
    ttft_s: Spread
    prefill_tps: Spread
    decode_tps: Spread
    peak_server_mb: float | None
    peak_footprint_mb: float | None
    peak_gpu_mb: float | None
    gpu_method: str | None
    peak_sys_mb: float | None


@dataclass(frozen=True, slots=True)
class Curve:
    model: ModelEntry
    steps: list[Step]


@dataclass(frozen=True, slots=True)
class Sweep:
    bundle: Bundle
    status: Literal["running", "interrupted", "evaluated"]
    curves: list[Curve]
    warnings: list[Message]

    def only(self, model: str | None) -> "Sweep":
        curves = [curve for curve in self.curves if model in (None, curve.model.label)]
        if model is not None and not curves:
            raise Refused("compare.unknown_model", name=model, known=[c.model.label for c in self.curves])
        return replace(self, curves=curves)


def analyse_sweep(bundle: Bundle) -> Sweep:
    curves = [Curve(model, list(_steps(bundle, model))) for model in bundle.manifest.models]
    missing = [key for curve in curves for step in curve.steps for key in step.missing]
    unasked = sum(key not in bundle.answers for key in missing)
    warnings = list(_warnings(bundle, curves, 0 if bundle.running else unasked))
    if bundle.running:
        return Sweep(bundle, "running", curves, warnings)
    return Sweep(bundle, "interrupted" if unasked else "evaluated", curves, warnings)


def _steps(bundle: Bundle, model: ModelEntry) -> Iterator[Step]:
    overflowed = False  # at this length or a shorter one
    for length in lengths_of(bundle.manifest):
        keys = keys_at(bundle.manifest, model.label, length)
        rows = {key: bundle.answers[key].row for key in keys if key in bundle.answers}
        good = {key: row for key, row in rows.items() if row.ok}
        overflowed |= any(row.error_kind == "context" for row in rows.values())
        if overflowed or (not good and length > (model.context_tokens or length)):
            yield _step(length, "past_context", [], [])
            continue
        state: State = "measured" if good else "failed" if rows else "pending"
        warm = [row for row in good.values() if not row.is_cold_start]
        yield _step(length, state, [key for key in keys if key not in good], warm)


def _step(length: int, state: State, missing: list[AnswerKey], rows: Sequence[EvalResponse]) -> Step:
    def known(name: str) -> list[float]:
        return [value for row in rows if (value := getattr(row, name))]

    return Step(
        length=length,
        state=state,
        missing=missing,
        requests=len(rows),
        prompt_tokens=_usual(row.prompt_tokens for row in rows),
        completion_tokens=_usual(row.completion_tokens for row in rows),
        ttft_s=_spread(known("ttft_s"), slow_share=0.95),
        prefill_tps=_spread(known("prefill_tps"), slow_share=0.05),
        decode_tps=_spread(known("decode_tps"), slow_share=0.05),
        peak_server_mb=max(known("peak_rss_mb"), default=None),
        peak_footprint_mb=max(known("peak_footprint_mb"), default=None),
        peak_gpu_mb=max(known("peak_gpu_mb"), default=None),
        gpu_method=next((row.gpu_method for row in rows if row.peak_gpu_mb), None),
        peak_sys_mb=max(known("sys_used_mb"), default=None),
    )


def _usual(counts: Iterable[int | None]) -> int | None:
    told = list(filter(None, counts))
    return median_low(told) if told else None


def _spread(values: Sequence[float], *, slow_share: float) -> Spread:
    p95 = percentile(values, slow_share) if len(values) >= FEWEST_FOR_P95 else None
    p50 = percentile(values, 0.5)
    return Spread(len(values), p50, quantile_interval(values), p95, quantile_interval(values, slow_share))


def _warnings(bundle: Bundle, curves: Sequence[Curve], unasked: int) -> Iterator[Message]:
    yield from storage.damaged_logs(bundle)
    if unasked:
        yield Message("sweep.interrupted", n=unasked)
    for curve in curves:
        yield from _context_warnings(bundle, curve)
    rows = [stored.row for stored in bundle.answers.values() if stored.row.error_kind != "context"]
    yield from (warning for warning in requests.warnings(rows) if warning.code not in _EXPECTED_WARNINGS)
    # Decoding slows as prompts grow, which is the finding and not a drift of the machine.
    found = fitness.warnings(rows, Timeline(bundle.ticks), bundle.loads)
    yield from (warning for warning in found if warning.code != "speed_drift")


def _context_warnings(bundle: Bundle, curve: Curve) -> Iterator[Message]:
    model, context = curve.model.label, curve.model.context_tokens
    if past := [step.length for step in curve.steps if step.state == "past_context"]:
        size = Message("sweep.context_of", n=context) if context else Message("sweep.context_untold")
        yield Message("sweep.past_context", model=model, first=past[0], context=size)
    if any(step.requests and step.prompt_tokens is None for step in curve.steps):
        yield Message("sweep.uncounted", model=model)
    contexts = {load.context_tokens for load in bundle.loads if load.model == model and load.context_tokens}
    if len(contexts) > 1:
        yield Message("sweep.context_changed", model=model, sizes=sorted(contexts))
