"""From a table's prompts to a pack file with a default rubric."""

from itertools import count
from pathlib import Path
from typing import Any

from touchstone.documents import MAX_BYTES, capped, write_new
from touchstone.errors import Refused
from touchstone.i18n import Message, speaking, t
from touchstone.pack.loading import parse_pack
from touchstone.pack.matching import fold
from touchstone.pack.model import MAX_PROMPTS, Pack
from touchstone.pack.rubric import catalogue_language, default_scale
from touchstone.pack.tables.columns import KEYS, Sheet, find_header
from touchstone.pack.tables.entries import Entry, SheetReader, refusal_at
from touchstone.pack.tables.text_files import read_delimited, read_json_lines
from touchstone.pack.writing import id_for, pack_text

_WEIGHTS = {"correctness": 3, "instructions": 2, "clarity": 1}
_KEY_ORDER = ("id", "title", *(key for key in KEYS if key not in ("id", "title", "category")))


def _read_sheets(table: Path) -> list[Sheet]:
    match table.suffix.lower():
        case ".xlsx" | ".xlsm":
            from touchstone.pack.tables.workbooks import read_workbook

            return read_workbook(table)
        case ".jsonl" | ".ndjson":
            return read_json_lines(table)
        case ".csv" | ".tsv" | ".txt":
            return read_delimited(table)
    raise Refused("pack.table_format", file=table)


def _readers(table: Path, warnings: list[Message]) -> list[SheetReader]:
    sheets = [sheet for sheet in _read_sheets(table) if sheet.rows]
    if not sheets:
        raise Refused("pack.table_empty", file=table)
    readers = []
    for sheet in sheets:
        if (header := find_header(sheet.rows)) is None:
            warnings.append(Message("pack.ignored_sheet", file=table, sheet=sheet.name))
        else:
            readers.append(SheetReader(table, sheet, header, warnings))
    if not readers:
        raise Refused("pack.no_prompt_column", file=table, first_row=" | ".join(sheets[0].rows[0].cells))
    return readers


def _entries(table: Path, readers: list[SheetReader]) -> list[Entry]:
    entries = []
    for reader in readers:
        for entry in reader.entries():
            if len(readers) > 1:
                entry.values.setdefault("category", reader.sheet.name)
            entries.append(entry)
    if not entries:
        raise Refused("pack.table_empty", file=table)
    if len(entries) > MAX_PROMPTS:
        raise refusal_at(entries[MAX_PROMPTS].place, "pack.too_many_rows", limit=MAX_PROMPTS)
    return entries


def _give_ids(entries: list[Entry]) -> None:
    taken: dict[str, Message] = {}
    for entry in entries:
        if name := entry.values.get("id"):
            if name in taken:
                raise refusal_at(entry.place, "pack.repeated_id", name=name, first=taken[name])
            taken[name] = entry.place
    for position, entry in enumerate(entries, 1):
        if "id" not in entry.values:
            names = (f"P{position}" + "b" * n for n in count())
            entry.values["id"] = next(name for name in names if name not in taken)


def _categories(entries: list[Entry], warnings: list[Message]) -> list[dict[str, Any]]:
    homeless = [entry for entry in entries if "category" not in entry.values]
    default = t("pack.all_prompts" if len(homeless) == len(entries) else "pack.other_prompts")
    if 0 < len(homeless) < len(entries):
        warnings.append(
            Message("pack.without_category", place=homeless[0].place, n=len(homeless), name=default)
        )
    categories: dict[str, dict[str, Any]] = {}
    for entry in entries:
        name = entry.values.get("category", default)
        category = categories.setdefault(fold(name).rstrip("."), {"id": name, "prompts": []})
        category["prompts"].append({key: entry.values[key] for key in _KEY_ORDER if entry.values.get(key)})
    return list(categories.values())


def _rubric(entries: list[Entry], language: str) -> dict[str, Any]:
    dimensions = [
        {"id": f"Q{n}", "name": t(f"pack.{name}"), "weight": weight, "about": t(f"pack.{name}_about")}
        for n, (name, weight) in enumerate(_WEIGHTS.items(), 1)
    ]
    rubric: dict[str, Any] = {"scale": default_scale(language), "dimensions": dimensions}
    if fatal := [entry.values["id"] for entry in entries if entry.values.get("safety_critical")]:
        rubric["ko_rule"] = {"red_flag_prompts": fatal}
    return rubric


def import_table(table: Path, out: Path, language: str | None = None) -> tuple[Pack, list[Message]]:
    """Write the new pack `out`. Returns it, and a warning for each part of the table that is left out."""
    warnings: list[Message] = []
    readers = _readers(table, warnings)
    entries = _entries(table, readers)
    _give_ids(entries)
    language = language or ("de" if any(reader.is_german for reader in readers) else "en")
    with speaking(catalogue_language(language)):
        text = pack_text(
            {
                "id": id_for(out),
                "version": 1,
                "language": language,
                **_rubric(entries, language),
                "prompt_variants": [{"id": "none", "system_prompt": None}],
                "categories": _categories(entries, warnings),
            },
            comments={"prompt_variants": t("pack.variants_hint")},
        )
    if len(text.encode()) > MAX_BYTES:
        raise Refused("pack.import_too_large", file=table, limit_mb=MAX_BYTES >> 20)
    pack = parse_pack(text, str(out))
    write_new(out, text)
    return pack, capped(warnings, str(table))
