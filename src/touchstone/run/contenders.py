"""For run/sweep.py, until it imports from run/session.py."""

from touchstone.run.session import loaded_in_turn

__all__ = ["loaded_in_turn"]
