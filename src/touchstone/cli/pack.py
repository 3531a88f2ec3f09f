"""`touchstone pack`: list, check and write packs."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from touchstone.cli.output import print_lines, warn
from touchstone.cli.table_flags import Answers, Columns, FirstOption, Header, Template, import_options
from touchstone.errors import shell_line
from touchstone.i18n import Message, t

if TYPE_CHECKING:
    from touchstone.pack import Pack

app = typer.Typer(help=t("cli_pack.help"), no_args_is_help=True)


class SchemaKind(StrEnum):
    pack = "pack"
    config = "config"
    judge = "judge"


def _contents(pack: "Pack") -> list[Message]:
    return [
        Message("cli_pack.prompts", n=len(pack.prompts)),
        Message("cli_pack.checked", n=sum(bool(prompt.checks) for prompt in pack.prompts.values())),
        Message("cli_pack.categories", n=len(pack.categories)),
        Message("cli_pack.dimensions", n=len(pack.dimensions)),
        Message("cli_pack.variants", n=len(pack.variants)),
    ]


def _print_advice(pack: "Pack") -> None:
    from touchstone.cli.progress import shown_progress
    from touchstone.pack.advice import advise

    with shown_progress() as progress:
        found = advise(pack, progress)
    print_lines(t("cli_pack.advice", message=advice) for advice in found)


@app.command("list", help=t("cli_pack.list_help"))
def list_packs() -> None:
    from touchstone.pack import builtin_packs, load_pack

    packs = [load_pack(path) for path in builtin_packs().values()]
    width = max(len(pack.id) for pack in packs)
    for pack in packs:
        prompts = t("cli_pack.prompts", n=len(pack.prompts))
        print(f"{pack.id:{width}}  {pack.language}  {prompts:>10}  {pack.title}")


@app.command(help=t("cli_pack.check_help"))
def check(file: Annotated[str, typer.Argument(metavar="FILE", help=t("cli_pack.check_file"))]) -> None:
    from touchstone.run.prompts import open_pack

    pack, _, warnings = open_pack(file)
    pack.load_images()
    warn(warnings)
    print_lines([t("cli_pack.valid", file=file, contents=_contents(pack))])
    _print_advice(pack)


@app.command(help=t("cli_pack.new_help"))
def new(file: Annotated[Path, typer.Argument(metavar="FILE", help=t("cli_pack.new_file"))]) -> None:
    from touchstone.pack.writing import write_template

    write_template(file)
    print_lines([t("cli_pack.wrote_template", file=file, quoted=shell_line(file.as_posix()))])


@app.command("import", help=t("cli_pack.import_help"))
def import_(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help=t("cli_pack.import_table"))],
    out: Annotated[Path, typer.Option(metavar="FILE", help=t("cli_pack.new_file"))],
    language: Annotated[str | None, typer.Option(metavar="TAG", help=t("cli_pack.import_language"))] = None,
    columns: Columns = None,
    answers: Answers = None,
    template: Template = None,
    first_option: FirstOption = None,
    header: Header = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help=t("cli_pack.limit"))] = None,
) -> None:
    from touchstone.tables import import_table

    options = import_options(columns, template, first_option, header, limit, language).with_answers(
        answers or ()
    )
    imported = import_table(table, out, options)
    pack = imported.pack
    warn(imported.warnings)
    print_lines(map(str, imported.summary))
    print_lines([t("cli_pack.imported", file=out, contents=_contents(pack))])
    _print_advice(pack)
    needs_a_judge = not all(prompt.checks for prompt in pack.prompts.values())
    next_step = "cli_pack.next" if needs_a_judge else "cli_pack.next_without_judge"
    print_lines([t(next_step, quoted=shell_line(out.as_posix()))])


@app.command(help=t("cli_pack.schema_help"))
def schema(
    kind: Annotated[SchemaKind, typer.Argument(help=t("cli_pack.schema_kind"))] = SchemaKind.pack,
) -> None:
    from touchstone.pack.writing import schema_path

    print(schema_path(kind.value).read_text(encoding="utf-8"), end="")
