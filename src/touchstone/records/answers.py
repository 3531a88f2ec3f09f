"""The rows that asking a contender leaves."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple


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
class EvalResponse(AnswerRow):
    """One request to a contender, and what it cost."""

    pack_id: str | None = None
    pack_version: int | str | None = None
    machine: str | None = None
    quant: str | None = None
    engine: str | None = None
    engine_version: str | None = None
    category: str | None = None
    seed: int | None = None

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

    peak_rss_mb: float | None = None
    peak_footprint_mb: float | None = None
    peak_gpu_mb: float | None = None
    gpu_method: str | None = None  # "process" or "device"
    server_cpu_s: float | None = None
    sys_used_mb: float | None = None
    mem_pressure_max: str | None = None
    throttled: bool | None = None
    power_source: str | None = None  # "ac" or "battery"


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
    gpu_share: float | None = None  # of the model's bytes, 0 to 1
    other_models: tuple[str, ...] = ()
    unmeasured_reason: str | None = None  # why the server's memory and CPU are unknown
