"""Flags that several commands share, and what they mean."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from touchstone.cli.output import warn
from touchstone.i18n import t

if TYPE_CHECKING:
    from touchstone.config import JudgeConfig
    from touchstone.contenders.servers import ModelChoice
    from touchstone.pack import Pack

DEFAULT_CONFIG = Path("config.yaml")
DEFAULT_JUDGE_CONFIG = Path("judge.yaml")

BundleArgument = Annotated[Path, typer.Argument(metavar="BUNDLE", help=t("cli.bundle"))]
ConfigFile = Annotated[Path | None, typer.Option("--config", "-c", metavar="FILE", help=t("cli.config"))]
Url = Annotated[str | None, typer.Option("--url", metavar="URL", help=t("cli.url"))]
Models = Annotated[list[str] | None, typer.Option("--model", metavar="ID", help=t("cli.models"))]
RunDir = Annotated[Path | None, typer.Option("--run-dir", metavar="DIR", help=t("cli.run_dir"))]
OutDir = Annotated[Path | None, typer.Option("--out", metavar="DIR", help=t("cli.out_dir"))]
RunsDir = Annotated[Path, typer.Option("--runs", metavar="DIR", help=t("cli.runs"))]
JudgeConfigFile = Annotated[
    Path | None, typer.Option("--judge-config", metavar="FILE", help=t("cli.judge_config"))
]
JudgeModel = Annotated[
    str | None, typer.Option("--judge-model", "--judge", metavar="ID", help=t("cli.judge_model"))
]
JudgeUrl = Annotated[str | None, typer.Option("--url", "--judge-url", metavar="URL", help=t("cli.judge_url"))]
ShownJudge = Annotated[str | None, typer.Option("--judge", metavar="ID", help=t("cli.shown_judge"))]
AsJson = Annotated[bool, typer.Option("--json", help=t("cli.json"))]


def given(**flags: object) -> list[object]:
    """Returns the flags as they were typed, for a command that resumes."""
    return [word for name, value in flags.items() if value for word in (f"--{name.replace('_', '-')}", value)]


Checks = Annotated[list[str] | None, typer.Option("--check", metavar="FILE.py:NAME", help=t("function.flag"))]
NoCheck = Annotated[bool, typer.Option("--no-check", help=t("function.flag_none"))]


def chosen_pack(name_or_path: str | None) -> "Pack | None":
    from touchstone.run.prompts import open_pack

    if name_or_path is None:
        return None
    pack, _, warnings = open_pack(name_or_path)
    warn(warnings)
    return pack


def chosen_models(
    config: Path | None, url: str | None, models: list[str] | None, *, resuming: bool
) -> "ModelChoice":
    """With no flag at all, the config is the config.yaml that `init` writes."""
    from touchstone.config import load_config
    from touchstone.contenders.naming import named_by_user

    if not (config or url or models or resuming) and DEFAULT_CONFIG.is_file():
        config = DEFAULT_CONFIG
    loaded = load_config(config) if config else None
    warn(loaded.warnings if loaded else ())
    return named_by_user(loaded, url, models or ())


def chosen_judge(path: Path | None, model: str | None) -> "JudgeConfig":
    """With no flag at all, the config is the judge.yaml that `init` writes."""
    from touchstone.jobs.judges import judge_config_from

    if path is None and model is None and DEFAULT_JUDGE_CONFIG.is_file():
        path = DEFAULT_JUDGE_CONFIG
    config = judge_config_from(path, model)
    warn(config.warnings)
    return config


class PreferFlag(StrEnum):
    memory = "memory"
    speed = "speed"
    quality = "quality"


MaxMemory = Annotated[str | None, typer.Option("--max-memory", metavar="GB", help=t("pick.help_max_memory"))]
MinSpeed = Annotated[str | None, typer.Option("--min-speed", metavar="TOK_S", help=t("pick.help_min_speed"))]
Prefer = Annotated[PreferFlag | None, typer.Option("--prefer", help=t("pick.help_prefer"))]
PassMark = Annotated[str | None, typer.Option("--pass-mark", metavar="PCT", help=t("pick.help_pass_mark"))]
Category = Annotated[str | None, typer.Option("--category", metavar="ID", help=t("pick.help_category"))]
Details = Annotated[bool, typer.Option("--details", help=t("pick.help_details"))]
