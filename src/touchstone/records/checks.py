"""The row that running a check leaves, where the result is kept and not worked out again on reading."""

from dataclasses import dataclass

from touchstone.records.answers import Record


@dataclass(slots=True, kw_only=True)
class CheckRun(Record):
    """Keyed by content: equal answers share a row, and an edited check has none."""

    answer_sha256: str
    check_sha256: str
    passed: bool | None = None
    kind: str | None = None
    evidence: str = ""  # the line that failed, and Python's error

    @property
    def key(self) -> tuple[str, str]:
        return self.answer_sha256, self.check_sha256
