"""`check-judge`."""

import textwrap
from collections.abc import Iterator

from touchstone.analysis.trust import JudgeCheck, Probe, Trial
from touchstone.i18n import t
from touchstone.views import figures
from touchstone.views.terminal.layout import BAD, GOOD, MIXED, OPEN, wrapped

EXAMPLES_SHOWN = 3
_EXCERPT_CHARS = 140


def _example(trial: Trial) -> Iterator[str]:
    call = trial.call
    given = t("text.unreadable") if call.score is None else figures.score(call.score)
    against = t("text.against", score=trial.against.score) if trial.against else ""
    yield from wrapped(f"{call.anchor}, {t(f'probe.case_{call.case}')}: {given} {against}", "    ", "      ")
    said = call.rationale or call.raw_reply or ""
    yield from wrapped(textwrap.shorten(said, _EXCERPT_CHARS, placeholder=" …"), "      │ ", "      │ ")


def _probe(probe: Probe) -> Iterator[str]:
    span = figures.span(probe.ci and (100 * probe.ci[0], 100 * probe.ci[1]), ".0f")
    counted = t("text.probe_count", hits=probe.hits, total=probe.total, span=span)
    if probe.gain is not None:
        counted = t("text.probe_gain", gain=probe.gain, total=probe.total)
    mark = {True: GOOD, False: BAD, None: OPEN}[probe.passed]
    yield from wrapped(f"{t(f'probe.{probe.name}')}: {counted if probe.total else t('term.na')}", f"{mark} ")
    for trial in probe.failures[:EXAMPLES_SHOWN] if probe.passed is not True else ():
        yield from _example(trial)


def check_lines(check: JudgeCheck) -> Iterator[str]:
    for probe in check.probes:
        yield from _probe(probe)
    yield ""
    mark = {"trusted": GOOD, "weak": MIXED, "unusable": BAD}[check.rating]
    yield from wrapped(
        t("judge.rated", judge=check.judge, rating=figures.rating_word(check.rating)), f"{mark} "
    )
    yield from wrapped(t(f"text.means_{check.rating}"), "  ")
