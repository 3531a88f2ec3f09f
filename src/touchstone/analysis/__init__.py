"""Derives every figure from a bundle's observations, with no I/O."""

from touchstone.analysis.answers import Answer
from touchstone.analysis.assemble import analyse
from touchstone.analysis.cell import Cell
from touchstone.analysis.result import Result

__all__ = ["Answer", "Cell", "Result", "analyse"]
