"""Packs: prompts, a rubric and mechanical checks."""

from touchstone.config import Sampling
from touchstone.pack.checks import Attempt, Check, CheckResult
from touchstone.pack.loading import builtin_packs, load_pack, locate_pack, parse_pack
from touchstone.pack.model import Pack
from touchstone.pack.prompts import Category, Prompt, Variant
from touchstone.pack.rubric import Dimension, KoRule

__all__ = [
    "Attempt",
    "Category",
    "Check",
    "CheckResult",
    "Dimension",
    "KoRule",
    "Pack",
    "Prompt",
    "Sampling",
    "Variant",
    "builtin_packs",
    "load_pack",
    "locate_pack",
    "parse_pack",
]
