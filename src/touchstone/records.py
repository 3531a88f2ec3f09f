"""The rows of a bundle's logs. They hold observations only, and `None` is "not measured".

Times named `ts`, `t_start` and `t_end` are epoch seconds. MB is 2^20 bytes.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

Pressure = Literal["normal", "warn", "critical"]
PRESSURE_LEVELS: tuple[Pressure, ...] = ("normal", "warn", "critical")

MB_PER_GB = 1024

# Older bundles do not say who judged them.
UNNAMED_JUDGE = "unknown"


class AnswerKey(NamedTuple):
    model: str
    variant: str
    prompt_id: str
    repeat: int


@dataclass(slots=True, kw_only=True)
class Row:
    __pydantic_config__: ClassVar[Any] = {"allow_inf_nan": False, "coerce_numbers_to_str": True}


@dataclass(slots=True, kw_only=True)
class AnswerRow(Row):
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
class ResourceSample(Row):
    """One tick of the sampler. Every CPU figure is a share of the whole machine, 0 to 100."""

    ts: float
    sys_used_mb: float | None = None
    sys_available_mb: float | None = None
    swap_used_mb: float | None = None
    server_rss_mb: float | None = None
    server_footprint_mb: float | None = None
    gpu_mb: float | None = None
    mem_pressure_level: str | None = None
    throttled: bool | None = None
    cpu_pct: float | None = None
    other_cpu_pct: float | None = None  # neither the server nor touchstone


@dataclass(slots=True, kw_only=True)
class JudgeRow(Row):
    """A row that a judge's reply stands behind."""

    judge: str = UNNAMED_JUDGE
    ts: float | None = None
    shown_sha256: str | None = None
    request: list[dict[str, str]] | None = None
    raw_reply: str | None = None
    rejected_replies: tuple[str, ...] = ()  # earlier tries that could not be read
    error: str | None = None


@dataclass(slots=True, kw_only=True)
class Verdict(JudgeRow):
    """A judge's score for one answer, before checks and overrides."""

    model: str
    variant: str
    prompt_id: str
    repeat: int = 0
    category: str | None = None
    score: float | None = None
    red_flag: bool | None = None
    rationale: str = ""
    unscored: bool = False
    unscored_reason: str | None = None

    @property
    def key(self) -> AnswerKey:
        return AnswerKey(self.model, self.variant, self.prompt_id, self.repeat)


@dataclass(slots=True, kw_only=True)
class ModelReport(JudgeRow):
    """A judge's holistic scores for one cell in one pass. A failed one has an `error` and no scores."""

    model: str
    variant: str
    pass_index: int = 0
    dim_scores: dict[str, float | None] = field(default_factory=dict)
    dim_rationales: dict[str, str | None] = field(default_factory=dict)
    saw: dict[str, int] | None = None  # how many `verdicts`, `rationales` and `answers`, `of` how many


@dataclass(slots=True, kw_only=True)
class Override(AnswerRow):
    """A person's score, or without one an undo. A blind score measures the judge and replaces nothing."""

    score: int | None = None
    red_flag: bool | None = None
    note: str = ""
    blind: bool = False
    answer_sha256: str | None = None
    ts: float | None = None


@dataclass(slots=True, kw_only=True)
class ModelLoad(Row):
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


@dataclass(slots=True, kw_only=True)
class JudgeEvent(Row):
    """A judge began or finished with a bundle."""

    judge: str
    event: Literal["started", "finished"]
    ts: float
    redo: bool = False
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True, kw_only=True)
class ProbeCall(JudgeRow):
    """One call of a judge's check. The check is complete once all its `planned` calls have a row."""

    check_id: str
    form: Literal["short", "full"]
    planned: int
    anchor: str
    case: str  # what was done to the anchor: "good", "other", "padded" and so on
    task: str = ""
    answer: str = ""
    score: float | None = None
    red_flag: bool | None = None
    rationale: str = ""
