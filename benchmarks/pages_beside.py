"""Cold pages against another commit's: `python -m benchmarks.pages_beside COMMIT`.

A shared machine's speed can halve from one minute to the next. So the two take turns, page by page,
and the figure is the median of the ratios within a turn.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
RUNS = {"small": ("4 cells × 24 prompts", 60), "big": ("10,000 answers, 50,000 ticks", 20)}  # with turns
# Each side writes its own runs, and times a cold page for each address that it is sent.
SIDE = """
import sys
from benchmarks.pages import Path, big_run, forget, prepare_process, running_gui, timed, two_by_two

prepare_process()
runs = Path(sys.argv[1])
two_by_two(runs / "small")
big_run(runs / "big", 10_000)
with running_gui(runs) as client:
    for address in map(str.strip, sys.stdin):
        forget(runs / Path(address).name)
        print(timed(client, address)[0], flush=True)
"""


@contextmanager
def side(tree, runs):
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tree / "src"), str(tree)])}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SIDE, runs], cwd=tree, env=env, **pipes) as process:

        def cold_ms(address):
            print(address, file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield cold_ms


def report(name, turns):
    ours, theirs = (statistics.median(column) for column in zip(*turns, strict=True))
    low, ratio, high = statistics.quantiles([a / b for a, b in turns], n=4)
    print(f"| {name} | {ours:,.0f} | {theirs:,.0f} | {ratio:.2f} ({low:.2f}–{high:.2f}) |", flush=True)


def main(commit):
    print(f"| Page | This tree, ms | {commit}, ms | Ratio, with its quartiles |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        archive = subprocess.check_output(["git", "archive", "--prefix=tree/", commit], cwd=ROOT)
        subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
        with side(ROOT, folder / "ours") as ours, side(folder / "tree", folder / "theirs") as theirs:
            for run, (name, count) in RUNS.items():
                for page in ("result", "compare"):
                    turns = [(ours(f"/{page}/{run}"), theirs(f"/{page}/{run}")) for _ in range(1 + count)]
                    report(f"{page}, {name}", turns[1:])  # the first waits for the runs and the templates


if __name__ == "__main__":
    main(sys.argv[1])
