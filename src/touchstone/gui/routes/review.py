"""The user as judge: overriding a verdict, and the blind review at `/review/{name}`."""

import hashlib
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from touchstone.analysis import Result
from touchstone.analysis.assemble import person_scores
from touchstone.analysis.judges import review_order
from touchstone.errors import Refused
from touchstone.gui.library import Library
from touchstone.gui.pages import Runs, links_of, page
from touchstone.jobs.review import score_answer
from touchstone.records import AnswerKey
from touchstone.views.links import Links, answer_anchor, fragment
from touchstone.views.prose import markdown

router = APIRouter()

ROUND = 20
_FLAGS = {"keep": None, "raise": True, "clear": False}
Text = Annotated[str, Form()]
Score = Annotated[int | None, Form()]


def _writable(runs: Library, name: str) -> Result:
    if runs.is_example(runs.locate(name)):
        raise Refused("review.example")
    return runs.result(name)


@router.post("/result/{name}/override")
def override(
    request: Request,
    runs: Runs,
    name: str,
    model: Text,
    variant: Text,
    prompt_id: Text,
    repeat: Annotated[int, Form()] = 0,
    score: Score = None,
    red_flag: Annotated[Literal["keep", "raise", "clear"], Form()] = "keep",
    note: Text = "",
    undo: Annotated[bool, Form()] = False,
) -> Response:
    result, key = _writable(runs, name), AnswerKey(model, variant, prompt_id, repeat)
    if undo:
        score_answer(result.bundle, key, None)
    elif score is None:
        raise Refused("review.no_score")
    else:
        score_answer(result.bundle, key, score, red_flag=_FLAGS[red_flag], note=note.replace("\r\n", "\n"))
    position = [(cell.model, cell.variant) for cell in result.cells].index((model, variant))
    return RedirectResponse(
        links_of(request).run("result", name) + fragment(answer_anchor(prompt_id, position)), 303
    )


def _token(result: Result, key: AnswerKey) -> str:
    """Names an answer in a form without giving away whose it is."""
    return hashlib.sha256(repr((*key, result.bundle.answers[key].sha256)).encode()).hexdigest()


@router.get("/review/{name}")
def review(request: Request, runs: Runs, name: str) -> Response:
    result = _writable(runs, name)
    order, scored = review_order(result), person_scores(result.bundle, blind=True)
    done = [key for key in order if key in scored]
    key = next((key for key in order if key not in scored), None)
    response = result.bundle.full_response(key) if key else None
    # The template gets no result, so it cannot show a model, a variant or a judge.
    return page(
        request,
        "review.html",
        name=name,
        done=len(done),
        goal=min(len(order), (len(done) // ROUND + 1) * ROUND),
        scale=result.pack.scale if result.pack else {},
        prompt=result.pack.prompts.get(key.prompt_id) if key and result.pack else None,
        answer=markdown(response.response_text) if response else None,
        token=_token(result, key) if key else None,
        previous=_token(result, done[-1]) if done else None,
    )


@router.post("/review/{name}")
def score_blind(runs: Runs, name: str, token: Text, score: Score = None) -> Response:
    """Without a score it takes one back. A finished round leads to the agreement."""
    result = _writable(runs, name)
    order = review_order(result)
    if (key := next((key for key in order if _token(result, key) == token), None)) is None:
        raise Refused("review.no_such_answer")
    score_answer(result.bundle, key, score, blind=True)
    done = {key, *person_scores(result.bundle, blind=True)}
    if score and (len(done) % ROUND == 0 or done.issuperset(order)):
        return RedirectResponse(Links().run("judges", name) + "#review", 303)
    return RedirectResponse(Links().run("review", name), 303)
