import json
from dataclasses import asdict

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from touchstone.bundle.log import Damage, read_log
from touchstone.bundle.ticks import no_ticks, read_ticks
from touchstone.records import ResourceSample

SOUND = st.fixed_dictionaries(
    {"ts": st.integers(0, 5) | st.floats(0, 5)},
    optional={
        "cpu_pct": st.none() | st.floats(0, 100) | st.just("12.5"),
        "throttled": st.none() | st.booleans() | st.just(1),
        "mem_pressure_level": st.sampled_from([None, "warn", 2]),
        "of_a_later_release": st.just([1]),
    },
).map(json.dumps)
ODD = ["", "[]", "5", "{}", '{"ts":', '{"ts":null}', '{"ts":1,"cpu_pct":NaN}', '{"ts":1,"gpu_mb":"much"}']
ODD += ['{"ts":1},{"ts":2}', '\ufeff{"ts":1}', '{"ts":1e999}', "[" * 2000]


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(SOUND) | st.lists(SOUND | st.sampled_from(ODD)), st.sampled_from(["", "\n", "\r\n"]))
@example([json.dumps({"ts": n % 977, "cpu_pct": n}) for n in range(5000)], "\n")  # several blocks
def test_columns_hold_what_the_rows_do_in_order_of_time(tmp_path, lines, ending):
    path, by_rows, by_columns = tmp_path / "resources.jsonl", [], []
    path.write_bytes(("\n".join(lines) + ending).encode())
    rows = sorted((asdict(row) for _, row in read_log(path, ResourceSample, by_rows)), key=lambda r: r["ts"])
    expected = {name: [row[name] for row in rows] for name in no_ticks()}
    assert (repr(read_ticks(path, by_columns)), by_columns) == (repr(expected), by_rows)


def test_a_damaged_tick_costs_only_itself(tmp_path):
    path, damage = tmp_path / "resources.jsonl", []
    path.write_text('{"ts":2,"cpu_pct":20}\n{"ts":\n{"ts":1,"cpu_pct":NaN}\n{"ts":3,"cp')
    ticks = read_ticks(path, damage)
    assert (ticks["ts"], ticks["cpu_pct"], damage) == ([1, 2], [None, 20], [Damage(path.name, 2)])
