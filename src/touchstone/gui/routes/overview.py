"""`/`: every run. `/method`: how scores come about."""

from fastapi import APIRouter, Request, Response

from touchstone.gui.pages import Runs, page
from touchstone.views.aggregate import aggregate, aggregate_json, judged_by
from touchstone.views.cards import SORTS, Sort, arrange

router = APIRouter()


@router.get("/")
def overview(request: Request, runs: Runs, q: str = "", sort: Sort = "date", judge: str = "") -> Response:
    cards = runs.cards(judge or None)
    own = [card for card in cards if not card.example]
    shown = arrange(cards, q, sort)
    return page(request, "overview.html", cards=shown, total=len(own), q=q, sort=sort, sorts=SORTS)


def all_cells(request: Request, runs: Runs, judge: str, *, as_json: bool) -> Response:
    """`/compare` before any cells are ticked."""
    cards = runs.cards(judge or None)
    if as_json:
        return Response(aggregate_json(judged_by(cards, judge or None)), media_type="application/json")
    ticked = request.query_params.getlist("cell")
    return page(request, "across.html", groups=aggregate(cards), cards=cards, ticked=ticked)


@router.get("/method")
def method(request: Request) -> Response:
    return page(request, "method.html")
