"""A bundle that the real demo wrote in format 1. Every release opens it, whole, with the same result."""

import json
import shutil

import pytest

import touchstone
from tests.support.bundles import DEMO_RUN
from tests.support.commands import codes

JUDGE = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"


@pytest.fixture(autouse=True)
def copied(work):
    shutil.copytree(DEMO_RUN, work.bundle)


def test_its_scorecard_stays_the_same(work):
    shown = work.show()
    assert (shown["status"], shown["judge"], shown["judge_rating"]) == ("judged", JUDGE, "unusable")
    assert codes(shown) >= {"judge_unreliable", "prompt_cache", "judge_same_family"}
    keys = ("model", "variant", "verdict", "quality_pct", "task_score", "checks_pct", "report_stale")
    assert [tuple(cell[key] for key in keys) for cell in shown["cells"]] == [
        ("SmolLM2-135M", "baseline", "no", 47.5, 2.5, 25, False),
        ("SmolLM2-135M", "none", "no", 32.5, 2.625, 25, False),
        ("SmolLM2-360M", "baseline", None, 60, 4.25, 100, False),
        ("SmolLM2-360M", "none", None, 100, 5, 100, False),
    ]
    assert (shown["ranking_basis"], shown["pick"]["model"]) == ("checks", "SmolLM2-360M")
    assert [cell["answers"]["scored"] for cell in shown["cells"]] == [8] * 4


def test_its_costs_stay_the_same(work):
    cell = work.show()["cells"][2]
    costs = {"decode_tps": 45.583, "ttft_s": 0.2553, "load_s": 0.9633, "peak_server_mb": 824}
    costs |= {"peak_sys_mb": 1629.9, "cpu_avg_pct": 88.29, "server_cpu_s_per_answer": 0.9966}
    assert {key: cell[key] for key in costs} == pytest.approx(costs, rel=1e-3)


def test_its_comparison_stays_the_same(work):
    summary = json.loads(work.run("compare", "runs/run", "--json").out)["summary"]
    assert "a lead of 75 percentage points" in summary
    assert "ahead on 6 and behind on 0 of 8 prompts (p = 0.031)" in summary


def test_every_answer_and_rationale_is_there_and_reading_changes_nothing(work):
    stored = [json.loads(line) for line in (DEMO_RUN / "judgements.jsonl").read_text("utf-8").splitlines()]
    answers = list(touchstone.open_bundle(work.bundle).answers())
    assert all(answer.text for answer in answers)
    assert sorted(answer.rationale for answer in answers) == sorted(row["rationale"] for row in stored)
    work.run("export", "runs/run", "--out", "demo.html")
    assert all(file.read_bytes() == (DEMO_RUN / file.name).read_bytes() for file in work.bundle.iterdir())
