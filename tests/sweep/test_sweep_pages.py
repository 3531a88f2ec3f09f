import csv
import io

import pytest

from tests.support.gui import running_gui, text_of
from tests.support.server import ScriptedOllama
from touchstone.jobs.sweep import export_sweep

MODEL = "=<b>odd|name"


@pytest.fixture
def swept(work):
    with ScriptedOllama(models=[MODEL], context_tokens=1024, word_s=0.002) as ollama:
        where = ["--url", ollama.url, "--model", MODEL, "--run-dir", "runs/run"]
        work.run("sweep", *where, "--contexts", "128,512,2048")
    return work


def test_the_page_has_charts_and_a_json_twin_in_both_languages(swept):
    with running_gui(swept.bundle.parent) as gui:
        page = gui.get("/result/run", follow_redirects=True)
        assert page.url.path == "/sweep/run"
        assert page.text.count('<figure class="chart">') == 4
        assert page.text.count('class="whisker"') >= 4
        assert MODEL not in page.text
        assert MODEL in text_of(page)
        assert "2,048 past the server's context" in text_of(page)
        assert gui.get("/sweep/run.json").json() == swept.show()
        assert gui.get("/sweep/run/export.md").text == export_sweep(swept.bundle, ".md")
        assert "2.048 über dem Kontext" in text_of(gui.get("/sweep/run?lang=de"))
        assert gui.get("/sweep/other").status_code == 404


def test_exports_stand_alone_and_keep_names_as_text(swept):
    html = export_sweep(swept.bundle, ".html")
    assert html.count('<figure class="chart">') == 4
    assert 'href="/' not in html
    assert r"=&lt;b&gt;odd\|name" in export_sweep(swept.bundle, ".md")
    rows = list(csv.DictReader(io.StringIO("".join(export_sweep(swept.bundle, ".csv")))))
    assert [(row["model"], row["state"], bool(row["ttft_s_p50_low"])) for row in rows] == [
        (f"'{MODEL}", "measured", True),
        (f"'{MODEL}", "measured", True),
        (f"'{MODEL}", "past_context", False),
    ]
