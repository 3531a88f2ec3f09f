"""`check-judge --labels`."""

import pytest

from tests.support.judges import checked, flagged_pack, good, small_judge
from touchstone.errors import Refused
from touchstone.judge.labels import read_labels

TABLE = f"""\
Prompt,Answer,Score
Task A1?,"{good("A1")} Truly.",5
Task A1?,No idea.,1
Task A2?,Not this.,4
Task A2?,Not marked yet.,
"""


def test_the_judge_is_measured_against_the_table_and_a_second_time_costs_nothing(work, server):
    server.verdict = small_judge()
    work.write("pack.yaml", flagged_pack().text)
    table = work.path / work.write("labels.csv", TABLE)
    marked = checked(work.path / "runs", server, flagged_pack(), table).labels
    assert (marked.agreed, len(marked.rows), marked.too_strict, marked.too_kind) == (2, 3, 1, 0)
    server.chats.clear()
    flags = ["--url", server.url, "--judge-model", "judge", "--pack", "pack.yaml", "--labels", table]
    said = work.run("check-judge", *flags).said
    assert "it agrees on 2 of 3, 67% (21–94%)" in said
    assert "line 4: yours 4, the judge's 1" in said
    assert server.chats == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "de.csv",
            "Meine Liste;;\n\nFRAGE;Antwort;Referenz;Urteil\nWo?;Oslo;Oslo;Ja\n;;;\nWo?;Rom;Oslo;NEIN\n",
        ),
        ("bits.tsv", "question\tresponse\treference\tcorrect\nWo?\tOslo\tOslo\t1\nWo?\tRom\tOslo\t0\n"),
        (
            "rows.jsonl",
            '{"input":"Wo?","output":"Oslo","references":["Oslo"],"label":true}\n'
            '{"input":"Wo?","output":"Rom","references":["Oslo"],"label":false}\n',
        ),
    ],
)
def test_tables_as_people_save_them_read_alike(work, name, text):
    _, rows = read_labels(work.path / work.write(name, text), None)
    found = [(row.prompt.task, row.prompt.reference, row.answer, row.label.accepted) for row in rows]
    assert found == [("Wo?", "Oslo", "Oslo", True), ("Wo?", "Oslo", "Rom", False)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("prompt,answer\nA,B\n", "needs the columns"),
        ("prompt,answer,score\nA,B,7\n", "line 2: “7” is not a label"),
        ("prompt,answer,score\nA,B,0\nA,C,4\n", "line 2: “0” is not a label"),
        ("prompt,answer,score\nA,B,1\n", "could mean yes or the lowest score"),
        ("prompt,answer,score\n,B,3\n", "has no prompt"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_with_its_cause(work, text, said):
    with pytest.raises(Refused, match=said):
        read_labels(work.path / work.write("labels.csv", text), None)
