import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from touchstone.engine import is_builtin, plan_imports
from touchstone.engine.server import free_port
from touchstone.engine.source import parse_source
from touchstone.engine.store import Store
from touchstone.errors import Refused
from touchstone.extras import require_extra

SAFETENSORS = {"model.safetensors": b"w" * 998, "config.json": b"{}"}


def refusal(*models):
    with pytest.raises(Refused) as caught:
        plan_imports(models)
    assert "{" not in str(caught.value)
    return caught.value.message.code


def test_hub_names_and_model_files_are_builtin_and_server_ids_are_not(tmp_path):
    (tmp_path / "a.GGUF").write_bytes(b"GGUF")
    (tmp_path / "blob").write_bytes(b"GGUF")
    (tmp_path / "notes.txt").write_text("text")
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "model.safetensors").touch()
    for model in ("hf:a/b", "HF:malformed", tmp_path / "a.GGUF", tmp_path / "blob", tmp_path / "folder"):
        assert is_builtin(str(model))
    for model in ("qwen3:8b", "hf.co/a/b", "gone.gguf", "", "x" * 5000, tmp_path, tmp_path / "notes.txt"):
        assert not is_builtin(str(model))


def test_spellings_of_one_model_share_a_name_and_other_models_do_not():
    same = {parse_source(m).served_name for m in ("hf:Own/Repo", "hf:own/repo@q8_0", "HF:Own/Repo/")}
    others = {
        parse_source(m).served_name for m in ("hf:Own/Repo@F16", "hf:Two/Repo", "hf:Own/Repo/repo.gguf")
    }
    assert (len(same), len(same | others)) == (1, 4)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text() | st.from_regex(r"(?a)[\w.-]+/[\w.-]+(@F16|/[\w./]+\.gguf)?", fullmatch=True))
def test_any_hub_name_is_refused_or_gets_a_name_that_ollama_accepts(text):
    try:
        name = parse_source(f"hf:{text}").served_name
    except Refused:
        return
    assert re.fullmatch(r"[a-z0-9][a-z0-9.-]{0,79}:[a-z0-9_]+", name)


@pytest.mark.parametrize(
    ("model", "code"),
    [
        ("hf:only-one-part", "bad_spec"),
        ("hf:o/r/../x.gguf", "bad_spec"),
        ("hf:o/r/x.gguf@Q8_0", "bad_spec"),
        ("gone.gguf", "bad_spec"),
        ("hf:o/r@Q4_0", "bad_quant"),
        ("hf:o/r/x-00001-of-00002.gguf", "sharded"),
    ],
)
def test_a_bad_name_is_refused_before_any_request(hub, model, code):
    assert refusal("hf:o/fine", model) == code
    assert hub.requests == []


@pytest.mark.parametrize(
    ("model", "code"),
    [
        ("hf:o/unknown", "unknown_repo"),
        ("hf:o/gated", "gated"),
        ("hf:o/pickles", "no_weights"),
        ("hf:o/adapter", "no_config"),
        ("hf:o/ggufs", "pick_gguf"),
        ("hf:o/ggufs/typo.gguf", "pick_gguf"),
    ],
)
def test_a_repository_that_cannot_be_used_is_refused_before_any_download(hub, model, code):
    hub.repos = {
        "o/gated": SAFETENSORS,
        "o/pickles": {"pytorch_model.bin": b"w"},
        "o/adapter": {"adapter_model.safetensors": b"w"},
        "o/ggufs": {"m-Q5_K_M.gguf": b"GGUF"},
    }
    assert refusal(model) == code
    assert not any("/resolve/" in path for path, _ in hub.requests)


def test_an_unreachable_hub_is_refused(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", f"http://127.0.0.1:{free_port()}")
    assert refusal("hf:o/r") == "hub_unreachable"


def test_a_file_that_only_has_the_name_of_a_gguf_is_refused(tmp_path):
    (tmp_path / "page.gguf").write_text("<html>")
    assert refusal(str(tmp_path / "page.gguf")) == "not_gguf"


def test_a_plan_counts_each_needed_file_once(hub):
    unneeded = {"consolidated.safetensors": b"c" * 50, "onnx/config.json": b"{}", "README.md": b"text"}
    ggufs = {"m-Q4_K_M.gguf": b"4" * 2000, "m-Q8_0.gguf": b"8" * 4000, "mmproj-Q4_K_M.gguf": b"p"}
    hub.repos = {"o/a": SAFETENSORS | unneeded, "o/b": ggufs}
    plan = plan_imports(["hf:o/a", "hf:o/b@q4_k_m", "hf:o/a@Q8_0"])
    assert [model.download_bytes for model in plan.models] == [1000, 2000]
    assert plan.download_bytes == 3000
    assert plan.peak_disk_bytes == 540 + 4000  # the first is stored while the second is imported


def test_too_little_disk_is_refused(hub, monkeypatch):
    hub.repos = {"o/a": SAFETENSORS}
    monkeypatch.setattr(Store, "free_bytes", lambda _: 2000)
    assert refusal("hf:o/a") == "no_disk"


def test_a_missing_extra_names_a_command_that_installs_by_path():
    require_extra("gui", "json")
    with pytest.raises(Refused, match=r"pip install .*-e .*[/\\].*\[gui\]"):
        require_extra("gui", "json", "not_installed_anywhere")


def test_importing_the_engine_loads_nothing_heavy():
    code = "import sys, touchstone.engine; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "touchstone.engine" in loaded
    assert not {"rattler", "huggingface_hub", "asyncio", "filelock"} & set(loaded)
