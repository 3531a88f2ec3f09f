"""How the jobs from the GUI stand, or how they ended."""

from pathlib import Path

from touchstone.bundle import locate_run
from touchstone.supervisor.job_records import Launch, Launches
from touchstone.supervisor.launching import error_of
from touchstone.views.jobs import JobRow


def row_of(launches: Launches, launch: Launch) -> JobRow:
    error = error_of(launches, launch) if launch.state in ("failed", "refused") else ""
    return JobRow(launch, error, has_run=locate_run(launches.runs_dir, launch.bundle) is not None)


def history(runs_dir: Path) -> list[JobRow]:
    """What is still to do, in its order, then what has ended, latest first."""
    launches = Launches(runs_dir)
    known = launches.all()
    to_do = sorted((launch for launch in known if launch.is_open), key=lambda one: one.state != "running")
    ended = [launch for launch in reversed(known) if launch.state not in ("waiting", "running")]
    return [row_of(launches, launch) for launch in (*to_do, *ended)]
