"""What moved between two runs, in the terminal, the JSON and on the page."""

import random

import pytest

import touchstone
from tests.support.bundles import Contender, make_pack, write_bundle
from tests.support.gui import running_gui, text_of
from touchstone.views.diff import mark_changes

IDS = [f"A{n}" for n in range(12)]


def run(path, right, ids=IDS, edits=None, failing=(), model="m"):
    """The prompts in `right` pass their check."""
    fields = {
        id_: {"checks": [{"type": "contains", "value": "Oslo"}]} | (edits or {}).get(id_, {}) for id_ in ids
    }
    cell = Contender(
        model,
        text=lambda key: f"It is <b>{'Oslo' if key.prompt_id in right else 'Bergen'}</b> of course.",
        row=lambda key: {"ok": False, "error": "HTTP 500"} if key.prompt_id in failing else {},
    )
    return write_bundle(path, [cell], make_pack(ids, fields), judge=None)


@pytest.fixture
def edited(work):
    """A0 gets better and A1 worse; A2 is reworded, A3's check is fixed, A11 goes and A12 comes."""
    edits = {
        "A2": {"prompt": "Task A2, please?"},
        "A3": {"checks": [{"type": "contains", "value": "Bergen"}]},
    }
    old = run(work.path / "runs" / "old", {"A1"})
    return old, run(work.path / "runs" / "new", {"A0", "A2"}, [*IDS[:-1], "A12"], edits)


def test_only_prompts_that_stayed_the_same_are_compared(edited):
    (cell,) = touchstone.diff(*edited).to_dict()["cells"]
    assert (cell["better"], cell["worse"], cell["trend"]) == (["A0"], ["A1"], None)
    assert cell["not_compared"] == ["A2", "A3", "A12", "A11"]
    assert [c["why_not_compared"] for c in cell["changes"][2:]] == [
        "reworded",
        "checks_edited",
        "added",
        "removed",
    ]
    assert cell["summary"].startswith(
        "2 edited prompts now do better: A2, A3. Overall it is too close to call. "
        "Of 9 unchanged prompts, 1 got better and 1 worse"
    )


def test_the_terminal_names_what_moved_and_marks_the_words(work, edited):
    ended = work.run("diff", *edited)
    assert "A3 (checks edited: failed → passed)" in ended.said
    assert "It is [-<b>Bergen</b>-] of course. │ It is {+<b>Oslo</b>+} of course." in ended.said
    assert work.run("diff", *edited, "--json").json == touchstone.diff(*edited).to_dict()


def test_the_page_marks_the_words_and_keeps_them_text(work, edited):
    with running_gui(work.path / "runs") as gui:
        page = gui.get("/diff?old=old&new=new")
        assert "<del>&lt;b&gt;Bergen&lt;/b&gt;</del>" in page.text
        assert "<ins>A2, please?</ins>" in page.text
        assert "Checks geändert" in text_of(gui.get("/diff?old=old&new=new&lang=de"))
        assert gui.get("/diff.json?old=old&new=new").json() == touchstone.diff(*edited).to_dict()
        statuses = [gui.get(f"/diff{tail}").status_code for tail in ("", ".json", "?old=old&new=../x")]
        assert statuses == [200, 422, 404]


def test_a_trend_needs_the_test_and_a_whole_run(tmp_path):
    old = run(tmp_path / "old", ())
    assert touchstone.diff(old, run(tmp_path / "five", IDS[:5])).cells[0].trend is None
    six = run(tmp_path / "six", IDS[:6], model="successor")
    assert [touchstone.diff(*both).cells[0].trend for both in ((old, six), (six, old))] == ["better", "worse"]
    (partial,) = touchstone.diff(old, run(tmp_path / "partial", IDS[:6], failing=IDS[6:])).cells
    assert (partial.trend, partial.not_compared) == (None, IDS[6:])


def test_marked_stretches_join_to_their_text_and_the_rest_is_common():
    rng = random.Random(11)
    for _ in range(300):
        texts = ["".join(rng.choices(["a", "b", "ü", " ", " ", "\n"], k=rng.randrange(30))) for _ in "on"]
        marked = mark_changes(*texts)
        assert ["".join(stretch.text for stretch in side) for side in marked] == texts
        old, new = ("".join(" " if changed else text for text, changed in side).split() for side in marked)
        assert old == new
    long = "word " * 500_000
    assert "".join(stretch.text for stretch in mark_changes(long, "other")[0]) == long
