"""`show`: the scorecard, and one prompt's answers."""

from collections.abc import Iterator, Sequence

from touchstone.analysis import Answer, Cell, Result
from touchstone.analysis.judges import compare_judges, review_agreement
from touchstone.i18n import t
from touchstone.stats import Agreement
from touchstone.views import figures, phrases
from touchstone.views.terminal.layout import (
    BAD,
    GOOD,
    OPEN,
    VERDICT_MARKS,
    facts,
    quoted,
    warning_lines,
    wrapped,
)


def _heading(result: Result) -> Iterator[str]:
    yield from wrapped(f"{result.name} · {t(f'term.status_{result.status}')}")
    yield from facts(phrases.provenance(result))


def _cell(result: Result, cell: Cell, *, with_rationales: bool) -> Iterator[str]:
    quant = f" ({cell.quant})" if cell.quant else ""
    yield from wrapped(f"{cell.model}{quant} · {cell.variant}", f"{VERDICT_MARKS[cell.verdict]} ")
    verdict = figures.verdict_word(cell.verdict) + (f" – {cell.reason}" if cell.verdict else "")
    doubted = (t("text.quality"), t("text.dimensions")) if result.rating == "unusable" else ()
    yield from facts({t("term.verdict"): verdict, **phrases.cell_facts(result, cell)}, "  ", faint=doubted)
    for id_, dimension in cell.holistic.dimensions.items() if with_rationales else ():
        yield from wrapped(
            dimension.rationale or t("term.no_rationale"),
            f"  {id_} = {figures.score(dimension.score)}: ",
            "    ",
        )


def _agreement(found: Agreement) -> str:
    return t(
        "text.agreement",
        n=found.count,
        exact=100 * found.exact,
        exact_span=figures.span(found.exact_ci and (100 * found.exact_ci[0], 100 * found.exact_ci[1]), ".0f"),
        close=100 * found.within_one,
        kappa=figures.mean_score(found.kappa),
        kappa_span=figures.span(found.kappa_ci),
        bias=found.bias,
        bias_span=figures.span(found.bias_ci),
    )


def _second_opinions(result: Result) -> Iterator[str]:
    if panel := compare_judges(result):
        yield ""
        for pair in panel.pairs:
            found = _agreement(pair.agreement) if pair.agreement else t("term.na")
            yield from wrapped(t("text.between", a=pair.a, b=pair.b, agreement=found))
        if panel.ranking_holds is not None:
            yield t("text.ranking_holds" if panel.ranking_holds else "text.ranking_differs")
    if review := review_agreement(result):
        yield ""
        yield from wrapped(t("text.against_you", agreement=_agreement(review)))


def scorecard_lines(result: Result, cells: Sequence[Cell]) -> Iterator[str]:
    """A single cell also shows the rationales behind its dimensions."""
    yield from _heading(result)
    for cell in cells:
        yield ""
        yield from _cell(result, cell, with_rationales=len(cells) == 1)
    yield from _second_opinions(result)
    yield from warning_lines(result.warnings)


def _score(result: Result, answer: Answer) -> list[str]:
    if answer.score is None:
        parts = [t(f"unscored.{answer.unscored_reason}")]
    elif answer.override:
        parts = [t("text.person_gave", score=answer.score, note=answer.override.note)]
    else:
        rating = t("text.judge_rating", rating=figures.rating_word(result.rating))
        parts = [
            t("text.capped", score=answer.score, judge=answer.judge_score)
            if answer.capped
            else figures.score(answer.score),
            rating,
        ]
    return parts + ([t(f"term.flag_{answer.flagged_by}")] if answer.red_flag else [])


def _answer(result: Result, cell: Cell, answer: Answer) -> Iterator[str]:
    repeat = (
        f" · {t('text.repeat', n=answer.key.repeat + 1)}"
        if len(cell.answers_by_prompt[answer.key.prompt_id]) > 1
        else ""
    )
    yield from wrapped(cell.label + repeat, "» ")
    response = result.bundle.full_response(answer.key)
    verdict = result.bundle.full_verdict(result.judge or "", answer.key) if answer.verdict else None
    if response:
        yield from quoted(response.response_text)
    marks = {True: GOOD, False: BAD, None: OPEN}
    details: dict[str, Sequence[str] | None] = {
        "score": _score(result, answer),
        "rationale": verdict.rationale if verdict else None,
        "checks": [f"{marks[done.passed]} {done.check.description}" for done in answer.checks],
        "error": (response.error if response else None) or (verdict.error if verdict else None),
        "speed": [figures.rate(response.decode_tps), f"TTFT {figures.seconds(response.ttft_s)}"]
        if response
        else None,
        "note": t("text.was_cut_off") if answer.cut_off else None,
    }
    yield from facts({t(f"text.{key}"): value for key, value in details.items() if value}, "  ")
    for key, text in (
        ("reasoning", response and response.reasoning_text),
        ("raw_reply", verdict and verdict.raw_reply),
    ):
        if isinstance(text, str):
            yield f"  {t(f'text.{key}')}"
            yield from quoted(text)


def prompt_lines(result: Result, cells: Sequence[Cell], prompt_id: str) -> Iterator[str]:
    prompt = result.pack.prompts.get(prompt_id) if result.pack else None
    yield from wrapped(f"{prompt_id} {prompt.title if prompt else ''}")
    for turn in prompt.turns if prompt else ():
        yield f"  {turn['role']}"
        yield from quoted(turn["content"])
    for cell in cells:
        for answer in cell.answers_by_prompt.get(prompt_id, ()):
            yield ""
            yield from _answer(result, cell, answer)
    if result.bundle.pack_is_substitute:
        yield from warning_lines(w for w in result.warnings if w.code == "pack_substitute")
