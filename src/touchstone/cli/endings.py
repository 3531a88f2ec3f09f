"""How a job's command ends: with its result, or with the command that resumes it as the last line."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from touchstone.cli.flags import given
from touchstone.cli.output import print_json, print_lines, say
from touchstone.errors import INTERRUPTED, WorkFailed
from touchstone.i18n import t
from touchstone.views.commands import command_line

if TYPE_CHECKING:
    from touchstone.jobs.evaluate import EvalJob
    from touchstone.jobs.results import FinishedJob
    from touchstone.jobs.sweep import SweepJob

Resume = Callable[[], Sequence[object]]  # the arguments, known only once the job has begun


def resume_arguments(
    command: str, job: "EvalJob | SweepJob | None", config: Path | None = None, **later: object
) -> list[object]:
    """The command stays as typed until the job has begun. Only an imported run needs its config again."""
    if job is None or not job.has_begun:
        return list(map(_without_keys, sys.argv[1:]))
    lineup = job.lineup
    return [
        command,
        "--resume",
        lineup.bundle_dir,
        *given(config=lineup.manifest.imported and config, **later),
    ]


def _without_keys(argument: str) -> str:
    from touchstone.config import shown_id

    value = argument.removeprefix("--model=")
    return argument.removesuffix(value) + shown_id(value)


def _end(exit_code: int, resume: Resume) -> NoReturn:
    say(t("cli.resume_with"))
    say(command_line(*resume()))
    raise typer.Exit(exit_code)


@contextmanager
def resumable(resume: Resume) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say(t("cli.interrupted"))
        _end(INTERRUPTED, resume)
    except WorkFailed as failure:
        say(t("cli.error", message=failure))
        _end(failure.exit_code, resume)


def conclude(outcome: "FinishedJob", resume: Resume, *, as_json: bool = False) -> None:
    from touchstone.analysis import Standings

    if as_json:
        from touchstone.views.as_json import result_json

        print_json(result_json(Standings([outcome.result])))
    else:
        from touchstone.views.terminal.result import scorecard_lines

        print_lines(scorecard_lines(Standings([outcome.result])))
    for failure in outcome.failures:
        say(t("cli.error", message=failure))
    if outcome.failures:
        _end(WorkFailed.exit_code, resume)
