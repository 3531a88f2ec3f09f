import dataclasses
import inspect
import subprocess
import sys

import pytest

import touchstone
from tests.support.server import error, verdict

# Released names, arguments and fields. These lists may grow, and nothing may leave them.
PROMISED = {
    "load_pack": "name_or_path",
    "evaluate": "pack models url config variants only repeats run_dir out resume",
    "judge_bundle": "bundle model url config redo",
    "open_bundle": "path judge",
    "compare": "bundles axis model variant",
    "Pack": "id title version prompt_ids variant_ids warnings",
    "Run": "path status judge judge_rating cells warnings",
    "Cell": "model variant verdict reason quality_pct dim_scores task_score checks_pct "
    "decode_tps ttft_s e2e_s peak_server_mb peak_sys_mb",
    "Answer": "model variant prompt_id repeat text error score red_flag rationale checks_passed",
    "Comparison": "summary cells pairs",
    "Pair": "a b diff p_holm distinguishable",
}


def test_the_export_list_is_deliberate():
    assert set(touchstone.__all__) == {*PROMISED, "TouchstoneError", "Refused", "WorkFailed", "__version__"}


@pytest.mark.parametrize("name", PROMISED)
def test_each_export_keeps_its_arguments_or_fields_and_is_documented(name):
    export = getattr(touchstone, name)
    offered = [word for word in inspect.signature(export).parameters if not word.startswith("_")]
    assert offered == PROMISED[name].split()
    assert export.__doc__
    assert inspect.isfunction(export) or dataclasses.is_dataclass(export)


def test_help_loads_none_of_the_machinery():
    code = "import sys, touchstone.cli; print(*{'pydantic', 'rich', 'psutil', 'fastapi'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_from_a_pack_to_a_comparison_without_printing(work, server, capfd):
    server.verdict = lambda chat: verdict(5 if "big" in chat.judged_answer else 3)
    pack = touchstone.load_pack(work.path / "pack.yaml")
    run = touchstone.evaluate(
        pack, ["small", "big"], url=server.url, out=work.path / "runs", variants=["none"]
    )
    assert (pack.prompt_ids, run.status, run.cells[0].verdict) == (("A1", "A2", "E1"), "evaluated", None)

    judged = touchstone.judge_bundle(run, config=work.path / work.judge_config(server))
    assert judged == touchstone.open_bundle(run.path)
    assert [(cell.model, cell.task_score, cell.verdict) for cell in judged.cells] == [
        ("small", 3, "yes"),
        ("big", 5, "yes"),
    ]
    assert next(judged.answers()).text == "small answers in a few plain words."
    assert judged.to_dict() == work.run("show", run.path, "--json").json

    comparison = touchstone.compare(judged)
    assert (list(comparison.cells), comparison.pairs[0].diff) == (["small", "big"], -2)
    assert comparison.to_dict() == work.run("compare", run.path, "--json").json
    assert capfd.readouterr() == ("", "")


def test_a_failure_names_the_bundle_to_resume(work, server):
    working, server.answer = server.answer, lambda chat: error(500)
    with pytest.raises(touchstone.WorkFailed) as caught:
        touchstone.evaluate("starter", ["small"], url=server.url, out=work.path, only=["A1"])
    server.answer = working
    assert all(answer.error is None for answer in touchstone.evaluate(resume=caught.value.bundle).answers())


def test_bad_input_is_refused(tmp_path):
    with pytest.raises(touchstone.Refused, match="not a bundle"):
        touchstone.open_bundle(tmp_path)
