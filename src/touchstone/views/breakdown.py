"""Where cells went wrong: by cause, by label and by field.

The terminal and Markdown get tables of text with a column for each cell, and the page lays out its own.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple, TypeVar, get_args

from touchstone.analysis import Cell, Result
from touchstone.analysis.causes import cause_words
from touchstone.analysis.field_scores import OPEN_STATES, FieldState, field_states
from touchstone.analysis.label_scores import Confusion, Instead, LabelScores
from touchstone.i18n import t
from touchstone.views import figures
from touchstone.views.groups import label_words

FEW_LABELS = 12  # a larger matrix is not read at a glance, so its commonest confusions lead
COMMONEST_CONFUSIONS = 10
STATE_TONES = {"right": "high", **dict.fromkeys(OPEN_STATES, "open")}
_OF_ONE_FIELD = ("wrong_value", "missing_field", "unsure")
_LEVEL_HEADING_CHARACTERS = 30  # of all labels together; more are turned on end

Key = TypeVar("Key")
Headings = Mapping[Cell, str]


class TextTable(NamedTuple):
    title: str
    rows: list[list[str]]  # the heading first
    note: str = ""


def count_range(counts: Iterable[int]) -> str:
    """The cells of a search have answered different numbers of prompts."""
    found = sorted(set(counts))
    return "–".join(map(figures.count, dict.fromkeys((found[0], found[-1]))))


def accuracy_key(result: Result) -> str:
    """What the share of passed labels or fields is called, as a key of the catalogue's `breakdown` area."""
    return "agreement" if result.shows_agreement else "accuracy"


def _summed(counts: Iterable[Mapping[Key, int]]) -> dict[Key, int]:
    """The commonest first."""
    total = Counter[Key]()
    for own in counts:
        total.update(own)
    return dict(total.most_common())


def causes_among(cells: Iterable[Cell]) -> dict[str, int]:
    return _summed(cell.failure_kinds for cell in cells)


def most_missed(cells: Iterable[Cell]) -> list[str]:
    """These cells' labels, by how often each was missed or wrongly given."""
    faults = defaultdict[str, float](float)
    for label, own in (entry for cell in cells if cell.labels for entry in cell.labels.per_label.items()):
        faults[label] += own.expected - own.right - own.open + own.wrongly_given
    return sorted(faults, key=lambda label: -round(faults[label], 6))


def field_names(cells: Iterable[Cell]) -> list[str]:
    return list(dict.fromkeys(name for cell in cells for name in cell.fields))


def states_among(cells: Iterable[Cell]) -> list[FieldState]:
    """The states that some field has."""
    seen = {state for cell in cells for own in cell.fields.values() for state in own.states}
    return [state for state in get_args(FieldState) if state in seen]


def _repeats_note(cells: Iterable[Cell]) -> str:
    repeated = any(len(cell.answers) > len(cell.answers_by_prompt) for cell in cells)
    return t("breakdown.repeats_note") if repeated else ""


def _estimate_note(cells: Iterable[Cell]) -> str:
    return t("breakdown.estimate_note") if any(cell.estimated for cell in cells) else ""


def _rows_note(cells: Collection[Cell]) -> str:
    return t("search.own_rows") if len(cells) > 1 and any(cell.scored_on for cell in cells) else ""


def label_notes(cells: Collection[Cell]) -> str:
    """What a constant answer would score, and what a reader must know to read these cells' figures."""
    scores = [cell.labels for cell in cells if cell.labels]
    labels, pct = next(iter(cells)).result.expected.label_baseline
    notes = [
        t("breakdown.baseline", labels=labels, pct=figures.percent(pct)),
        t("breakdown.sets_note") if any(own.has_sets for own in scores) else "",
        t("breakdown.open_note") if any(own.open for own in scores) else "",
        _estimate_note(cells),
        _repeats_note(cells),
        _rows_note(cells),
    ]
    return " ".join(filter(None, notes))


def field_notes(cells: Collection[Cell]) -> str:
    is_open = not set(OPEN_STATES).isdisjoint(states_among(cells))
    notes = t("text.range") if is_open else "", _estimate_note(cells), _repeats_note(cells), _rows_note(cells)
    return " ".join(filter(None, notes))


def tone_of(confusion: Confusion) -> str:
    return "low" if confusion.is_fault else "open" if confusion.got is Instead.OPEN else "high"


class Grid(NamedTuple):
    """A matrix of confusions. A number in a row is a run of empty places, of which a large one is full."""

    columns: list[str | Instead]
    rows: dict[str | Instead, list[Confusion | int]]

    @property
    def is_wide(self) -> bool:
        return sum(len(label_words(label)) for label in self.columns) > _LEVEL_HEADING_CHARACTERS


def grid_of(scores: LabelScores) -> Grid:
    given = {Instead.NONE, *(confusion.got for confusion in scores.matrix)}
    columns: list[str | Instead] = [*scores.per_label, *(instead for instead in Instead if instead in given)]
    place_of = {label: place for place, label in enumerate(columns)}
    filled = defaultdict(list)
    for confusion in sorted(scores.matrix, key=lambda confusion: place_of[confusion.got]):
        filled[confusion.expected].append(confusion)
    rows: dict[str | Instead, list[Confusion | int]] = {}
    for expected in (label for label in columns if label in filled):
        row, reached = rows.setdefault(expected, []), 0
        for confusion in filled[expected]:
            row += [place_of[confusion.got] - reached, confusion]
            reached = place_of[confusion.got] + 1
        rows[expected] = [run for run in (*row, len(columns) - reached) if run]
    return Grid(columns, rows)


def _table(
    title: str, head: list[str], rows: list[list[str]], most: int | None, note: str = ""
) -> Iterator[TextTable]:
    left_out = len(rows) - len(rows[:most])
    notes = (t("breakdown.more", n=left_out) if left_out else "", note)
    if rows:
        yield TextTable(title, [head, *rows[:most]], " ".join(filter(None, notes)))


def _counted_rows(counts: list[Mapping[Key, int]], name: Callable[[Key], object]) -> list[list[str]]:
    return [[str(name(key)), *(figures.count(own.get(key, 0)) for own in counts)] for key in _summed(counts)]


def cause_tables(headings: Headings) -> Iterator[TextTable]:
    rows = _counted_rows([cell.failure_kinds for cell in headings], cause_words)
    if len(rows) > 1:
        rows.append([t("breakdown.all_failed"), *(figures.count(cell.counts.failed) for cell in headings)])
    note = t("search.all_rows") if any(cell.scored_on for cell in headings) else ""
    return _table(t("breakdown.causes"), [t("breakdown.cause"), *headings.values()], rows, None, note)


def _precision_and_recall(scores: LabelScores, label: str) -> str:
    if (own := scores.per_label.get(label)) is None:
        return "–"
    return f"{figures.percent(own.precision)} / {figures.percent_range(own.recall)}"


def label_tables(headings: Headings, most: int | None) -> Iterator[TextTable]:
    """A table has at most `most` rows, and leads with the worst if it has more."""
    if not (labelled := {cell: cell.labels for cell in headings if cell.labels}):
        return
    heads, scores = [headings[cell] for cell in labelled], labelled.values()
    rows = [
        [
            t(f"breakdown.{accuracy_key(next(iter(labelled)).result)}"),
            *(figures.percent_range(own.accuracy.ends) for own in scores),
        ],
        [t("breakdown.macro_f1"), *(figures.percent_range(own.macro_f1) for own in scores)],
    ]
    if any(own.open for own in scores):
        rows.append([t("breakdown.open"), *(figures.count(own.open) for own in scores)])
    yield from _table(t("breakdown.labels"), ["", *heads], rows, None, label_notes(labelled))
    rows = _counted_rows([own.confusions for own in scores], lambda pair: " → ".join(map(label_words, pair)))
    head = [f"{t('breakdown.expected')} → {t('breakdown.given')}", *heads]
    yield from _table(t("breakdown.confusions"), head, rows, most)
    sizes = {
        label: count_range(own.per_label[label].n if label in own.per_label else 0 for own in scores)
        for label in dict.fromkeys(label for own in scores for label in own.per_label)
    }
    labels = most_missed(labelled) if len(sizes) > min(most or FEW_LABELS, FEW_LABELS) else list(sizes)
    rows = [
        [label, sizes[label], *map(partial(_precision_and_recall, label=label), scores)] for label in labels
    ]
    yield from _table(
        t("breakdown.per_label"), [t("breakdown.label"), t("breakdown.prompts"), *heads], rows, most
    )


def _fault_words(name: str, state: FieldState) -> str:
    words = t(f"breakdown.state_{state}")
    return t("breakdown.group_state", name=name, state=words) if state in _OF_ONE_FIELD else words


def _field_faults(cell: Cell) -> Counter[str]:
    """Answers by what is amiss. What holds for all of an answer's fields stands once, without their names."""
    faults = Counter[str]()
    for answer in cell.reported.answers:
        states = field_states(answer, cell.result.prompt(answer.key.prompt_id))
        worded = (_fault_words(name, state) for name, state in states.items() if state != "right")
        faults.update(dict.fromkeys(worded, 1))
    return faults


def field_tables(headings: Headings, most: int | None) -> Iterator[TextTable]:
    """As `label_tables`."""
    cells = [cell for cell in headings if cell.fields]
    head, names = [t("breakdown.field"), *(headings[cell] for cell in cells)], field_names(cells)
    figure = t(f"breakdown.{accuracy_key(cells[0].result)}") if cells else ""
    if most and len(names) > most:
        names.sort(key=lambda name: sum(c.fields[name].accuracy[1] for c in cells if name in c.fields))
    rows = [
        [name, *(figures.percent_range(c.fields[name].accuracy if name in c.fields else None) for c in cells)]
        for name in names
    ]
    yield from _table(t("breakdown.by_field", figure=figure), head, rows, most, field_notes(cells))
    rows = _counted_rows([_field_faults(cell) for cell in cells], str)
    yield from _table(t("breakdown.field_faults"), head, rows, most)
