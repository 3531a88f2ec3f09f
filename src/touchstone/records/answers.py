"""The rows that asking a contender leaves."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple

from touchstone.exchange import ToolCall


class AnswerKey(NamedTuple):
    model: str
    variant: str
    prompt_id: str
    repeat: int


@dataclass(slots=True, kw_only=True)
class Record:
    __pydantic_config__: ClassVar[Any] = {"allow_inf_nan": False, "coerce_numbers_to_str": True}


@dataclass(slots=True, kw_only=True)
class AnswerRow(Record):
    """A row about one answer."""

    model: str
    variant: str
    prompt_id: str
    repeat: int = 0

    @property
    def key(self) -> AnswerKey:
        return AnswerKey(self.model, self.variant, self.prompt_id, self.repeat)


@dataclass(slots=True, kw_only=True)
class Step(Record):
    """One request of an exchange, with its own timings."""

    follow_up: str | None = None  # the user's later turn that it answers
    text: str = ""
    reasoning_text: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    finish_reason: str | None = None
    t_start: float | None = None
    t_end: float | None = None
    ttft_s: float | None = None
    e2e_s: float | None = None
    decode_tps: float | None = None
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    completion_tokens: int | None = None


@dataclass(slots=True, kw_only=True)
class EvalResponse(AnswerRow):
    """One exchange with a contender, and what it cost.

    Over several steps the text is the last one's; `ttft_s`, `prefill_tps` and the prompt's counts are the
    first one's; `e2e_s` and `completion_tokens` are sums.
    """

    pack_id: str | None = None
    pack_version: int | str | None = None
    machine: str | None = None
    quant: str | None = None
    engine: str | None = None
    engine_version: str | None = None
    category: str | None = None
    seed: int | None = None
    request_sha256: str | None = None
    reused_from: str | None = None  # the name of the run that asked for it
    concurrency: int | None = None  # how many requests were kept in flight, if more than one

    ok: bool = True
    error: str | None = None
    error_kind: str | None = None
    warnings: tuple[str, ...] = ()
    response_text: str = ""
    reasoning_text: str | None = None
    raw_text: str | None = None  # the content as sent, where reasoning was split off it
    content_empty: bool = False
    reasoning_chars: int = 0
    finish_reason: str | None = None
    served_model: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()  # of all steps, in order
    steps: tuple[Step, ...] = ()  # empty where the exchange was one request
    ending: str | None = None  # "answer", "tool_call" (one with no scripted result) or "max_steps"

    t_start: float | None = None
    t_end: float | None = None
    ttft_s: float | None = None
    first_answer_s: float | None = None
    e2e_s: float | None = None
    decode_tps: float | None = None
    prefill_tps: float | None = None
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    completion_tokens: int | None = None
    is_cold_start: bool = False

    # From here on: what the machine showed meanwhile.
    peak_rss_mb: float | None = None
    peak_footprint_mb: float | None = None
    peak_memory_mb: float | None = None  # on macOS: the footprint and the mapped weights together
    peak_gpu_mb: float | None = None
    gpu_method: str | None = None  # "process" or "device"
    server_cpu_s: float | None = None
    energy_j: float | None = None
    energy_scope: str | None = None  # "gpu", "package", "gpu+package" or "chip"
    sys_used_mb: float | None = None
    mem_pressure_max: str | None = None
    throttled: bool | None = None
    power_source: str | None = None  # "ac" or "battery"

    @property
    def transcript(self) -> tuple[Step, ...]:
        """What followed the prompt, as steps however many there were."""
        if self.steps:
            return self.steps
        return (Step(text=self.response_text, **{name: getattr(self, name) for name in _ALSO_IN_A_STEP}),)

    def forget_timings(self) -> None:
        self.ttft_s = self.first_answer_s = self.e2e_s = self.decode_tps = self.prefill_tps = None
        for step in self.steps:
            step.ttft_s = step.e2e_s = step.decode_tps = None

    def forget_measurements(self) -> None:
        """Leaves what was said, which holds on any hardware."""
        self.forget_timings()
        names = [f.name for f in fields(self)]
        for name in ("t_start", "t_end", "concurrency", *names[names.index("peak_rss_mb") :]):
            setattr(self, name, None)
        self.is_cold_start = False


_ALSO_IN_A_STEP = [field.name for field in fields(Step) if hasattr(EvalResponse, field.name)]


@dataclass(slots=True, kw_only=True)
class DriftProbe(AnswerRow):
    """The speed of an answer that was asked again at the end of a job. It is never scored."""

    t_start: float
    first_decode_tps: float  # of the stored answer
    decode_tps: float


@dataclass(slots=True, kw_only=True)
class ModelLoad(Record):
    """What the server told when a contender was loaded."""

    model: str
    t_start: float
    t_end: float
    load_s: float | None = None
    engine: str | None = None
    engine_version: str | None = None
    quant: str | None = None
    context_tokens: int | None = None
    sys_used_before_mb: float | None = None
    idle_power_w: float | None = None
    gpu_share: float | None = None  # of the model's bytes, 0 to 1
    other_models: tuple[str, ...] = ()
    unmeasured_reason: str | None = None  # why the server's memory and CPU are unknown
