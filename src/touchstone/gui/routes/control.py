"""Starting, queueing and stopping jobs. The pages around them are in the routers that this one includes."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from touchstone.bundle import read_manifest
from touchstone.bundle.lock import busy, running_job, side_lock
from touchstone.errors import Refused
from touchstone.gui.forms import Posted
from touchstone.gui.job_commands import Order
from touchstone.gui.job_forms import Fields, config_wish, eval_wish, judge_wish
from touchstone.gui.library import Library
from touchstone.gui.pages import Runs, page
from touchstone.gui.routes import configure, live, moving
from touchstone.gui.server_choices import refuse_unserved
from touchstone.gui.watching import Watcher
from touchstone.jobs.history import history
from touchstone.supervisor import launching, queue
from touchstone.supervisor.stopping import stop_job
from touchstone.views.links import Links


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    queue.ensure_worker(app.state.library.runs_dir)  # a reboot has left it without one
    app.state.watcher = Watcher(app.state.library)
    yield


router = APIRouter(lifespan=_lifespan)
for _pages in (configure, live, moving):
    router.include_router(_pages.router)


def _place(runs: Library, fields: Fields, fill: Callable[[Order], None]) -> Response:
    order = Order(runs.runs_dir, queued=bool(fields.one("queue")))
    if not order.queued:
        fill(order)
        launching.start(runs.runs_dir, order.steps[0], order.files)
        return RedirectResponse(Links().run("live", order.steps[0].bundle), 303)
    with side_lock(runs.runs_dir, "queue"):
        fill(order)
        queue.enqueue(runs.runs_dir, order.steps, order.files)
    queue.ensure_worker(runs.runs_dir)
    return RedirectResponse("/queue", 303)


def _refuse_while_busy(runs: Library, fields: Fields) -> None:
    """Before any server is asked: it may be the one that is being timed."""
    if not fields.one("queue") and running_job(runs.runs_dir):
        raise busy(runs.runs_dir)


@router.post("/runs/eval")
def start_eval(runs: Runs, fields: Posted) -> Response:
    if name := fields.one("resume_dir"):
        bundle_dir = runs.locate(name, to_write=True).resolve()
        _refuse_while_busy(runs, fields)
        config = config_wish(fields, runs.runs_dir)
        return _place(runs, fields, lambda order: order.resume(bundle_dir, config))
    _refuse_while_busy(runs, fields)
    wish, judge = eval_wish(fields, runs.runs_dir), judge_wish(fields, runs.runs_dir)
    refuse_unserved([*wish.picks.values(), *([judge.pick] if judge and judge.pick else [])])
    return _place(runs, fields, lambda order: order.evaluate(wish, judge))


@router.post("/runs/judge")
def start_judge(runs: Runs, fields: Posted) -> Response:
    bundle_dir = runs.locate(fields.one("bundle"), to_write=True).resolve()
    _refuse_while_busy(runs, fields)
    if read_manifest(bundle_dir).kind != "eval":
        raise Refused("run.not_an_eval", path=bundle_dir.name)
    if (judge := judge_wish(fields, runs.runs_dir)) is None:
        raise Refused("control.pick_a_judge")
    refuse_unserved([judge.pick] if judge.pick else [])
    return _place(runs, fields, lambda order: order.judge(bundle_dir, judge))


@router.post("/runs/stop")
def stop(watcher: live.Watching, runs: Runs, fields: Posted) -> Response:
    """A run that has ended already stays as it is: the click may have come a moment late."""
    name = fields.one("name")
    if (job := running_job(runs.runs_dir)) and job.name == name:
        stop_job(runs.runs_dir, job)
        return RedirectResponse(Links().run("live", name) if watcher.knows(name) else "/", 303)
    if not watcher.knows(name):
        runs.locate(name, to_write=True)
    return RedirectResponse(Links().run("live", name), 303)


@router.get("/queue")
def show_queue(request: Request, runs: Runs) -> Response:
    queue.ensure_worker(runs.runs_dir)
    rows, job = history(runs.runs_dir), running_job(runs.runs_dir)
    elsewhere = job if job and all(row.launch.token != job.token for row in rows) else None
    return page(request, "queue.html", rows=rows, elsewhere=elsewhere)


@router.post("/queue/remove")
def remove_from_queue(runs: Runs, fields: Posted) -> Response:
    queue.withdraw(runs.runs_dir, fields.one("job"))
    return RedirectResponse("/queue", 303)
