"""The flags that say how to read a table, shared by `pack import` and `eval`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from touchstone.errors import Refused
from touchstone.i18n import t

if TYPE_CHECKING:
    from touchstone.pack.origin import ImportOptions

Columns = Annotated[
    list[str] | None, typer.Option("--column", metavar="KEY=HEADING", help=t("cli_pack.column"))
]
Answers = Annotated[list[str] | None, typer.Option("--answers", metavar="COLUMN", help=t("cli_pack.answers"))]
Template = Annotated[str | None, typer.Option("--template", metavar="TEXT", help=t("cli_pack.template"))]
FirstOption = Annotated[
    int | None, typer.Option("--first-option", metavar="0|1", min=0, max=1, help=t("cli_pack.first_option"))
]


class YesOrNo(StrEnum):
    yes = "yes"
    no = "no"


Header = Annotated[YesOrNo | None, typer.Option("--header", help=t("cli_pack.header"))]


def import_options(
    columns: list[str] | None,
    template: str | None,
    first_option: int | None,
    header: YesOrNo | None,
    limit: int | None = None,
    language: str | None = None,
) -> "ImportOptions":
    from touchstone.pack.origin import ImportOptions

    pairs = []
    for given in columns or ():
        key, _, heading = given.partition("=")
        if not heading.strip():
            raise Refused("cli_pack.bad_column", given=given)
        pairs.append((key.strip(), heading.strip()))
    # A line break is hard to type in a shell.
    template = template and template.replace("\\n", "\n")
    has_header = None if header is None else header is YesOrNo.yes
    return ImportOptions(pairs, template, limit, language, first_option, header=has_header)
