"""Turns a bundle's observations into a result."""

from collections import defaultdict
from collections.abc import Sequence

from touchstone.analysis.answers import Answer
from touchstone.analysis.cell import Cell
from touchstone.analysis.citations import CitationFinder
from touchstone.analysis.cost import Timeline, measure_cost
from touchstone.analysis.fingerprints import VerdictFingerprints, report_fingerprint
from touchstone.analysis.holistic import Holistic, summarise_reports
from touchstone.analysis.result import Result, Status
from touchstone.analysis.trust import latest_check
from touchstone.analysis.verdict import Judging, knock_out, overall_verdict
from touchstone.analysis.warnings import collect_warnings
from touchstone.bundle import Bundle, planned_keys
from touchstone.errors import Refused
from touchstone.records import AnswerKey, ModelReport, Override

CellKey = tuple[str, str]


def analyse(bundle: Bundle, judge: str | None = None) -> Result:
    """Under the named judge, or else the latest that finished."""
    judges = judges_of(bundle)
    if judge is not None and judge not in judges:
        raise Refused("compare.unknown_judge", name=judge, run=bundle.name, known=judges or "–")
    judge = judge or _latest_judge(bundle, judges)
    check = latest_check([call for call in bundle.probe_calls if call.judge == judge])
    judging: Judging = (
        "none" if not judge else "unusable" if check and check.rating == "unusable" else "usable"
    )
    pack = bundle.pack
    finder = CitationFinder(
        pack.prompts if pack else {key.prompt_id for key in bundle.answers},
        [dimension.id for dimension in pack.dimensions] if pack else (),
    )
    timeline = Timeline(bundle.ticks)
    cells = [
        _cell(bundle, key, answers, _holistic(bundle, judge, key, answers, finder), judging, timeline)
        for key, answers in answers_by_cell(bundle, judge).items()
    ]
    result = Result(bundle, _status(bundle, cells), judge, judges, check, cells, finder)
    result.warnings = collect_warnings(result, timeline)
    return result


def judges_of(bundle: Bundle) -> list[str]:
    return list(dict.fromkeys([*bundle.verdicts, *(report.judge for report in bundle.reports)]))


def _latest_judge(bundle: Bundle, judges: list[str]) -> str | None:
    logged = {event.judge for event in bundle.judge_events}
    finished = [judge for judge in judges if judge not in logged]  # older bundles log no events
    finished += [e.judge for e in bundle.judge_events if e.event == "finished" and e.judge in judges]
    return next(reversed(finished or judges), None)


def redo_began(bundle: Bundle, judge: str | None) -> float | None:
    """Rows of this judge from before that time are to be replaced."""
    return max((e.ts for e in bundle.judge_events if e.judge == judge and e.redo), default=None)


def person_scores(bundle: Bundle, *, blind: bool) -> dict[AnswerKey, Override]:
    """Those in force: not undone, and given to the answer as it now stands."""
    latest = {override.key: override for override in bundle.overrides if override.blind == blind}
    return {
        key: override
        for key, override in latest.items()
        if override.score in range(1, 6)
        and (key not in bundle.answers or override.answer_sha256 in (None, bundle.answers[key].sha256))
    }


def answers_by_cell(bundle: Bundle, judge: str | None) -> dict[CellKey, list[Answer]]:
    pack = None if bundle.pack_is_substitute else bundle.pack
    planned = planned_keys(bundle.manifest, pack) if pack and not bundle.manifest.is_older else ()
    verdicts = bundle.verdicts.get(judge or "", {})
    overrides = person_scores(bundle, blind=False)
    fingerprints = pack and VerdictFingerprints(pack)
    cells: dict[CellKey, list[Answer]] = defaultdict(list)
    held = {key: key for key in bundle.answers}  # so that no key is in memory twice
    for key in dict.fromkeys([*(held.get(key, key) for key in planned), *held, *verdicts]):
        stored, verdict = bundle.answers.get(key), found.row if (found := verdicts.get(key)) else None
        stale = False
        if verdict and verdict.shown_sha256 and fingerprints:
            stale = not stored or verdict.shown_sha256 != fingerprints.of(key, stored.sha256)
        cells[key[:2]].append(Answer(key, stored, None if stale else verdict, stale, overrides.get(key)))
    for report in bundle.reports:
        cells.setdefault((report.model, report.variant), [])
    return dict(cells)


def _holistic(
    bundle: Bundle, judge: str | None, key: CellKey, answers: list[Answer], finder: CitationFinder
) -> Holistic:
    reports = [r for r in bundle.reports if r.judge == judge and (r.model, r.variant) == key]
    if began := redo_began(bundle, judge):
        reports = [report for report in reports if (report.ts or 0) >= began] or reports
    fingerprint = report_fingerprint(bundle.pack, answers) if reports and bundle.pack else None
    overridden = any(answer.override for answer in answers)

    def is_current(report: ModelReport) -> bool:
        if report.shown_sha256 and fingerprint:
            return report.shown_sha256 == fingerprint
        return not overridden

    current = sorted(filter(is_current, reports), key=lambda report: report.pass_index)
    return summarise_reports(bundle.pack, current, finder, stale=len(current) < len(reports))


def _cell(
    bundle: Bundle,
    key: CellKey,
    answers: list[Answer],
    holistic: Holistic,
    judging: Judging,
    timeline: Timeline,
) -> Cell:
    model, variant = key
    stored = [answer.stored for answer in answers if answer.stored]
    sources = [*(s.row for s in stored[-1:]), *(m for m in bundle.manifest.models if m.label == model)]

    def told(name: str) -> str | None:
        return next(filter(None, (getattr(source, name) for source in sources)), None)

    ko = knock_out(bundle.pack, answers, holistic, judging)
    older = bundle.manifest.is_older
    verdict, reason = overall_verdict(bundle.pack, answers, holistic, ko, judging, older=older)
    return Cell(
        model=model,
        variant=variant,
        quant=told("quant"),
        engine=told("engine"),
        engine_version=told("engine_version"),
        answers=answers,
        holistic=holistic,
        ko=ko,
        verdict=verdict,
        reason=reason,
        cost=measure_cost(stored, timeline, [load for load in bundle.loads if load.model == model]),
    )


def _status(bundle: Bundle, cells: Sequence[Cell]) -> Status:
    if bundle.running:
        return "running"
    if not bundle.manifest.is_older and any(a.stored is None for cell in cells for a in cell.answers):
        return "interrupted"
    reported = any(cell.holistic.reports for cell in cells)
    return "judged" if reported and not any(cell.awaits_report for cell in cells) else "evaluated"
