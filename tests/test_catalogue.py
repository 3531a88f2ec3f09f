import re
from pathlib import Path
from string import Formatter

import pytest

import touchstone
from touchstone.i18n import CATALOGUE_DIR, LANGUAGES, catalogue, language, speaking, t

AREAS = sorted(path.stem for path in CATALOGUE_DIR.glob("*.toml"))
SOURCES = [p for p in Path(touchstone.__file__).parent.rglob("*") if p.suffix in (".py", ".html")]


def placeholders(entry):
    forms = [entry] if isinstance(entry, str) else entry
    return {name for form in forms for _, name, _, _ in Formatter().parse(form) if name}


@pytest.mark.parametrize("area", AREAS)
def test_every_entry_has_both_languages_with_the_same_placeholders(area):
    for name, entry in catalogue(area).items():
        assert tuple(entry) == LANGUAGES, name
        assert placeholders(entry["en"]) - {"n"} == placeholders(entry["de"]) - {"n"}, name


def test_every_key_that_the_source_names_is_in_the_catalogue():
    call = re.compile(
        r"""\b(?:t|Message|Refused|WorkFailed|Busy|NotFound|Invalid)\(\s*["'](\w+)\.(\w+)["']\s*[,)]"""
    )
    named = {key for path in SOURCES for key in call.findall(path.read_text(encoding="utf-8"))}
    assert len(named) > 300
    assert [(area, name) for area, name in named if name not in catalogue(area)] == []


@pytest.mark.parametrize(
    ("env", "chosen"),
    [
        ({"LANG": "de_AT.UTF-8"}, "de"),
        ({"LANG": "de_DE", "TOUCHSTONE_LANG": "en"}, "en"),
        ({"LANG": "fr_FR"}, "en"),
    ],
)
def test_the_language_follows_our_variable_and_then_the_locale(monkeypatch, env, chosen):
    for name in ("TOUCHSTONE_LANG", "LC_ALL", "LC_MESSAGES"):
        monkeypatch.delenv(name, raising=False)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert language() == chosen


def test_german_numbers_have_decimal_commas_and_names_keep_their_points():
    with speaking("de"):
        assert (
            t("compare.speed", a="qwen2.5", b="b", speed_a=12.5, speed_b=3.0)
            == "qwen2.5 erzeugt 12,5 tok/s, b 3,0."
        )
