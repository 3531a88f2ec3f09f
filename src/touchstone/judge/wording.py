"""Pieces that the requests for verdicts and for reports share."""

import hashlib
from typing import Any

from touchstone.pack import Pack

# Keeps a small judge from running on; the cut comes mid-word, so it is well above what is asked for.
RATIONALE_SCHEMA = {"type": "string", "maxLength": 600}
SCORE_SCHEMA = {"type": "integer", "enum": [1, 2, 3, 4, 5]}

_LANGUAGES = {
    "en": "English",
    "de": "German",
    "fr": "French",
    "es": "Spanish",
    "it": "Italian",
    "nl": "Dutch",
    "pl": "Polish",
    "pt": "Portuguese",
    "ja": "Japanese",
    "zh": "Chinese",
}


def language_name(pack: Pack) -> str:
    return _LANGUAGES.get(
        pack.language.lower().replace("_", "-").partition("-")[0], f'the language "{pack.language}"'
    )


def scale_lines(pack: Pack) -> str:
    return "\n".join(f"{score}: {meaning}" for score, meaning in sorted(pack.scale.items()))


def unused_mark(text: str) -> str:
    """Digits that the text cannot contain, since they are made from its hash."""
    digits = str(int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()))
    return next(digits[:size] for size in range(3, len(digits)) if digits[:size] not in text)


def fenced(text: str) -> str:
    mark = unused_mark(text)
    return f"<answer-{mark}>\n{text}\n</answer-{mark}>"


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
