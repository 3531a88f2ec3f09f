"""All that the released main offered is still there. It may grow, and nothing may leave it."""

import json
from pathlib import Path

import pytest

from tests.support.surface import surface

RELEASED = json.loads((Path(__file__).parent / "fixtures" / "surface.json").read_text(encoding="utf-8"))


def test_programs_written_against_the_release_keep_working(work, server):
    today = surface(work, server)
    gone = {
        kind: sorted(set(names) - set(today["offered"][kind])) for kind, names in RELEASED["offered"].items()
    }
    assert gone == {kind: [] for kind in gone}
    assert today["requests"] == RELEASED["requests"]
    numbers = RELEASED["format_1_numbers"]
    assert {path: today["format_1_numbers"].get(path) for path in numbers} == pytest.approx(numbers)
