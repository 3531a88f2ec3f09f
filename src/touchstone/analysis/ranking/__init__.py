"""Which cell to take. The ranking covers every cell, whatever axis a comparison holds."""

from touchstone.analysis.ranking.entrants import cells_by_label, rank_cells, rank_run
from touchstone.analysis.ranking.limits import PREFERENCES, Limits, Preference, parse_limits, parse_pass_mark
from touchstone.analysis.ranking.pick import Ranking, rank
from touchstone.analysis.ranking.places import Entrant, Place
from touchstone.analysis.ranking.wording import Advice, Pick

__all__ = [
    "PREFERENCES",
    "Advice",
    "Entrant",
    "Limits",
    "Pick",
    "Place",
    "Preference",
    "Ranking",
    "cells_by_label",
    "parse_limits",
    "parse_pass_mark",
    "rank",
    "rank_cells",
    "rank_run",
]
