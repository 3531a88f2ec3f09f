"""Splits reasoning that a server left inside the content from the answer."""

import re
from typing import NamedTuple

_TAGS = "think|thinking|thought|reasoning|seed:think"
_OPENING = re.compile(rf"\s*(?:<({_TAGS})>|\[THINK\]|◁think▷|<\|channel>thought)", re.IGNORECASE | re.ASCII)
_CLOSINGS = {"[think]": "[/THINK]", "◁think▷": "◁/think▷", "<|channel>thought": "<channel|>"}
# Code is matched first so that a tag quoted in it is passed over.
_CODE_OR_TAG = re.compile(r"```.*?```|`[^`\n]*`|(</?think>|\[/?THINK\])", re.DOTALL)
_HARMONY_START = re.compile(
    r"\s*(?:<\|start\|>assistant)?<\|channel\|>(?:(?:analysis|commentary)<\|message\|>|(?=final))"
)
_HARMONY_FINAL = re.compile(
    r"(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>final[^<]*(?:<\|constrain\|>\w*)?<\|message\|>"
)
_HARMONY_END = re.compile(r"<\|(?:return|end)\|>\s*\Z")


class Split(NamedTuple):
    reasoning: str
    answer: str
    answer_from: int  # its index in the content


def _at(content: str, reasoning: str, index: int) -> Split:
    answer = content[index:].lstrip()
    return Split(reasoning.strip(), answer, len(content) - len(answer))


def _harmony(content: str, start: re.Match[str]) -> Split:
    if not (final := _HARMONY_FINAL.search(content)):
        return _at(content, content[start.end() :], len(content))
    split = _at(content, content[start.end() : final.start()], final.end())
    return split._replace(answer=_HARMONY_END.sub("", split.answer))


def split_reasoning(content: str) -> Split:
    """A block that never closes leaves no answer."""
    if opening := _OPENING.match(content):
        closing = f"</{opening[1]}>" if opening[1] else _CLOSINGS[opening[0].strip().lower()]
        end = re.compile(re.escape(closing), re.IGNORECASE).search(content, opening.end())
        stop, resume = end.span() if end else (len(content), len(content))
        return _at(content, content[opening.end() : stop], resume)
    if start := _HARMONY_START.match(content):
        return _harmony(content, start)
    if content.startswith("analysis") and (index := content.find("assistantfinal")) > 0:
        return _at(content, content[len("analysis") : index], index + len("assistantfinal"))
    if "</think>" in content or "[/THINK]" in content:
        # The chat template opened the block, so only its end shows. A whole pair is the answer's own.
        first = next((match for match in _CODE_OR_TAG.finditer(content) if match[1]), None)
        if first and "/" in first[1]:
            return _at(content, content[: first.start()], first.end())
    return Split("", content, len(content) - len(content.lstrip()))
