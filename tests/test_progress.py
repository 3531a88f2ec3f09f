"""The time that a stage says is left."""

from touchstone import progress
from touchstone.i18n import Message


def test_a_slow_first_answer_does_not_set_the_pace(monkeypatch):
    stage, left = progress.Stage("answering", Message("control.starting"), 110, 10), []
    for now in (60, 60.1, 64):
        monkeypatch.setattr(progress.time, "monotonic", lambda now=now: now)
        stage.advance(1)
        left.append(stage.left_s)
    assert left == [None, None, 2 * 97]
