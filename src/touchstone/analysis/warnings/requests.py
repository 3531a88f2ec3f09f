"""What went wrong with requests, or could not be measured in them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from touchstone.analysis.verdict import some
from touchstone.i18n import Message
from touchstone.records import EvalResponse

_ERROR_CHARS_SHOWN = 160
_MARKED = (
    "prompt_cut",
    "context_full",
    "tokens_estimated",
    "buffered_stream",
    "prompt_cache",
    "model_renamed",
)
_DERIVED: dict[str, Callable[[EvalResponse], bool]] = {
    "failed_requests": lambda row: not row.ok and row.error_kind != "wrong_model",
    "wrong_model": lambda row: row.error_kind == "wrong_model",
    "reasoning_only": lambda row: row.ok and row.content_empty and row.reasoning_chars > 0,
    "cut_off": lambda row: row.finish_reason == "length",
    "cold_start": lambda row: row.is_cold_start,
}


def warnings(rows: Sequence[EvalResponse]) -> Iterator[Message]:
    found = {code: list(filter(applies, rows)) for code, applies in _DERIVED.items()}
    marked = defaultdict(list)
    for row in rows:
        for code in row.warnings:
            marked[code].append(row)
    for code, hits in (found | {code: marked[code] for code in _MARKED}).items():
        if hits:
            yield Message(
                f"warning.{code}",
                n=len(hits),
                total=len(rows),
                models=some(list(dict.fromkeys(row.model for row in hits))),
                prompts=some(list(dict.fromkeys(row.prompt_id for row in hits))),
                error=(hits[-1].error or "?")[:_ERROR_CHARS_SHOWN],
                served=hits[-1].served_model,
            )
