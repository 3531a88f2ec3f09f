"""How much sooner `eval --concurrency 8` ends against a server with 8 slots.

`python benchmarks/concurrency.py [PROMPTS]`. The scripted server takes 1.18 s for each answer, however
many of its slots are busy. The times are the whole command's, from its start to its exit.
"""

import json
import subprocess
import sys
import time
from statistics import median

from rig.report import hardware, print_table, yes_or_no
from rig.tools import rows_of, scratch, scripted_server

SLOTS, TARGET = 8, 7


def timed_eval(url, prompts, concurrency):
    listed = [{"id": f"p{n}", "prompt": f"Question {n}: what did the farmer send?"} for n in range(prompts)]
    with scratch() as folder:
        (folder / "pack.yaml").write_text(json.dumps({"id": "b", "categories": [{"prompts": listed}]}))
        command = [sys.executable, "-m", "touchstone", "eval", "--pack", "pack.yaml", "--run-dir", "run"]
        command += ["--url", url, "--model", "paced", "--concurrency", str(concurrency)]
        began = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        took_s, rows = time.perf_counter() - began, rows_of(folder / "run" / "responses.jsonl")
    if len(rows) != prompts:
        raise RuntimeError(f"{len(rows)} answers to {prompts} prompts")
    return took_s, median(row["ttft_s"] for row in rows), median(row["decode_tps"] for row in rows)


def main(prompts):
    with scripted_server() as url:
        runs = {concurrency: timed_eval(url, prompts, concurrency) for concurrency in (1, SLOTS)}
    print_table(
        ["`--concurrency`", "Whole command, s", "TTFT, ms (true: 200)", "Decode, tok/s (true: 50)"],
        [[str(n), f"{s:.1f}", f"{1000 * ttft:.1f}", f"{tps:.1f}"] for n, (s, ttft, tps) in runs.items()],
    )
    gain = runs[1][0] / runs[SLOTS][0]
    print(f"\n{gain:.2f} times as fast; target {TARGET}, met: {yes_or_no(gain >= TARGET)}.")
    print(f"{prompts} prompts. {hardware()}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 96)
