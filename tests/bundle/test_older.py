"""Bundles from before format 1, and damaged ones."""

import json

import pytest

from tests.support.bundles import Contender, make_pack, write_bundle, write_older_bundle
from tests.support.commands import codes


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def append(path, *rows):
    with path.open("a") as log:
        log.writelines(json.dumps(row) + "\n" for row in rows)


def test_an_older_bundle_opens_whole_and_unchanged_with_a_substitute_pack(work):
    before = files(write_older_bundle(work.bundle))
    shown = work.show()
    cell = shown["cells"][0]
    assert (shown["status"], shown["host"]["ram_gb"], codes(shown)) == ("judged", 64, {"pack_substitute"})
    assert (cell["verdict"], cell["quality_pct"], cell["task_score"], cell["decode_tps"]) == (
        "yes",
        80,
        4,
        9.5,
    )
    assert [cell[key] for key in ("peak_server_mb", "prefill_tps", "cpu_avg_pct", "checks_pct")] == [None] * 4
    assert "rationale not recorded" in work.run("show", "runs/run", "--variant", "none").said
    work.run("compare", "runs/run")
    work.run("export", "runs/run", "--out", "old.html")
    assert files(work.bundle) == before


def test_with_no_pack_answers_and_cost_still_show(work):
    write_older_bundle(work.bundle, pack_id="long-gone")
    shown = work.show()
    assert (shown["cells"][0]["quality_pct"], shown["cells"][0]["decode_tps"]) == (None, 9.5)
    assert "pack_missing" in codes(shown)
    assert "An old answer." in work.run("show", "runs/run", "--prompt", "A1").out


def test_only_the_answers_that_an_older_bundle_holds_count_towards_the_ko_rule(work):
    write_older_bundle(work.bundle, ids=["A1"])
    assert work.show()["cells"][0]["verdict"] == "yes"


def test_score_0_is_unscored(work):
    write_older_bundle(work.bundle)
    key = {"model": "old-model", "variant": "baseline", "prompt_id": "E1", "repeat": 0}
    append(
        work.bundle / "judgements.jsonl", key | {"score": 0, "red_flag": False, "unscored": True, "odd": 1}
    )
    cell = work.show()["cells"][0]
    assert (cell["task_score"], cell["answers"]["scored"], cell["verdict"]) == (4, 1, "incomplete")


def test_cells_come_from_reports_when_there_are_no_answers(work):
    write_older_bundle(work.bundle, variants=[])
    work.write(
        "runs/run/bundle.json",
        {"pack_id": "ndassist", "pack_path": "x", "models": [], "date": "", "host": {}},
    )
    work.write("runs/run/scores.csv", "metric_type\nnone\n")
    assert work.show()["cells"] == []
    scores = {f"Q{n}": 4 for n in range(1, 8)} | {"Q6": 2}
    append(
        work.bundle / "reports.jsonl",
        {"model": "m", "variant": "v", "dim_scores": scores, "dim_rationales": {"Q6": "E1!"}},
    )
    (cell,) = work.show()["cells"]
    assert (cell["quality_pct"], cell["verdict"], cell["citations"]["Q6"]) == (72.5, "no", ["E1"])


def test_scores_saved_again_by_a_german_spreadsheet_read_the_same(work):
    scores = write_older_bundle(work.bundle) / "scores.csv"
    clean = work.show()["cells"]
    resaved = (
        scores.read_text()
        .replace(",", ";")
        .replace(";4\n", ";4,0\r\n")
        .replace("model;variant", "Model;Variant")
    )
    scores.write_bytes(f"\ufeff{resaved};;;;;\r\n".encode())
    assert work.show()["cells"] == clean


def test_an_older_bundle_runs_the_checks_of_its_own_pack(work):
    write_older_bundle(work.bundle, pack_id="sample")
    (work.path / "packs").mkdir()
    work.write(
        "packs/sample.yaml",
        make_pack(prompt_fields={"A1": {"checks": [{"type": "contains", "value": "old"}]}}).text,
    )
    shown = work.show()
    assert (shown["cells"][0]["checks_pct"], codes(shown)) == (100, set())


def test_damage_is_reported_by_line_but_a_torn_last_line_is_not(work):
    log = write_bundle(work.bundle, [Contender()], judge=None) / "responses.jsonl"
    first, second, third = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(first + b"\xff\x00 nonsense\n[1]\n" + second + third + b'{"id":')
    shown = work.show()
    assert shown["cells"][0]["answers"]["ok"] == 3
    (warning,) = shown["warnings"]
    assert "responses.jsonl is damaged at lines 2, 3," in warning["message"]


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [('{"format": 2}', "format 2"), ("{", "damaged"), ('{"models": 3}', "models"), ("[]", "damaged")],
)
def test_a_manifest_that_cannot_be_used_is_refused_by_name(work, manifest, cause):
    (write_bundle(work.bundle, [Contender()]) / "bundle.json").write_text(manifest)
    assert cause in work.run("show", "runs/run", code=2).err
