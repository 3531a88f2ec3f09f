"""No sentence or mark claims more than its test, and no gate passes on what it could not test."""

import pytest

from tests.support.bundles import Contender, make_pack, write_bundle
from tests.support.field import checked_pack, checked_result, checked_run, prompt_ids, scripted
from touchstone.analysis import Standings
from touchstone.analysis.comparison import Comparison
from touchstone.analysis.cost import figures_shown
from touchstone.analysis.cost_figures import COST_FIGURES
from touchstone.analysis.diff import Diff
from touchstone.analysis.units import written
from touchstone.analysis.warnings.across_runs import warnings_of_runs
from touchstone.bundle import BundleWriter
from touchstone.i18n import number
from touchstone.jobs.results import open_result
from touchstone.records import DriftProbe
from touchstone.views import sentences
from touchstone.views.as_json import cell_json
from touchstone.views.phrases import cell_facts

TWELVE = prompt_ids(12)


@pytest.fixture
def compared(tmp_path):
    def build(*cells, pack=None, **options):
        return compare_runs(
            [open_result(write_bundle(tmp_path / "run", cells, pack or make_pack(TWELVE), **options))]
        )

    return build


def compare_runs(results):
    return Comparison.along(Standings(results))


def said(comparison):
    return sentences.english(sentences.summary(comparison))


def marked(comparison, key):
    """Who wears the winner's mark in that row."""
    return comparison.labels.get((comparison.rows | comparison.dimension_rows)[key].backed)


def test_a_backed_lead_is_called_one_and_marked(compared):
    found = compared(Contender("a", score=5, dims=5), Contender("b"))
    assert "a lead of 20 percentage points, which the per-prompt test backs" in said(found)
    assert (found.labels[found.leader], marked(found, "quality"), marked(found, "Q1")) == (
        "a",
        "a",
        "a",
    )


def test_open_answers_make_a_lead_and_a_drop_a_range(work):
    outcomes = {"old": "+" * 48 + "--", "new": "+" * 31 + "e" * 7 + "-" * 12}
    for name, own in outcomes.items():
        checked_run(work.path / name, [scripted("m", own)], 50)
    out = " ".join(work.run("compare", "old", "new", "--fail-on-regression", code=3).said.split())
    assert "a lead of 20 to 34 percentage points" in out
    assert "lost 20 to 34 percentage points in prompts passed" in out


def test_a_holistic_gap_that_the_prompts_do_not_show_is_no_lead_and_is_explained(compared):
    found = compared(Contender("a", dims=5), Contender("b"))
    assert said(found).startswith("Prompt by prompt it is too close to call")
    assert "do not show that gap (4.00 of 5 against 4.00 of 5)" in said(found)
    assert "lead" not in said(found)
    assert marked(found, "quality") is None


def test_a_knocked_out_model_is_never_the_leader(compared):
    found = compared(
        Contender("out", score=5, dims=dict.fromkeys(["Q1", "Q2", "Q3", "Q4", "Q5"], 5) | {"Q6": 2}),
        Contender("in"),
    )
    assert (found.leader, marked(found, "quality"), found.duel.a.model) == (None, None, "in")
    assert "no score makes up for the K.-o. of out" in said(found)


def test_the_interval_holds_zero_where_the_correction_makes_it_too_close_to_call(tmp_path):
    cells = [scripted("a", "+" * 40), *(scripted(name, "+" * 32 + "-" * 8) for name in "bcdefgh")]
    found = compare_runs([checked_result(tmp_path / "run", cells, 40)])
    assert (found.duel.finding, found.pairs[0].ci[0]) == ("too_close", 0)


@pytest.mark.parametrize(
    ("speeds", "backed"),
    [((20.0, 10.0), "a"), ((10.04, 10.01), None), ((lambda n: 10.5 + (-1) ** n * 3, 10.0), None)],
)
def test_speed_is_marked_only_where_a_test_backs_a_visible_difference(compared, speeds, backed):
    def row(speed):
        return lambda key: {"decode_tps": speed(TWELVE.index(key.prompt_id)) if callable(speed) else speed}

    found = compared(*(Contender(name, row=row(speed)) for name, speed in zip("ab", speeds, strict=True)))
    assert marked(found, "decode") == backed
    assert ("Speed is too close to call" in said(found)) == (backed is None)


@pytest.mark.parametrize(("again", "backed"), [(47.0, "b"), (72.0, None), (29.0, None)])
def test_no_speed_difference_is_claimed_that_the_drift_could_explain(tmp_path, again, backed):
    path = checked_run(
        tmp_path / "run", [scripted("a", "+" * 12, tps=46), scripted("b", "+" * 12, tps=70)], 12
    )
    with BundleWriter(path) as writer:
        for id_ in TWELVE[:6]:
            key = {"model": "a", "variant": "baseline", "prompt_id": id_}
            writer.append(DriftProbe(**key, t_start=99, first_decode_tps=46, decode_tps=again))
    found = compare_runs([open_result(path)])
    assert marked(found, "decode") == backed
    assert ("drifted by" in said(found)) == (backed is None)


def test_timings_under_load_are_labelled_and_never_set_against_one_users(compared):
    found = compared(Contender("busy", row={"concurrency": 8, "decode_tps": 5.0}), Contender("alone"))
    assert (marked(found, "decode"), marked(found, "ttft"), found.pareto) == (None, None, [])
    assert [note.english for note in found.cells[0].cost.notes("decode")] == ["under load: 8 at once"]
    assert "different loads" in said(found)


@pytest.mark.parametrize(
    ("extra_tokens", "step", "dropped"),
    [(0, 3, True), (260, 3, False), (0, 0, False)],
    ids=["dropped", "sent", "uncounted"],
)
def test_case_27_a_system_prompt_that_never_reached_the_model_is_not_compared(
    compared, extra_tokens, step, dropped
):
    def row(key):
        return {
            "prompt_tokens": 20
            + step * TWELVE.index(key.prompt_id)
            + extra_tokens * (key.variant == "baseline")
        }

    pack = make_pack(
        TWELVE, prompt_variants=[{"id": "baseline", "system_prompt": "word " * 200}, {"id": "none"}]
    )
    found = compared(Contender(score=5, dims=5, row=row), Contender(variant="none", row=row), pack=pack)
    assert (
        "system_prompt_dropped" in [warning.code for warning in found.standings.result.warnings]
    ) == dropped
    assert (found.leader is None, not found.pairs, marked(found, "quality") is None) == (dropped,) * 3
    assert found.standings.picked.variant == ("none" if dropped else "baseline")


def test_a_warning_of_both_runs_appears_once(tmp_path):
    runs = [
        open_result(write_bundle(tmp_path / name, [Contender(row={"is_cold_start": True})])) for name in "ab"
    ]
    (warning,) = [
        warning for warning in warnings_of_runs(Standings(runs).cells) if warning.code == "cold_start"
    ]
    assert warning.english.startswith("a, b: ")


def test_runs_with_an_edited_prompt_are_compared_on_the_others(tmp_path):
    old = write_bundle(tmp_path / "old", [Contender()], make_pack(TWELVE))
    new = write_bundle(
        tmp_path / "new", [Contender(score=5)], make_pack(TWELVE, {"A1": {"prompt": "Reworded?"}})
    )
    found = compare_runs([open_result(old), open_result(new)])
    assert (found.pairs[0].prompts, found.labels[found.leader], marked(found, "quality")) == (
        11,
        "new · m",
        None,
    )


@pytest.mark.parametrize(
    ("newer", "options", "kinds"),
    [
        ({"a": "+" * 24, "b": "+" * 22 + "e-"}, {}, []),
        ({"a": "+" * 24, "b": "+" + "t" * 23}, {}, ["drop"]),
        ({"a": "+" * 24, "b": "+" + "s" * 23}, {}, ["untested"]),
        ({"a": "+" * 24, "b": "e" + "+" * 23}, {}, ["untested"]),
        ({"a": "+" * 24}, {}, ["untested"]),
        ({"a": "+" * 24, "b": "+" * 24, "c": "e" * 24}, {}, ["untested"]),
        ({"a": "+" * 24, "b": "+" * 24}, {"only": prompt_ids(8)}, ["untested"] * 2),
    ],
    ids=["noise", "timed out", "silent", "fatal prompt", "gone", "added and partial", "part of the pack"],
)
def test_the_regression_gate_passes_only_on_what_it_tested(tmp_path, newer, options, kinds):
    pack = checked_pack(24, ko_rule={"red_flag_prompts": ["A1"]})
    old = write_bundle(tmp_path / "old", [scripted(name, "+" * 24) for name in "ab"], pack, judge=None)
    new = write_bundle(
        tmp_path / "new", [scripted(*cell) for cell in newer.items()], pack, judge=None, **options
    )
    assert [
        found.kind for found in Diff(Standings([open_result(old), open_result(new)])).regressions()
    ] == kinds


@pytest.mark.parametrize(
    ("value", "spec", "text"),
    [
        (0.125, ".2f", "0.13"),
        (2.675, ".2f", "2.68"),
        (62.5, ".0f", "63"),
        (-0.001, "+.2f", "+0.00"),
        (100, ".1t", "100"),
        (1234.5, ",.0f", "1,235"),
    ],
)
def test_halves_round_up(value, spec, text):
    assert number(value, spec) == text


def test_printed_sums_add_up(tmp_path):
    pack = make_pack(dimensions=[{"id": "Q1", "weight": 0.125}, {"id": "Q6", "weight": 0.875}])
    (cell,) = open_result(write_bundle(tmp_path / "run", [Contender(dims={"Q1": 5})], pack)).cells
    shown = [
        written(v, "score")
        for v in (0.125, *cell.points.by_dimension.values(), cell.points.total, cell.points.maximum)
    ]
    assert shown == ["0.125", "0.625", "3.5", "4.125", "5"]


@pytest.mark.parametrize(("method", "backed"), [("process", "b"), ("device", None)])
def test_figures_of_unlike_scope_have_no_winner(compared, method, backed):
    rows = {
        "a": {"peak_gpu_mb": 900.0, "gpu_method": method},
        "b": {"peak_gpu_mb": 300.0, "gpu_method": "process"},
    }
    assert marked(compared(*(Contender(name, row=row) for name, row in rows.items())), "gpu") == backed


def test_energy_names_its_scope(compared):
    (cell,) = compared(Contender(row={"energy_j": 12.3, "energy_scope": "gpu"})).cells
    result = cell.result
    assert cell_facts(result, cell)["Energy"] == ["Energy per answer 12.3 J (GPU)"]
    assert [cell_json(cell)[key] for key in ("energy_j", "energy_scope")] == [pytest.approx(12.3), "gpu"]


def test_every_cost_figure_has_its_words_and_an_optional_one_is_absent_until_measured(compared):
    assert all(figure.name.english and figure.how.english for figure in COST_FIGURES.values())
    assert list(figures_shown([cell.cost for cell in compared(Contender()).cells])) == [
        "speed",
        "memory",
        "cpu",
    ]


@pytest.mark.parametrize(("quant", "backed"), [("Q8", None), ("Q4", "later · m")])
def test_the_same_model_is_not_faster_for_being_run_later(tmp_path, quant, backed):
    rows = {"first": {"decode_tps": 46.0, "quant": "Q8"}, "later": {"decode_tps": 70.0, "quant": quant}}
    runs = [
        write_bundle(tmp_path / name, [Contender(row=row)], make_pack(TWELVE)) for name, row in rows.items()
    ]
    assert marked(compare_runs(list(map(open_result, runs))), "decode") == backed


def test_a_model_whose_own_speed_doubled_shows_the_machines_drift(compared):
    ids = prompt_ids(24)
    drifting = Contender("a", row=lambda key: {"decode_tps": 3.3 if ids.index(key.prompt_id) < 12 else 6.8})
    found = compared(drifting, Contender("b", row={"decode_tps": 8.0}), pack=make_pack(ids))
    assert marked(found, "decode") is None
