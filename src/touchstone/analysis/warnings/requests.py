"""What went wrong with requests, or could not be measured in them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from touchstone.analysis.verdict import some
from touchstone.i18n import Message
from touchstone.records import EvalResponse

_ERROR_CHARS_SHOWN = 160
_OWN_WARNING = ("wrong_model", "tools_dropped", "no_vision", "system_role")  # kinds of error
# By catalogue key, whose last part is the warning's code. None: the rows that hold that code.
_APPLIES: dict[str, Callable[[EvalResponse], bool] | None] = {
    "warning.failed_requests": lambda row: not row.ok and row.error_kind not in _OWN_WARNING,
    "warning.wrong_model": lambda row: row.error_kind == "wrong_model",
    "request.tools_dropped": lambda row: row.error_kind == "tools_dropped",
    "request.tools_uncounted": None,
    "request.no_vision": lambda row: row.error_kind == "no_vision",
    "request.system_role": lambda row: row.error_kind == "system_role",
    "request.format_unenforced": None,
    "warning.reasoning_only": lambda row: row.ok and row.content_empty and row.reasoning_chars > 0,
    "warning.cut_off": lambda row: row.finish_reason == "length",
    "warning.cold_start": lambda row: row.is_cold_start,
    "request.under_load": lambda row: row.concurrency is not None,
    "request.reused_untimed": lambda row: row.reused_from is not None and row.t_start is None,
    "warning.prompt_cut": None,
    "warning.context_full": None,
    "warning.tokens_estimated": None,
    "warning.buffered_stream": None,
    "warning.prompt_cache": None,
    "warning.model_renamed": None,
}


def warnings(rows: Sequence[EvalResponse]) -> Iterator[Message]:
    marked = defaultdict(list)
    for row in rows:
        for code in row.warnings:
            marked[code].append(row)
    callers = {row.model for row in rows if row.tool_calls}  # one call shows that the tools arrive
    marked["tools_uncounted"] = [row for row in marked["tools_uncounted"] if row.model not in callers]
    for key, applies in _APPLIES.items():
        if hits := list(filter(applies, rows)) if applies else marked[key.partition(".")[2]]:
            yield Message(
                key,
                n=len(hits),
                total=len(rows),
                models=_distinct(row.model for row in hits),
                variants=_distinct(row.variant for row in hits),
                prompts=_distinct(row.prompt_id for row in hits),
                runs=_distinct(row.reused_from for row in hits),
                concurrency=max(row.concurrency or 1 for row in hits),
                error=(hits[-1].error or "?")[:_ERROR_CHARS_SHOWN],
                served=hits[-1].served_model,
            )


def _distinct(names: Iterable[str | None]) -> object:
    return some(list(dict.fromkeys(filter(None, names))))
