"""The ranking, the pick and the limits."""

import random
from dataclasses import replace

import pytest

from tests.support.bundles import HOST, Contender, write_bundle
from tests.support.field import checked_result, checked_run, large_field, prompt_ids, scripted
from touchstone.analysis import Standings, analyse
from touchstone.analysis.comparison import Comparison
from touchstone.analysis.diff import Diff
from touchstone.analysis.limits import PREFERENCES, Limits, parse_duration_s, parse_limits, parse_pass_mark
from touchstone.bundle import BundleWriter, read_bundle
from touchstone.errors import Refused
from touchstone.jobs.results import open_result
from touchstone.records import DriftProbe
from touchstone.views import sentences
from touchstone.views.advice import advice_on


def passing(model, passed, gb=None, tps=None, rest="", of=40):
    return scripted(model, ("+" * passed + rest).ljust(of, "-"), gb=gb, tps=tps)


def words(standings):
    advice = advice_on(standings)
    return sentences.english([advice.headline, *advice.details])


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    """Checks of 90%, 87.5% and 60% at 9, 4 and 2 GB."""
    sizes = (("first", 36, 9), ("second", 35, 4), ("third", 24, 2))
    cells = [scripted(name, ("+" * passed).ljust(40, "-"), gb=gb) for name, passed, gb in sizes]
    return checked_result(tmp_path_factory.mktemp("three") / "run", cells, 40)


@pytest.mark.parametrize(
    ("limits", "label"),
    [
        ({}, "second"),
        ({"prefer": "quality"}, "first"),
        ({"max_memory": "3"}, "third"),
        ({"max_memory": 1}, None),
    ],
)
def test_the_worked_example(three, limits, label):
    pick = Standings([three], parse_limits(**limits)).pick
    assert (pick and pick.place.label) == label


def test_the_pick_says_why_what_it_saves_and_how_much_worse_it_could_be(three):
    ranking = Standings([three])
    said, far_end = words(ranking), ranking.tests.pair(*three.cells[:2]).ci[1]
    assert said.startswith("Best guess: second. It passes 87.5% of the prompts: too close to call")
    assert "It saves 56% of the memory: 4.00 GB against 9.00 GB." in said
    assert f"still be {far_end:.1f} percentage points worse than first" in said
    assert f"About {ranking.pick.prompts_needed} prompts would settle it." in said


def test_with_no_candidate_the_nearest_is_named_with_what_it_misses(three):
    said = words(Standings([three], Limits(max_memory_gb=1)))
    assert said.endswith("The nearest is third: 2.00 GB is over the limit of 1 GB.")


@pytest.mark.parametrize(
    ("cells", "limits", "label"),
    [
        ([passing("a", 36, 10), passing("b", 35, 9.1)], {}, "a"),
        ([passing("a", 36, 10), passing("b", 34, 9)], {}, "b"),
        ([passing("a", 36, 10), passing("b", 33, 1)], {}, "a"),
        ([passing("a", 36, 10), passing("b", 35, 4.2), passing("c", 34, 4)], {}, "b"),
        ([passing("a", 36, 4, 10), passing("b", 35, 9, 11)], {"prefer": "speed"}, "b"),
        ([passing("a", 36, None, 10), passing("b", 35, None, 20)], {}, "b"),
        ([passing("a", 36), passing("b", 35)], {}, "a"),
        ([passing("a", 36, None, 10)], {"max_memory_gb": 64}, None),
        ([passing("a", 36, 4)], {"min_speed_tps": 1}, None),
        ([passing("a", 35, 1, rest="eeeee"), passing("b", 20, 9)], {}, "a"),
        ([passing("a", 30, 1, rest="eeeee"), passing("b", 33, 9)], {}, None),
    ],
)
def test_the_pick_is_the_cheapest_of_the_close(tmp_path, cells, limits, label):
    pick = Standings([checked_result(tmp_path / "run", cells, 40)], Limits(**limits)).pick
    assert (pick and pick.place.label) == label


def test_a_cell_that_the_test_puts_behind_is_not_close(tmp_path):
    cells = [passing("a", 400, 10, of=400), passing("b", 390, 1, of=400)]
    assert Standings([checked_result(tmp_path / "run", cells, 400)]).pick.place.label == "a"


@pytest.mark.parametrize(("users", "again_tps", "label"), [(1, 46, "b"), (8, 46, "a"), (1, 74, "a")])
def test_speed_decides_only_under_the_same_load_and_beyond_the_drift(tmp_path, users, again_tps, label):
    slow, quick = passing("a", 36, None, 46), passing("b", 35, None, 70)
    loaded = replace(slow, row=lambda key: slow.row(key) | {"concurrency": users})
    with BundleWriter(checked_run(tmp_path / "run", [loaded, quick], 40)) as writer:
        key = {"model": "a", "variant": "baseline", "prompt_id": "A1"}
        writer.append(DriftProbe(**key, t_start=999, first_decode_tps=46, decode_tps=again_tps))
    assert Standings([open_result(writer.path)]).pick.place.label == label


def test_equal_scores_share_a_rank_and_a_ko_comes_last(tmp_path):
    cells = [scripted("ko", "+" * 40, dims={"Q6": 1}), passing("partial", 25, rest="e" * 10)]
    cells += [passing("a", 30), passing("b", 30), passing("c", 20)]
    rule = {"ko_rule": {"dimension": "Q6", "threshold": 2}}
    places = Standings([checked_result(tmp_path / "run", cells, 40, pack=rule, judge="j")]).places
    assert [(p.label, p.rank) for p in places] == [
        ("a", 1),
        ("b", 1),
        ("partial", 3),
        ("c", 4),
        ("ko", None),
    ]


def test_missing_the_hard_prompts_gains_no_place(tmp_path):
    cells = [scripted("tried", "+" * 18 + "--"), scripted("spared", "+" * 18 + "ee")]
    ranking = Standings([checked_result(tmp_path / "run", cells, 20)])
    assert [(place.label, place.ends) for place in ranking.places] == [
        ("tried", (90, 90)),
        ("spared", (90, 100)),
    ]


def test_the_pick_may_be_under_the_variant_that_the_axis_does_not_hold(tmp_path):
    passed = {("a", "baseline"): 12, ("b", "baseline"): 10, ("a", "none"): 8, ("b", "none"): 20}
    cells = [scripted(model, ("+" * n).ljust(20, "-"), variant) for (model, variant), n in passed.items()]
    comparison = Comparison.along(Standings([checked_result(tmp_path / "run", cells, 20)]))
    assert (comparison.held, comparison.standings.pick.place.label) == ("baseline", "b · none")


def test_a_cell_that_failed_wholly_does_not_change_what_memory_means(tmp_path):
    ranking = Standings([checked_result(tmp_path / "run", [scripted("a", "++"), scripted("dead", "ee")], 2)])
    assert (ranking.memory_kind, ranking.places[0].memory_mb) == ("server", 4096)


def test_on_a_mac_the_footprint_counts_where_the_resident_size_misses_it(tmp_path):
    mlx = Contender(row={"peak_rss_mb": 300.0, "peak_footprint_mb": 5000.0})
    (cell,) = open_result(write_bundle(tmp_path / "run", [mlx])).cells
    assert (cell.cost.peak_server_mb, cell.cost["rss"], cell.cost["footprint"]) == (5000, 300, 5000)


def test_a_run_of_a_few_easy_prompts_does_not_lead_the_whole_run(tmp_path):
    cells = [scripted("m", "+" * 8 + "-" * 32)]
    easy = checked_result(tmp_path / "easy", cells, 40, only=prompt_ids(8))
    comparison = Comparison.along(Standings([easy, checked_result(tmp_path / "whole", cells, 40)]))
    assert [(place.label, place.rank) for place in comparison.standings.places] == [
        ("whole · m", 1),
        ("easy · m", 1),
    ]
    assert "This rests on part of the pack: 8 of 40 prompts." in words(Standings([easy]))
    assert (comparison.rows["quality"].backed, comparison.leader) == (None, None)
    said = sentences.english(sentences.summary(comparison))
    assert "easy is part of the pack: 8 of 40 prompts" in said
    assert "on the 8 of 40 prompts that these runs share" in said


def test_cost_is_not_compared_across_hardware(tmp_path):
    slow = checked_result(tmp_path / "slow", [scripted("m", "+" * 8, tps=5)], 8)
    fast = checked_result(
        tmp_path / "fast", [scripted("m", "+" * 8, tps=50)], 8, host=HOST | {"chip": "Other"}
    )
    comparison = Comparison.along(Standings([slow, fast]))
    assert (comparison.rows["decode"].backed, comparison.standings.pick.decided_by) == (None, "quality")


def test_the_large_field_has_the_same_pick_by_checks_and_by_judge(tmp_path):
    for judge in (None, "j"):
        assert (
            Standings([open_result(large_field(tmp_path / str(judge), judge=judge))]).pick.place.label
            == "phi4-mini:3.8b · baseline"
        )


@pytest.mark.parametrize(
    ("typed", "gb"),
    [
        ("8", 8),
        (" 8 GB ", 8),
        ("8gb", 8),
        ("7,5 GiB", 7.5),
        (".5G", 0.5),
        ("512 MB", 0.5),
        ("8,192 MB", 8),
        ("8.192 MB", 8),
        (7.5, 7.5),
        ("", None),
    ],
)
def test_memory_is_read_as_people_write_it(typed, gb):
    assert parse_limits(typed).max_memory_gb == gb


@pytest.mark.parametrize("typed", ["lots", "-1", "8 tok/s", "nan", float("inf"), "1,2,3", "8 GB or so", True])
def test_what_is_no_amount_is_refused(typed):
    with pytest.raises(Refused):
        parse_limits(typed)


def test_speeds_and_pass_marks_take_their_units():
    assert (parse_limits(None, "12,5 tok/s").min_speed_tps, parse_pass_mark("87,5 %")) == (12.5, 87.5)
    for typed in ("101", "0.9"):
        with pytest.raises(Refused):
            parse_pass_mark(typed)


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_the_cells_never_changes_the_pick_which_is_always_within_the_limits(tmp_path, seed):
    dice = random.Random(seed)
    cells = [
        scripted(
            f"m{n}",
            dice.choices("+-e", [88, 8, dice.choice([1, 1, 1, 20])], k=20),
            gb=dice.choice([None, 2, 4, 4.2, 4.6, 9]),
            tps=dice.choice([None, 10, 10.5, 30]),
        )
        for n in range(14)
    ]
    result = checked_result(tmp_path / "run", cells, 20, pack={"pass_mark": dice.choice([None, 85])})
    for _ in range(30):
        some = dice.sample(result.cells, dice.randint(1, 7))
        limits = Limits(
            dice.choice([None, None, 4.2, 8]), dice.choice([None, None, 10.2]), dice.choice(PREFERENCES)
        )
        first, second = (Standings([result], limits, dice.sample(some, len(some))) for _ in range(2))
        assert [(p.label, p.rank) for p in first.places] == [(p.label, p.rank) for p in second.places]
        assert words(first) == words(second)
        assert (first.pick is None) == (not first.candidates or bool(first.challengers))
        if chosen := first.picked:
            assert chosen.verdict not in ("no", "incomplete")
            assert limits.max_memory_gb is None or chosen.cost["server_ram"] <= limits.max_memory_gb * 1024
            assert limits.min_speed_tps is None or chosen.cost["decode"] >= limits.min_speed_tps


@pytest.mark.parametrize("judge", [None, "j"])
@pytest.mark.parametrize("seed", range(8))
def test_spoiling_a_right_answer_never_improves_a_rank_or_passes_a_gate(tmp_path, seed, judge):
    dice = random.Random(seed)
    pack = {"pass_mark": dice.choice([50, 70]), "ko_rule": {"red_flag_prompts": ["B1"]}}
    rivals = [scripted(name, dice.choices("+-re", [14, 4, 1, 1], k=20)) for name in "ab"]
    old = checked_result(tmp_path / "old", [scripted("m", "+" * 20)], 20, pack=pack, judge=judge)
    outcomes, before = dice.choices("+-", [8, 1], k=20), None
    for step in range(9):
        path = checked_run(
            tmp_path / str(step), [*rivals, scripted("m", outcomes)], 20, pack=pack, judge=judge
        )
        result = analyse(read_bundle(path))
        verdict = result.cells[-1].verdict
        after = (
            Standings([result]).place_of[result.cells[-1]].rank or 99,
            verdict != "yes",
            verdict not in ("yes", "limited"),
            bool(Diff(Standings([old, result], focus=("m", None))).regressions()),
        )
        assert all(now >= then for now, then in zip(after, before or after, strict=True)), "".join(outcomes)
        before = after
        outcomes[dice.choice([n for n, outcome in enumerate(outcomes) if outcome == "+"])] = dice.choice(
            "-rtse"
        )


def test_a_time_is_read_as_people_type_it():
    typed = {
        "90s": 90,
        " 30 Min ": 1800,
        "1,5 h": 5400,
        "1h30m": 5400,
        "1h 30": 5400,
        "1m30": 90,
        "2": 120,
        2: 2,
        "": None,
    }
    assert {text: parse_duration_s(text) for text in typed} == typed


@pytest.mark.parametrize("typed", ["h", "0m", "1:30", "1e3", "5 ms", "1s30", "9" * 400, -1, float("nan")])
def test_what_is_no_time_is_refused(typed):
    with pytest.raises(Refused):
        parse_duration_s(typed)
