"""What a table's columns mean, and which row names them."""

from dataclasses import dataclass
from functools import lru_cache

from touchstone.pack.matching import fold

HEADER_WITHIN_ROWS = 30

# Per key of a prompt: its English and its German headings.
_HEADINGS = {
    "prompt": (
        "prompt prompts prompttext userprompt question questions input instruction",
        "frage fragen eingabe",
    ),
    "id": ("id promptid questionid no", "nr nummer kennung"),
    "category": ("category topic group", "kategorie thema gruppe"),
    "title": ("title", "titel"),
    "reference": (
        "reference references referenceanswer answer expected expectedanswer expectedoutput ideal",
        "referenz referenzantwort antwort musterantwort erwartet erwarteteantwort musterlösung lösung",
    ),
    "tests": ("tests criteria", "kriterien"),
    "green_flags": ("greenflags greenflag", "grüneflaggen pluspunkte"),
    "red_flags": ("redflags redflag", "roteflaggen warnzeichen"),
    "safety_critical": ("safetycritical", "sicherheitskritisch"),
    "format_strict": ("formatstrict", "formatstreng"),
}
KEYS = tuple(_HEADINGS)
_KEY_OF = {name: key for key, names in _HEADINGS.items() for name in " ".join(names).split()}
_GERMAN = {name for _, german in _HEADINGS.values() for name in german.split()} - {"nr"}  # in any language


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # as the user's editor or spreadsheet counts it
    cells: list[str]


@dataclass(frozen=True, slots=True)
class Sheet:
    """The rows that hold anything, in a file or in one sheet of a workbook."""

    rows: list[Row]
    name: str | None = None


@lru_cache(maxsize=256)
def letters(heading: str) -> str:
    return "".join(filter(str.isalnum, fold(heading[:100])))


def key_of(heading: str) -> str | None:
    return _KEY_OF.get(letters(heading))


def is_german(heading: str) -> bool:
    return letters(heading) in _GERMAN


def find_header(rows: list[Row]) -> int | None:
    """The first row with a prompt heading, unless that is a title, such as "Prompts", above a wider one."""
    found = [i for i, row in enumerate(rows[:HEADER_WITHIN_ROWS]) if "prompt" in map(key_of, row.cells)]
    wide = (i for i in found if sum(bool(cell.strip()) for cell in rows[i].cells) > 1)
    return next(wide, found[0] if found else None)
