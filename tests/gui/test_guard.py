import os
import shutil

import pytest

from tests.support.bundles import make_pack, worked_example
from tests.support.gui import text_of

OVERRIDE = {"model": "m", "variant": "none", "prompt_id": "A1", "score": 5}


@pytest.mark.parametrize("host", ["evil.example", "localhost.evil.example", "127.0.0.1.evil.example:80", ""])
def test_a_foreign_host_reads_nothing(gui, runs, host):
    worked_example(runs / "secret-run")
    refused = gui.get("/", headers={"Host": host})
    assert refused.status_code == 400
    assert "secret-run" not in refused.text


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_write_from_another_site_changes_nothing(gui, runs, headers):
    run = worked_example(runs / "r")
    assert gui.post("/result/r/override", data=OVERRIDE, headers=headers).status_code == 403
    assert not (run / "overrides.jsonl").exists()


def test_the_page_itself_and_a_script_may_write(gui, runs):
    worked_example(runs / "r")
    own = {"Origin": str(gui.base_url), "Sec-Fetch-Site": "same-origin"}
    assert [gui.post("/result/r/override", data=OVERRIDE, headers=h).status_code for h in (own, {})] == [
        303,
        303,
    ]


@pytest.mark.parametrize("address", ["/", "/missing", "/static/base.css"])
def test_no_response_can_be_framed_or_load_from_elsewhere(gui, address):
    headers = gui.get(address).headers
    policy = dict(rule.split(" ", 1) for rule in headers["Content-Security-Policy"].split("; "))
    assert (policy["default-src"], policy["frame-ancestors"], policy["script-src"]) == (
        "'none'",
        "'none'",
        "'self'",
    )
    assert "access-control-allow-origin" not in headers


@pytest.mark.parametrize("name", ["%2e%2e", "..%2foutside", "..%5coutside", "link", "%00", "x" * 300])
@pytest.mark.parametrize("page", ["result", "compare", "judges", "review"])
def test_a_name_outside_the_runs_folder_is_not_found(gui, runs, page, name):
    (runs / "link").symlink_to(worked_example(runs.parent / "outside"))
    assert gui.get(f"/{page}/{name}").status_code == 404


@pytest.mark.parametrize("query", ["axis=colour", "cost=price", "judge=nobody"])
def test_a_bad_parameter_is_refused_with_a_page(gui, runs, query):
    worked_example(runs / "r")
    refused = gui.get(f"/compare/r?{query}")
    assert refused.status_code == 422
    assert "That did not work" in text_of(refused)


@pytest.mark.parametrize(
    ("name", "typed"), [("max_memory", "lots"), ("min_speed", "-1"), ("max_memory", "nan")]
)
def test_a_bad_limit_comes_back_in_its_field(gui, runs, name, typed):
    worked_example(runs / "r")
    refused = gui.get("/compare/r", params={name: typed})
    assert (refused.status_code, f'value="{typed}"' in refused.text) == (422, True)


def test_packs_are_shown_from_the_working_folder_and_the_package_only(gui, runs, tmp_path_factory):
    outside = tmp_path_factory.mktemp("elsewhere") / "far.yaml"
    outside.write_text(make_pack().text, encoding="utf-8")
    shutil.copy(outside, runs.parent / "near pack.yaml")
    (runs.parent / "link.yaml").symlink_to(outside)
    assert "Sample pack" in text_of(gui.get("/packs/near%20pack.yaml"))
    assert "Neurodivergenz-Assistent" in text_of(gui.get("/packs/packs/ndassist.yaml"))
    for named in (outside.as_posix(), os.path.relpath(outside).replace("/", "%2f"), "link.yaml", "a%00.yaml"):
        assert gui.get(f"/packs/{named}").status_code == 404


@pytest.mark.parametrize("content", ["endpoint: {api_key: hunter2}", "hunter2: [", "id: hunter2"])
def test_a_file_that_is_no_pack_gives_nothing_away(gui, runs, content):
    (runs.parent / "config.yaml").write_text(content, encoding="utf-8")
    refused = gui.get("/packs/config.yaml")
    assert refused.status_code == 404
    assert "hunter2" not in refused.text
