"""A real Ollama, given the exported files, reads the measured prompts and gives the measured answers."""

import pytest

from tests.support.real import SMALL_MODEL, gguf_of, needed
from tests.support.recipes import RECIPE, ROWS, labelled
from tests.support.replay import own_ollama, replay

pytestmark = pytest.mark.real

EXAMPLES_ALONE = {"id": "examples", "examples": [{"prompt": 'Say """ {{ .x }}\tno"""', "answer": " lost\n"}]}
PACK = labelled(RECIPE, EXAMPLES_ALONE, {"id": "none"}, rows=ROWS[:3], sampling={"max_tokens": 8})


@pytest.mark.parametrize("served", [False, True], ids=["built-in", "on the user's Ollama"])
def test_the_exported_files_give_the_measured_answers(work, served):
    with needed():
        weights = gguf_of()
    work.write("pack.yaml", PACK)
    with own_ollama(work.path) as ollama:
        model, where = ("base", ["--url", ollama.url]) if served else (SMALL_MODEL, [])
        if served:
            # A file of the model's name then lies beside the exported Modelfile.
            ollama.create(model, work.path / work.write(model, f"FROM {weights}\nPARAMETER num_thread 1\n"))
        work.run("eval", "--pack", "pack.yaml", "--model", model, *where, "--run-dir", work.bundle)
        on_ollama = work.show()["cells"][0]["engine"] == "ollama"
        for variant in PACK["prompt_variants"]:
            found = replay(work.bundle, ollama, work.path, model, variant["id"])
            assert len(found["measured"]) == 3
            assert [n for n, _ in found["modelfile"]] == [n for n, _ in found["measured"]], variant["id"]
            if on_ollama:  # a llama-server on the PATH may answer the same prompt otherwise
                assert found["modelfile"] == found["recipe"] == found["measured"], variant["id"]
