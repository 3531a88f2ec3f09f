"""config.yaml and judge.yaml: which servers and models to use, and how."""

import os
import re
from pathlib import Path
from typing import Literal, Self, TypeVar

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from touchstone.documents import (
    Invalid,
    Items,
    JsonObject,
    Section,
    SourceFile,
    Text,
    parse_document,
    read_text,
    refuse_repeats,
)
from touchstone.errors import Refused
from touchstone.i18n import Message

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
_SECRET_IN_URL = re.compile(
    r"@|[?&]([^=&]*(key|token|secret|pass|pwd|auth|sig|credential)[^=&]*=|code=|[^=&]+(&|$))", re.IGNORECASE
)
OWN_SERVER = "self"  # as `server`: the app holds its model itself
_MAX_TIMEOUT_S = 1_000_000  # sockets overflow on much longer ones


def holds_secret(url: str) -> bool:
    """Whether a URL has a user name, or a query parameter that has no name or is named like a credential."""
    return _SECRET_IN_URL.search(url) is not None


def cache_dir() -> Path:
    """Returns the user's cache folder, for what belongs to no runs folder."""
    from platformdirs import user_cache_dir

    named = os.environ.get("TOUCHSTONE_CACHE") or user_cache_dir("touchstone", appauthor=False)
    return Path(named).expanduser().absolute()


class Sampling(Section):
    """How a model picks its tokens. null leaves a field out of the request."""

    foreign_keys = ("top_k", "top_a", "min_tokens")

    temperature: float | None = Field(default=0.0, ge=0)
    seed: int | None = 42
    top_p: float | None = Field(default=None, ge=0, le=1)
    max_tokens: int | None = Field(default=None, ge=1)


class Endpoint(Section):
    """An OpenAI-compatible server. Its key is text, "${VARIABLE}" or a file; a header may hold a variable."""

    shorthand = "base_url"

    base_url: Text
    api_key: str | None = Field(default=None, repr=False, exclude=True)
    api_key_file: Path | None = Field(default=None, repr=False)  # a key may be typed here by mistake
    headers: dict[str, str] = Field(default_factory=dict, repr=False, exclude=True)

    _folder: Path = PrivateAttr(default=Path())

    @model_validator(mode="after")
    def _as_written_in_a_file(self, info: ValidationInfo) -> Self:
        if isinstance(info.context, SourceFile):
            self._folder = info.context.folder
            # The address is stored and shown, so a password must not hide in it.
            if re.search(r"\s", self.base_url) or holds_secret(self.base_url):
                raise Invalid("config.bad_url", at=("base_url",))
            if self.api_key and self.api_key_file:
                raise Invalid("config.two_keys", at=("api_key_file",))
            if not all(map(_HEADER_NAME.fullmatch, self.headers)):
                raise Invalid("config.bad_header_name", at=("headers",))
        return self

    def secret(self) -> str | None:
        """The key is read only now, so that a config loads on a machine that lacks it."""
        if self.api_key_file:
            return self._sendable(self._key_from(self.api_key_file))
        return self._sendable(_VARIABLE.sub(_value_of, self.api_key or "")) or None

    def header_values(self) -> dict[str, str]:
        """The headers' variables are read only now."""
        return {name: self._sendable(_VARIABLE.sub(_value_of, text)) for name, text in self.headers.items()}

    def _sendable(self, text: str) -> str:
        text = text.strip()
        if not (text.isascii() and text.isprintable()):
            raise Refused("config.bad_key", url=self.base_url)
        return text

    def _key_from(self, file: Path) -> str:
        path = self._folder / os.path.expanduser(file)  # noqa: PTH111 (pathlib's raises on an unknown user)
        # What names no file may be the key itself, so the refusal does not quote it.
        if not os.path.isfile(path):  # noqa: PTH113 (pathlib's raises on a long name, and quotes it)
            raise Refused("config.no_key_file", url=self.base_url, folder=self._folder.absolute())
        if key := read_text(path).removeprefix("\ufeff").strip():
            return key
        raise Refused("config.empty_key_file", file=path)


def _value_of(variable: re.Match[str]) -> str:
    if value := os.environ.get(variable[1], "").strip():
        return value
    raise Refused("config.unset_variable", name=variable[1])


class ModelConfig(Section):
    """A model to test. Results name it by its label."""

    shorthand = "id"
    older_keys = ("max_tokens_default",)

    id: Text
    label: Text = Field(default_factory=lambda fields: fields.get("id", ""))
    quant: str | None = None
    endpoint: Endpoint | None = None
    extra_body: JsonObject = Field(default_factory=dict)
    # Only the keys in its `model_fields_set` replace the pack's.
    sampling: Sampling = Field(default_factory=Sampling)
    reasoning_headroom_tokens: int = Field(default=0, ge=0)
    server: Text | None = None  # the model server behind an app, whose memory and CPU are measured

    @field_validator("server")
    @classmethod
    def _holds_no_secret(cls, url: str | None) -> str | None:
        if url and holds_secret(url):
            raise Invalid("config.bad_server")
        return url


class _ConfigFile(Section):
    _source: Path | None = PrivateAttr(default=None)
    _warnings: list[Message] = PrivateAttr(default_factory=list)

    @property
    def source(self) -> Path | None:
        return self._source

    @property
    def warnings(self) -> list[Message]:
        return self._warnings


class Config(_ConfigFile):
    """The servers and models that touchstone tests."""

    older_keys = (
        *("engine", "engine_version", "power_check", "seed", "temperature", "runs_per_cell"),
        *("context_buckets", "scenarios", "max_tokens", "embed", "vlm"),
    )

    endpoint: Endpoint | None = None
    models: Items[ModelConfig] = Field(default_factory=list)
    machine: str | None = None
    output_dir: Path = Path("runs")
    server_process_match: str | None = None
    request_timeout_s: float = Field(default=600, gt=0, le=_MAX_TIMEOUT_S)

    @field_validator("models")
    @classmethod
    def _labels_differ(cls, models: list[ModelConfig]) -> list[ModelConfig]:
        refuse_repeats(((model.label, (i,)) for i, model in enumerate(models)), "config.duplicate_label")
        return models

    @field_validator("output_dir")
    @classmethod
    def _expand_home(cls, folder: Path) -> Path:
        return Path(os.path.expanduser(folder))  # noqa: PTH111 (pathlib's raises on an unknown user)


class JudgeConfig(_ConfigFile):
    """The model that scores the answers."""

    endpoint: Endpoint | None = None
    model: Text
    temperature: float | None = Field(default=0.0, ge=0)
    call_timeout_s: float = Field(default=300, gt=0, le=_MAX_TIMEOUT_S)
    max_tokens: int | None = Field(default=None, ge=1)
    max_consecutive_failures: int = Field(default=3, ge=0)
    suppress_thinking: bool = True
    concurrency: int = Field(default=1, ge=1)
    context_tokens: int | None = Field(default=None, ge=1)
    holistic_passes: int = Field(default=3, ge=1)
    check: bool = True
    method: Literal["auto", "rubric", "questions"] = "auto"


C = TypeVar("C", bound=_ConfigFile)


def _parse(model: type[C], text: str, source: Path | None, name: str) -> C:
    config, warnings = parse_document(model, text, str(source or name))
    config._source, config._warnings = source, warnings
    return config


def parse_config(text: str, source: Path | None) -> Config:
    """`source` is the file that the text stands for, beside which key files are found."""
    return _parse(Config, text, source, "config.yaml")


def parse_judge_config(text: str, source: Path | None) -> JudgeConfig:
    return _parse(JudgeConfig, text, source, "judge.yaml")


def load_config(path: str | Path) -> Config:
    return parse_config(read_text(Path(path)), Path(path))


def load_judge_config(path: str | Path) -> JudgeConfig:
    return parse_judge_config(read_text(Path(path)), Path(path))
