import json
import sys
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from touchstone.bundle.files import replace_file
from touchstone.bundle.log import AppendLog, Damage, read_log, rows_at
from touchstone.errors import WorkFailed
from touchstone.records import EvalResponse


def answer(text):
    return EvalResponse(model="m", variant="v", prompt_id="A1", response_text=text)


def write(path, *texts):
    with closing(AppendLog(path, durable=False)) as log:
        for text in texts:
            log.append(answer(text))


def read(path):
    damage = []
    return [row.response_text for _, row in read_log(path, EvalResponse, damage)], damage


@pytest.fixture
def path(tmp_path):
    return tmp_path / "responses.jsonl"


def test_a_log_cut_at_any_byte_opens_and_is_mended_before_an_append(path):
    texts = ["Ü🌳", 'a "}\n']
    write(path, *texts)
    whole = path.read_bytes()
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        kept = texts[: whole[: size + 1].count(b"\n")]
        assert read(path) == (kept, [])
        write(path, "new")
        assert read(path) == ([*kept, "new"], [])


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text(st.sampled_from("\u2028\u2029\x85\r\n\0") | st.characters(codec="utf-8")), max_size=4)
)
def test_any_text_is_one_line_of_strict_json_for_any_reader(path, texts):
    path.unlink(missing_ok=True)
    write(path, *texts)
    assert [json.loads(line)["response_text"] for line in path.read_text("utf-8").splitlines()] == texts
    offsets = [at for at, _ in read_log(path, EvalResponse, [])]
    assert [row.response_text for row in rows_at(path, EvalResponse, offsets[::-1])] == texts[::-1]


@pytest.mark.parametrize(
    "tail", [b'{"response_text": "' + b"x" * 200_000, b"\0" * 4096, b"[" * 100_000], ids=len
)
def test_what_a_power_cut_leaves_at_the_end_is_dropped(path, tail):
    write(path, "old")
    path.write_bytes(path.read_bytes() + tail)
    assert read(path) == (["old"], [])
    write(path, "new")
    assert read(path) == (["old", "new"], [])


def test_damage_in_the_middle_is_skipped_and_reported_by_line(path):
    write(path, "one")
    path.write_bytes(path.read_bytes() + b'{"model":\n\n[1]\n\xff\n')
    write(path, "two")
    assert read(path) == (["one", "two"], [Damage(path.name, line) for line in (2, 4, 5)])


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_spoils_neither_the_next_row_nor_a_file_that_was_to_be_replaced(path):
    import resource

    limits, other = resource.getrlimit(resource.RLIMIT_FSIZE), path.with_name("scores.csv")
    other.write_text("old")
    with closing(AppendLog(path)) as log:
        log.append(answer("one"))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, limits[1]))
        try:
            with pytest.raises(WorkFailed, match="disk is full"):
                log.append(answer("x" * (4 << 20)))
            with pytest.raises(WorkFailed, match="disk is full"):
                replace_file(other, "x" * (5 << 20))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        log.append(answer("two"))
    assert read(path) == (["one", "two"], [])
    assert (other.read_text(), sorted(path.parent.iterdir())) == ("old", [path, other])
