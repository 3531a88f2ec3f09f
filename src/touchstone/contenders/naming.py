"""What the user names in person, by flags, in a call of the API or in a config of their own.

Only here does a contender's code become allowed. A stored run and a queued job can use no other.
"""

from collections.abc import Callable, Container, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from touchstone.bundle import layout
from touchstone.config import CALLABLE, Config, ModelConfig, names_code, shown_id
from touchstone.contenders.servers import ModelChoice, bare_model
from touchstone.documents import parse_tree, read_text
from touchstone.own_code import NamedCode, callable_name
from touchstone.redaction import BLANK, secrets_in_command

Named = str | Callable[..., Any]


def named_by_user(
    config: Config | None, url: str | None, models: Sequence[Named] | Mapping[str, Named]
) -> ModelChoice:
    """As a mapping, `models` gives each its label."""
    listed = config.models if config else []
    known = {name for model in listed for name in (model.label, model.id)}
    pairs: list[tuple[str | None, Named]] = (
        list(models.items())
        if isinstance(models, Mapping)
        else [(None, one) for index, one in enumerate(models) if one not in models[:index]]
    )
    names: list[str] = []
    given, callables = {}, {}
    for label, one in pairs:
        if label is None and isinstance(one, str) and (one in known or not names_code(one)):
            names.append(next((m.label for m in listed if m.id == one != shown_id(one)), one))
            continue
        taken = [*names, *(other for _, other in pairs if isinstance(other, str) and other != one)]
        label = label or _unique(shown_id(one) if isinstance(one, str) else callable_name(one), taken)
        id_ = one if isinstance(one, str) else CALLABLE + label
        model = next((m for m in listed if m.id == id_), None) or bare_model(id_)
        given[label] = model.model_copy(update={"label": bare_model(label).label})
        names.append(label)
        if not isinstance(one, str):
            callables[label] = one
    choice = ModelChoice(config, url, names, given, callables)
    for model in given.values():
        _allow(model, choice)
    if config:
        allow_code_of(config)
    return choice


def allow_code_of(config: Config) -> None:
    """A file is no config of the user's if it came with a run, or is a pack with `models` slipped in."""
    code = [model for model in config.models if names_code(model.id)]
    file = config.source
    if (code or config.checks) and file and not _came_with_a_run(file) and not _is_pack(file):
        for model in code:
            _allow(model, ModelChoice(config))
        for check in checks_of(config):
            check.allow()


def checks_of(config: Config) -> list[NamedCode]:
    folder = (config.source.absolute().parent if config.source else Path.cwd()).resolve()
    return [NamedCode(text, folder) for text in config.checks]


def _allow(model: ModelConfig, choice: ModelChoice) -> None:
    """A command that was copied from a page lacks its key."""
    if names_code(model.id) and not model.endpoint and BLANK not in secrets_in_command(model.id):
        NamedCode(model.id.partition(":")[2], choice.folder_of(model)).allow()


def _came_with_a_run(file: Path) -> bool:
    return any(
        folder.name == layout.STATE_DIR or all((folder / n).exists() for n in (layout.MANIFEST, layout.PACK))
        for folder in file.resolve().parents
    )


def _is_pack(file: Path) -> bool:
    return file.is_file() and "categories" in parse_tree(read_text(file), str(file))


def _unique(name: str, taken: Container[str]) -> str:
    numbered = (name if number == 1 else f"{name} {number}" for number in count(1))
    return next(label for label in numbered if label not in taken)
