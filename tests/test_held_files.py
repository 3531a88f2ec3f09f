"""Windows refuses to replace a file that is open elsewhere. A stand-in for that refusal shows the waiting."""

from pathlib import Path

import pytest

from touchstone.bundle.files import replace_file
from touchstone.errors import WorkFailed


@pytest.mark.parametrize("refusals", [2, 3])
def test_a_reader_is_waited_for_and_one_that_stays_leaves_the_old_file(tmp_path, monkeypatch, refusals):
    replace, left = Path.replace, list(range(refusals))

    def held_open(draft, target):
        if left:
            raise PermissionError(13, f"in use, {left.pop()} more times")
        return replace(draft, target)

    (file := tmp_path / "bundle.json").write_text("old")
    monkeypatch.setattr("touchstone.bundle.files._WAITS_FOR_READERS_S", (0, 0))
    monkeypatch.setattr(Path, "replace", held_open)
    if refusals == 2:
        replace_file(file, "new")
    else:
        with pytest.raises(WorkFailed):
            replace_file(file, "new")
    assert (file.read_text(), list(tmp_path.glob("*.tmp"))) == ("new" if refusals == 2 else "old", [])
