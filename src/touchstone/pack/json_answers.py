"""The `json` check: strict JSON, alone or in one code fence."""

import json
import re
from collections.abc import Callable
from typing import Any, NoReturn

_FENCE = re.compile(r"```[A-Za-z]*+(.*)```", re.DOTALL)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(name)


_decode = json.JSONDecoder(parse_constant=_refuse_constant).decode


def json_test(schema: dict[str, Any] | None) -> Callable[[str], bool | None]:
    meets_schema = None
    if schema:
        from touchstone.pack.json_schemas import schema_test

        meets_schema = schema_test(json.dumps(schema))

    def test(text: str) -> bool | None:
        text = text.strip()
        fenced = _FENCE.fullmatch(text)
        try:
            value = _decode(fenced[1] if fenced else text)
        except (ValueError, RecursionError):
            return False
        return meets_schema(value) if meets_schema else True

    return test
