"""Tables in which the obvious reading would give a wrong score."""

import pytest

import touchstone
from tests.support.tables import checks, converted, prompts, summed_up, warned
from touchstone.errors import Refused


@pytest.mark.parametrize(
    "truth", ["ground_truth", "expected", "Correct Answer", "Musterlösung", "gold", "gt", "true_answer"]
)
def test_the_truth_beats_an_earlier_systems_answer(truth):
    content = f"question,answer,{truth}\nWhen?,10,9"
    assert checks(content) == [("answer", "9")]
    assert "“answer” is taken for an earlier system's output" in warned(converted(content))
    assert checks(content, columns=[("reference", "answer")]) == [("answer", "10")]


@pytest.mark.parametrize(
    ("content", "sent"),
    [
        ("question,ticket,label\nWho?,It is broken,tech\nWho?,I paid twice,bills", "Who?\n\nIt is broken"),
        ("question,land,answer\nCapital?,Peru,Lima\nCapital?,Chad,N'Djamena", "Capital?\n\nPeru"),
        (
            "premise,hypothesis,label\nIt rains,It is wet,follows\nIt is,It is not,clashes",
            "premise: It rains\nhypothesis: It is wet",
        ),
        ("sentence1,sentence2,label\nA b,C d,same\nE f,G h,other", "sentence1: A b\nsentence2: C d"),
        (
            "subject,body,team\nHelp,It is broken,tech\nMoney,I paid twice,bills",
            "subject: Help\nbody: It is broken",
        ),
        ("prompt,blob\nSum up the text below.,It is long\nShorten the text below.,It is longer", None),
        (
            "question,blob,answer\nWho is in the text below?,It is Ida,Ida",
            "Who is in the text below?\n\nIt is Ida",
        ),
        ("question,x,y,answer\nTheir sum?,5,7,12\nTheir sum?,9,4,13", None),
        ("question,topic,answer\nCapital?,Peru,Lima\nCapital?,Chad,N'Djamena", None),
        ("question,blob,answer\nWho wrote?,It is from Ida,Ida", None),
        (
            "question,why,answer\nSum up this text: it is long,As it says so,long",
            "Sum up this text: it is long",
        ),
        ("question,explanation,answer\nWho?,It is Ida,Ida\nWho?,It is Tom,Tom", "Who?"),
    ],
)
def test_a_column_that_the_question_needs_is_sent_or_asked_about(content, sent):
    if sent:
        assert prompts(content)[0].task == sent
        return
    with pytest.raises(Refused, match=r'Send it with --column "input=\w+"'):
        converted(content)
    assert prompts(content, columns=[("input", content.split(",")[1].split("\n")[0]), ("input", "2")])


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("claim,evidence,label\nX is tall,X is 2 m,holds\nY is old,Y is 3,fails", "evidence"),
        ("claim,label,proof\nX is tall,holds,X is 2 m\nY is old,fails,Y is 3", "proof"),
        ("question,answer,code\nWhat is printed?,2,print(1+1)\nWhat is x?,9,x=3*3", "code"),
        ("question,land,answer\nCapital?,Peru,Lima\nCurrency?,Chad,franc", "land"),
        ("text,sentiment,aspect\nGood food in a dull room,bad,room\nA fine view of it,good,view", "aspect"),
        ("text,term,sentiment\nGood food in a dull room,room,bad\nA fine view of it,view,good", "term"),
    ],
)
def test_a_column_that_looks_like_a_part_of_the_task_is_asked_about(content, name):
    with pytest.raises(Refused, match=f'"input={name}"'):
        converted(content)
    sent, bare = (prompts(content, columns=[(role, name)])[0].task for role in ("input", "ignore"))
    assert len(sent) > len(bare)


@pytest.mark.parametrize(
    "content",
    [
        "question,level,answer\nCapital of Peru?,easy,Lima\nCapital of Mali?,hard,Bamako",
        "question,answer,checked by\nCapital of Peru?,Lima,Ida\nCapital of Mali?,Bamako,Tom",
        "text,date,label\nIt is all broken,2024-01-02,tech\nI paid it twice,2024-01-03,bills",
        "text,label,label_text\nIt is all broken,0,tech\nI paid it twice,1,bills",
        "question,model_answer,answer,is_correct\n2+2?,5,4,no\n3+3?,6,6,yes",
        "question,answer,solution\n2+2?,4,Two and two make four\n3+3?,6,Three and three make six",
        "question,answer,is_correct\n2+2?,4,yes\n3+3?,6,yes",
    ],
)
def test_notes_on_the_rows_refuse_nothing(content):
    assert len(checks(content)) == 2


@pytest.mark.parametrize(
    ("content", "role", "name"),
    [
        ("question,answer,Correct\n2+2?,5,4\n3+3?,7,6", "reference", "Correct"),
        ("question,answer,human_answer\n2+2?,5,4\n3+3?,7,6", "reference", "human_answer"),
        ("question,answer,expert\n2+2?,5,4\n3+3?,6,6\n4+4?,8,8", "reference", "expert"),
        ("text,label,corrected_label\nHi,tech,4\nOh,tech,tech\nNo,4,4", "label", "corrected_label"),
        ("question,answer,is_correct\n2+2?,4,FALSE\n3+3?,6,TRUE", "reference", "answer"),
        ("question,answer,review\n2+2?,4,wrong\n3+3?,6,correct", "reference", "answer"),
    ],
)
def test_a_reference_that_another_column_puts_in_doubt_must_be_named(content, role, name):
    with pytest.raises(Refused, match=f'"{role}={name}"'):
        converted(content)
    assert checks(content, columns=[(role, name)])[0][1] == "4"


def test_marks_are_not_offered_as_the_reference():
    with pytest.raises(Refused, match="mark answers in “answer” as wrong"):
        converted("question,answer,is_correct\nOf France?,Lyon,FALSE\nOf Spain?,Madrid,TRUE")


def test_nothing_joins_a_template_unasked():
    content = "city,year,answer\nOslo,1900,228\nOslo,2000,507"
    with pytest.raises(Refused, match='"input=year"'):
        converted(content, template="How many lived in {{city}}?")
    assert len(prompts(content, template="How many lived in {{city}}?", columns=[("ignore", "year")])) == 2


def test_a_column_fills_the_template_and_is_the_reference():
    (prompt,) = prompts("word\nOslo", template="Repeat: {{word}}", columns=[("reference", "word")])
    assert (prompt.task, prompt.checks[0].value) == ("Repeat: Oslo", "Oslo")


@pytest.mark.parametrize(
    ("content", "options", "first"),
    [
        ("What is 2, plus 3?\t5\nWhat is 4, plus 4?\t8", {}, ("What is 2, plus 3?", "5")),
        ("Is it raining?,no\nIs it dry?,yes", {}, ("Is it raining?", "no")),
        ("Peru,Lima\nChad,N'Djamena", {"columns": [("prompt", "1"), ("reference", "B")]}, ("Peru", "Lima")),
        (
            "Peru,Lima\nChad,X",
            {"template": "Of {{A}}?", "columns": [("reference", "2")]},
            ("Of Peru?", "Lima"),
        ),
        ("prompt,answer\nb,c", {"header": False, "columns": [("prompt", "1")]}, ("prompt", None)),
    ],
)
def test_a_table_without_a_header_keeps_its_first_row(content, options, first):
    found = prompts(content, **options)
    assert (len(found), (found[0].task, found[0].reference)) == (2, first)


def test_a_label_that_is_also_a_heading_makes_no_header():
    rows = [
        "It is all broken,complaint",
        "How do I pay?,question",
        "It broke once more,complaint",
        "Where is it?,question",
    ]
    assert [value for _, value in checks("\n".join(rows))] == ["complaint", "question"] * 2


def test_a_guess_about_the_header_is_stated_and_can_be_overruled(tmp_path):
    columns = [("prompt", "1"), ("reference", "2")]
    assert "add --header yes" in summed_up(converted("Land,Stadt\nPeru,Lima", columns=columns))
    assert len(prompts("Land,Zahl\nPeru,1\nChad,2\nMali,3", columns=columns)) == 3
    (tmp_path / "t.csv").write_text("Land,Stadt\nPeru,Lima")
    pack = touchstone.load_pack(tmp_path / "t.csv", columns={"prompt": 1, "reference": "B"}, header=True)
    assert len(pack.prompt_ids) == 1


@pytest.mark.parametrize("header", ["Nr,question,", "Nr,question"])
def test_a_column_without_a_heading_can_be_used(header):
    assert checks(f"{header}\n1,Capital of Peru?,Lima", columns=[("reference", "3")]) == [("answer", "Lima")]


def chat(*turns):
    return {"conversations": [{"from": speaker, "value": text} for speaker, text in turns]}


def test_one_odd_chat_is_left_out():
    odd = chat(("human", "Ring."), ("function_call", "{}"), ("gpt", "Done."))
    table = converted([odd, chat(("human", "What is 2 plus 3?"), ("gpt", "5"))])
    assert (table.rows, "line 1: The chat is left out" in warned(table)) == (1, True)
    with pytest.raises(Refused, match="no chat that can be sent"):
        converted([odd])


@pytest.mark.parametrize(
    ("asked", "reply", "is_checked"),
    [
        ("Enjoy your weekend!", "Same to you!", False),
        ("Good night", "Good night", False),
        ("How are you?", "Great", False),
        ("Could we go on?", "Sure!", False),
        ("What is the capital of Peru?", "Lima", True),
        ("Name a metal.", "Iron", True),
        ("17 + 25", "42", True),
    ],
)
def test_a_chats_last_turn_is_checked_only_if_it_answers_a_question(asked, reply, is_checked):
    (prompt,) = prompts([chat(("human", asked), ("gpt", reply))])
    assert (prompt.given_answers["logged"].text, bool(prompt.checks)) == (reply, is_checked)
