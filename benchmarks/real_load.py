"""A sweep of users on a real llama-server with 4 slots, against the server's own counts and clock.

`python benchmarks/real_load.py`, with the 135M model. A `llama-server` on PATH is used if there is one.
"""

import re
import sys
from statistics import median

from independent_clock import line, sweep_with_timings
from rig.environments import ROOT
from rig.report import hardware, print_table
from rig.tools import scratch

SLOTS, USERS, LENGTH, REPEATS = 4, (1, 2, 4, 8), 128, 2
LIMIT_PCT = 3
_SLOT_EVENT = re.compile(
    r"^(\d+)\.(\d\d)\.(\d{3})\.(\d{3}) .*\| (processing task|stop processing)", re.MULTILINE
)


def slot_times_s(log, requests):
    """From the server's log: when its last `requests` tasks began, and when they ended, each in order."""
    times = {"processing task": [], "stop processing": []}
    for minutes, seconds, ms, us, event in _SLOT_EVENT.findall(log):
        times[event].append(60 * int(minutes) + float(f"{seconds}.{ms}{us}"))
    return [each[-requests:] for each in times.values()]


def against_the_server(sweep, pairs, log):
    starts, ends = slot_times_s(log, len(pairs))
    for step in sweep.curves[0].steps:
        rows, timings = zip(*(pair for pair in pairs if pair[0].prompt_id == step.workload.name), strict=True)
        span_s, starts, ends = ends[len(rows) - 1] - starts[0], starts[len(rows) :], ends[len(rows) :]
        tokens = sum(told["predicted_n"] for told in timings)
        # Its own `predicted_per_second` divides n tokens by the time of the n - 1 gaps between them.
        speed = median(1000 * (told["predicted_n"] - 1) / told["predicted_ms"] for told in timings)
        who = f"{step.users} at once"
        yield line(f"Tokens, {who}", [sum(row.completion_tokens for row in rows)], [tokens], LIMIT_PCT)
        yield line(f"Throughput, {who}, tok/s", [step.total_tps], [tokens / span_s], LIMIT_PCT)
        yield line(f"Each user's speed, {who}, tok/s", [step.decode_tps.p50], [speed], LIMIT_PCT)


def main():
    sys.path.append(str(ROOT))
    from tests.support.real import SMALL_MODEL, running_llama_server

    with scratch() as folder:
        options = f"--threads 1 --log-file {folder / 'log'} --log-timestamps --log-prefix"
        with running_llama_server(slots=SLOTS, options=options) as server:
            sweep, pairs = sweep_with_timings(server, lengths=[LENGTH], repeats=REPEATS, users=USERS)
        lines = list(against_the_server(sweep, pairs, (folder / "log").read_text()))
    print_table(["", "touchstone", "llama-server", "Gap", "Target", "Met"], lines)
    print(f"\n{hardware()}; llama-server {sweep.curves[0].model.engine_version}, {SMALL_MODEL}.")


if __name__ == "__main__":
    main()
