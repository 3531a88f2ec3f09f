"""The reports that each cell still lacks, and a report by the rubric."""

from touchstone.analysis import Answer, Cell, Result
from touchstone.analysis.assemble import redo_began
from touchstone.analysis.fingerprints import report_fingerprint
from touchstone.analysis.verdict import enough_for_report
from touchstone.judge.cases import exchange_text
from touchstone.judge.client import JudgeClient, Reading, tokens_of
from touchstone.judge.replies import PartlyReadable, ReportReply, read_report
from touchstone.judge.report_request import report_request, report_schema
from touchstone.judge.verdicts import Judging
from touchstone.records import ModelReport

REPLY_TOKENS_PER_DIMENSION = 150
BUDGET_WHERE_UNKNOWN_TOKENS = 24_000
_MOST_SHRINKS = 5


def pending_passes(result: Result, passes: int) -> list[tuple[Cell, int]]:
    """Every cell's first pass before any second, so that a stopped job leaves the most reports."""
    since = redo_began(result.bundle, result.judge) or 0
    ready = [cell for cell in result.cells if enough_for_report(cell.counts.scored, cell.counts.planned)]
    done = {
        (cell, report.pass_index)
        for cell in ready
        if not cell.report_outdated
        for report in cell.holistic.reports
        if not report.error and (report.ts or 0) >= since
    }
    return [(cell, index) for index in range(passes) for cell in ready if (cell, index) not in done]


def report_on(client: JudgeClient, judging: Judging, cell: Cell, pass_index: int) -> ModelReport:
    def text_of(answer: Answer) -> str:
        response = judging.bundle.full_response(answer.key)
        return exchange_text(response) if response else ""

    pack = judging.pack
    dimension_ids = [dimension.id for dimension in pack.dimensions]
    budget = (
        client.budget_tokens(REPLY_TOKENS_PER_DIMENSION * len(dimension_ids)) or BUDGET_WHERE_UNKNOWN_TOKENS
    )
    reading: Reading[ReportReply] = Reading(error="the flagged verdicts alone do not fit the judge's context")
    saw = None
    for _ in range(_MOST_SHRINKS):
        request = report_request(pack, cell.answers, text_of, budget, pass_index)
        if request is None:
            break
        saw = request.saw
        reading = client.read(
            request.messages,
            report_schema(pack),
            lambda text, cut: read_report(text, dimension_ids, cut_off=cut),
        )
        if reading.reason != "too_long":
            break
        budget = tokens_of(request.messages) // 2
    # A K.-o. dimension that was scored still counts when another is missing.
    reply = reading.value or (
        reading.fault.part if isinstance(reading.fault, PartlyReadable) else ReportReply()
    )
    return ModelReport(
        **reading.transcript,
        judge=judging.judge,
        shown_sha256=report_fingerprint(pack, cell.answers),
        model=cell.model,
        variant=cell.variant,
        pass_index=pass_index,
        dim_scores=reply.scores,
        dim_rationales=reply.rationales,
        saw=saw,
    )
