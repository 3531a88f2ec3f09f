"""What the API returns: small read-only views, so that the internals behind them stay free to change."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from touchstone import analysis, pack
from touchstone.analysis import compare
from touchstone.views.as_json import Json, cell_json, comparison_json, result_json


@dataclass(frozen=True)
class Pack:
    """A pack that loaded without error."""

    id: str
    title: str
    version: int | str
    prompt_ids: tuple[str, ...]
    variant_ids: tuple[str, ...]
    warnings: tuple[str, ...]
    _pack: pack.Pack = field(repr=False, compare=False)


@dataclass(frozen=True)
class Cell:
    """One model with one variant. What was not measured or judged is None."""

    model: str
    variant: str
    verdict: str | None
    reason: str
    quality_pct: float | None
    dim_scores: dict[str, float]
    task_score: float | None
    checks_pct: float | None
    decode_tps: float | None
    ttft_s: float | None
    e2e_s: float | None
    peak_server_mb: float | None
    peak_sys_mb: float | None


@dataclass(frozen=True)
class Answer:
    """One reply, with its score after checks and overrides."""

    model: str
    variant: str
    prompt_id: str
    repeat: int
    text: str
    error: str | None
    score: float | None
    red_flag: bool
    rationale: str | None
    checks_passed: bool | None


@dataclass(frozen=True)
class Run:
    """A bundle as it stood when it was opened."""

    path: Path
    status: str
    judge: str | None
    judge_rating: str | None
    cells: tuple[Cell, ...]
    warnings: tuple[str, ...]
    _result: analysis.Result = field(repr=False, compare=False)

    def answers(self) -> Iterator[Answer]:
        """Read from disk one at a time."""
        for answer in (answer for cell in self._result.cells for answer in cell.answers):
            if response := self._result.bundle.full_response(answer.key):
                yield Answer(
                    *answer.key,
                    text=response.response_text,
                    error=response.error,
                    score=answer.score,
                    red_flag=answer.red_flag,
                    rationale=(answer.verdict.rationale or None) if answer.verdict else None,
                    checks_passed=answer.checks_passed,
                )

    def to_dict(self) -> dict[str, Any]:
        """The same as `touchstone show --json`."""
        return result_json(self._result)


@dataclass(frozen=True)
class Pair:
    """The paired test of two contenders. `diff` is a − b."""

    a: str
    b: str
    diff: float
    p_holm: float
    distinguishable: bool


@dataclass(frozen=True)
class Comparison:
    """Contenders side by side."""

    summary: str
    cells: dict[str, Cell]  # by label
    pairs: tuple[Pair, ...]
    _comparison: compare.Comparison = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The same as `touchstone compare --json`."""
        return comparison_json(self._comparison)


Value = TypeVar("Value", Cell, Pair)


def _picked(kind: type[Value], whole: Json) -> Value:
    return kind(**{entry.name: whole[entry.name] for entry in fields(kind)})


def pack_of(loaded: pack.Pack) -> Pack:
    warnings = tuple(warning.english for warning in loaded.warnings)
    return Pack(
        loaded.id,
        loaded.title,
        loaded.version,
        tuple(loaded.prompts),
        tuple(loaded.variants),
        warnings,
        loaded,
    )


def run_of(result: analysis.Result) -> Run:
    cells = tuple(_picked(Cell, cell_json(cell)) for cell in result.cells)
    warnings = tuple(warning.english for warning in result.warnings)
    return Run(result.bundle.path, result.status, result.judge, result.rating, cells, warnings, result)


def comparison_of(comparison: compare.Comparison) -> Comparison:
    whole = comparison_json(comparison)
    cells = {cell["label"]: _picked(Cell, cell) for cell in whole["cells"]}
    return Comparison(
        whole["summary"], cells, tuple(_picked(Pair, pair) for pair in whole["pairs"]), comparison
    )
