"""`/compare/{name}` within a run, `/compare` across runs, and `/answers` for one prompt of any cells."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import JSONResponse

from touchstone.analysis import Cell, Result
from touchstone.analysis.compare import Axis, Comparison, compare_cells, compare_runs
from touchstone.errors import Refused
from touchstone.gui.criteria import Asked, Criteria
from touchstone.gui.library import NotFound
from touchstone.gui.pages import Runs, links_of, page, run_page
from touchstone.gui.routes.overview import all_cells
from touchstone.views.answer_filter import AnswerFilter, Outcome
from touchstone.views.as_json import comparison_json
from touchstone.views.charts.scatter import CostAxis
from touchstone.views.columns import columns_of
from touchstone.views.compare_view import CompareView
from touchstone.views.ranking_view import RankingView
from touchstone.views.sheet import Sheet

router = APIRouter()

MOST_PICKS = 26
_PICK = re.compile(r"(.+)/([0-9]{1,6}(?:-[0-9]{1,6})*)", re.DOTALL)


def _picks(
    runs: Runs, asked: Asked, cell: Annotated[list[str] | None, Query()] = None, judge: str = ""
) -> list[tuple[Result, Cell]]:
    """Each `cell` is a run's name and positions in that run: `name/0`, or `name/0-2` for two."""
    results: dict[str, Result] = {}
    picks = []
    for text in cell or ():
        if not (match := _PICK.fullmatch(text)):
            raise NotFound("versus.no_such_cell", name=text)
        if (name := match[1]) not in results:
            latest = runs.result(name)
            results[name] = asked.applied_to(runs.result(name, judge) if judge in latest.judges else latest)
        positions, cells = [int(part) for part in match[2].split("-")], results[name].cells
        if max(positions) >= len(cells):
            raise NotFound("versus.no_such_cell", name=text)
        picks += [(results[name], cells[position]) for position in positions]
    return list(dict.fromkeys(picks))


def _two_of(picks: list[tuple[Result, Cell]], pair: list[int]) -> list[tuple[Result, Cell]]:
    if len(pair) != 2 or not all(0 <= position < len(picks) for position in pair):
        raise Refused("versus.bad_pair", last=len(picks) - 1)
    return list(dict.fromkeys(picks[position] for position in pair))


def _as_json(comparison: Comparison, asked: Criteria) -> Response:
    asked.refuse_faults()
    return JSONResponse(comparison_json(comparison))


ChosenPair = Annotated[list[int] | None, Query()]
Picks = Annotated[list[tuple[Result, Cell]], Depends(_picks)]


@router.get("/compare/{name}")
def within_a_run(
    request: Request,
    runs: Runs,
    name: str,
    asked: Asked,
    axis: Axis | None = None,
    model: str | None = None,
    variant: str | None = None,
    pair: ChosenPair = None,
    cost: CostAxis | None = None,
    judge: str = "",
) -> Response:
    name, as_json = runs.without_json_ending(name)
    result = asked.applied_to(runs.result(name, judge))
    picks = [(result, cell) for cell in result.cells]
    if pair:
        comparison = compare_cells(_two_of(picks, pair), asked.limits)
    else:
        comparison = compare_runs([result], axis=axis, model=model, variant=variant, limits=asked.limits)
    if as_json:
        return _as_json(comparison, asked)
    links, pool = links_of(request), columns_of(picks)
    view = CompareView(comparison, links, cost, not runs.is_example(result.bundle.path), pool)
    ranking = RankingView(pool, links, asked.limits, asked.faults)
    return run_page(request, "compare.html", result, asked.status_code, view=view, ranking=ranking)


@router.get("/compare")
@router.get("/compare.json")
def across_runs(
    request: Request,
    runs: Runs,
    picks: Picks,
    asked: Asked,
    pair: ChosenPair = None,
    cost: CostAxis | None = None,
    judge: str = "",
) -> Response:
    as_json = request.url.path.endswith(".json")
    if len(picks) > MOST_PICKS:
        raise Refused("versus.too_many", limit=MOST_PICKS)
    if len(picks) > 1:
        comparison = compare_cells(_two_of(picks, pair) if pair else picks, asked.limits)
        if as_json:
            return _as_json(comparison, asked)
        links, pool = links_of(request), columns_of(picks)
        view = CompareView(comparison, links, cost, pool=pool)
        ranking = RankingView(pool, links, asked.limits, asked.faults)
        return page(request, "picked.html", asked.status_code, view=view, ranking=ranking)
    return all_cells(request, runs, judge, as_json=as_json)


@router.get("/answers")
def answers(
    request: Request, runs: Runs, picks: Picks, prompt: str, show: Outcome = "all", q: str = ""
) -> Response:
    if not any(prompt in cell.answers_by_prompt for _, cell in picks):
        raise NotFound("versus.no_such_prompt", name=prompt)
    results = list(dict.fromkeys(result for result, _ in picks))
    editable = len(results) == 1 and not runs.is_example(results[0].bundle.path)
    sheet = Sheet(columns_of(picks), links_of(request), editable, AnswerFilter(show, q=q))
    return page(request, "answers.html", sheet=sheet, prompt_id=prompt, results=results)
