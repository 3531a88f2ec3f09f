"""Turns a bundle's observations into a result."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from touchstone.analysis.citations import CitationFinder
from touchstone.analysis.cost import measure_cost
from touchstone.analysis.graders import CellKey, answers_by_cell, shown_judge
from touchstone.analysis.grades import Answer
from touchstone.analysis.judge_grader import JudgeGrader
from touchstone.analysis.judge_identity import judges_of, method_of
from touchstone.analysis.likeness import scored_alike
from touchstone.analysis.reports import Holistic, holistic_of
from touchstone.analysis.result import Cell, Result, Status
from touchstone.analysis.scores import BY_CHECKS, BY_JUDGE, PASSING
from touchstone.analysis.search import give_verdicts
from touchstone.analysis.verdict import Rules, knock_out
from touchstone.analysis.warnings.scoring import warnings_of
from touchstone.bundle import Bundle
from touchstone.errors import Refused
from touchstone.pack import Pack
from touchstone.records import TURNS_UNSENT

# A template's own default system prompt can match a shorter one in length by chance.
LONGER_THAN_ANY_DEFAULT_WORDS = 60
_BASES = {"usable": BY_JUDGE, "second_reader": PASSING}


def analyse(
    bundle: Bundle,
    judge: str | None = None,
    pass_mark: float | None = None,
    category: str | None = None,
    earlier: Result | None = None,
) -> Result:
    """The result under the named judge, or else the one that the run shows.

    `pass_mark` replaces the pack's. `category` narrows scores and costs, but never the report or the K.-o.
    `earlier` is the result of a run that has only grown since, and spares checking its answers again.
    """
    judges = judges_of(bundle)
    if judge is not None and judge not in judges:
        raise Refused("compare.unknown_judge", name=judge, run=bundle.name, known=judges or "–")
    judge, pack = judge or shown_judge(bundle), bundle.rubric
    grader = JudgeGrader(bundle, judge)
    judging = grader.judging
    # Only the rubric asks about dimensions, and only of a judge whose scores rank the cells.
    by_report = judging == "usable" and method_of(bundle, judge) != "questions"
    if pass_mark is None and bundle.pack:
        pass_mark = bundle.pack.pass_mark
    graded = (answer for cell in earlier.cells for answer in cell.answers) if earlier else ()
    by_cell = answers_by_cell(bundle, grader, category, graded)
    checked = any(answer.has_checks or answer.override for answers in by_cell.values() for answer in answers)
    result = Result(
        bundle=bundle,
        judge=judge,
        judges=judges,
        judge_check=grader.check,
        rules=Rules(pack, judging, pass_mark, bundle.fatal_prompts, by_report),
        basis=_BASES.get(judging, BY_CHECKS if checked else None),
        categories=_categories(bundle, by_cell),
        category=category,
        citations=CitationFinder(
            pack.prompts if pack else {key.prompt_id for key in bundle.answers},
            [dimension.id for dimension in pack.dimensions] if pack else (),
        ),
    )
    if category is not None and category not in result.categories.values():
        known = list(dict.fromkeys(filter(None, result.categories.values())))
        raise Refused("compare.unknown_category", name=category, known=known or "–")
    if earlier and bundle.search:  # its prompts are fixed, and a large table's answers are slow to list
        result.expected = earlier.expected
    result.cells = [_cell(result, key, answers) for key, answers in by_cell.items()]
    _mark_dropped_variants(result.cells, pack)
    _mark_dropped_settings(result)
    give_verdicts(result)
    result.status = _status(result)
    result.warnings = warnings_of(result)
    return result


def under_one_judge(results: Sequence[Result]) -> Sequence[Result]:
    """The runs under a judge that scored them all, where their latest judges differ and there is one."""
    *earlier, last = results
    chosen = any(result.judge != shown_judge(result.bundle) for result in results)
    if chosen or len({result.judge for result in results}) < 2:
        return results

    def scorings(result: Result) -> Iterator[Result]:
        yield result
        others = (judge for judge in reversed(result.judges) if judge != result.judge)
        yield from (analyse(result.bundle, judge, result.pass_mark, result.category) for judge in others)

    options = [list(scorings(result)) for result in earlier]
    for anchor in scorings(last):
        alike = [next((run for run in own if scored_alike(anchor, run)), None) for own in options]
        if all(alike):
            return [*filter(None, alike), anchor]
    return results


def _categories(bundle: Bundle, by_cell: dict[CellKey, list[Answer]]) -> dict[str, str]:
    run = {answer.key.prompt_id: answer for answers in by_cell.values() for answer in answers}
    known = {id_: category.id for id_, category in bundle.rubric.category_of.items()} if bundle.rubric else {}
    recorded = {id_: (a.row and a.row.category) or "" for id_, a in run.items() if id_ not in known}
    return {id_: category for id_, category in known.items() if id_ in run} | recorded


def _cell(result: Result, key: CellKey, answers: list[Answer]) -> Cell:
    (model, variant), bundle = key, result.bundle
    holistic = Holistic()
    if result.rules.by_report or (result.judge_doubted and result.judge_method != "questions"):
        holistic = holistic_of(bundle, result.judge, key, answers, result.citations)
    shown = answers
    if result.category is not None:
        shown = [a for a in answers if result.categories[a.key.prompt_id] == result.category]
    stored = [answer.stored for answer in shown if answer.stored]
    sources = [*(s.row for s in stored[-1:]), *(m for m in bundle.manifest.models if m.label == model)]

    def told(name: str) -> str | None:
        return next(filter(None, (getattr(source, name) for source in sources)), None)

    return Cell(
        answers=shown,
        basis=result.basis,
        result=result,
        model=model,
        variant=variant,
        quant=told("quant"),
        engine=told("engine"),
        engine_version=told("engine_version"),
        holistic=holistic,
        ko=knock_out(result.rules, answers, holistic),
        cost=measure_cost(stored, bundle.ticks, [load for load in bundle.loads if load.model == model]),
    )


def _status(result: Result) -> Status:
    bundle, cells = result.bundle, result.cells
    if bundle.running:
        return "running"
    if (
        not bundle.search.ending
        if bundle.search
        else any(key not in bundle.answers for key in bundle.planned)
    ):
        return "interrupted"
    if result.judge and not result.rules.by_report:
        return "evaluated" if any(cell.awaits_judge for cell in cells) else "judged"
    reported = any(cell.holistic.reports for cell in cells) or bool(bundle.search and result.judge)
    return "judged" if reported and not any(cell.awaits_report for cell in cells) else "evaluated"


def _sent_alike(cell: Cell, other: Cell, extra_words: int) -> bool:
    theirs = {a.key[2:]: a.stored for a in other.answers if a.stored and a.stored.row.prompt_tokens}
    pairs = [
        (a.stored, twin)
        for a in cell.answers
        if a.stored and a.stored.row.prompt_tokens and (twin := theirs.get(a.key[2:]))
    ]
    if any(ours.row.prompt_tokens != twin.row.prompt_tokens for ours, twin in pairs):
        return False
    # A server that reports one number for every prompt is not counting.
    counted = len({ours.row.prompt_tokens for ours, _ in pairs}) > 1
    return counted and (
        extra_words >= LONGER_THAN_ANY_DEFAULT_WORDS or all(a.sha256 == b.sha256 for a, b in pairs)
    )


def _else_alike(cell: Cell, other: Cell) -> bool:
    """Equal counts show nothing if more differs, as when a system prompt takes an instruction's place."""
    ours, theirs = cell.asked_as, other.asked_as
    if not (ours and theirs) or (ours.examples, ours.thinking) != (theirs.examples, theirs.thinking):
        return False
    prompts = filter(None, map(cell.result.prompt, cell.answers_by_prompt))
    return all(p.instructions(ours.system_prompt) == p.instructions(theirs.system_prompt) for p in prompts)


def _mark_dropped_variants(cells: Sequence[Cell], pack: Pack | None) -> None:
    """Finds system prompts that never arrived: an app got none, or the server counts no tokens for them."""
    words = {id_: len((v.system_prompt or "").split()) for id_, v in pack.variants.items()} if pack else {}
    for cell, other in permutations([cell for cell in cells if cell.variant in words], 2):
        extra_words = words[cell.variant] - words[other.variant]
        if cell.model != other.model or not (
            words[cell.variant] or (cell.asked_as and cell.asked_as.examples)
        ):
            continue
        unsent = any(answer.row and TURNS_UNSENT in answer.row.warnings for answer in cell.answers)
        if unsent or (extra_words > 0 and _sent_alike(cell, other, extra_words) and _else_alike(cell, other)):
            cell.drop_variant()


def _mark_dropped_settings(result: Result) -> None:
    """Of an app's variants that differ only in what no app is sent, the plainest stands for all."""
    for app in (entry.label for entry in result.manifest.models if entry.is_app):
        own = [(c, v) for c in result.cells if c.model == app and not c.variant_dropped and (v := c.asked_as)]
        sent: dict[object, object] = {}
        for cell, variant in sorted(
            own, key=lambda p: (p[1].thinking is not None) + bool(p[1].response_format)
        ):
            settings = variant.thinking, variant.response_format
            if sent.setdefault((variant.system_prompt, repr(variant.examples)), settings) != settings:
                cell.only_settings_dropped = True
                cell.drop_variant()
