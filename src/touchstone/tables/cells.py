"""What one cell can hold: a text, a name, a list, or a yes or no."""

import ast
import json
import math
import re
import warnings
from typing import Any

from touchstone.checks.matching import fold
from touchstone.documents import Invalid, as_id
from touchstone.tables.sheets import StoredNumber, TableCell

_YES = {"true", "yes", "y", "x", "1", "1.0", "wahr", "ja", "j"}
_NO = {"false", "no", "n", "-", "0", "0.0", "falsch", "nein", ""}
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|N/A|NV|(REF|BEZUG|VALUE|WERT|DIV/0|NUM|ZAHL|ERROR|FORMULA)!)")
_BULLET = re.compile(r"^[-*•–](\s+|$)")
_FENCED = re.compile(r"```(?:json)?\s*([\[{].*[\]}])\s*```", re.DOTALL)
_PLACEHOLDERS = {"-", "–", "—", "?", "n/a", "n.a.", "k.a.", "k. a.", "nan", "null", "tbd", "todo", "...", "…"}
# NumPy prints an array without commas, and Python would read that as one text.
_QUOTED = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(\s+(?=['"]))?|array\(|,\s*dtype=\w+\)""")


def text(cell: Any, role: str) -> str:
    if isinstance(cell, list | dict):
        raise Invalid("tables.nested_value", key=role)
    value = cell if isinstance(cell, str) else "" if cell is None else json.dumps(cell)
    if _SPREADSHEET_ERROR.fullmatch(value):
        raise Invalid("tables.formula_cell", key=role)
    return value if value == value.strip() else value.strip()  # a StoredNumber stays one


def answer(cell: TableCell) -> str:
    """Returns a given answer's text. A formula's error is no answer."""
    if not isinstance(cell, str):
        return json.dumps(typed(cell), ensure_ascii=False)
    return "" if _SPREADSHEET_ERROR.fullmatch(cell) else str(cell)


def name(cell: TableCell, role: str) -> str:
    value = " ".join(text(cell, role).split())
    try:
        return as_id(value)
    except Invalid as fault:
        raise Invalid(fault.key, (), key=role, **fault.params) from None


def comparable(text: str) -> str:
    """Returns the text without what varies when it is typed twice: case, spaces and a full stop."""
    return " ".join(fold(text).split()).rstrip(".")


def is_placeholder(text: str) -> bool:
    return text.lower() in _PLACEHOLDERS


def are_yes_and_no(texts: list[str]) -> bool:
    """Tells whether one of the texts means yes and one means no, with at most a "maybe" beside them."""
    words = [text.lower() for text in texts if len(text) > 1]
    return len(texts) <= 3 and sum(w in _YES for w in words) == 1 == sum(w in _NO for w in words)


def yes_or_no(cell: TableCell, role: str) -> bool:
    value = text(cell, role)
    if value.lower() not in _YES | _NO:
        raise Invalid("tables.not_yes_or_no", key=role, cell=value)
    return value.lower() in _YES


def unpacked(cell: TableCell) -> TableCell:
    """Returns the list or object that a cell spells out as JSON or Python does, or else the cell."""
    if not isinstance(cell, str) or cell[:1] + cell[-1:] not in ("[]", "{}") or len(cell) > 200_000:
        return cell
    try:
        try:
            value = json.loads(cell)
        except ValueError:
            with warnings.catch_warnings(action="ignore"):  # about unknown escapes
                value = ast.literal_eval(_QUOTED.sub(lambda m: (m[1] or "") + "," * bool(m[2]), cell))
        json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell
    return value if isinstance(value, list | dict) else cell


def structured(cell: TableCell) -> list[Any] | dict[str, Any] | None:
    """Returns the cell's list or object with JSON's own types, or None if it holds neither."""
    fenced = _FENCED.fullmatch(cell) if isinstance(cell, str) else None
    value = unpacked(fenced[1] if fenced else cell)
    return None if isinstance(value, str) else typed(value)


def typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): typed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [typed(item) for item in value]
    if isinstance(value, StoredNumber) and re.fullmatch(
        r"-?[0-9]{1,30}(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?", value
    ):
        return int(value) if value.lstrip("-").isdigit() else float(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def is_wordy(texts: list[str]) -> bool:
    """Tells whether most of the cells are running text, also in a script without spaces."""
    running = (len(t.split(maxsplit=2)) > 2 or len(re.findall("[\u0e00-\u9fff]", t[:50])) > 5 for t in texts)
    return 2 * sum(running) > len(texts)


def are_codes(texts: list[str]) -> bool:
    """A column "Ticket" may hold numbers, and a column "Email" addresses."""
    return all(re.fullmatch(r"[!-~]*[0-9@][!-~]*", text[:100]) for text in texts)


def is_question(text: str) -> bool:
    return re.search(_QUESTION, text, re.IGNORECASE) is not None


_QUESTION = (
    r"[?？]|^(?:wh(?:o|at|en|ere|ich|y|ose)|how|name|give|calculate|compute|solve|find|convert|translate"
    r"|w(?:er|as|ann|o|ie|arum|elche\w?)|nenne|berechne|löse|übersetze)\b"
)


def items(cell: TableCell, role: str) -> list[str]:
    """Reads a list, a line for each item, or items between semicolons or bars."""
    value = unpacked(cell)
    if isinstance(value, list):
        return [found for item in value if (found := text(item, role))]
    value = text(cell, role)
    parts = value.split("\n") if "\n" in value or _BULLET.match(value) else re.split(r"[;|]", value)
    return [found for part in parts if (found := _BULLET.sub("", part.strip()))]


def passage(cell: Any) -> str:
    """Reads a context, which may come in parts: retrieved passages, or titles with their sentences."""
    if isinstance(cell, dict) and "contexts" in cell:  # PubMedQA keeps its annotators' answers beside them
        cell = cell["contexts"]
    if isinstance(cell, dict | list):
        return "\n\n".join(filter(None, map(passage, cell.values() if isinstance(cell, dict) else cell)))
    return text(cell, "context")
