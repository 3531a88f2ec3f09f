"""The one analysis of a run that the terminal, the GUI, the JSON and the exports all show, and its cells."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from touchstone.analysis.citations import CitationFinder
from touchstone.analysis.cost import Cost, measured_drift, speed_shifts
from touchstone.analysis.expected import ExpectedAnswers
from touchstone.analysis.field_scores import FieldFigures, field_scores
from touchstone.analysis.fingerprints import (
    content_fingerprint,
    functions_fingerprint,
    prompt_fingerprint,
)
from touchstone.analysis.judge_identity import method_of
from touchstone.analysis.label_scores import LabelScores, label_scores
from touchstone.analysis.reports import Holistic
from touchstone.analysis.scores import AWAITS_SCORE, BY_JUDGE, Basis, Scores
from touchstone.analysis.trust import JudgeCheck
from touchstone.analysis.verdict import (
    KnockOut,
    Rules,
    Verdict,
    enough_for_report,
    overall_verdict,
    quality_with_marks,
)
from touchstone.bundle import Bundle, Manifest
from touchstone.bundle.rounds import Rows
from touchstone.checks.function import FunctionCheck
from touchstone.errors import Refused
from touchstone.i18n import Message
from touchstone.pack import Pack, Prompt
from touchstone.pack.prompts import Variant
from touchstone.records import AnswerKey

FEWEST_TO_CONFIRM = 10
_JUDGING_MENDS = ("not_judged", "stale", "judge_failed", "untried")


@dataclass(frozen=True, slots=True)
class Points:
    """The sum behind quality %."""

    by_dimension: dict[str, float]  # score × weight
    total: float
    maximum: float


def open_words(causes: Counter[str], planned: int) -> Message | None:
    named = [Message(f"unscored.{cause}") for cause, _ in causes.most_common() if cause != AWAITS_SCORE]
    if not named:
        return Message("verdict.awaits_score", n=causes.total(), planned=planned) if causes else None
    return Message("verdict.open", n=causes.total() - causes[AWAITS_SCORE], planned=planned, causes=named)


@dataclass(eq=False)
class Cell(Scores):
    """One contender with one variant: everything that is known of it."""

    result: "Result" = field(repr=False)
    model: str
    variant: str
    quant: str | None
    engine: str | None
    engine_version: str | None
    holistic: Holistic
    ko: KnockOut
    cost: Cost
    variant_dropped: bool = False  # what sets its variant apart never reached the model
    only_settings_dropped: bool = False  # and that is `thinking` or `response_format`, which no app gets
    is_still_in: bool = False  # its search has given it no verdict, and has not stopped it either
    verdict: Verdict | None = field(init=False)
    reason: Message = field(init=False)

    def __post_init__(self) -> None:
        self.verdict, self.reason = overall_verdict(self.result.rules, self, self.holistic, self.ko)
        if self.sets_the_checks:
            self.verdict, self.reason = None, Message("replacing.no_verdict")

    @cached_property
    def held_out(self) -> Scores | None:
        """In a search, its answers to the prompts that took no part in choosing it."""
        log = self.result.bundle.search
        own = log.cells.get((self.model, self.variant)) if log else None
        if log is None or own is None or len(prompts := set(own.held_out)) < FEWEST_TO_CONFIRM:
            return None
        answers = [answer for answer in self.answers if answer.key.prompt_id in prompts]
        earlier = sum(start > own.reserved.start for start in log.tries)
        return Scores(answers, self.basis, earlier_tries=earlier) if answers else None

    @property
    def reported(self) -> Scores:
        return self.held_out or self

    @property
    def scored_on(self) -> Message | None:
        """In a search, the prompts that its score is from."""
        key = "search.on_confirmation" if self.held_out else "search.on_search"
        return Message(key, n=len(self.reported.answers_by_prompt)) if self.result.bundle.search else None

    @property
    def may_yet_confirm(self) -> bool:
        """Whether it is under the mark part of the way through its confirmation, and is not shown to be."""
        log, mark = self.result.bundle.search, self.result.pass_mark
        if log is None or mark is None or not (self.held_out and (passing := self.passing)):
            return False
        own = log.cells[self.model, self.variant]
        return len(own.held_out) < len(own.reserved) and passing.high < mark <= passing.ci[1]

    @property
    def is_decided(self) -> bool:
        """Whether it has answered enough for a verdict. A search stops most of its cells before that."""
        if (log := self.result.bundle.search) is None or self.held_out:
            return not self.may_yet_confirm
        own = log.cells.get((self.model, self.variant))
        return own is not None and len(own.searched) >= len(log.order)

    @property
    def label(self) -> str:
        return f"{self.model} · {self.variant}"

    @cached_property
    def is_given(self) -> bool:
        """Whether its answers come from a table or a log."""
        return any(entry.given and entry.label == self.model for entry in self.result.manifest.models)

    @cached_property
    def is_current(self) -> bool:
        """Whether it is the model that the user has now, which the others are to replace."""
        name = self.result.pack and self.result.pack.current_model
        return any(m.given and (m.id, m.label) == (name, self.model) for m in self.result.manifest.models)

    @property
    def sets_the_checks(self) -> bool:
        """Whether it passes them by construction."""
        return self.is_current and self.result.shows_agreement

    @property
    def is_agreement(self) -> bool:
        """Where the log itself is wrong, somebody has corrected its checks."""
        is_corrected = any(cell.is_current and cell.outcomes["wrong"] for cell in self.result.cells)
        return self._only_the_log_grades and not is_corrected

    @cached_property
    def _only_the_log_grades(self) -> bool:
        if not self.result.shows_agreement or self.result.manifest.checks or self.basis is BY_JUDGE:
            return False
        return all((a.has_checks or a.is_open or a.no_answer) and not a.override for a in self.answers)

    @property
    def engine_name(self) -> str:
        return " ".join(filter(None, (self.engine, self.engine_version)))

    @property
    def asked_as(self) -> Variant | None:
        return self.result.rubric.variants.get(self.variant) if self.result.rubric else None

    @property
    def system_prompt(self) -> str | None:
        return self.asked_as.system_prompt if self.asked_as else None

    @property
    def why_dropped(self) -> Message:
        return Message(
            "verdict.settings_dropped" if self.only_settings_dropped else "verdict.variant_dropped"
        )

    def drop_variant(self) -> None:
        """The cell's answers say nothing about the variant, so no gate may pass on them."""
        self.variant_dropped = True
        if not self.ko.fired:
            self.verdict, self.reason = "incomplete", self.why_dropped

    @property
    def verdict_word(self) -> Message:
        """Checks are a result even where no pass mark turns them into a verdict."""
        early = "still_in" if self.is_still_in else "stopped"
        blank = "not_judged" if self.basis is None else "no_mark" if self.is_decided else early
        blank = "current" if self.is_current else blank
        return Message(f"verdict.{self.verdict or blank}")

    @property
    def quality_pct(self) -> float | None:
        """The quality that the judge gave, whether or not that judge counts."""
        return self.holistic.quality_pct

    @cached_property
    def marked_quality_pct(self) -> float | None:
        """The quality with the marks and overrides that its report has not seen, where they move it."""
        return quality_with_marks(self, self.holistic)

    @property
    def points(self) -> Points | None:
        if (pack := self.result.rules.pack) is None:
            return None
        scores = self.holistic.dimensions
        given = {d.id: scores[d.id].score * d.weight for d in pack.dimensions if d.id in scores}
        return Points(given, sum(given.values()), 5 * sum(d.weight for d in pack.dimensions))

    @cached_property
    def categories(self) -> dict[str, Scores]:
        """The scores by category id, in the order of the prompts."""
        grouped = defaultdict(list)
        for answer in self.reported.answers:
            grouped[self.result.categories.get(answer.key.prompt_id, "")].append(answer)
        return {category: Scores(answers, self.basis) for category, answers in grouped.items()}

    @cached_property
    def labels(self) -> LabelScores | None:
        return label_scores(self.reported, self.result.pack) if self.result.pack else None

    @cached_property
    def fields(self) -> dict[str, FieldFigures]:
        return field_scores(self.reported, self.result.pack) if self.result.pack else {}

    @property
    def no_answer_note(self) -> Message | None:
        """How often the model gave no answer, which stands beside its score."""
        counts = self.counts
        return (
            Message("verdict.no_answer", n=counts.no_answer, planned=counts.planned)
            if counts.no_answer
            else None
        )

    @property
    def no_answer_remedies(self) -> list[Message]:
        return [Message(f"unscored.remedy_{kind}") for kind, _ in self.no_answer_kinds.most_common()]

    @property
    def open_note(self) -> Message | None:
        """How many answers are open and why, which stands beside the score."""
        missing = Counter(cause for answer in self.answers if (cause := answer.missing))
        return open_words(self.why_open(self.basis) if self.basis else missing, len(self.answers))

    @property
    def awaits_judge(self) -> bool:
        """Judging again could grade one of its answers."""
        grades = (a.grade_by("judge") for a in self.answers if a.stored and a.stored.state == "answered")
        return any(grade and grade.cause in _JUDGING_MENDS for grade in grades)

    @property
    def presumed(self) -> int:
        """How many of its answers rest on a judge for which only an older check vouches."""
        open_to_it = (a for a in self.answers if a.score or a.grade.by == "judge")
        return sum(grade.presumed for answer in open_to_it for grade in answer.grades)

    @property
    def awaits_report(self) -> bool:
        """The cell has no current report, and judging could give it one."""
        if not self.is_decided or (self.holistic.reports and not self.holistic.outdated):
            return False
        to_come = (None, *_JUDGING_MENDS, "deadline", "loop_guard")
        within_reach = sum(answer.unmarked.unscored_reason in to_come for answer in self.answers)
        return enough_for_report(within_reach, len(self.answers))


GradedBy = Literal["checks", "second_reader", "questions", "rubric"]
Status = Literal["running", "interrupted", "evaluated", "judged"]


@dataclass(eq=False)
class Result:
    bundle: Bundle
    judge: str | None  # whose scores these are
    judges: list[str]
    judge_check: JudgeCheck | None
    rules: Rules
    basis: Basis | None
    categories: dict[str, str]  # of each prompt that was run, in the pack's order; "" where nothing tells
    category: str | None  # the one that the cells are narrowed to
    citations: CitationFinder
    status: Status = "evaluated"
    cells: list[Cell] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.bundle.name

    @property
    def manifest(self) -> Manifest:
        return self.bundle.manifest

    @property
    def pack(self) -> Pack | None:
        return self.bundle.pack

    @property
    def rubric(self) -> Pack | None:
        return self.bundle.rubric

    def rows_of(self, key: AnswerKey) -> Rows | None:
        """What a search asked this for. None in an eval."""
        own = self.bundle.search.cells.get((key.model, key.variant)) if self.bundle.search else None
        return own.rows_of(key.prompt_id) if own else None

    def prompt(self, prompt_id: str) -> Prompt | None:
        """A prompt for reading. Where the pack is lost it is the rubric's, and a warning says so."""
        return self.rubric.prompts.get(prompt_id) if self.rubric else None

    @property
    def rating(self) -> str | None:
        """The judge's rating: "trusted", "weak" or "unusable"; None where it was not checked."""
        return self.judge_check.rating if self.judge_check else None

    @property
    def judge_method(self) -> str | None:
        return method_of(self.bundle, self.judge)

    @property
    def graded_by(self) -> GradedBy:
        if self.rules.judging == "usable":
            return "rubric" if self.rules.by_report else "questions"
        return "second_reader" if self.judge_usable else "checks"

    @property
    def judge_usable(self) -> bool:
        return self.rules.judging in ("usable", "second_reader")

    @property
    def judge_doubted(self) -> bool:
        """There is a judge, and its scores are shown but do not count."""
        return self.rules.judging == "unusable"

    @property
    def shows_agreement(self) -> bool:
        """Whether passing a check means agreeing with a log, whose replies are not known to be right."""
        return self.pack is not None and self.pack.checks_from_log

    @property
    def pass_mark(self) -> float | None:
        return self.rules.pass_mark

    @property
    def hardware(self) -> str:
        """A text that is equal for two runs whose costs can be compared."""
        host = self.manifest.host
        return repr(host.hardware if host.chip else host.machine)

    @cached_property
    def given_cells(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.is_given]

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(cell.model for cell in self.cells))

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(cell.variant for cell in self.cells))

    @cached_property
    def prompt_ids(self) -> list[str]:
        """The prompts that were run, in the pack's order."""
        return [id_ for id_, category in self.categories.items() if self.category in (None, category)]

    @property
    def category_names(self) -> dict[str, str]:
        """The names of the categories that were run, by id."""
        named = {category.id: category.name for category in self.rubric.categories} if self.rubric else {}
        return {id_: named.get(id_, id_) for id_ in (self.categories[prompt] for prompt in self.prompt_ids)}

    @property
    def part_of_pack(self) -> Message | None:
        """The note that stands wherever a run that left prompts out is listed."""
        sample, search = self.bundle.sample, self.bundle.search
        asked = len(search.prompts if search else self.categories)
        if sample and (sample.of is None or asked < sample.of):
            key = "verdict.sample" if sample.representative else "verdict.uneven_sample"
            size = Message(
                "verdict.sample_size_of" if sample.of else "verdict.sample_size", n=asked, total=sample.of
            )
            return Message(key, size=size)
        if self.pack is None or asked >= len(self.pack.prompts):
            return None
        return Message("verdict.part_of_pack", n=asked, total=len(self.pack.prompts))

    @cached_property
    def expected(self) -> ExpectedAnswers:
        """Of the prompts that the scores stand for. A search has drawn only some of them."""
        search = self.bundle.search
        return ExpectedAnswers(
            self.pack, search.order if search and self.category is None else self.prompt_ids
        )

    @cached_property
    def pack_content(self) -> str:
        """A text that is equal for two runs whose packs ask and score the same things."""
        if self.pack:
            functions = sorted(entry.logic_sha256 for entry in self.manifest.checks)
            return content_fingerprint(self.pack) + self._images_of(self.pack.prompts) + "".join(functions)
        return f"{self.manifest.pack_id} {self.manifest.pack_version}"

    @cached_property
    def prompt_identities(self) -> dict[str, str]:
        """For each prompt id, a text that is equal for two runs that asked and checked that prompt alike."""
        own = self.pack
        return {
            id_: prompt_fingerprint(own, id_) + functions_fingerprint(own, id_) + self._images_of([id_])
            if own and id_ in own.prompts
            else self.pack_content
            for id_ in self.prompt_ids
        }

    @cached_property
    def function_results(self) -> dict[tuple[str, str], list[float]]:
        """What the check functions made of each text, by its prompt and its hash, where all decided."""
        found = {}
        for answer in (a for cell in self.cells for a in cell.answers) if self.manifest.checks else ():
            own = [done for done in answer.checks if isinstance(done.check, FunctionCheck)]
            if answer.stored and own and all(done.passed is not None for done in own):
                values = sorted(float(bool(d.passed)) if d.share is None else d.share for d in own)
                found[answer.key.prompt_id, answer.stored.sha256] = values
        return found

    def _images_of(self, prompt_ids: Iterable[str]) -> str:
        """The hashes of these prompts' images, since a file can be replaced under its name."""
        names = (name for id_ in prompt_ids if (prompt := self.prompt(id_)) for name in prompt.images)
        return "".join(self.manifest.images.get(name, "") for name in names)

    @cached_property
    def speed_shifts(self) -> dict[str, tuple[float, float]]:
        rows = [stored.row for stored in self.bundle.answers.values()]
        if not self.bundle.search:
            return speed_shifts(rows)
        # A search asks one recipe after another, and a constraint or a long prefix slows decoding.
        by_recipe = (speed_shifts([row for row in rows if row.variant == id_]) for id_ in self.variants)
        return {model: ends for shifts in by_recipe for model, ends in shifts.items()}

    @cached_property
    def speed_drift(self) -> float | None:
        """The widest change in speed that the closing probes or any one model's answers showed."""
        within = [max(ends) / min(ends) - 1 for ends in self.speed_shifts.values()]
        probed = measured_drift(self.bundle.drift)
        return max(within if probed is None else [*within, probed], default=None)

    def select(self, model: str | None = None, variant: str | None = None) -> list[Cell]:
        if model is not None and model not in self.models:
            raise Refused("compare.unknown_model", name=model, known=self.models)
        if variant is not None and variant not in self.variants:
            raise Refused("compare.unknown_variant", name=variant, known=self.variants)
        return [c for c in self.cells if model in (None, c.model) and variant in (None, c.variant)]


def runs_of(cells: Iterable[Cell]) -> list[Result]:
    return list(dict.fromkeys(cell.result for cell in cells))
