"""Reading the YAML files that people write, with a file, a line and a remedy in every error."""

from touchstone.documents.fields import (
    MAX_ID_CHARS,
    Id,
    Items,
    JsonObject,
    Text,
    as_json,
    as_list,
    refuse_repeats,
)
from touchstone.documents.files import read_bytes, read_text, write_new
from touchstone.documents.problems import Invalid, refusal
from touchstone.documents.sections import Reading, Section, capped, parse_document, parse_tree
from touchstone.documents.spelling import near_miss
from touchstone.documents.tree import MAX_BYTES, Mapping, Plain

__all__ = [
    "MAX_BYTES",
    "MAX_ID_CHARS",
    "Id",
    "Invalid",
    "Items",
    "JsonObject",
    "Mapping",
    "Plain",
    "Reading",
    "Section",
    "Text",
    "as_json",
    "as_list",
    "capped",
    "near_miss",
    "parse_document",
    "parse_tree",
    "read_bytes",
    "read_text",
    "refusal",
    "refuse_repeats",
    "write_new",
]
