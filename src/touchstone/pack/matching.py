"""Finding words, numbers and list items in an answer."""

import re
import unicodedata
from collections.abc import Callable, Iterator

_WORD = re.compile(r"[^\W_]\S*")
_LIST_ITEM = re.compile(
    r"^[ \t]*+(?![-* \t]++\r?$)(?:[-*+–][ \t]|•|(?:\*\*)?[0-9]{1,3}[.)](?:\*\*)?[ \t])[ \t]*+\S", re.MULTILINE
)
_WRAPPING = " \"'`*_“”„‚«»‹›"
# Typography that models vary freely, and nobody means to test with `contains`.
_LOOKALIKES = (("’", "'"), ("‘", "'"), ("\u2010", "-"))

_GROUP_SPACES = " \xa0\u202f\u2009'’"
_NUMERAL = re.compile(
    rf"[0-9](?:[0-9]{{0,2}}(?:[{_GROUP_SPACES}][0-9]{{3}}(?![0-9]))++|[0-9]*+)(?:[.,][0-9]++)*+"
)
_NOTATIONS = (
    (re.compile(r"(?:[0-9]+|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]+)?"), ",", "."),
    (re.compile(r"(?:[0-9]+|[1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:,[0-9]+)?"), ".", ","),
)
_WITHOUT_GROUP_SPACES = str.maketrans("", "", _GROUP_SPACES)
_THOUSANDS = re.compile(r"([1-9][0-9]{0,2})[.,]000")
_ENDS_IN_MINUS = re.compile(r"(?<![\w%°)\-–])[-−–][$€£]?\Z")
_ENDS_IN_POINT = re.compile(r"(?<![^\s(=$\-−])\.\Z")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKC", text).casefold()
    for fancy, plain in _LOOKALIKES:
        text = text.replace(fancy, plain)
    return text


def contains_test(values: list[str]) -> Callable[[str], bool]:
    wanted = [fold(value) for value in values]
    return lambda text: any(map(fold(text).__contains__, wanted))


def _bare(text: str) -> str:
    return " ".join(fold(text).split()).strip(_WRAPPING).removesuffix(".").strip(_WRAPPING)


def equals_test(values: list[str]) -> Callable[[str], bool]:
    # A value such as "*" is all wrapping: bare, it would equal an empty answer.
    wanted = {_bare(value) or value.strip() for value in values}
    return lambda text: (_bare(text) or text.strip()) in wanted


def count_words(text: str) -> int:
    """Runs of characters between spaces that hold a letter or digit, so a dash or bullet is no word."""
    return len(_WORD.findall(text))


def count_list_items(text: str) -> int:
    return len(_LIST_ITEM.findall(text))


def _readings(numeral: str) -> list[float]:
    """What the digits can mean in English or German notation: 1.234 has two readings, a date none."""
    if numeral.isdigit():
        return [float(numeral)]
    numeral = numeral.translate(_WITHOUT_GROUP_SPACES)
    if thousands := _THOUSANDS.fullmatch(numeral):
        return [float(thousands[1]) * 1000]
    readings = [
        float(numeral.replace(group, "").replace(point, "."))
        for notation, group, point in _NOTATIONS
        if notation.fullmatch(numeral)
    ]
    if readings or "," not in numeral:
        return readings
    return [float(item) for item in numeral.split(",") if item.count(".") < 2]


def numbers_in(text: str) -> Iterator[float]:
    text = text.replace("{,}", ",")  # as LaTeX writes it
    for match in _NUMERAL.finditer(text):
        numeral, start = match[0], match.start()
        if _ENDS_IN_POINT.search(text, max(start - 1, 0), start):
            numeral, start = f"0.{numeral}", start - 1
        sign = -1 if _ENDS_IN_MINUS.search(text, max(start - 2, 0), start) else 1
        for reading in _readings(numeral):
            yield sign * reading


def number_test(wanted: float, tolerance: float) -> Callable[[str], bool]:
    reach = tolerance + (abs(wanted) + tolerance) * 1e-15  # 0.4 - 0.3 is a hair over 0.1
    return lambda text: any(abs(found - wanted) <= reach for found in numbers_in(text))
