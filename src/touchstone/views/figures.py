"""One home for number formats, in the reader's language. An unknown value is "n/a", never 0."""

from collections.abc import Callable

from touchstone.bundle import Host
from touchstone.i18n import number, t
from touchstone.records import MB_PER_GB
from touchstone.stats import Interval

Format = Callable[[float | None], str]


def _or_na(write: Callable[[float], str]) -> Format:
    return lambda value: t("term.na") if value is None else write(value)


def _seconds(value: float) -> str:
    if value < 0.1:
        return f"{number(value * 1000, '.0f' if value >= 0.01 else '.1f')} ms"
    return f"{number(value, '.2f' if value < 10 else ',.1f')} s"


def _memory(mb: float) -> str:
    return f"{number(mb, ',.0f')} MB" if abs(mb) < MB_PER_GB else f"{number(mb / MB_PER_GB, '.2f')} GB"


percent = _or_na(lambda value: t("term.pct", value=round(value, 1)))
whole_percent = _or_na(lambda value: t("term.pct", value=round(value)))
score = _or_na(lambda value: number(round(value, 2), "g"))
mean_score = _or_na(lambda value: number(value, ".2f"))
count = _or_na(lambda value: number(value, ",.0f"))
rate = _or_na(lambda value: f"{number(value, ',.1f' if value < 1000 else ',.0f')} tok/s")
seconds = _or_na(_seconds)
memory = _or_na(_memory)

# By the keys of a comparison's rows. Their names are the catalogue's `term.<key>`.
ROW_FORMATS: dict[str, Format] = {
    "quality": percent,
    "task_score": mean_score,
    "checks": percent,
    "decode": rate,
    "prefill": rate,
    "ttft": seconds,
    "ttft_p95": seconds,
    "e2e": seconds,
    "words": count,
    "ram": memory,
    "server_ram": memory,
    "footprint": memory,
    "gpu": memory,
    "system_ram": memory,
    "cpu_avg": whole_percent,
    "cpu": whole_percent,
    "cpu_per_answer": seconds,
    "cpu_per_1k": seconds,
    "load": seconds,
}


def span(interval: Interval | None, spec: str = ".2f") -> str:
    if interval is None:
        return t("term.na")
    low, high = (number(end, spec) for end in interval)
    return f"{low} … {high}" if interval[0] < 0 else f"{low}–{high}"


def percent_span(shares: Interval) -> str:
    return f"{number(100 * shares[0], '.0f')}–{whole_percent(100 * shares[1])}"


def p_value(p: float) -> str:
    return f"< {number(0.001, '.3f')}" if p < 0.001 else number(p, ".3f")


def verdict_word(verdict: str | None) -> str:
    return t(f"verdict.{verdict or 'not_judged'}")


def rating_word(rating: str | None) -> str:
    return t(f"term.rating_{rating or 'unchecked'}")


def hardware(host: Host) -> str:
    ram = f"{number(host.ram_gb, '.0f')} GB" if host.ram_gb else None
    return " · ".join(filter(None, (host.machine, host.chip, ram, host.gpu))) or t("term.na")
