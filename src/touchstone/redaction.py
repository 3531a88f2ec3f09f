"""Keeps keys out of what is stored: those in a request's extra fields, and those that a server echoes."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

BLANK = "***"

_SECRET_NAME = re.compile(
    r"(?i)api[-_]?key|authorization|passw|secret|credential|(^|[-_])key$"
    r"|^(x[-_])?token$|(access|api|auth|bearer|hf|id|refresh|security|session|user)[-_]?token$"
)
_SECRET_VALUE = re.compile(r"(Bearer |sk-|hf_)\S{8,}")
_SHORTEST_SECRET = 6
_LONGEST_WORD = 11
_SEARCHED_CHARS = 20_000  # of an error, of which far less is kept
_VALUE = r"""(?P<value>"[^"]*"|'[^']*'|[^\s"'-][^\s"']*)"""
# Where a command line holds a key. A `name` has to be that of a secret.
_IN_A_COMMAND = (
    rf"(?<![\w-])(?=--?(?P<name>[\w-]+)\s+{_VALUE})",
    r"""(?<![\w-])(?=-{0,2}(?P<name>[\w-]+)=(?P<value>"[^"]*"|'[^']*'|[^\s"'&]+))""",
    rf"""(?<![\w-])(?=(?P<name>[\w-]+)\\?["']?:\s*(?:(?:Bearer|Basic|Token)\s+)?{_VALUE})""",
    r"""://[^\s/:@]*:(?P<value>[^\s/@]+)@""",
    r"""(?<!\S)(?:-u|--user)[\s=]+["']?[^\s:]+:(?!//)(?P<value>[^\s"']+)""",
    r"""\bBearer (?P<value>[^\s"']+)""",
    r"(?<![\w/.-])(?P<value>(?:sk-|hf_)[\w-]{12,})(?![\w/.])",
)
_NAMES_A_PLACE = re.compile(r"(?i)[-_](file|path|dir|env)$")
# What people type for a server that wants a key and checks none. In an answer these are ordinary words.
_PLACEHOLDERS = {
    "anything",
    "example",
    "llama.cpp",
    "lm-studio",
    "lmstudio",
    "not-needed",
    "ollama",
    "unused",
}


def secrets_in(value: Any, name: str = "") -> Iterator[str]:
    """The texts in JSON data that are keys, by their field's name or their own form."""
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from secrets_in(item, inner)
    elif isinstance(value, list):
        for item in value:
            yield from secrets_in(item, name)
    elif isinstance(value, str) and value and (_SECRET_NAME.search(name) or _SECRET_VALUE.fullmatch(value)):
        yield value.removeprefix("Bearer ")


def worth_hiding(secrets: Iterable[str]) -> list[str]:
    """The secrets that cannot be an answer's own words, longest first. Blanking them changes no score."""
    real = {s for s in secrets if len(s) >= _SHORTEST_SECRET and s.lower() not in _PLACEHOLDERS}
    return sorted(real, key=len, reverse=True)


def is_no_word(secret: str) -> bool:
    """A password such as `postgres` may also be an answer's own word, or a program's name."""
    return len(secret) > _LONGEST_WORD or not secret.isalpha()


def secrets_in_environment() -> list[str]:
    """The keys that the user's own code can read, and so may print."""
    values = secrets_in({name: text for name, text in os.environ.items() if not _NAMES_A_PLACE.search(name)})
    return worth_hiding(filter(is_no_word, values))


def _is_a_key(name: str | None, value: str) -> bool:
    """`--sort-key price` holds none, so a name that only ends in "key" needs a value that looks like one."""
    if not value or value.startswith("$"):
        return False
    if name is None:
        return True
    if not _SECRET_NAME.search(name) or _NAMES_A_PLACE.search(name):
        return False
    looks_it = value == BLANK or (len(value) >= _SHORTEST_SECRET and is_no_word(value) and ")" not in value)
    return looks_it or _SECRET_NAME.search(name + "_") is not None or not name.lower().endswith("key")


def _secret_spans(line: str) -> Iterator[tuple[int, int]]:
    for match in (match for pattern in _IN_A_COMMAND for match in re.finditer(pattern, line)):
        quoted = match["value"][0] in "'\""
        start, end = match.start("value") + quoted, match.end("value") - quoted
        if _is_a_key(match.groupdict().get("name"), line[start:end]):
            yield start, end
    for secret in secrets_in_environment():
        yield from (match.span() for match in re.finditer(re.escape(secret), line))


def secrets_in_command(line: str) -> list[str]:
    """The keys in a command line: in options, assignments, headers and addresses, or from the environment."""
    return [line[start:end] for start, end in _secret_spans(line)]


def command_without_secrets(line: str) -> str:
    hidden = {index for start, end in _secret_spans(line) for index in range(start, end)}
    return "".join(char if i not in hidden else BLANK * (i - 1 not in hidden) for i, char in enumerate(line))


def error_without_secrets(text: str) -> str:
    """An app's error may quote a key that we never saw, such as one from its own .env in an address."""
    return str(blanked(text, worth_hiding(filter(is_no_word, secrets_in_command(text[:_SEARCHED_CHARS])))))


def blanked(value: Any, secrets: list[str]) -> Any:
    """Text or JSON data, with each secret replaced wherever it stands."""
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, BLANK)
    elif isinstance(value, dict):
        return {blanked(name, secrets): blanked(item, secrets) for name, item in value.items()}
    elif isinstance(value, list):
        return [blanked(item, secrets) for item in value]
    return value


def without_secrets(value: Any, known: list[str], stored: Any = None, name: str = "") -> Any:
    """Extra request fields as they may be stored. What is blank in `stored` stays so; `known` are keys."""
    if isinstance(value, dict):
        before = stored if isinstance(stored, dict) else {}
        return {
            inner: without_secrets(item, known, before.get(inner), inner) for inner, item in value.items()
        }
    if isinstance(value, list):
        return [without_secrets(item, known, None, name) for item in value]
    is_secret = stored == BLANK or any(secrets_in(value, name)) or blanked(value, known) != value
    return BLANK if is_secret else value


def holds_blanks(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value == BLANK or any(map(holds_blanks, items))
