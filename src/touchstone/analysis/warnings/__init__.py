"""Everything that a reader should know before trusting a result. A warning's code is its catalogue key."""

from touchstone.analysis.result import Result
from touchstone.analysis.warnings import bias, fitness, judging, requests, storage
from touchstone.i18n import Message


def collect_warnings(result: Result) -> list[Message]:
    rows = [stored.row for stored in result.bundle.answers.values()]
    return [
        *storage.warnings(result),
        *judging.warnings(result),
        *requests.warnings(rows),
        *bias.warnings(result),
        *fitness.warnings(rows, result.bundle.ticks, result.bundle.loads),
    ]
