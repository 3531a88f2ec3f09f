"""A result's figures as short phrases, for the terminal and for Markdown."""

from touchstone.analysis import Cell, Result
from touchstone.analysis.compare import Comparison, Pair
from touchstone.i18n import number, t
from touchstone.views import figures

SEPARATOR = " · "


def judge_with_rating(result: Result) -> str:
    if result.judge is None:
        return t("verdict.not_judged")
    return f"{result.judge} ({figures.rating_word(result.rating)})"


def provenance(result: Result) -> dict[str, str]:
    manifest, pack = result.manifest, result.pack
    version = manifest.pack_version if manifest.pack_version is not None else pack and pack.version
    engines = dict.fromkeys(" ".join(filter(None, (c.engine, c.engine_version))) for c in result.cells)
    others = [judge for judge in result.judges if judge != result.judge]
    facts = {
        "term.pack": t(
            "text.pack", title=pack.title if pack else "", id=manifest.pack_id or "?", version=version or "?"
        ),
        "text.date": manifest.date,
        "term.hardware": figures.hardware(manifest.host),
        "term.engine": ", ".join(filter(None, engines)),
        "term.judge": judge_with_rating(result),
        "text.other_judges": ", ".join(others),
    }
    return {t(key): text.strip() for key, text in facts.items() if text}


def _quality(result: Result, cell: Cell) -> list[str]:
    if result.judge is None and not cell.counts.scored:
        return []
    span, counts = cell.holistic.quality_range, cell.counts
    quality = figures.percent(cell.quality_pct)
    parts = [
        t("text.over_passes", quality=quality, span=figures.span(span, ".3g"))
        if span and span[0] < span[1]
        else quality,
        cell.task_score
        and t("text.task_score", score=cell.task_score, span=figures.span(cell.task_score_ci, ".1f")),
        t("term.scored_of", scored=counts.scored, planned=counts.planned),
        counts.overridden and t("text.by_person", n=counts.overridden),
        result.judge and t("text.judge_rating", rating=figures.rating_word(result.rating)),
    ]
    return [part for part in parts if isinstance(part, str)]


def _speed(cell: Cell) -> list[str]:
    cost = cell.cost
    decode = figures.rate(cost.decode_tps.median)
    if cost.decode_tps.ci:
        decode += f" ({figures.span(cost.decode_tps.ci, '.1f')})"
    parts = [
        t("text.estimated", value=decode) if cost.tokens_estimated else t("text.decode", value=decode),
        f"TTFT {figures.seconds(cost.ttft_s.median)}",
        t("text.e2e", value=figures.seconds(cost.e2e_s.median)),
    ]
    return parts + ([t("text.load", value=figures.seconds(cost.load_s))] if cost.load_s is not None else [])


def _memory(cell: Cell) -> list[str]:
    cost = cell.cost
    parts = [t("text.server_rss", value=figures.memory(cost.peak_server_mb))]
    if cost.peak_footprint_mb:
        parts.append(t("text.footprint", value=figures.memory(cost.peak_footprint_mb)))
    if cost.peak_gpu_mb:
        method = t("term.gpu_process" if cost.gpu_method == "process" else "term.gpu_device")
        parts.append(f"GPU {figures.memory(cost.peak_gpu_mb)} ({method})")
    parts.append(t("text.system", value=figures.memory(cost.peak_sys_mb)))
    return parts + ([t("text.context", n=cost.context_tokens)] if cost.context_tokens else [])


def _cpu(cell: Cell) -> list[str]:
    cost = cell.cost
    average, peak = figures.whole_percent(cost.cpu_avg_pct), figures.whole_percent(cost.cpu_max_pct)
    parts = [
        t("text.system", value=t("term.na"))
        if cost.cpu_avg_pct is None
        else t("text.system_cpu", average=average, peak=peak)
    ]
    if cost.server_cpu_s_per_answer is not None:
        parts.append(t("text.cpu_per_answer", value=figures.seconds(cost.server_cpu_s_per_answer)))
    if cost.server_cpu_s_per_1k_tokens is not None:
        parts.append(t("text.cpu_per_1k", value=figures.seconds(cost.server_cpu_s_per_1k_tokens)))
    return parts


def cell_facts(result: Result, cell: Cell) -> dict[str, list[str]]:
    counts = cell.counts
    answers = [t("text.answered", ok=counts.ok, planned=counts.planned)]
    if counts.cut_off:
        answers.append(t("text.cut_off", n=counts.cut_off))
    if counts.checked:
        share, span = figures.percent(cell.checks_pct), figures.span(cell.checks_pct_ci, ".0f")
        answers.append(
            t(
                "text.checks_passed",
                passed=counts.checks_passed,
                checked=counts.checked,
                share=share,
                span=span,
            )
        )
    facts = {
        "quality": _quality(result, cell),
        "dimensions": [f"{id_} {figures.score(d.score)}" for id_, d in cell.holistic.dimensions.items()],
        "answers": answers,
        "speed": _speed(cell),
        "memory": _memory(cell),
        "cpu": _cpu(cell),
    }
    return {t(f"text.{key}"): parts for key, parts in facts.items() if parts}


def held_phrase(comparison: Comparison) -> str:
    return f"{t('term.variant' if comparison.axis == 'model' else 'term.model')}: {comparison.held}"


def head_to_head(comparison: Comparison) -> list[list[str]]:
    """Rows of text, a column for each contender. A winner is marked; `*` if a test backs it."""
    contenders = comparison.contenders
    table = [
        [
            t("term.verdict"),
            *(figures.verdict_word(c.cell.verdict) + " (K.-o.)" * c.cell.ko.fired for c in contenders),
        ]
    ]
    if any(contender.result.judge for contender in contenders):
        table.append([t("term.judge"), *(figures.rating_word(c.result.rating) for c in contenders)])
    entries = [
        (key, t(f"term.{key}"), comparison.rows[key], write) for key, write in figures.ROW_FORMATS.items()
    ]
    entries[1:1] = [
        (id_, f"  {id_}", row, figures.score)
        for id_, row in comparison.dimension_rows.items()
        if comparison.basis == "judge"
    ]
    for key, name, row, write in entries:
        by_checks = key == "quality" and comparison.basis == "checks"
        if key == "quality" and comparison.basis is None:
            unjudged = not any(contender.result.judge for contender in contenders)
            table.append([name, *(t("verdict.not_judged" if unjudged else "term.na") for _ in contenders)])
        elif key != "ram" and not by_checks and any(value is not None for value in row.values.values()):
            mark = {True: " *", False: " ~", None: " ·"}[row.firm]
            table.append(
                [name, *(write(value) + mark * (label == row.winner) for label, value in row.values.items())]
            )
    return table


def pair_phrase(pair: Pair, a: str, b: str) -> str:
    return t(
        "text.pair",
        a=a,
        b=b,
        diff=number(pair.diff, "+.2f"),
        span=figures.span(pair.ci),
        wins=pair.tally.wins,
        ties=pair.tally.ties,
        losses=pair.tally.losses,
        p=t("compare.p_tiny") if pair.p_holm < 0.001 else t("compare.p", p=pair.p_holm),
        word=t("text.distinguishable" if pair.distinguishable else "text.too_close"),
    )
