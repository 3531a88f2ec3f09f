"""Charts as inline SVG, drawn on the server."""

from touchstone.views.charts.lines import Band, Point, Rule, Series, line_chart

__all__ = ["Band", "Point", "Rule", "Series", "line_chart"]
