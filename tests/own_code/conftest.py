import pytest


@pytest.fixture(autouse=True)
def nothing_named_yet(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TOUCHSTONE_CACHE", str(tmp_path_factory.mktemp("cache")))
