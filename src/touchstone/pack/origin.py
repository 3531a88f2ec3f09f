"""How a pack was made of a table, which is all that it takes to read that table again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

CONTENDER = "contender"  # the role of a column of answers that compete


@dataclass(frozen=True, slots=True)
class ImportOptions:
    columns: Sequence[tuple[str, str]] = ()  # (role, heading); these beat what the headings suggest
    template: str | None = None  # the prompt, with {{heading}} where a cell goes
    limit: int | None = None  # keep a seeded sample of so many rows
    language: str | None = None
    first_option: int | None = None  # the number, 0 or 1, by which the answers name the first option
    evenly: bool = False  # draw that sample as `sample_across` does for older runs
    header: bool | None = None  # whether the table has one; None leaves that to its cells
    earlier_answers: Sequence[str] = ()  # columns that competed in an earlier run, and do if they are there

    def with_answers(self, headings: Iterable[str]) -> Self:
        """These columns compete."""
        return replace(self, columns=[*self.columns, *((CONTENDER, heading) for heading in headings)])


@dataclass(frozen=True, slots=True)
class TableOrigin:
    path: str
    options: ImportOptions
    rows: int | None  # its prompts before the limit; None where a run did not store them
    # The headings of the columns that were sent before or after the template's text; None where not stored.
    beside_template: Sequence[str] | None = field(default=None, compare=False)

    @property
    def flags(self) -> list[tuple[str, object]]:
        """The flags that read the table's rows in this way. One that is None is not needed."""
        options = self.options
        return [
            *(
                ("--answers", heading) if role == CONTENDER else ("--column", f"{role}={heading}")
                for role, heading in options.columns
            ),
            ("--template", options.template and options.template.replace("\n", "\\n")),
            ("--first-option", options.first_option),
            ("--header", {True: "yes", False: "no", None: None}[options.header]),
        ]
