"""A cell's dimension scores and quality %, from the judge's passes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median_low

from touchstone.analysis.answers import on_scale
from touchstone.analysis.citations import CitationFinder
from touchstone.pack import Pack
from touchstone.records import ModelReport


@dataclass(frozen=True, slots=True)
class DimensionScore:
    score: float
    passes: list[float]
    rationale: str | None  # of a pass that gave this score
    citations: list[str]
    unknown_citations: list[str]
    report: ModelReport  # that pass, with its request and raw reply


@dataclass(frozen=True, slots=True)
class Holistic:
    dimensions: dict[str, DimensionScore] = field(default_factory=dict)
    quality_pct: float | None = None
    quality_range: tuple[float, float] | None = None  # over two or more passes
    reports: Sequence[ModelReport] = ()  # the current passes
    failed_reports: Sequence[ModelReport] = ()
    stale: bool = False  # there is a report, but what it saw has changed


def quality_pct(pack: Pack | None, scores: Mapping[str, float | None]) -> float | None:
    if pack is None:
        return None
    points = 0.0
    for dimension in pack.dimensions:
        if (score := on_scale(scores.get(dimension.id))) is None:
            return None
        points += score * dimension.weight
    # Rounded so that fractional weights cannot put an exact 70% just under its threshold.
    return round(100 * points / (5 * sum(dimension.weight for dimension in pack.dimensions)), 9)


def _median_of(
    dimension_id: str, reports: Sequence[ModelReport], finder: CitationFinder
) -> DimensionScore | None:
    scored = [(s, report) for report in reports if (s := on_scale(report.dim_scores.get(dimension_id)))]
    if not scored:
        return None
    passes = [score for score, _ in scored]
    median = median_low(passes)  # always a score that some pass argued for
    agreeing = [report for score, report in scored if score == median]
    report = max(agreeing, key=lambda r: bool(finder.cited(r.dim_rationales.get(dimension_id) or "")))
    text = report.dim_rationales.get(dimension_id) or ""
    return DimensionScore(median, passes, text or None, finder.cited(text), finder.unknown(text), report)


def summarise_reports(
    pack: Pack | None, current: Sequence[ModelReport], finder: CitationFinder, *, stale: bool
) -> Holistic:
    reports = [report for report in current if report.dim_scores]
    ids = [d.id for d in pack.dimensions] if pack else [id_ for r in reports for id_ in r.dim_scores]
    dimensions = {id_: score for id_ in ids if (score := _median_of(id_, reports, finder))}
    quality = quality_pct(pack, {id_: dimension.score for id_, dimension in dimensions.items()})
    by_pass = [pct for report in reports if (pct := quality_pct(pack, report.dim_scores)) is not None]
    # The medians can add up to a figure outside every single pass.
    spread = [*by_pass, quality] if quality is not None and len(by_pass) > 1 else []
    return Holistic(
        dimensions=dimensions,
        quality_pct=quality,
        quality_range=(min(spread), max(spread)) if spread else None,
        reports=reports,
        failed_reports=[report for report in current if report.error or not report.dim_scores],
        stale=stale and not reports,
    )
