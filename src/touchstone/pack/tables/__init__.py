"""Turning a table of prompts (CSV, TSV, XLSX or JSON Lines) into a pack."""

from touchstone.pack.tables.importing import import_table

__all__ = ["import_table"]
