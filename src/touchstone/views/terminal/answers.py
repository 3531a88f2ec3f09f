"""`show --prompt` and `show --failed`: answers, with all that stands behind their scores."""

import json
import textwrap
from collections.abc import Iterator, Sequence

from touchstone.analysis import Answer, Cell, Result, Standings
from touchstone.analysis.causes import cause_of, cause_words
from touchstone.analysis.verdict import some
from touchstone.checks import CheckResult
from touchstone.i18n import t
from touchstone.pack import Prompt
from touchstone.records import EvalResponse, Judgement
from touchstone.views import breakdown, figures
from touchstone.views.answer_text import decided, findings, instructions, question_text, shows_arguments
from touchstone.views.terminal.layout import (
    BAD,
    GOOD,
    OPEN,
    PICKED,
    facts,
    headings_for,
    letter_key,
    quoted,
    titled,
    warning_lines,
    wrapped,
)
from touchstone.views.variants import as_applied, recipe_details, recipe_line, variants_of

EXCERPT_CHARACTERS = 280
_CHECK_MARKS = {True: GOOD, False: BAD, None: OPEN}


def _block(title: str, text: str | None) -> Iterator[str]:
    if text:
        yield from wrapped(title, "  ")
        yield from quoted(text)


def _excerpt(text: str) -> str:
    """Both ends, since an answer's conclusion is often its last line."""
    text, half = " ".join(text.split()), EXCERPT_CHARACTERS // 2
    if len(text) <= EXCERPT_CHARACTERS:
        return text
    return f"{text[:half].rsplit(' ', 1)[0]} […] {text[-half:].split(' ', 1)[-1]}"


def _score(result: Result, answer: Answer) -> list[str]:
    if answer.override:
        parts = [t("text.person_gave", score=answer.score, note=answer.override.note).rstrip(": ")]
    elif answer.no_answer:
        parts = [*([figures.score(answer.score)] if answer.score else []), t(f"unscored.{answer.no_answer}")]
    elif answer.score is None and answer.is_open:
        parts = [f"{t('term.open')}: {t(f'unscored.{answer.why_open}')}"]
    elif answer.score is None:
        parts = [t(f"unscored.{answer.unscored_reason}")] if result.judge and answer.unscored_reason else []
    else:
        capped = (
            t("text.capped", score=answer.exact_score, judge=answer.judge_exact_score)
            if answer.capped
            else None
        )
        rating = t("text.judge_rating", rating=figures.rating_word(result.rating))
        parts = [capped or figures.score(answer.exact_score), rating]
    if answer.judge_score and answer.judge_doubt:
        parts.append(t("text.not_counted", score=answer.judge_exact_score))
    elif answer.score is None and answer.grade.by == "judge" and not answer.is_open:
        parts.append(t(f"text.read_as_{answer.outcome}"))
    return parts + ([t(f"term.flag_{answer.flagged_by}")] if answer.red_flag else [])


def _check(done: CheckResult) -> Iterator[str]:
    not_checked = f" ({t('text.not_checked')})" if done.passed is None else ""
    yield from wrapped(f"{done.check.description}{not_checked}", f"  {_CHECK_MARKS[decided(done)]} ")
    for found in findings(done):
        yield from quoted(found)
    arguments = (
        {t("text.expected"): done.expected, t("text.actual"): done.actual} if shows_arguments(done) else {}
    )
    shown = {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in arguments.items()
        if value is not None
    }
    yield from facts(shown, "    ")


def _transcript(response: EvalResponse) -> Iterator[str]:
    for step in response.transcript:
        yield from _block(t("text.role_user"), step.follow_up)
        yield from _block(t("text.reasoning"), step.reasoning_text)
        yield from _block(t("text.role_assistant"), step.text)
        for call in step.tool_calls:
            yield from _block(t("text.tool_call"), f"{call.name} {call.arguments_text}")
            yield from _block(t("text.tool_result"), call.result)


def _questions(judgement: Judgement) -> Iterator[str]:
    for question in judgement.questions:
        said = t(f"question.{question.word}")
        sure = "" if question.yes is None else f" ({t('question.share_yes', share=100 * question.yes)})"
        yield from wrapped(
            f"{question_text(question)} – {said}{sure}", f"  {BAD if question.is_fault else GOOD} "
        )
    if judgement.questions and judgement.read_by:
        yield from wrapped(t(f"question.read_by_{judgement.read_by}"), "  ")


def _timings(response: EvalResponse) -> list[str]:
    parts = [figures.rate(response.decode_tps), f"TTFT {figures.seconds(response.ttft_s)}"]
    if response.ttft_s is None and response.e2e_s:  # an app is timed only to its whole answer
        parts = [f"{t('result.total')} {figures.seconds(response.e2e_s)}"]
    if (response.concurrency or 1) > 1:
        parts.append(t("term.under_load", n=response.concurrency))
    if response.reused_from:
        parts.append(t("text.reused" if response.e2e_s else "text.reused_text", run=response.reused_from))
    return parts


def _answer(result: Result, cell: Cell, answer: Answer, *, whole: bool) -> Iterator[str]:
    repeated = len(cell.answers_by_prompt[answer.key.prompt_id]) > 1
    repeat = f" · {t('text.repeat', n=answer.key.repeat + 1)}" if repeated else ""
    yield from wrapped(cell.label + repeat, f"{PICKED} ")
    response = result.bundle.full_response(answer.key)
    judgement = result.bundle.full_judgement(result.judge or "", answer.key) if answer.judgement else None
    if response and whole:
        yield from _transcript(response)
    elif response:
        calls = (f"{call.name} {call.arguments_text}" for call in response.tool_calls)
        for text in filter(str.strip, (*calls, response.response_text)):
            yield from quoted(_excerpt(text))
    for done in answer.checks:
        yield from _check(done) if whole or not done.passed or done.share is not None else ()
    details: dict[str, Sequence[str] | None] = {
        "score": _score(result, answer),
        "rationale": judgement.rationale if judgement else None,
        "error": (response.error if response else None) or (judgement.error if judgement else None),
        "speed": _timings(response) if response and whole else None,
        "note": t("text.was_cut_off") if answer.cut_off else None,
    }
    yield from facts({t(f"text.{key}"): value for key, value in details.items() if value}, "  ")
    if judgement and whole:
        yield from _questions(judgement)
        yield from _block(t("text.raw_reply"), judgement.raw_reply)


def _task(cells: Sequence[Cell], prompt: Prompt) -> Iterator[str]:
    variants = [as_applied(variant, prompt) for variant in variants_of(cells)]
    shown = set[str]()
    for variant in variants:
        yield from _block(t("text.system_prompt", variant=variant.id), variant.system_prompt)
        if variant.is_recipe:
            yield from wrapped(t("variant.recipe_of", variant=variant.id, parts=recipe_line(variant)), "  ")
        for text in (text for _, text in recipe_details(variant) if text and text not in shown):
            shown.add(text)  # recipes share their examples, which are long
            yield from quoted(text)
    for turn in prompt.turns:
        yield from _block(t(f"text.role_{turn['role']}"), turn["content"])
    yield from _block(t("text.calls_so_far"), prompt.calls_so_far)
    for heading, told in instructions(prompt, variants).items():
        yield from _block(heading, "\n".join(filter(None, told)))
    offered = {t("text.tools"): [tool.name for tool in prompt.tools], t("text.images"): prompt.images}
    yield from facts({name: listed for name, listed in offered.items() if listed}, "  ")
    yield from _block(t("text.reference"), prompt.reference)


def prompt_lines(
    result: Result, cells: Sequence[Cell], prompt_id: str, *, failed: bool = False
) -> Iterator[str]:
    prompt = result.prompt(prompt_id)
    yield from wrapped(f"{prompt_id} {prompt.title if prompt else ''}")
    yield from _task(cells, prompt) if prompt else ()
    for cell in cells:
        for answer in cell.answers_by_prompt.get(prompt_id, ()):
            if answer.failed or not failed:
                yield ""
                yield from _answer(result, cell, answer, whole=True)
    if result.rubric and not result.pack:
        yield from warning_lines(w for w in result.warnings if w.code == "pack_substitute")


def _open(cell: Cell) -> Iterator[str]:
    """Open answers are no failures, but whoever looks for those wants to know of them."""
    unsettled = [
        a for a in cell.answers if a.missing or (a.is_open and cell.basis and a.key not in cell.estimated)
    ]
    if unsettled:
        ids = some(list(dict.fromkeys(answer.key.prompt_id for answer in unsettled)))
        yield from wrapped(f"{cell.label}: {cell.open_note}: {', '.join(ids)}", f"{OPEN} ")
        for error in some(list(dict.fromkeys(a.row.error for a in unsettled if a.row and a.row.error))):
            yield from quoted(_excerpt(error))


def _failures(result: Result, cells: Sequence[Cell], cause: str) -> Iterator[str]:
    for prompt_id in result.prompt_ids:
        given = ((c, a) for c in cells for a in c.answers_by_prompt.get(prompt_id, ()))
        if not (failed := [(cell, answer) for cell, answer in given if cause_of(answer) == cause]):
            continue
        prompt = result.prompt(prompt_id)
        about = (prompt.title or prompt.task) if prompt else ""
        about = textwrap.shorten(about, EXCERPT_CHARACTERS, placeholder=" …")
        yield from wrapped(f"{prompt_id} {about}", f"{BAD} ")
        for cell, answer in failed:
            yield from _answer(result, cell, answer, whole=False)
        yield ""


def failed_lines(standings: Standings) -> Iterator[str]:
    """The failed answers by cause. The counts come last, where a long listing leaves the reader."""
    result, cells = standings.result, standings.cells
    causes = breakdown.causes_among(cells)
    for cause, n in causes.items():
        heading = t("text.cause_heading", cause=cause_words(cause), n=n)
        yield from (heading, "─" * len(heading))
        yield from _failures(result, cells, cause)
    labels = {cell: standings.place_of[cell].label for cell in cells}
    headings = headings_for(labels, standings)
    if causes:
        yield from (*letter_key(labels, headings), *titled(breakdown.cause_tables(headings)))
    count, total = sum(causes.values()), sum(cell.counts.planned for cell in cells)
    yield from wrapped(t("text.failed_count" if count else "text.none_failed", n=count, total=total))
    for cell in cells:
        yield from _open(cell)
    if result.basis is None:
        yield from wrapped(t("text.nothing_tested"))
