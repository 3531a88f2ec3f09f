"""The sampler's log, field by field. It is a run's longest, and costs and charts need only its columns."""

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from itertools import repeat
from operator import attrgetter
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter
from pydantic_core import from_json

from touchstone.bundle.log import BLOCK_BYTES, Damage, read_log
from touchstone.records import ResourceSample

Ticks = dict[str, list[Any]]  # each field of `ResourceSample`, with its values in order of time


def no_ticks() -> Ticks:
    return {field.name: [] for field in fields(ResourceSample)}


@cache
def _column_validator(name: str) -> Callable[[object], list[Any]]:
    kind = get_type_hints(ResourceSample)[name]
    return TypeAdapter(list[kind], config=ResourceSample.__pydantic_config__).validate_python  # type: ignore[valid-type]


def _read_sound_log(path: Path) -> Ticks:
    """Quicker, since it makes no record of a row. It raises at any damaged, torn or older line."""
    ticks = no_ticks()
    with path.open("rb", buffering=BLOCK_BYTES) as file:
        while rows := list(map(from_json, file.readlines(BLOCK_BYTES))):
            for name, column in ticks.items():
                column += _column_validator(name)(list(map(dict.get, rows, repeat(name))))
    return ticks


def read_ticks(path: Path, damage: list[Damage]) -> Ticks:
    try:
        ticks = _read_sound_log(path)
    except (FileNotFoundError, TypeError, ValueError):
        rows = [row for _, row in read_log(path, ResourceSample, damage)]
        ticks = {name: list(map(attrgetter(name), rows)) for name in no_ticks()}
    if (times := ticks["ts"]) == sorted(times):
        return ticks
    order = sorted(range(len(times)), key=times.__getitem__)
    return {name: [column[n] for n in order] for name, column in ticks.items()}
