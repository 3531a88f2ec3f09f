import traceback
from pathlib import Path

import pytest

from touchstone.config import Config, Endpoint, JudgeConfig, ModelConfig, load_config, load_judge_config
from touchstone.errors import Refused

KEY = "sk-hush123"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "config.yaml").write_text(text, encoding="utf-8")
        return tmp_path / "config.yaml"

    return save


def test_a_config_loads_with_its_short_forms(saved):
    path = saved("""
endpoint: http://127.0.0.1:1/v1
models:
  - qwen3:8b
  - {id: "qwen3:8b", label: quiet, extra_body: {think: false, top_k: 20}, sampling: {seed: null, top_p: 0.9}}
output_dir: ~/runs
""")
    config = load_config(path)
    bare, quiet = config.models
    assert (config.endpoint.base_url, config.source) == ("http://127.0.0.1:1/v1", path)
    assert (bare.label, bare.sampling.model_fields_set) == ("qwen3:8b", set())
    assert quiet.extra_body == {"think": False, "top_k": 20}
    assert quiet.sampling.model_dump(exclude_unset=True) == {"seed": None, "top_p": 0.9}
    assert (config.output_dir, config.request_timeout_s) == (Path.home() / "runs", 600)


def test_older_keys_load_without_a_warning(saved):
    keys = "engine engine_version power_check seed temperature runs_per_cell context_buckets scenarios"
    older = "".join(f"{key}: [1]\n" for key in [*keys.split(), "max_tokens", "embed", "vlm"])
    config = load_config(saved(older + "models: [{id: a, max_tokens_default: 400}]"))
    assert (config.warnings, config.models) == ([], [ModelConfig(id="a")])


def test_a_sampling_key_of_some_servers_is_a_warning_and_not_a_slip(saved):
    (warning,) = load_config(saved("models: [{id: a, sampling: {top_k: 20}}]")).warnings
    assert "`top_k` is ignored" in str(warning)


def test_two_models_with_one_label_are_refused(saved):
    with pytest.raises(Refused, match=r"line 3: Two models are called “a”"):
        load_config(saved("models:\n  - a\n  - {id: b, label: a}"))


def test_a_judge_config_needs_only_its_model(saved):
    assert load_judge_config(saved("model: j")).model_dump() == {
        "endpoint": None,
        "model": "j",
        "temperature": 0,
        "call_timeout_s": 300,
        "max_tokens": None,
        "max_consecutive_failures": 3,
        "suppress_thinking": True,
        "concurrency": 1,
        "context_tokens": None,
        "holistic_passes": 3,
        "check": True,
        "method": "auto",
    }
    with pytest.raises(Refused, match="`model` is missing"):
        load_judge_config(saved("concurrency: 2"))
    with pytest.raises(Refused, match=r"line 2: `concurrency` is too small. Use 1 or more"):
        load_judge_config(saved("model: j\nconcurrency: 0"))


def test_a_variable_is_read_when_the_key_is_needed(saved, monkeypatch):
    monkeypatch.delenv("MY_KEY", raising=False)
    endpoint = load_config(saved('endpoint: {base_url: "http://h", api_key: "${MY_KEY}"}')).endpoint
    with pytest.raises(Refused, match="MY_KEY"):
        endpoint.secret()
    monkeypatch.setenv("MY_KEY", KEY)
    assert endpoint.secret() == KEY
    assert Endpoint(base_url="http://h").secret() is None


def test_a_key_file_is_found_beside_the_config(saved, tmp_path):
    endpoint = load_config(saved('endpoint: {base_url: "http://h", api_key_file: key.txt}')).endpoint
    with pytest.raises(Refused, match="names no file"):
        endpoint.secret()
    (tmp_path / "key.txt").write_bytes(f"{KEY}\r\n".encode("utf-8-sig"))
    assert endpoint.secret() == KEY


def test_a_key_is_in_no_repr_and_no_dump():
    endpoint = Endpoint(base_url="http://h", api_key=KEY)
    for config in (Config(endpoint=endpoint), JudgeConfig(endpoint=endpoint, model="j")):
        assert KEY not in f"{config!r} {config} {config.model_dump_json()}"


@pytest.mark.parametrize(
    "line",
    [
        f'api_key: "{KEY}',
        f"api_key: *{KEY}",
        f"api_key: !{KEY} a",
        f"api_key: [{KEY}]",
        f"api_key:{KEY}",
        f"  api_key:{KEY}",
        f"api_key: {KEY}: a",
        f"apikey: {KEY}",
        f"api_key_file: {KEY}",
        f"api_key_file: {KEY * 40}",
        f"api_key_file: ~{KEY}",
        f"api_key_file: [{KEY}]",
        f"headers: {KEY}",
        f"headers: {{x-api-key:{KEY}}}",
        f"headers: {{x-api-key: [{KEY}]}}",
        f"headers: {{Authorization Bearer {KEY}: a}}",
        f"api_key: a\nmodels: [{{id: a, endpoint: 'http://h?api-key={KEY}'}}]",
        f"api_key: {KEY}\n  api_key: {KEY}",
        f"api_key: {KEY}\n  api_key_file: a",
        f'api_key: "{KEY}\\nX-Other: a"',
        f"api_key: a\nmodels: [{{id: a, endpoint: {{base_url: h, api_key:{KEY}}}}}]",
        f"api_key: a\nmodels: [{{id: a, endpoint: 'http://me:{KEY}@h'}}]",
    ],
)
def test_no_error_quotes_the_key(saved, line):
    with pytest.raises(Refused) as refusal:
        load_config(saved(f"endpoint:\n  base_url: http://h\n  {line}\n")).endpoint.secret()
    assert "hush" not in "".join(traceback.format_exception(refusal.value))
