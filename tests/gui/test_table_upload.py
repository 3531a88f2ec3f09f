import pytest

from tests.support.forms import Form, field_errors
from tests.support.gui import text_of
from tests.support.logs import TOOLS, calling, jsonl, pair, said
from tests.support.table_files import parquet
from touchstone.pack import load_pack

TABLE = "Frage;Antwort\nWas ist 17 + 25?;42\nWo liegt der Dom von Köln?;Köln\n"


def upload(gui, name="Fragen 2026.csv", data=TABLE.encode("cp1252")):  # noqa: B008
    return gui.post("/tables", files={"table_file": (name, data)}, follow_redirects=True)


def save(gui, preview, **changes):
    return gui.post("/tables/save", data=Form(preview).changed(changes), follow_redirects=True)


def test_an_uploaded_and_a_pasted_table_give_the_same_pack(gui, runs, tmp_path):
    preview = upload(gui)
    assert "2 prompts" in text_of(preview)
    assert not (tmp_path / "packs").exists()
    assert "Saved in packs/Fragen-2026.yaml" in text_of(save(gui, preview))
    pasted = gui.post("/tables", data={"pasted": TABLE.replace(";", "\t")}, follow_redirects=True)
    save(gui, pasted)
    first, second = (load_pack(tmp_path / "packs" / f"{name}.yaml") for name in ("Fragen-2026", "questions"))
    assert [p.model_dump() for p in first.prompts.values()] == [
        p.model_dump() for p in second.prompts.values()
    ]
    assert "packs/questions.yaml 2 prompts 2 with checks" in text_of(gui.get("/packs"))
    assert list((runs / ".touchstone" / "uploads").iterdir()) == []


def test_an_uploaded_parquet_file_of_code_keeps_its_tests(gui, tmp_path):
    task = {
        "text": "Double a number.",
        "test_list": ["assert twice(4) == 8"],
        "test_setup_code": "import math",
    }
    save(gui, upload(gui, "tasks.parquet", parquet([task])))
    (prompt,) = load_pack(tmp_path / "packs" / "tasks.yaml").prompts.values()
    assert [check.tests for check in prompt.checks] == ["import math\nassert twice(4) == 8"]


def test_columns_that_were_not_understood_are_set_in_the_form(gui, tmp_path):
    preview = upload(gui, "t.csv", b"Stadt,Staat\nLima,Peru\nQuito,Ecuador\nOslo,Norwegen\n")
    assert "Set one to “prompt”" in text_of(preview)
    assert "--column" not in preview.text
    changes = {"role-1": "reference", "template": "In which country is {{Stadt}}?", "limit": "2"}
    preview = gui.get("/tables", params=Form(preview).changed(changes))
    save(gui, preview)
    prompts = list(load_pack(tmp_path / "packs" / "t.yaml").prompts.values())
    assert [(p.task.startswith("In which country is "), len(p.checks)) for p in prompts] == [(True, 1)] * 2


def test_no_pack_is_replaced_and_no_name_leaves_the_folder(gui, tmp_path):
    save(gui, upload(gui), name="ours")
    before, preview = (
        (tmp_path / "packs" / "ours.yaml").read_bytes(),
        upload(gui, "../../ours.csv", b"prompt\nHi\n"),
    )
    assert Form(preview)["name"] == "ours-2"
    assert "exists already" in field_errors(save(gui, preview, name="ours"))["name"]
    assert "name" in field_errors(save(gui, preview, name="../"))
    save(gui, preview, name="../up")
    assert sorted(path.name for path in (tmp_path / "packs").iterdir()) == ["ours.yaml", "up.yaml"]
    assert (tmp_path / "packs" / "ours.yaml").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("t.parquet", b"PAR1", "Parquet"),
        ("t.csv", b"", "holds no prompts"),
        ("t.xlsx", b"text", "not an Excel"),
    ],
)
def test_a_table_that_cannot_be_read_gets_its_cause(gui, name, data, cause):
    assert cause in text_of(upload(gui, name, data))


def test_a_form_without_a_table_and_a_faulty_pack_say_so(gui, tmp_path):
    (tmp_path / "faulty.yaml").write_text("id: x\ncategories: 3\n")
    reply = gui.post("/tables", data={"pasted": " "})
    assert "Choose a file" in field_errors(reply)["table_file"]
    assert "faulty.yaml, line 2" in text_of(reply)
    assert gui.get("/tables?table=../..").headers["location"] == "/packs"


def test_a_label_table_shows_its_prompt_with_the_labels_and_takes_a_second_role(gui, tmp_path):
    preview = upload(gui, "t.csv", b"text,category\nI paid twice,billing\nIt is broken,technical\n")
    assert text_of(preview).count("billing, technical") == 3
    assert "--column" not in preview.text
    save(gui, preview, **{"also-1": "category"})
    pack = load_pack(tmp_path / "packs" / "t.yaml")
    assert pack.labels == [category.id for category in pack.categories] == ["billing", "technical"]


def test_a_first_row_is_never_lost_silently(gui, tmp_path):
    preview = upload(gui, "t.csv", b"Peru,Lima\nChad,Ndjamena\n")
    preview = gui.get("/tables", params=Form(preview).changed({"role-0": "prompt"}))
    assert "The first row is taken as the header" in text_of(preview)
    preview = gui.get("/tables", params=Form(preview).changed({"header": "no"}))
    save(gui, preview, **{"role-0": "prompt", "role-1": "reference"})
    assert [p.task for p in load_pack(tmp_path / "packs" / "t.yaml").prompts.values()] == ["Peru", "Chad"]


def test_a_column_is_set_to_compete(gui, tmp_path):
    preview = upload(gui, "t.csv", b"question,expected,gpt-4o\nCapital of Peru?,Lima,Cusco\n")
    assert "set it to “answers that compete”" in text_of(preview)
    save(gui, gui.get("/tables", params=Form(preview).changed({"role-2": "contender"})))
    assert load_pack(tmp_path / "packs" / "t.yaml").prompts["P1"].given_answers["gpt-4o"].text == "Cusco"
    assert "gpt-4o" in text_of(gui.get("/config", params={"pack_path": "packs/t.yaml"}))


def test_a_log_is_uploaded_and_its_pack_can_be_read(gui, tmp_path):
    made = calling(("weather", {"city": "Oslo"}))
    log = [pair([said("user", "Oslo?"), made, said("tool", "<b>rain")], made, tools=TOOLS)]
    preview = upload(gui, "log.jsonl", jsonl(log).encode())
    assert ("the model you have now" in text_of(preview), "--column" in preview.text) == (True, False)
    assert "→ &lt;b&gt;rain" in save(gui, preview).text
    assert load_pack(tmp_path / "packs" / "log.yaml").current_model == "gpt-4o"
