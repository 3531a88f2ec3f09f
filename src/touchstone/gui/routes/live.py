"""`/live/{name}`: a job as it goes. The page's script asks for `/live/{name}/now` every three seconds."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from touchstone.gui.pages import page
from touchstone.gui.watching import Watcher

router = APIRouter()


async def _watcher(request: Request) -> Watcher:
    watcher: Watcher = request.app.state.watcher
    return watcher


Watching = Annotated[Watcher, Depends(_watcher)]


@router.get("/live/{name}")
def live(request: Request, watcher: Watching, name: str) -> Response:
    return page(request, "live.html", view=watcher.look(name))


@router.get("/live/{name}/now")
def now(request: Request, watcher: Watching, name: str) -> Response:
    return page(request, "_live.html", view=watcher.look(name))
