import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from touchstone.documents import (
    MAX_BYTES,
    JsonObject,
    Section,
    near_miss,
    parse_document,
    read_text,
    write_new,
)
from touchstone.errors import Refused
from touchstone.i18n import speaking


class Note(Section):
    text: str = ""
    count: int = 0
    anything: JsonObject | None = None


def parse(text):
    return parse_document(Note, text, "note.yaml")


@pytest.mark.parametrize("text", ["no", "1.10", "007", "2024-01-02", "7", "1e3", "12:30", "true"])
def test_a_plain_scalar_keeps_its_text(text):
    assert parse(f"text: {text}")[0].text == text


def test_scalars_get_json_types_only_where_no_field_says_otherwise():
    note, _ = parse("anything: {a: 1, b: 1.5, c: false, d: no, e: '1', f: null, g: 007, h: [1e3, 1e999]}")
    assert note.anything == dict(a=1, b=1.5, c=False, d="no", e="1", f=None, g="007", h=[1000.0, "1e999"])  # noqa: C408


def test_a_key_of_its_own_wins_over_a_merged_one():
    note, _ = parse("anything:\n  a: &a {x: 1, y: 1}\n  b: {y: 2, <<: [*a, {x: 3, z: 3}]}")
    assert note.anything["b"] == {"x": 1, "y": 2, "z": 3}


def test_a_key_left_empty_takes_its_default():
    assert parse("count:\ntext: ~\n---\n")[0] == Note()


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("text: a\ntext: b", 2, "already set on line 1"),
        ("count: 1\ntext: Note: this", 2, "no colon here"),
        ("anything:\n\ta: 1", 2, "tab"),
        ("count: 1\ntext:\xa0a", 2, "no-break"),
        ("anything:\n\xa0\xa0a: 1", 2, "no-break"),
        ("```yaml\ntext: a\n```", 1, "Markdown"),
        ('count: 1\ntext: "a\n\nb', 2, "never closed"),
        ('text: "\\d+"', 1, "single quotes"),
        ("count: 1\nanything: {a: 1\ntext: a", 2, "brackets"),
        ("text: *bold", 1, "alias"),
        ("anything: &a {b: *a}", 1, "alias"),
        ("text: !!python/name:os.system", 1, "tag"),
        ("text: a\n---\ntext: b", 3, "second document"),
        ("text: a\ncount: \x1b", 2, "U+001B"),
        ("{text: one, two}", 1, "comma"),
        ("text: {{name}}", 1, "quotes"),
        ("text: a\ncount: 1,5", 2, "whole number"),
        ("text: [a]", 1, "needs text"),
        ("anything: {<<: 1}", 1, "merges"),
        ("- a", 1, "key: value"),
        ("text: a\nCount: 1", 2, "`Count` is not a known key, but looks like `count`"),
        ("anything: {a: " + "[" * 49 + "]" * 49 + "}", 1, "50 levels"),
        ("a: &a " + "[" * 30 + "]" * 30 + "\nb: " + "[" * 30 + "*a" + "]" * 30, 2, "50 levels"),
    ],
)
def test_a_fault_is_refused_with_its_line_and_cause(text, line, cause):
    with pytest.raises(Refused) as refusal:
        parse(text)
    assert str(refusal.value).startswith(f"note.yaml, line {line}: ")
    assert cause in str(refusal.value)
    with speaking("de"):
        assert str(refusal.value).startswith(f"note.yaml, Zeile {line}: ")


@pytest.mark.parametrize(
    ("text", "limit"),
    [("a: " + "[" * 100_000, "50 levels"), ("".join(f"z{n}: 1\n" for n in range(1001)), "1,000 different")],
    ids=["nesting", "unknown keys"],
)
def test_a_file_far_past_a_limit_is_told_which(text, limit):
    with pytest.raises(Refused, match=limit):
        parse(text)


def test_fifty_levels_are_within_the_limit():
    assert parse("anything: {a: " + "[" * 48 + "]" * 48 + "}")[0].anything


def test_aliases_count_as_expanded():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]
    with pytest.raises(Refused, match=r"aliases expanded.*10 MB"):
        parse("\n".join(["a0: &a0 []", *levels]))


def test_an_unknown_key_and_a_text_cut_by_a_hash_are_warnings():
    note, warnings = parse("author: Zoë 🙂  # fine\ntext: see issue #12")
    assert note.text == "see issue"
    assert [(w.params["line"], w.params["problem"].code) for w in warnings] == [
        (2, "hash"),
        (1, "unknown_key"),
    ]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("KO-Rule", "ko_rule"), ("tpye", "type"), ("treshhold", "threshold"), ("tags", None), ("notes", None)],
)
def test_a_slip_is_told_from_another_word(typed, meant):
    assert near_miss(typed, ["ko_rule", "type", "threshold", "tests"]) == meant


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_a_file_that_is_not_utf8_is_told_how_to_be_saved(tmp_path, encoding):
    (tmp_path / "a").write_bytes(("text: a" if encoding == "utf-16-le" else "text: ü").encode(encoding))
    with pytest.raises(Refused, match=r"line 1: .*Save the file .*UTF-8"):
        read_text(tmp_path / "a")


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    (tmp_path / "a").write_bytes(b"#" * (MAX_BYTES + 1))
    with pytest.raises(Refused, match="10 MB"):
        read_text(tmp_path / "a")


def test_an_existing_file_is_never_replaced(tmp_path):
    write_new(tmp_path / "new" / "a", "first")
    with pytest.raises(Refused, match="already exists"):
        write_new(tmp_path / "new" / "a", "second")
    assert (tmp_path / "new" / "a").read_text() == "first"


PIECES = ["text", "count", "anything", ": ", "\n", "  ", "- ", "&a ", "*a", "<<", "---", "? ", "1", "ü"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES, *"[]{},'\"\\#|>!%\t\r\u2028\ufeff"]), max_size=14).map("".join))
def test_any_text_is_a_document_or_a_refusal_that_names_the_file(text):
    try:
        outcome = parse(text)[0]
    except Refused as refusal:
        outcome = str(refusal)
    assert isinstance(outcome, Note) or outcome.startswith("note.yaml")
