"""How each tool is made to send a number of requests, and where it tells its timings."""

import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rig.environments import program
from rig.meter import Spent, metered
from rig.server import BOOK, TOKENS

_HERE = Path(__file__).parent
PACK_PROMPTS = 96
_INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample

@task
def requests(count):
    return Task(dataset=[Sample(input=f"Question {n}: what did the farmer send back?") for n in range(count)])
"""


class Ran(NamedTuple):
    spent: Spent
    ttft_s: list[float]
    decode_tps: list[float]
    last_request_ts: float | None = None

    @property
    def measuring_mb(self):
        """The most that was seen up to the end of the last request."""
        return max(r.own_mb + r.helpers_mb for r in self.spent.readings if r.ts <= self.last_request_ts)


@contextmanager
def scripted_server(script="server.py"):
    command = [sys.executable, _HERE / script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield f"http://127.0.0.1:{int(process.stdout.readline())}"


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def rows_of(log):
    with log.open("rb") as lines:
        return [json.loads(line) for line in lines]


def _whole(ran, requests):
    """A tool that skipped work would look cheap."""
    if len(ran.ttft_s) != requests:
        raise RuntimeError(f"{len(ran.ttft_s)} timings for {requests} requests:\n{ran.spent.output[-2000:]}")
    return ran


def evaluate(folder, url, model, prompts, repeats=1, **options):
    """Leaves its bundle in `folder / "run"`."""
    entries = "".join(
        f"      - id: p{n}\n        prompt: 'Question {n}: what did the farmer send back?'\n"
        for n in range(prompts)
    )
    (folder / "pack.yaml").write_text(f"id: bench\ncategories:\n  - id: A\n    prompts:\n{entries}")
    flags = f"--pack pack.yaml --url {url} --model {model} --repeats {repeats} --run-dir run"
    spent = metered([program("touchstone"), "eval", *flags.split()], folder, **options)
    rows = rows_of(folder / "run/responses.jsonl")
    if not all(row["peak_rss_mb"] and row["completion_tokens"] == TOKENS[model] for row in rows):
        raise RuntimeError("touchstone did not sample the server, or missed tokens")
    ran = Ran(spent, [row["ttft_s"] for row in rows], [row["decode_tps"] for row in rows], rows[-1]["t_end"])
    return _whole(ran, prompts * repeats)


def touchstone(url, model, requests, **options):
    prompts = min(requests, PACK_PROMPTS)
    with scratch() as folder:
        return evaluate(folder, url, model, prompts, requests // prompts, **options)


def benchy_report(url, model, flags, *, book_from, **options):
    """Its book and tokenizer are tiny, which flatters its memory: a real pair takes more."""
    vocabulary = {word: n for n, word in enumerate(dict.fromkeys(["?", *BOOK.split()]))}
    tokenizer = {
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"},
    }
    common = (
        f"--base-url {url}/v1 --model {model} --tokenizer tokenizer.json --book-url {book_from}/book.txt "
        "--skip-coherence --exit-on-first-fail --format json --save-result result.json"
    )
    with scratch() as folder:
        (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
        spent = metered([program("llama-benchy"), *common.split(), *flags.split()], folder, **options)
        return spent, json.loads((folder / "result.json").read_text())["benchmarks"]


def llama_benchy(url, model, requests, **options):
    flags = f"--pp 32 --tg {TOKENS[model]} --runs {requests} --no-adapt-prompt"
    spent, (report,) = benchy_report(url, model, flags, book_from=url, **options)
    ttft_s = [ms / 1000 for ms in report["e2e_ttft"]["values"]]
    return _whole(Ran(spent, ttft_s, (report["tg_throughput"] or {}).get("values", [])), requests)


def inspect(url, model, requests, **options):
    """It streams and stores, but times no token."""
    flags = (
        f"task.py -T count={requests} --model openai-api/local/{model} -M stream=true "
        "--max-connections 1 --display plain"
    )
    env = {"LOCAL_BASE_URL": f"{url}/v1", "LOCAL_API_KEY": "none"}
    with scratch() as folder:
        (folder / "task.py").write_text(_INSPECT_TASK)
        spent = metered([program("inspect"), "eval", *flags.split()], folder, env=env, **options)
    if f"{requests * TOKENS[model]:,}" not in spent.output:  # its own count of the output tokens
        raise RuntimeError(f"Inspect did not finish:\n{spent.output[-2000:]}")
    return Ran(spent, [], [])


def floor(url, model, requests, **options):
    python = program("touchstone").with_name("python")
    with scratch() as folder:
        command = [python, _HERE / "floor.py", url.rpartition(":")[2], model, requests]
        spent = metered(command, folder, **options)
    ttft_s, decode_tps = zip(*(map(float, line.split()) for line in spent.output.splitlines()), strict=True)
    return _whole(Ran(spent, list(ttft_s), list(decode_tps)), requests)


TOOLS = {"touchstone": touchstone, "llama-benchy": llama_benchy, "inspect": inspect, "floor": floor}
