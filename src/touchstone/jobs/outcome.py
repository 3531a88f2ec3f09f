"""How a job ended."""

from dataclasses import dataclass

from touchstone.analysis import Result
from touchstone.errors import WorkFailed


@dataclass(frozen=True, slots=True)
class Outcome:
    result: Result
    failures: list[WorkFailed]  # what another try could mend
