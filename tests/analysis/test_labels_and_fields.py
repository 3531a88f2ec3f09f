"""The figures of labels and fields, worked out by hand, in every view."""

import csv
import json
import random
import re
from xml.etree import ElementTree

import openpyxl
import pytest

import touchstone
from tests.support.sorted_runs import FAILS, INVOICES, LABELS, THINKS, TICKETS, sorted_run
from touchstone.analysis import analyse
from touchstone.bundle import read_bundle
from touchstone.jobs.results import score_answer


def cell_of(run):
    return touchstone.open_bundle(run).cells[0]


def mark(run, prompt_id, score):
    bundle = read_bundle(run)
    score_answer(bundle, next(key for key in bundle.answers if key.prompt_id == prompt_id), score)


def confusions_of(cell):
    return [tuple(confusion.values()) for confusion in cell.labels["confusions"]]


def test_the_figures_of_labels(work):
    sorted_run(work.bundle, TICKETS)
    cell = work.show()["cells"][0]
    labels = cell["labels"]
    assert labels["accuracy_range"] == cell["score_range"] == [40, 50]
    assert (labels["accuracy"], labels["baseline"], labels["open"]) == (40, 60, 1)
    assert labels["baseline"] == analyse(read_bundle(work.bundle)).expected.constant_pct
    assert labels["per_label"] == {
        "refund": {"precision": 75, "recall": 50, "recall_range": [50, 50], "n": 6},
        "billing": {
            "precision": pytest.approx(100 / 3),
            "recall": pytest.approx(100 / 3),
            "recall_range": pytest.approx([100 / 3, 200 / 3]),
            "n": 3,
        },
        "a:b & <c>": {"precision": None, "recall": 0, "recall_range": [0, 0], "n": 1},
        "other": {"precision": 0, "recall": None, "recall_range": None, "n": 0},
    }
    assert labels["macro_f1_range"] == pytest.approx([25 * (6 / 10 + 2 / 6), 25 * (6 / 10 + 4 / 7)])
    assert confusions_of(cell_of(work.bundle)) == [
        ("refund", "billing", 2),
        ("refund", None, 1),
        ("billing", "other", 1),
        ("a:b & <c>", "refund", 1),
    ]
    assert cell["fields"] == {}


def test_a_persons_grade_and_another_check_count_as_they_do_for_the_score(tmp_path):
    checks = [{"type": "label", "value": "refund"}, {"type": "max_words", "value": 1}]
    rows = [("refund", "billing"), ("refund", "refund"), ("refund", "Label: refund"), ("billing", "billing")]
    run = sorted_run(tmp_path / "r", rows, prompt_keys={2: {"checks": checks}})
    mark(run, "P0", 5)
    mark(run, "P1", 1)
    cell = cell_of(run)
    assert cell.labels["accuracy_range"] == cell.score_range == [50, 50]
    assert confusions_of(cell) == [("refund", "refund", 2)]
    assert cell.labels["per_label"]["billing"]["precision"] == 100


def test_repeats_add_to_the_counts_but_not_to_a_prompts_weight(tmp_path):
    rows = [("refund", lambda key: "billing" if key.repeat else "refund"), ("refund", "refund")]
    cell = cell_of(sorted_run(tmp_path / "r", rows, prompt_keys={0: {"repeats": 4}}))
    assert cell.labels["per_label"]["refund"] == {
        "precision": 100,
        "recall": 62.5,
        "recall_range": [62.5, 62.5],
        "n": 2,
    }
    assert (cell.labels["accuracy"], confusions_of(cell)) == (62.5, [("refund", "billing", 3)])


def test_a_set_is_right_as_a_whole_and_counts_label_by_label(tmp_path):
    both = ["refund", "billing"]
    rows = [
        (both, "billing, refund"),
        (both[::-1], "refund"),
        (both, "refund, other"),
        (["refund"], "refund, other"),
    ]
    run = sorted_run(tmp_path / "r", rows)
    labels = cell_of(run).labels
    assert (labels["accuracy"], labels["baseline"], analyse(read_bundle(run)).expected.constant_pct) == (
        25,
        75,
        75,
    )
    assert {name: own["recall"] for name, own in labels["per_label"].items()} == pytest.approx(
        {"refund": 100, "billing": 100 / 3, "other": None}
    )
    assert confusions_of(cell_of(run)) == [("billing", None, 1), ("billing", "other", 1), (None, "other", 1)]


def test_labels_are_scored_on_their_own_prompts_alone(tmp_path):
    summed = {"checks": [{"type": "number", "value": 7}]}
    rows = [("refund", "refund"), ("refund", "refund"), ("billing", "refund"), ("refund", "8")]
    labels = cell_of(sorted_run(tmp_path / "r", rows, prompt_keys={3: summed})).labels
    assert labels["accuracy"] == labels["baseline"] == pytest.approx(200 / 3)


@pytest.mark.parametrize("seed", range(3))
def test_the_confusions_add_up_to_the_failures_and_the_recalls_to_the_accuracy(tmp_path, seed):
    replies, chance = [*LABELS, FAILS, THINKS, "", "No idea.", "refund or billing"], random.Random(seed)
    rows = [(chance.choice(LABELS), lambda _: chance.choice(replies)) for _ in range(30)]
    repeats = {n: {"repeats": chance.randint(1, 3)} for n in range(30)}
    cell = cell_of(sorted_run(tmp_path / "r", rows, prompt_keys=repeats))
    per_label = cell.labels["per_label"].values()
    assert sum(n for *_, n in confusions_of(cell)) == sum(cell.failure_kinds.values())
    assert (sum(own["n"] for own in per_label), cell.labels["open"]) == (30, cell.open)
    ends = [sum(own["n"] * own["recall_range"][end] for own in per_label) / 30 for end in (0, 1)]
    assert ends == pytest.approx(cell.score_range) == cell.labels["accuracy_range"]


def test_the_figures_of_fields(work):
    sorted_run(work.bundle, INVOICES, "fields")
    cell = cell_of(work.bundle)
    shared = {"n": 8, "no_json": 1, "no_answer": 1, "missing": 1}
    assert (cell.labels, cell.fields) == (None, {"name": 50, "total": 37.5})
    assert cell.field_counts == {
        "name": shared
        | {"accuracy_range": [50, 75], "right": 4, "wrong_value": 0, "missing_field": 0, "unsure": 1},
        "total": shared
        | {"accuracy_range": [37.5, 50], "right": 3, "wrong_value": 1, "missing_field": 1, "unsure": 0},
    }
    said = work.run("show", work.bundle, "--failed").said
    assert "total: wrong value (expected: 23.79; actual: 24)" in said
    assert "total: missing field (expected: 23.79; actual: –)" in said


@pytest.mark.parametrize(("score", "state"), [(5, "right"), (1, "wrong_value")])
def test_a_person_settles_an_unsure_field(tmp_path, score, state):
    run = sorted_run(tmp_path / "r", INVOICES[4:5], "fields")
    mark(run, "P0", score)
    assert next(touchstone.open_bundle(run).answers()).fields == {"name": state, "total": "right"}


def test_the_terminal_shows_the_worst_rows_and_with_details_all(work):
    names = [f"topic_{letter * 3}" for letter in "abcdefghijklmnopqrst"]
    rows = [(name, names[0] if name == names[-1] else name) for name in names * 2]
    sorted_run(work.bundle, rows, models=("m", "n"), labels=names)
    brief, whole = (work.run("show", work.bundle, *flags).said for flags in ((), ("--details",)))
    for said in (brief, whole):
        assert "Accuracy 95% 95%" in said
        assert "Always answering “topic_aaa” would score 5%." in said
        assert "topic_ttt → topic_aaa 2 2" in said
        assert "topic_ttt 2 n/a / 0% n/a / 0%" in said
    assert "And 12 more" in brief
    assert [name for name in names if name not in whole] == []


def test_a_prompt_is_shown_with_what_each_variant_was_told(work):
    variants = [{"id": "bare"}, {"id": "listing", "system_prompt": f"Say one of: {', '.join(LABELS)}."}]
    sorted_run(work.bundle, TICKETS[:1], prompt_variants=variants)
    shown = work.run("show", work.bundle, "--prompt", "P0").said
    assert re.search("Under bare, the model was also told .*refund, billing", shown)
    assert "also told" not in work.run("show", work.bundle, "--prompt", "P0", "--variant", "listing").said


def exports_of(run, tmp_path):
    for ending in ("xlsx", "md", "xml", "csv"):
        touchstone.export(run, tmp_path / f"out.{ending}")
    with (tmp_path / "out.csv").open(encoding="utf-8") as file:
        row = next(csv.DictReader(file))
    sheets = {
        s.title: [line[2:] for line in s.values][1:] for s in openpyxl.load_workbook(tmp_path / "out.xlsx")
    }
    properties = {
        p.get("name"): p.get("value") for p in ElementTree.parse(tmp_path / "out.xml").iter("property")
    }
    return sheets, (tmp_path / "out.md").read_text(encoding="utf-8"), properties, row


def test_the_exports_hold_the_labels(tmp_path):
    sheets, markdown, properties, row = exports_of(sorted_run(tmp_path / "r", TICKETS), tmp_path)
    assert sheets["Labels"][::2] == [("refund", 6, 75, 50, 50), ("a:b & <c>", 1, None, 0, 0)]
    assert {("refund", "billing", 2), ("billing", "(open)", 1)} < set(sheets["Confusions"])
    assert sum(n for *_, n in sheets["Confusions"]) == len(TICKETS)
    assert "Fields" not in sheets
    assert "| Accuracy | 40–50% |" in markdown
    assert "| a:b &amp; &lt;c&gt; → refund | 1 |" in markdown
    assert float(properties["label_accuracy"]) == float(row["label_accuracy"]) == 40


def test_the_exports_hold_the_fields(tmp_path):
    sheets, markdown, properties, row = exports_of(sorted_run(tmp_path / "r", INVOICES, "fields"), tmp_path)
    assert sheets["Fields"][1] == ("total", 8, 37.5, 50, 3, 1, 1, 1, 1, 0, 1)
    assert "| total | 37.5–50% |" in markdown
    assert "| total: wrong value | 1 |" in markdown
    assert float(properties["field.total"]) == json.loads(row["fields"])["total"] == 37.5


def test_a_label_stays_text_on_the_page(tmp_path):
    labels = ["<i>_ab<u>", "plain"]
    touchstone.export(
        sorted_run(tmp_path / "r", [labels, labels[::-1]], labels=labels), tmp_path / "out.html"
    )
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert '<th scope="row">&lt;i&gt;_<wbr>ab&lt;u&gt;</th>' in page
    assert "<u>" not in page
