"""Finding a pack by name or path, and reading it."""

import os
from pathlib import Path

from touchstone.documents import parse_document, read_text
from touchstone.errors import Refused
from touchstone.pack.model import MAX_PROMPTS, Pack

BUILTIN_DIR = Path(__file__).parent / "builtin"
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl")


def builtin_packs() -> dict[str, Path]:
    """The files of the built-in packs, by id."""
    return dict(sorted((path.stem, path) for path in BUILTIN_DIR.glob("*.yaml")))


def locate_pack(name_or_path: str | Path) -> Path:
    """An existing file, else the built-in pack that `ndassist` or `packs/ndassist.yaml` names."""
    path = Path(name_or_path)
    if os.path.isfile(path):  # noqa: PTH113 (pathlib's raises on a name that is too long)
        return path
    builtin = builtin_packs()
    for pack_id, file in builtin.items():
        if path in (Path(pack_id), Path("packs", file.name)):
            return file
    raise Refused("pack.not_found", name=name_or_path, builtin=list(builtin))


def parse_pack(text: str, source: str) -> Pack:
    """`source` names the text in messages."""
    pack, warnings = parse_document(Pack, text, source, {"prompts": MAX_PROMPTS})
    pack._text, pack._source, pack._warnings = text, source, warnings
    return pack


def load_pack(name_or_path: str | Path) -> Pack:
    path = locate_pack(name_or_path)
    if path.suffix.lower() in TABLE_SUFFIXES:
        raise Refused("pack.is_table", file=path)
    return parse_pack(read_text(path), str(name_or_path))
