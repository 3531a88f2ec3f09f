"""Choices on the overview and the diff page apply at once."""

import pytest

from tests.support.browser import serious_findings
from tests.support.bundles import Contender, write_bundle

pytestmark = pytest.mark.browser


@pytest.fixture(autouse=True)
def two_runs(runs):
    write_bundle(runs / "old", [Contender(score=5, text="It is Oslo.")], date="2026-01-01T10:00:00")
    write_bundle(runs / "new", [Contender(score=3, text="It is Bergen.")], date="2026-02-01T10:00:00")


def test_another_sort_order_applies_without_searching(page, gui):
    page.goto(str(gui.base_url))
    assert page.locator(".run h2").all_inner_texts() == ["new", "old"]
    page.select_option("[name=sort]", "quality")
    page.wait_for_url("**sort=quality*")
    assert page.locator(".run h2").all_inner_texts() == ["old", "new"]


def test_choosing_two_runs_shows_their_changed_words_on_a_phone(page, gui):
    page.set_viewport_size({"width": 375, "height": 800})
    page.goto(f"{gui.base_url}/diff?old=old")
    page.select_option("[name=new]", "new")
    page.wait_for_url("**new=new*")
    assert [page.locator(tag).first.inner_text() for tag in ("del", "ins")] == ["Oslo.", "Bergen."]
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert serious_findings(page) == []
