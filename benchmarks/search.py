"""How good is the pick of `find`, and how honest its figure? `python -m benchmarks.search DATA`, seeded.

DATA holds twelve-models/results.txt, with a line of 0s and 1s for each of twelve real models. The parts are:
replay (those results, without a pass mark and beside UCB-E), mark (with one), equal and behind (simulated
cells), and command (replayed trials, against `touchstone find` on a scripted server). The second half of the
items is held out; `--tuning` replays the first.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from itertools import product
from math import inf, sqrt
from pathlib import Path
from statistics import fmean, median

from benchmarks.rig.report import print_table
from tests.support.commands import pack
from tests.support.races import search
from tests.support.server import Json, ScriptedOllama
from tests.support.tickets import number_in
from touchstone.pack import load_pack
from touchstone.run.search_plan import in_random_order

MODELS, ITEMS, MARGIN = 8, 1000, 5
NOISES = (0.2, 0.1)
UCB_EXPLORATION, UCB_BATCH = 1, 32  # the defaults of banditeval 0.1.1
# A pass mark, and the true score of all the cells.
EQUAL = ((None, 80), (90, 86), (90, 88), (90, 89.9), (90, 91), (90, 95), (70, 67), (70, 69), (70, 69.9))
TABLE_ROWS = (100, 300, 1000, 3000)


def share(hits, total=None):
    hits, total = (sum(hits), len(hits)) if total is None else (hits, total)
    return f"{hits / total:.1%}" if total else "–"


def counted(hits):
    return f"{share(hits)} ({sum(hits)} of {len(hits):,})"


def draw_table(chance, lines, noise):
    """Returns some models' results in a random order, the cheapest model first."""
    start = chance.randrange(len(lines[0]) - ITEMS + 1)
    items = chance.sample(range(start, start + ITEMS), ITEMS)
    table = [[int(line[item]) for item in items] for line in chance.sample(lines, MODELS)]
    return sorted(table, key=lambda results: chance.gauss(fmean(results), noise))


def scores_of(table):
    return [round(100 * fmean(results), 9) for results in table]


def cheapest_near(scores):
    return next(at for at, score in enumerate(scores) if round(max(scores) - score, 9) <= MARGIN)


def mark_for(table):
    return max(5, 5 * round(median(scores_of(table)) / 5))


@dataclass
class Method:
    """What one way of picking did in each trial."""

    name: str
    requests: list = field(default_factory=list)
    loads: list = field(default_factory=list)
    bad: list = field(default_factory=list)
    as_full: list = field(default_factory=list)
    best: list = field(default_factory=list)

    def add(self, scores, pick, requests, loads):
        self.requests.append(requests / (MODELS * ITEMS))
        self.loads.append(loads)
        self.bad.append(pick is not None and round(max(scores) - scores[pick], 9) > MARGIN)
        self.as_full.append(pick == cheapest_near(scores))
        self.best.append(pick is not None and scores[pick] == max(scores))

    @property
    def row(self):
        rates = map(share, (self.requests, self.bad, self.as_full, self.best))
        return [self.name, *rates, f"{fmean(self.loads):.0f}"]


def ucb_e(chance, table, budget):
    """Returns each model's estimated score and the loads. Each batch goes to the highest upper bound."""
    left, seen = [chance.sample(results, ITEMS) for results in table], [[] for _ in table]
    loads, last = 0, None

    def bound(at):
        asked = len(seen[at])
        return sum(seen[at]) / asked + sqrt(UCB_EXPLORATION / asked) if asked else inf

    while budget:
        at = max((at for at in range(MODELS) if len(seen[at]) < ITEMS), key=bound)
        batch = left[at][len(seen[at]) :][: min(UCB_BATCH, budget)]
        seen[at] += batch
        budget, loads, last = budget - len(batch), loads + (at != last), at
    return [100 * fmean(own) if own else -inf for own in seen], loads


def replay(lines, trials):
    for noise in NOISES:
        chance = random.Random(f"replay {noise}")
        tables = [draw_table(chance, lines, noise) for _ in range(trials)]
        found = [search(table, None) for table in tables]
        budget = round(fmean(one.requests for one in found))
        names = ("find", "UCB-E, the cheapest near its best", "UCB-E, its best", "Everyone alike")
        ours, near, best, alike = methods = [Method(name) for name in names]
        for table, one in zip(tables, found, strict=True):
            scores, (estimates, loads) = scores_of(table), ucb_e(chance, table, budget)
            ours.add(scores, one.pick, one.requests, one.loads)
            near.add(scores, cheapest_near(estimates), budget, loads)
            best.add(scores, estimates.index(max(estimates)), budget, loads)
            sample = scores_of(results[: budget // MODELS] for results in table)
            alike.add(scores, cheapest_near(sample), budget, MODELS)
        print(f"\nWithout a pass mark, and noise of {noise} in the cost. {trials:,} trials\n")
        head = ["", "Requests", "Bad picks", "The full run's pick", "The best model", "Loads"]
        print_table(head, (method.row for method in methods))
        sure = [bad for bad, one in zip(ours.bad, found, strict=True) if one.sure]
        print(f'\n"Take": {share(len(sure), trials)}, and bad among those: {counted(sure)}.', end=" ")
        print(f"No pick: {counted([one.pick is None for one in found])}.")


def with_a_mark(lines, trials):
    rows = []
    for noise in NOISES:
        chance = random.Random(f"mark {noise}")
        tables = [draw_table(chance, lines, noise) for _ in range(trials)]
        runs = [(scores_of(table), mark := mark_for(table), search(table, mark)) for table in tables]
        picks = [(one.sure, scores[one.pick] >= mark) for scores, mark, one in runs if one.pick is not None]
        rows.append(
            [
                str(noise),
                share(sum(one.requests for *_, one in runs), trials * MODELS * ITEMS),
                counted([reaches for _, reaches in picks]),
                counted([reaches for sure, reaches in picks if sure]),
                counted([one.pick is None for scores, mark, one in runs if max(scores) >= mark]),
                f"{fmean(one.loads for *_, one in runs):.1f}",
            ]
        )
    print("\nWith a pass mark near the median model\n")
    head = [
        "Noise",
        "Requests",
        "Picks that reach it",
        'Among "Take"',
        "No pick, though one would do",
        "Loads",
    ]
    print_table(head, rows)


def simulated(chance, scores, rows):
    return [chance.choices((1, 0), (score, 100 - score), k=rows) for score in scores]


def equal_cells(_, trials):
    """Without a mark the cells cost the same, so that the luckiest wins."""
    print(f"\n{MODELS} equal cells. Coverage of the true score by a 95% interval\n")
    head = ["Mark", "True score", "Rows", "Picks", "Confirmations", "Those of picks", "Picks at a retry"]
    head += ["The race's score", "A pick whose interval misses", '"Take"']
    rows = []
    for mark, score in EQUAL:
        every = []
        for size in TABLE_ROWS:
            chance, count = random.Random(f"{mark} {score} {size}"), trials // (4 if mark else 8)
            tables = (simulated(chance, [score] * MODELS, size) for _ in range(count))
            found = [search(table, mark, tiers=None if mark else [0] * MODELS) for table in tables]
            rows.append([str(mark or "none"), str(score), f"{size:,}", *coverage(found, score)])
            every += found
        rows.append([str(mark or "none"), str(score), "all", *coverage(every, score)])
    print_table(head, rows)


def coverage(found, score):
    def covers(estimate):
        return estimate.ci[0] <= score <= estimate.ci[1]

    picks = [one for one in found if one.pick is not None]
    confirmed = [one for one in picks if one.held_out]
    return [
        share(len(picks), len(found)),
        share([covers(each) for one in found for each in one.confirmations]),
        share([covers(one.held_out) for one in confirmed]),
        share([covers(one.held_out) for one in confirmed if len(one.confirmations) > 1]),
        share([covers(one.in_race) for one in picks]),
        share(sum(not covers(one.held_out) for one in confirmed), len(found)),
        share([one.sure for one in found]),
    ]


def just_behind(_, trials):
    print(
        '\nThree cheap cells at 74 and a dear one at 80, without a mark. How often a cheap one gets "Take"\n'
    )
    rows = []
    for size in TABLE_ROWS:
        chance = random.Random(size)
        found = [search(simulated(chance, [74, 74, 74, 80], size), None) for _ in range(trials // 4)]
        cheap = [one.sure for one in found if one.pick != 3]
        rows.append([f"{size:,}", share(len(cheap), len(found)), share(sum(cheap), len(found))])
    print_table(["Rows", "Picked", '"Take"'], rows)


def by_command(table, mark):
    """Returns the pick, whether it is sure, and the requests that a server saw from `touchstone find`."""
    prompts = [
        {"prompt": f"Ticket {n}: double it", "checks": [{"type": "number", "value": 2 * n}]}
        for n in range(ITEMS)
    ]
    names = [f"m{at}:latest" for at in range(MODELS)]
    sizes = [{"name": name, "size": 100 << 20 << at} for at, name in enumerate(names)]
    with tempfile.TemporaryDirectory() as folder, ScriptedOllama(names) as server:
        (path := Path(folder, "p.yaml")).write_text(json.dumps(pack(*prompts)), "utf-8")
        order = in_random_order(load_pack(path).prompts.values())
        place = {int(prompt.id[1:]): at for at, prompt in enumerate(order)}
        server.answer = lambda chat: str(
            2 * (n := number_in(chat)) + 1 - table[names.index(chat.model)][place[n]]
        )
        server.routes["/api/tags"] = lambda _: Json({"models": sizes})
        server.routes["/api/ps"] = lambda _: Json(
            {"models": [m for m in sizes if m["name"] in server.loaded]}
        )
        flags = ["--pack", path, "--url", server.url, "--json", *(["--pass-mark", str(mark)] if mark else [])]
        command = [sys.executable, "-m", "touchstone", "find", *flags]
        pick = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)["pick"]
        return pick and names.index(pick["model"]), bool(pick and pick["sure"]), len(server.seen("answer"))


def against_the_command(lines, _):
    chance, rows = random.Random(f"replay {NOISES[0]}"), []
    for table, marked in product([draw_table(chance, lines, NOISES[0]) for _ in range(2)], (False, True)):
        # Without a mark the measured memory orders the models, and a scripted server needs the same for all.
        mark, tiers = (mark_for(table), None) if marked else (None, [0] * MODELS)
        one = search(table, mark, tiers)
        rows.append([str(mark), str((one.pick, one.sure, one.requests)), str(by_command(table, mark))])
    print("\nThe pick, whether it is sure, and the requests\n")
    print_table(["Mark", "The replay", "The command"], rows)


PARTS = {
    "replay": replay,
    "mark": with_a_mark,
    "equal": equal_cells,
    "behind": just_behind,
    "command": against_the_command,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    lines = (options.data / "twelve-models" / "results.txt").read_text("ascii").split()
    middle = len(lines[0]) // 2
    lines = [line[:middle] if options.tuning else line[middle:] for line in lines]
    for name in options.only:
        PARTS[name](lines, options.trials)


if __name__ == "__main__":
    main()
