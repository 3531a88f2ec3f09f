"""Where a value surely differs from a logged one. A free text can say the same in any number of ways."""

import re
from collections.abc import Mapping
from typing import Any

from touchstone.checks.base import CheckedPrompt
from touchstone.checks.field_values import FieldComparison
from touchstone.checks.matching import fold

_FREE_NAME = re.compile(
    r"(?:^|[^a-z])(?:q|query|queries|search|keywords?|tags|text|message|body|subject|title|summary"
    r"|description|content|notes?|reason(?:ing)?|rationale|explanation|prompt|question|comment|reply|code|sql|command"
    r"|expression|confidence|probability|betreff|titel|zusammenfassung|beschreibung|begründung|nachricht)$"
)
_FREE_FROM_WORDS = 3
_LONGEST_NAME_WORDS = 6


def _is_free(name: str, value: Any, prompt: CheckedPrompt) -> bool:
    """A few words that the prompt holds were there to be copied, as a firm's name is."""
    if isinstance(prompt.labels, Mapping) and name in prompt.labels:
        return False
    if isinstance(value, list):
        return any(_is_free(name, item, prompt) for item in value)
    is_called_so = _FREE_NAME.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()) is not None
    if not isinstance(value, str):
        return is_called_so and isinstance(value, float)
    if re.fullmatch(r"[\w-]*[0-9_][\w-]*|[A-Z]+", value):  # a code, such as a postal one
        return False
    words = len(value.split()) + len(re.findall("[\u3040-\u30ff\u4e00-\u9fff]", value)) // 2
    is_copied = words <= _LONGEST_NAME_WORDS and fold(value) in fold(prompt.task)
    return is_called_so or (words >= _FREE_FROM_WORDS and not is_copied)


def _without_free_text(name: str, logged: Any, given: Any, prompt: CheckedPrompt) -> Any:
    """Returns the logged value with only those parts that can be held against the given one."""
    if isinstance(logged, list):
        return [_without_free_text(name, item, None, prompt) for item in logged]
    if not isinstance(logged, dict):
        return logged
    theirs = given if isinstance(given, dict) else {}
    return {
        key: _without_free_text(key, value, theirs.get(key), prompt)
        for key, value in logged.items()
        if not _is_free(key, theirs.get(key) if value in (None, "", []) else value, prompt)
    }


def surely_differs(
    name: str, logged: Any, given: Any, prompt: CheckedPrompt, *, ordered: bool = False
) -> bool:
    if not (firm := _without_free_text("", {name: logged}, {name: given}, prompt)):
        return False
    if isinstance(logged, dict) and logged and not firm[name]:
        return not isinstance(given, dict)
    if isinstance(logged, list) and {} in firm[name]:  # its items are free texts
        return not isinstance(given, list)
    _, parts = FieldComparison(prompt, ordered).of(firm, [{name: given, "": None}], is_a_list=False)
    return parts[name] not in ("right", "unsure")
