"""The JSON Schemas with which editors complete and check packs and configs."""

from pathlib import Path
from typing import Literal

Kind = Literal["pack", "config", "judge"]


def schema_path(kind: Kind) -> Path:
    return Path(__file__).absolute().parent / "schemas" / f"{kind}.schema.json"


def schema_comment(kind: Kind) -> str:
    """The first line of a YAML file that points an editor at its schema, with no network needed."""
    return f"# yaml-language-server: $schema={schema_path(kind).as_uri()}"
