"""The flags that say what is good enough and what to prefer, for `show` and `compare`."""

from enum import StrEnum
from typing import Annotated

import typer

from touchstone.i18n import t


class PreferFlag(StrEnum):
    memory = "memory"
    speed = "speed"
    quality = "quality"


MaxMemory = Annotated[str | None, typer.Option("--max-memory", metavar="GB", help=t("pick.help_max_memory"))]
MinSpeed = Annotated[str | None, typer.Option("--min-speed", metavar="TOK_S", help=t("pick.help_min_speed"))]
Prefer = Annotated[PreferFlag | None, typer.Option("--prefer", help=t("pick.help_prefer"))]
PassMark = Annotated[str | None, typer.Option("--pass-mark", metavar="PCT", help=t("pick.help_pass_mark"))]
Details = Annotated[bool, typer.Option("--details", help=t("pick.help_details"))]
