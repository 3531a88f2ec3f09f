"""Asks the contenders, and measures what that costs."""
