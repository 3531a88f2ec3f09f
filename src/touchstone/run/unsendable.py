"""Parts of a request that never reach a model: its images, its tools or its system prompt.

The model is not scored for them. Once a part is known to fail, the requests that need it are not sent.
"""

import re

from touchstone.exchange import ChatRequest
from touchstone.records import AnswerKey, EvalResponse
from touchstone.run.session import ModelSession

# By the `error_kind` that is stored: the cause, and how servers and chat templates say it.
_CAUSES = {
    "no_vision": (
        "the model cannot read images",
        r"image input|multi-?modal|mmproj|support (for )?(image|vision)|only 'text' content",
    ),
    "tools_dropped": (
        "the server or its chat template does not pass tools to the model",
        r"not support (tool|function)|tool.choice requires|tools param requires|tool use is not",
    ),
    "system_role": (
        "the chat template takes no system prompt",
        r"system (role|message|prompt|instruction)s? (is |are )?not (supported|allowed)"
        r"|not support (the |a )?'?system|roles must alternate|only user and assistant roles",
    ),
}


def _parts_of(request: ChatRequest) -> list[str]:
    parts = {
        "no_vision": any(message.images for message in request.messages),
        "tools_dropped": request.tools,
        "system_role": request.messages[0].role == "system",
    }
    return [kind for kind, used in parts.items() if used]


class Unsendable:
    KINDS = tuple(_CAUSES)

    def __init__(self, session: ModelSession) -> None:
        self._session = session
        told = {"no_vision": session.facts.takes_images, "tools_dropped": session.facts.takes_tools}
        self._errors = {kind: _CAUSES[kind][0] for kind, takes in told.items() if takes is False}
        self._proven = {kind for kind, takes in told.items() if takes}
        self._counts_no_tools: bool | None = None

    def row_for(self, key: AnswerKey, request: ChatRequest) -> EvalResponse | None:
        """The failure of a request that is not worth sending."""
        if kind := next((kind for kind in _parts_of(request) if kind in self._errors), None):
            row = EvalResponse(**key._asdict(), ok=False, error=self._errors[kind], error_kind=kind)
            return self._session.stamped(row, request)
        return None

    def learn(self, request: ChatRequest, row: EvalResponse) -> EvalResponse:
        """The row, with the cause named if a part of its request did not arrive."""
        if not row.ok:
            for kind in _parts_of(request):
                cause, refusal = _CAUSES[kind]
                if row.error_kind != "context" and re.search(refusal, row.error or "", re.IGNORECASE):
                    return self._fail(row, kind, f"{cause} ({row.error})", request)
        elif request.messages[0].role == "system":
            self._proven.add("system_role")
        if row.tool_calls or any(tool.name in row.response_text for tool in request.tools):
            self._proven.add("tools_dropped")
        if row.ok and request.tools and "tools_dropped" not in self._proven:
            if self._counts_no_tools is None:
                self._counts_no_tools = self._session.counts_no_tools(request.tools)
            if self._counts_no_tools and self._session.server.engine:
                error = f"{_CAUSES['tools_dropped'][0]} (a prompt counts as many tokens with them as without)"
                return self._fail(row, "tools_dropped", error, request)
            if self._counts_no_tools:  # an unknown server may only estimate its counts
                row.warnings += ("tools_uncounted",)
        return row

    def _fail(self, row: EvalResponse, kind: str, error: str, request: ChatRequest) -> EvalResponse:
        # One prompt's own turns may be what a template refuses; that says nothing about the others.
        if kind != "system_role" or (kind not in self._proven and len(request.messages) == 2):
            self._errors[kind] = error
        row.ok, row.error, row.error_kind, row.ending = False, error, kind, None
        row.forget_timings()
        return row
