"""The `touchstone` command as the GUI and the queue run it: it takes the lock first and records its end."""

import sys
import time
from dataclasses import replace
from pathlib import Path

from touchstone.bundle.lock import Job
from touchstone.cli import main
from touchstone.errors import INTERRUPTED, Busy, Refused
from touchstone.supervisor.exclusive import hold_ahead
from touchstone.supervisor.job_records import Launches, State

_STATES: dict[object, State] = {0: "done", Refused.exit_code: "refused", INTERRUPTED: "stopped"}


def _run(launches: Launches, token: str) -> None:
    if (launch := launches.stored(token)) is None:
        return
    with hold_ahead(launches.runs_dir, Job(launch.kind, launch.bundle, token=token)):
        if launches.stored(token) != launch or launch.state != "waiting":
            return  # a worker that was killed had started it already
        launch, exit_code = replace(launch, state="running", began_ts=time.time()), object()
        launches.save(launch)
        try:
            main()
        except SystemExit as ending:
            exit_code = ending.code or 0
            raise
        except KeyboardInterrupt:
            exit_code = INTERRUPTED
            sys.exit(INTERRUPTED)
        finally:
            launches.end(launch, _STATES.get(exit_code, "failed"))


if __name__ == "__main__":
    runs_dir, own_token = sys.argv.pop(1), sys.argv.pop(1)  # the rest is the command
    try:
        _run(Launches(Path(runs_dir)), own_token)
    except Busy as refusal:
        sys.exit(refusal.exit_code)
