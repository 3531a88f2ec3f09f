"""A run never changes its meaning, and a new run from it asks only for what changed."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from tests.support.commands import SMALL_PACK, pack
from tests.support.server import Json, ScriptedServer, error
from touchstone.config import load_judge_config
from touchstone.errors import Refused
from touchstone.pack import parse_pack
from touchstone.pack.variants import read_system_prompts, with_system_prompts
from touchstone.progress import Progress

FOUR = ("One", "Two", "Three", "Four")
RELEASED = Path(__file__).parent.parent / "fixtures" / "format-1"


def asked(server):
    """The prompts since the last look."""
    seen = [chat.last for chat in server.seen("answer")]
    server.chats.clear()
    return seen


def stopped_after_two(work, server, **more):
    server.answer = lambda chat: error(500) if chat.last in FOUR[2:] else "Oak"
    work.evaluate_here(server, pack=pack(*FOUR), **more)
    server.answer = lambda chat: "Oak"
    asked(server)
    return {path.name: path.read_bytes() for path in work.bundle.iterdir()}


def test_a_resume_with_an_edited_pack_names_the_edit_and_a_command_that_works(work, server):
    before = stopped_after_two(work, server)
    work.write("edited.yaml", pack(*FOUR, sampling={"temperature": 0.7}))
    ended = work.run("eval", "--resume", "runs/run", "--pack", "edited.yaml", code=2)
    assert "temperature (was 0.0, is 0.7)" in ended.said
    assert {path.name: path.read_bytes() for path in work.bundle.iterdir()} == before
    shown = work.run(*shlex.split(ended.last_line)[1:], "--json").json
    assert (asked(server), shown["cells"][0]["answers"]["ok"], shown["name"] != "run") == ([*FOUR], 4, True)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"pack": pack("One", "Zwei", *FOUR[2:])}, "prompt P1"),
        ({"pack": pack(*FOUR, pass_mark=50)}, "the pack's pass_mark"),
        ({"temperature": 1}, "temperature"),
        ({"max_tokens": 9}, "max_tokens"),
        ({"limit": 2}, "--limit"),
        ({"system_prompts": {"mine": "Be kind."}}, "variant mine"),
        ({"config": {"models": [{"id": "small", "sampling": {"top_p": 0.5}}]}}, "top_p of small"),
        ({"config": {"models": [{"id": "small", "extra_body": {"top_k": 1}}]}}, "extra_body of small"),
        ({"config": {"models": [{"id": "big", "label": "small"}]}}, "id of small"),
    ],
)
def test_a_resume_refuses_whatever_would_change_the_run(work, server, change, said):
    stopped_after_two(work, server)
    with pytest.raises(Refused, match=f"(?s){said}.*eval --from"):
        work.evaluate_here(resume=work.bundle, **change)
    assert server.chats == []


def test_a_resume_takes_the_same_flags_again_and_a_pack_that_only_gained_a_comment(work, server):
    flags = {"temperature": 0.5, "limit": 4, "system_prompts": {"mine": "Be kind."}, "variants": ["mine"]}
    stopped_after_two(work, server, **flags)
    work.evaluate_here(pack=f"# Mine\n{json.dumps(pack(*FOUR))}", resume=work.bundle, **flags)
    assert asked(server) == [*FOUR[2:]]


def test_other_weights_behind_a_name_are_not_resumed_and_not_reused(work, ollama):
    before, first = stopped_after_two(work, ollama), work.bundle
    ollama.routes["/api/show"] = lambda _: Json({"details": {"quantization_level": "Q8_0"}})
    with pytest.raises(Refused, match=r"(?s)weights behind small.*Q4_K_M.*Q8_0.*--from"):
        work.evaluate_here(resume=first)
    assert ({path.name: path.read_bytes() for path in first.iterdir()}, ollama.chats) == (before, [])
    work.evaluate_here(run="new", from_run=first)
    assert (asked(ollama), "other weights" in work.notes.said) == ([*FOUR], True)


def test_only_the_reworded_and_the_new_prompt_are_asked_and_copies_keep_their_timings(work, server):
    work.evaluate_here(server, pack=pack(*FOUR))
    first, rows, _ = work.bundle, work.rows("responses"), asked(server)
    checked = {"prompt": "One", "checks": [{"type": "contains", "value": "plain"}]}
    outcome = work.evaluate_here(run="new", pack=pack(checked, "Zwei", *FOUR[2:], "Five"), from_run=first)
    assert (asked(server), outcome.result.cells[0].checks_pct) == (["Zwei", "Five"], 100)
    copies = [row for row in work.rows("responses") if row["reused_from"]]
    assert copies == [row | {"reused_from": "run"} for row in rows if row["prompt_id"] != "P1"]
    assert "Reusing 3 answers from run; 2 to ask for." in work.notes.said


def test_editing_a_check_or_an_id_needs_no_server(work, server):
    work.evaluate_here(server, pack=pack("One"))
    first, ticks = work.bundle, work.rows("resources")
    server.close()
    edited = pack({"id": "renamed", "prompt": "One", "checks": [{"type": "contains", "value": "oak"}]})
    outcome = work.evaluate_here(run="new", pack=edited, from_run=first)
    [cell] = outcome.result.cells
    [row] = work.rows("responses")
    near = [tick for tick in ticks if row["t_start"] - 0.5 <= tick["ts"] <= row["t_end"] + 0.5]
    assert (outcome.failures, cell.checks_pct, work.rows("resources")) == ([], 0, near)
    with pytest.raises(Refused, match=server.url):
        work.evaluate_here(run="newer", pack=pack("Two"), from_run=first)


def test_the_flags_of_a_run_hold_for_the_next_and_an_edited_system_prompt_replaces_its_variant(work, server):
    mine = work.path / work.write("mine.txt", "\ufeffBe kind.\r\nAlways.\r\n")
    work.evaluate_here(
        server, system_prompt_files=[mine], only=["A1"], temperature=0.5, max_tokens=7, repeats=2
    )
    assert [chat.system for chat in server.seen("answer")] == ["Be brief.", None, "Be kind.\nAlways."] * 2
    first, _ = work.bundle, asked(server)
    work.evaluate_here(run="same", pack=f"# Mine\n{SMALL_PACK}", from_run=first)
    assert (asked(server), len(work.rows("responses"))) == ([], 6)
    mine.write_text("Be blunt.")
    work.evaluate_here(run="new", system_prompt_files=[mine], from_run=work.bundle)
    sent = [
        (chat.system, chat.body["temperature"], chat.body["max_tokens"]) for chat in server.seen("answer")
    ]
    assert sent == [("Be blunt.", 0.5, 7)] * 2
    assert {row["reused_from"] for row in work.rows("responses")} == {"run", None}


def test_an_edited_file_that_was_not_named_is_pointed_out(work, server):
    work.evaluate_here(server, pack=pack("One"))
    first = work.bundle
    work.evaluate_here(run="same", from_run=first)
    assert "edited" not in work.notes.said.replace(str(work.path), "")
    work.write("pack.yaml", pack("Two"))
    work.evaluate_here(run="new", from_run=first)
    assert ("pack.yaml has been edited" in work.notes.said, asked(server)) == (True, ["One"])


def judged(work, server, **more):
    judge = load_judge_config(work.path / work.judge_config(server, method="rubric"))
    outcome = work.evaluate_here(server, pack=pack(*FOUR), judge=judge, **more)
    server.chats.clear()
    return outcome


def test_the_runs_judge_is_asked_only_about_changed_evidence(work, server):
    judged(work, server)
    first, checks = work.bundle, [{"type": "max_words", "value": 99}]
    outcome = work.evaluate_here(
        run="same", pack=pack({"prompt": "One", "checks": checks}, *FOUR[1:]), from_run=first
    )
    assert (server.chats, outcome.result.status) == ([], "judged")
    edited = pack({"prompt": "One", "reference": "Oak"}, "Zwei", *FOUR[2:])
    outcome = work.evaluate_here(run="new", pack=edited, from_run=work.bundle)
    assert [len(server.seen(kind)) for kind in ("answer", "verdict", "report")] == [1, 2, 1]
    assert (outcome.result.status, outcome.result.judge) == ("judged", "judge")
    server.chats.clear()
    work.evaluate_here(run="unjudged", pack=pack("Eins"), from_run=first, no_judge=True)
    assert server.seen("verdict") == []


def test_a_judge_that_is_away_fails_only_a_run_that_needs_it_and_a_resume_makes_up_for_it(work, server):
    judged(work, server)
    first = work.bundle
    server.models.remove("judge")
    assert work.evaluate_here(run="same", from_run=first).failures == []
    [failure] = work.evaluate_here(run="new", pack=pack(*FOUR, "Five"), from_run=first).failures
    assert "not all of them are judged" in str(failure)
    server.models.append("judge")
    outcome = work.evaluate_here(run="new", resume=work.bundle)
    assert (outcome.failures, len(server.seen("verdict"))) == ([], 1)


def test_a_plain_resume_judges_if_the_run_was_started_with_a_judge(work, server):
    server.answer = lambda chat: error(500)
    judged(work, server)
    server.answer = lambda chat: "Oak"
    assert work.evaluate_here(resume=work.bundle).result.status == "judged"


def test_named_models_replace_the_runs_and_one_that_it_had_is_reused(work, server):
    work.evaluate_here(server, pack=pack("One"), models=["small", "big"])
    first, _ = work.bundle, asked(server)
    work.evaluate_here(server, "new", models=["big", "judge"], from_run=first)
    assert [chat.model for chat in server.seen("answer")] == ["judge"]
    assert [row["model"] for row in work.rows("responses")] == ["big", "judge"]


def test_from_other_hardware_only_the_text_is_kept(work, server):
    work.evaluate_here(server, pack=pack("One"))
    first = work.bundle
    manifest = json.loads((first / "bundle.json").read_text())
    (first / "bundle.json").write_text(json.dumps(manifest | {"host": {"chip": "Another"}}))
    work.evaluate_here(run="new", from_run=first)
    [row] = work.rows("responses")
    assert (row["response_text"][:5], row["ttft_s"], row["peak_rss_mb"], row["t_start"]) == (
        "small",
        None,
        None,
        None,
    )
    assert work.rows("resources") == work.rows("loads") == []


def test_a_released_bundle_is_a_source_though_it_stores_no_hashes(work):
    source = next(RELEASED.rglob("bundle.json")).parent
    first = shutil.copytree(source, work.path / "runs" / "released")
    work.evaluate_here(
        run="new", pack=(first / "pack.yaml").read_text() + "\n# edited\n", from_run=first, no_judge=True
    )
    assert [row["reused_from"] for row in work.rows("responses")] == ["released"] * 32
    assert len(work.rows("judgements")) == 32


def test_an_imported_runs_addresses_are_never_used(work, server):
    work.evaluate_here(server, pack=pack("One"))
    first = work.bundle
    (first / "imported").touch()
    server.log.clear()
    work.evaluate_here(run="same", from_run=first)
    with pytest.raises(Refused, match="was imported"):
        work.evaluate_here(run="new", pack=pack("Two"), from_run=work.bundle)
    assert server.log == []
    with ScriptedServer() as own:
        work.evaluate_here(own, "new", pack=pack("One", "Two"), from_run=first, same_model=True)
        assert asked(own) == ["Two"]


PROMPTS = 'categories: [{id: A, prompts: [{id: P, prompt: "Grüß 🌳"}]}]'
VARIANTS = "prompt_variants:\n  - id: old  # mine\n    system_prompt: |\n      Be brief.\n      # Really.\n"


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff# Ä 🌳\nid: p\n{PROMPTS}",
        f"id: p  # 🌳\n{VARIANTS}\n# Kept.\n{PROMPTS}\n",
        f"id: p  # 🌳\n{VARIANTS}\n# Kept.\n{PROMPTS}\n".replace("\n", "\r\n"),
        f"---\nid: p\n{PROMPTS}\n{VARIANTS}",
        f"  id: p\n  prompt_variants: [{{id: old}}]\n  {PROMPTS}",
        json.dumps(pack("Ü"), ensure_ascii=False),
        json.dumps(pack("Ü", prompt_variants=[{"id": "old"}]), indent=2),
    ],
)
@pytest.mark.parametrize("system_prompt", ["null", 'Say "hi":\n  # 🌳\n- yes'])
def test_a_system_prompt_joins_a_pack_however_that_is_written(text, system_prompt):
    before = parse_pack(text, "pack.yaml")
    after = with_system_prompts(before, {"1.10": system_prompt})
    assert after.prompt_variants[:-1] == before.prompt_variants
    assert (after.variants["1.10"].system_prompt, after.prompts) == (system_prompt, before.prompts)
    assert ("# Kept." in after.text) == ("# Kept." in text)


def test_a_system_prompt_in_a_guessed_encoding_gets_a_warning(work, server):
    (work.path / "ru.txt").write_bytes("Отвечай кратко.".encode("cp1251"))
    asked = ("--pack=starter", "--only=A1", "--url", server.url, "--model=small")
    said = work.run("eval", *asked, "--system-prompt=ru.txt", "--run-dir=runs/run").said
    assert "ru.txt is not UTF-8, and was read as Windows-1251" in said
    assert "Отвечай кратко." in (work.bundle / "pack.yaml").read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_system_prompt_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "höflich.txt").write_bytes("Grüße „höflich“.\r\nImmer.\r\n".encode(encoding))
    assert read_system_prompts([tmp_path / "höflich.txt"], Progress()) == {
        "höflich": "Grüße „höflich“.\nImmer."
    }
