"""The `python` check: the answer's code and the pack's tests, run in the sandbox."""

import re
import textwrap
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field

from touchstone.documents import Text
from touchstone.i18n import Message
from touchstone.pack.checks.base import Attempt, Check, CheckResult

if TYPE_CHECKING:
    from touchstone.sandbox import Outcome

# A fence that is never closed runs to the end, as in an answer that was cut off.
_FENCE = re.compile(
    r"(?:^|(?<=[:.] ))[ \t]*+(?P<marks>`{3,}+|~{3,}+)[ \t]*+(?P<language>[\w+#-]*+)[^\n`]*+\n"
    r"(?P<code>.*?)(?:(?P=marks)[`~]*+[ \t]*+$|\Z)",
    re.DOTALL | re.MULTILINE,
)
_INLINE = re.compile(r"(`++)(?:python\s)?([^`]++)\1")
_LANGUAGES = ("", "py", "py3", "python", "python3", "pycon", "ipython")
_KINDS = ("assertion", "error", "syntax_error", "no_code", "timeout", "memory", "unsupported", "broken_tests")


def code_blocks(answer: str) -> tuple[list[str], bool]:
    """The parts that may be Python, and whether they were fenced. The sandbox sorts out the rest."""
    answer = answer.replace("\r\n", "\n").strip("\n")
    if inline := _INLINE.fullmatch(answer.strip()):
        return [textwrap.dedent(inline[2]).strip()], True
    fences = [fence for fence in _FENCE.finditer(answer) if fence["code"].strip()]
    blocks = [fence["code"] for fence in fences if fence["language"].lower() in _LANGUAGES]
    outside = _FENCE.sub("", answer)
    if blocks and not re.search(r"^(?:def|class) \w+.*:$", outside, re.MULTILINE):
        return list(map(textwrap.dedent, blocks)), True
    return [textwrap.dedent(outside), *map(textwrap.dedent, blocks)], False


class Python(Check):
    """The answer's code, then `tests`, run to the end. With `code: false` only `tests` runs, on `answer`."""

    executes: ClassVar[bool] = True

    type: Literal["python"] = "python"
    tests: Text
    code: bool = True
    timeout_s: float = Field(default=10.0, gt=0, le=600)

    def run(self, attempt: Attempt) -> CheckResult:
        return self.restored(*self.execute(attempt.text))

    def execute(self, text: str) -> "Outcome":
        from touchstone.sandbox import run_tests

        blocks, fenced = code_blocks(text) if self.code else (None, False)
        return run_tests(blocks, fenced, self.tests, text, self.timeout_s)

    def restored(self, passed: bool | None, kind: str | None, evidence: str) -> CheckResult:
        if passed:
            return self.result(True)
        kind = kind if kind in _KINDS else "error"  # an imported run may hold anything
        detail = Message(f"check.python_{kind}", evidence=evidence, seconds=self.timeout_s)
        return self.result(passed, detail, kind=kind)

    @property
    def rule(self) -> Message:
        return Message("check.python_code" if self.code else "check.python_custom")
