"""`sweep --users` beside llama-benchy at 64 streams, against what one scripted server really sent.

`python benchmarks/many_users.py`, on a quiet Linux or macOS machine.
"""

import argparse
import json
from collections import defaultdict
from contextlib import closing
from http.client import HTTPConnection
from statistics import median
from typing import NamedTuple

from rig.environments import program
from rig.meter import metered
from rig.report import hardware, print_table, yes_or_no
from rig.server import TOKENS
from rig.tools import benchy_report, rows_of, scratch, scripted_server

from touchstone.stats import percentile

USERS, FEW, MANY = 64, 2, 10  # the latter two are requests from each user
MODEL = "paced"
ANSWER_TOKENS = TOKENS[MODEL]


class Measured(NamedTuple):
    cpu_s: float
    throughput_error_pct: float
    ttft_s: list[float]
    true_ttft_s: list[float]


def streams_sent(url, count):
    """The last `count`, which leaves out a tool's warm-up: when each began, and its first and last token."""
    with closing(HTTPConnection(url.removeprefix("http://"))) as connection:
        connection.request("GET", "/truth")
        return sorted(json.load(connection.getresponse()))[-count:]


def measured(spent, rate, true_rate, ttft_s, streams):
    if len(ttft_s) != len(streams):
        raise RuntimeError(f"{len(ttft_s)} timings for {len(streams)} streams:\n{spent.output[-2000:]}")
    true_ttft_s = [first - began for began, first, _ in streams]
    return Measured(spent.cpu_s, 100 * (rate / true_rate - 1), ttft_s, true_ttft_s)


def touchstone(url, rounds):
    """Its throughput is all tokens over the time from the first request to the last token."""
    flags = f"--url {url} --model {MODEL} --users {USERS} --contexts 32 --repeats {rounds} --run-dir run"
    with scratch() as folder:
        spent = metered([program("touchstone"), "sweep", *flags.split()], folder)
        shown = json.loads(metered([program("touchstone"), "show", "run", "--json"], folder).output)
        ttft_s = [row["ttft_s"] for row in rows_of(folder / "run/responses.jsonl")]
    streams = streams_sent(url, USERS * rounds)
    true_rate = ANSWER_TOKENS * len(streams) / (max(last for *_, last in streams) - streams[0][0])
    return measured(spent, shown["models"][0]["users"][0]["total_tps"], true_rate, ttft_s, streams)


def llama_benchy(url, rounds):
    """It sends batches. Its throughput is a batch's tokens after the first, over the time of its tokens."""
    flags = f"--pp 32 --tg {ANSWER_TOKENS} --runs {rounds} --concurrency {USERS} --no-adapt-prompt"
    spent, (report,) = benchy_report(url, MODEL, flags, book_from=url)
    streams = streams_sent(url, USERS * rounds)
    batches = [streams[start : start + USERS] for start in range(0, len(streams), USERS)]
    spans_s = [max(last for *_, last in each) - min(first for _, first, _ in each) for each in batches]
    true_rate = median(USERS * (ANSWER_TOKENS - 1) / span_s for span_s in spans_s)
    ttft_s = [ms / 1000 for ms in report["e2e_ttft"]["values"]]
    return measured(spent, median(report["tg_throughput"]["values"]), true_rate, ttft_s, streams)


def figures_of(tool, url):
    few, many = tool(url, FEW), tool(url, MANY)
    errors_ms = (1000 * (percentile(many.ttft_s, p) - percentile(many.true_ttft_s, p)) for p in (0.5, 0.95))
    cpu_us = 1e6 * (many.cpu_s - few.cpu_s) / ((MANY - FEW) * USERS * ANSWER_TOKENS)
    return many.throughput_error_pct, *errors_ms, cpu_us


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds, found = parser.parse_args().rounds, defaultdict(list)
    with scripted_server("load_server.py") as url:
        for tool in (touchstone, llama_benchy) * rounds:
            found[tool].append(figures_of(tool, url))
    ours, theirs = ([median(values) for values in zip(*rows, strict=True)] for rows in found.values())
    targets = (
        ("Throughput error, %", "+.2f", "within 1%", abs(ours[0]) <= 1),
        (
            "TTFT error at the median, ms",
            "+.2f",
            "no larger than llama-benchy's",
            abs(ours[1]) <= abs(theirs[1]),
        ),
        ("TTFT error at P95, ms", "+.2f", "no larger than llama-benchy's", abs(ours[2]) <= abs(theirs[2])),
        ("CPU per token, µs", ".1f", "below llama-benchy's", ours[3] < theirs[3]),
    )
    print_table(
        ["", "touchstone", "llama-benchy", "Target", "Met"],
        (
            [name, format(our, spec), format(their, spec), target, yes_or_no(met)]
            for (name, spec, target, met), our, their in zip(targets, ours, theirs, strict=True)
        ),
    )
    print(f"\n{USERS} streams, medians of {rounds} rounds. {hardware()}.")


if __name__ == "__main__":
    main()
