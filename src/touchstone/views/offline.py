"""A run as one HTML file that needs no server and no network."""

from touchstone.analysis import Result
from touchstone.analysis.compare import AXES, compare_runs, default_axis
from touchstone.analysis.compare.selection import held_options, held_value
from touchstone.analysis.judges import compare_judges, review_agreement
from touchstone.analysis.ranking import Limits
from touchstone.views.compare_view import CompareView
from touchstone.views.links import Links
from touchstone.views.rendering import render
from touchstone.views.result_view import ResultView


def _comparisons(result: Result, links: Links, limits: Limits) -> list[CompareView]:
    """Every one that the GUI's switches reach, the default first."""
    views = []
    for axis in sorted(AXES, key=lambda axis: axis != default_axis(result)):
        default = held_value(result, axis, None)
        for held in dict.fromkeys([default, *held_options(result, axis)]):
            comparison = compare_runs([result], axis=axis, model=held, variant=held, limits=limits)
            if not comparison.nothing_to_compare:
                views.append(CompareView(comparison, links))
    return views


def export_html(result: Result, limits: Limits | None = None) -> str:
    links, limits = Links(offline=True), limits or Limits()
    return render(
        "export.html",
        links=links,
        result=result,
        view=ResultView(result, links, limits=limits),
        comparisons=_comparisons(result, links, limits),
        panel=compare_judges(result),
        review=review_agreement(result),
    )
