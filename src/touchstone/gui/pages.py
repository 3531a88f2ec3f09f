"""What every route needs: the runs folder, and a template turned into a response."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse

from touchstone.gui.library import Library
from touchstone.views.links import Links
from touchstone.views.rendering import render


def _library(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


Runs = Annotated[Library, Depends(_library)]


def links_of(request: Request) -> Links:
    return Links(tuple(request.query_params.multi_items()))


def page(request: Request, template: str, /, status_code: int = 200, **context: object) -> HTMLResponse:
    return HTMLResponse(render(template, links=links_of(request), **context), status_code)
