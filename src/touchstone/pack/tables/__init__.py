"""Turning a table of prompts (CSV, Excel, JSON or a promptfoo config) into a pack."""

from touchstone.pack.tables.headings import ROLES, letters
from touchstone.pack.tables.importing import convert_table, import_table, load_table
from touchstone.pack.tables.options import Column, ImportedTable, ImportOptions
from touchstone.pack.tables.reading import SUFFIXES, read_sheets, table_bytes, table_columns
from touchstone.pack.tables.references import checks_for
from touchstone.pack.tables.sheets import MAX_TABLE_BYTES

__all__ = [
    "MAX_TABLE_BYTES",
    "ROLES",
    "SUFFIXES",
    "Column",
    "ImportOptions",
    "ImportedTable",
    "checks_for",
    "convert_table",
    "import_table",
    "letters",
    "load_table",
    "read_sheets",
    "table_bytes",
    "table_columns",
]
