import pytest

pytest_plugins = ["tests.support.commands", "tests.support.real"]


@pytest.fixture(autouse=True)
def english_and_no_servers(monkeypatch):
    """No test depends on the machine's locale or looks at the usual ports."""
    monkeypatch.setenv("TOUCHSTONE_LANG", "en")
    monkeypatch.setenv("TOUCHSTONE_SERVERS", "")
