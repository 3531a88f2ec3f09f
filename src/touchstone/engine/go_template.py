"""A model's Jinja chat template, rewritten as the Go template that gives Ollama the very same prompt.

The Jinja template is never parsed. It renders a chat of markers, and the text between those is the result.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from touchstone.engine.traits import ChatTemplate, TemplateRefusal

Turn = Mapping[str, Any]

_MARKER = "\ue000marker\ue000"


class _Joints(NamedTuple):
    """What a template writes around the texts of a chat."""

    opening: str  # with the system prompt
    after_question: str
    after_answer: str
    closing: str  # after the last question

    def around(self, turns: Sequence[Turn]) -> str:
        *earlier, last = turns
        after = {"user": self.after_question, "assistant": self.after_answer}
        said = (turn["content"] + after.get(turn["role"], "") for turn in earlier)
        return "".join([self.opening, *said, last["content"], self.closing])


def _joints(template: ChatTemplate, system: Sequence[Turn], variables: Mapping[str, Any]) -> _Joints:
    chat = [{"role": role, "content": _MARKER} for role in ("user", "assistant", "user")]
    pieces = template.render([*system, *chat], **variables).split(_MARKER)
    if len(pieces) != len(_Joints._fields):
        raise TemplateRefusal("it leaves out or repeats a turn")
    return _Joints(*pieces)


def _string(text: str) -> str:
    """A Go string, in which every character survives a Modelfile."""
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


def _written(text: str) -> str:
    return f"{{{{- {_string(text)} }}}}"


def _around_system(opening: str, system: str) -> str:
    before, _, after = opening.partition(system)
    return f"{_written(before)}{{{{ .System }}}}{_written(after)}"


def _opening(template: ChatTemplate, opening: str, system: str, variables: Mapping[str, Any]) -> str:
    """A system prompt that the Jinja template alters, as by trimming it, is written in as it came out."""
    if system:
        return _around_system(opening, system) if system in opening else _written(opening)
    marker = _MARKER.upper()
    try:
        told = _joints(template, [{"role": "system", "content": marker}], variables).opening
    except TemplateRefusal:  # the model takes no system prompt
        told = ""
    if marker not in told:
        return _written(opening)
    return (
        f"{{{{- if .System }}}}{_around_system(told, marker)}{{{{ else }}}}{_written(opening)}{{{{ end }}}}"
    )


def _start_of_chat(fixed: Sequence[Turn]) -> list[str]:
    """Ollama puts a Modelfile's turns before a call's. A call that brings them itself must get them once."""
    if not fixed:
        return ["{{- $chat := .Messages }}"]
    begins_again = f"and (eq $m.Content {_string(fixed[0]['content'])}) (gt (len $rest) {len(fixed)})"
    return [
        "{{- $chat := .Messages }}",
        "{{- range $i, $m := .Messages }}{{ $rest := slice $.Messages $i }}",
        f"  {{{{- if {begins_again} }}}}{{{{ $chat = $rest }}}}{{{{ end }}}}",
        "{{- end }}",
    ]


def go_template(template: ChatTemplate, messages: Sequence[Turn], variables: Mapping[str, Any]) -> str:
    """Raises TemplateRefusal unless the result gives these messages the prompt that `template` gives them."""
    count = next(index for index, turn in enumerate(messages) if turn["role"] != "system")
    system, turns = messages[:count], messages[count:]
    joints = _joints(template, system, variables)
    alternate = all(turn["role"] == ("user", "assistant")[i % 2] for i, turn in enumerate(turns))
    if not alternate or joints.around(turns) != template.render(messages, **variables):
        raise TemplateRefusal("it treats a turn by its place or its text")
    lines = [
        *_start_of_chat(turns[:-1]),
        _opening(template, joints.opening, "\n\n".join(turn["content"] for turn in system), variables),
        "{{- range $i, $m := $chat }}",
        f'  {{{{- if eq .Role "assistant" }}}}{{{{ .Content }}}}{_written(joints.after_answer)}',
        '  {{- else if eq .Role "user" }}{{ .Content }}',
        f"    {{{{- if gt (len (slice $chat $i)) 1 }}}}{_written(joints.after_question)}{{{{ end }}}}",
        "  {{- end }}",
        "{{- end }}",
        _written(joints.closing),
    ]
    return "\n".join(lines)


def trims_questions(template: ChatTemplate) -> bool:
    """Whether it takes the white space off a user's text, which a Go template cannot do."""
    padded = f" {_MARKER} "
    return padded not in template.render([{"role": "user", "content": padded}])
