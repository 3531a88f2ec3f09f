"""Chromium, driven by Playwright. Import the `browser` and `page` fixtures into a test module or conftest."""

import shutil
from contextlib import contextmanager

import pytest

from tests.support.real import unavailable


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        unavailable("Chromium is not on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program)
        try:
            yield launched
        finally:
            launched.close()


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Fails the test on a script error or a breach of the content security policy."""
    errors = []
    opened = browser.new_page(viewport={"width": 1280, "height": 900}, locale="en-GB")
    opened.on("pageerror", lambda error: errors.append(str(error)))
    opened.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    yield opened
    opened.close()
    assert errors == []


def serious_findings(page):
    """What axe finds serious or critical on the page as it stands."""
    from axe_playwright_python.sync_playwright import Axe

    violations = Axe().run(page).response["violations"]
    return [
        (found["id"], [node["html"][:160] for node in found["nodes"][:3]])
        for found in violations
        if found["impact"] in ("serious", "critical")
    ]
