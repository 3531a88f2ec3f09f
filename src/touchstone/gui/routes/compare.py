"""`/compare/{name}` within a run, `/compare` across runs, and `/answers` for one prompt of any cells."""

import re
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import NonNegativeInt

from touchstone.analysis import Result
from touchstone.analysis.common import RunCell, runs_of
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

MOST_CELLS = 26
_CELLS_OF_A_RUN = re.compile(r"(.+)/([0-9]{1,6}(?:-[0-9]{1,6})*)", re.DOTALL)


def _ticked_cells(
    runs: Runs, asked: Asked, cell: Annotated[list[str] | None, Query()] = None, judge: str = ""
) -> list[RunCell]:
    """Each `cell` is a run's name and positions in that run: `name/0`, or `name/0-2` for two."""
    results: dict[str, Result] = {}
    cells = []
    for text in cell or ():
        if not (match := _CELLS_OF_A_RUN.fullmatch(text)):
            raise NotFound("versus.no_such_cell", name=text)
        if (name := match[1]) not in results:
            latest = runs.result(name)
            results[name] = asked.applied_to(runs.result(name, judge) if judge in latest.judges else latest)
        positions, own = [int(part) for part in match[2].split("-")], results[name].cells
        if max(positions) >= len(own):
            raise NotFound("versus.no_such_cell", name=text)
        cells += [(results[name], own[position]) for position in positions]
    return list(dict.fromkeys(cells))


def _two_of(cells: list[RunCell], pair: list[int]) -> list[RunCell]:
    if len(pair) != 2 or not all(0 <= position < len(cells) for position in pair):
        raise Refused("versus.bad_pair", last=len(cells) - 1)
    return list(dict.fromkeys(cells[position] for position in pair))


def _as_json(comparison: Comparison, asked: Criteria) -> Response:
    asked.refuse_faults()
    return JSONResponse(comparison_json(comparison))


ChosenPair = Annotated[list[int] | None, Query()]
TickedCells = Annotated[list[RunCell], Depends(_ticked_cells)]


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
    cells = [(result, cell) for cell in result.cells]
    if pair:
        comparison = compare_cells(_two_of(cells, pair), asked.limits)
    else:
        comparison = compare_runs([result], axis=axis, model=model, variant=variant, limits=asked.limits)
    if as_json:
        return _as_json(comparison, asked)
    links, pool = links_of(request), columns_of(cells)
    view = CompareView(comparison, links, cost, not runs.is_example(result.bundle.path), pool)
    ranking = RankingView(pool, links, asked.limits, asked.faults)
    return run_page(request, "compare.html", result, asked.status_code, view=view, ranking=ranking)


@router.get("/compare")
@router.get("/compare.json")
def across_runs(
    request: Request,
    runs: Runs,
    cells: TickedCells,
    asked: Asked,
    pair: ChosenPair = None,
    cost: CostAxis | None = None,
    judge: str = "",
) -> Response:
    as_json = request.url.path.endswith(".json")
    if len(cells) > MOST_CELLS:
        raise Refused("versus.too_many", limit=MOST_CELLS)
    if len(cells) > 1:
        comparison = compare_cells(_two_of(cells, pair) if pair else cells, asked.limits)
        if as_json:
            return _as_json(comparison, asked)
        links, pool = links_of(request), columns_of(cells)
        view = CompareView(comparison, links, cost, pool=pool)
        ranking = RankingView(pool, links, asked.limits, asked.faults)
        return page(request, "compare_across.html", asked.status_code, view=view, ranking=ranking)
    return all_cells(request, runs, judge, as_json=as_json)


@router.get("/answers")
def answers(
    request: Request,
    runs: Runs,
    cells: TickedCells,
    prompt: str,
    letter: Annotated[list[NonNegativeInt] | None, Query()] = None,
    show: Outcome = "all",
    q: str = "",
) -> Response:
    """`letter` numbers the cells as the page that asks for them does."""
    if not any(prompt in cell.answers_by_prompt for _, cell in cells):
        raise NotFound("versus.no_such_prompt", name=prompt)
    results = runs_of(cells)
    editable = len(results) == 1 and not runs.is_example(results[0].bundle.path)
    columns = columns_of(cells)
    if letter and len(letter) == len(columns):
        columns = [replace(column, index=index) for column, index in zip(columns, letter, strict=True)]
    sheet = Sheet(columns, links_of(request), editable, AnswerFilter(show, q=q))
    return page(request, "answers.html", sheet=sheet, prompt_id=prompt, results=results)
