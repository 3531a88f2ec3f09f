"""A result as Markdown: the bundle's scorecard, and a shorter form for a forum post."""

import re
from collections.abc import Iterator, Sequence

from touchstone.analysis import Cell, Result
from touchstone.analysis.compare import Comparison, compare_runs
from touchstone.i18n import Message, t
from touchstone.views import figures, phrases
from touchstone.views.plain_text import harmless

# An underscore inside a word is no markup, and model names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])")
_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def as_plain(text: object) -> str:
    """Text from models, judges and packs stays text, on one line."""
    return _MARKUP.sub(r"\\\g<0>", harmless(" ".join(str(text).split()))).translate(_HTML)


def markdown_table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [[as_plain(text) for text in row] for row in (head, *rows)]
    lines.insert(1, ["---"] * len(head))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def bullets(facts: dict[str, str]) -> str:
    return "\n".join(f"- **{name}:** {as_plain(text)}" for name, text in facts.items())


def _opening(result: Result) -> Iterator[str]:
    yield f"# {as_plain(result.name)}"
    yield bullets(phrases.provenance(result))
    head = [
        t(f"term.{key}")
        for key in ("model", "variant", "verdict", "quality", "checks", "decode", "server_ram")
    ]
    head.insert(4, t("text.answers"))
    rows = [
        [
            cell.model,
            cell.variant,
            figures.verdict_word(cell.verdict) + (f": {cell.reason}" if cell.verdict else ""),
            figures.percent(cell.quality_pct),
            t("term.scored_of", scored=cell.counts.scored, planned=cell.counts.planned),
            figures.percent(cell.checks_pct),
            figures.rate(cell.cost.decode_tps.median),
            figures.memory(cell.cost.peak_server_mb),
        ]
        for cell in result.cells
    ]
    yield markdown_table(head, rows)


def warning_blocks(warnings: Sequence[Message]) -> Iterator[str]:
    if warnings:
        yield f"## {t('term.warnings')}"
        yield "\n".join(f"- {as_plain(warning)}" for warning in warnings)


def _cell(result: Result, cell: Cell) -> Iterator[str]:
    yield f"## {as_plain(cell.label)}: {figures.verdict_word(cell.verdict)}"
    yield bullets(
        {name: phrases.SEPARATOR.join(parts) for name, parts in phrases.cell_facts(result, cell).items()}
    )
    known = {dimension.id: dimension for dimension in result.pack.dimensions} if result.pack else {}
    rows = [
        [
            f"{id_} {known[id_].name}" if id_ in known else id_,
            figures.score(known[id_].weight if id_ in known else None),
            figures.score(dimension.score),
            dimension.rationale or t("term.no_rationale"),
        ]
        for id_, dimension in cell.holistic.dimensions.items()
    ]
    if rows:
        yield markdown_table(
            [t(f"text.{key}") for key in ("dimension", "weight", "score", "rationale")], rows
        )


def _comparison(comparison: Comparison) -> Iterator[str]:
    if comparison.nothing_to_compare:
        return
    yield f"## {t('term.head_to_head')} ({as_plain(phrases.held_phrase(comparison))})"
    yield "\n".join(f"- {as_plain(sentence)}" for sentence in comparison.summary)
    yield markdown_table(
        ["", *(contender.label for contender in comparison.contenders)], phrases.head_to_head(comparison)
    )
    yield as_plain(t("text.marks"))


def scorecard_markdown(result: Result) -> str:
    cells = (block for cell in result.cells for block in _cell(result, cell))
    return "\n\n".join([*_opening(result), *warning_blocks(result.warnings), *cells]) + "\n"


def forum_markdown(result: Result) -> str:
    return (
        "\n\n".join(
            [*_opening(result), *_comparison(compare_runs([result])), *warning_blocks(result.warnings)]
        )
        + "\n"
    )
