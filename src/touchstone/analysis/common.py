"""What cells of one run or of several can be compared on, and what tells them apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from touchstone.analysis.cell import Cell
from touchstone.analysis.result import Result
from touchstone.analysis.scores import Basis
from touchstone.analysis.verdict import partial_reason
from touchstone.i18n import Message

RunCell = tuple[Result, Cell]


def runs_of(cells: Sequence[RunCell]) -> list[Result]:
    return list(dict.fromkeys(result for result, _ in cells))


def shared_prompts(results: Sequence[Result]) -> list[str]:
    """The ids of the prompts that all these runs asked and checked alike."""
    if len(results) < 2:
        return [id_ for result in results for id_ in result.prompt_ids]
    first, *others = (result.prompt_identities for result in results)
    return [id_ for id_, identity in first.items() if all(other.get(id_) == identity for other in others)]


@dataclass(frozen=True)
class CommonGround:
    basis: Basis | None  # None where their quality cannot be compared, or there is none
    prompts: frozenset[str]
    whole: bool  # all ran the same prompts of the same pack, so their reports can be compared too
    notes: list[Message]  # what was left out
    speed_drift: float = 0  # from one run to another

    @classmethod
    def of(cls, cells: Sequence[RunCell]) -> "CommonGround":
        results = runs_of(cells)
        prompts = frozenset(shared_prompts(results))
        if len(results) < 2:
            basis = results[0].basis if results else None
            doubted = basis == "checks" and results[0].judge_doubted
            return cls(basis, prompts, True, [Message("compare.checks_decide")] if doubted else [])
        asked = {id_ for result in results for id_ in result.prompt_ids}
        whole = prompts == asked and len({result.pack_content for result in results}) == 1
        basis = _basis(cells, prompts, whole=whole)
        notes = []
        if basis == "checks" and any(result.judge for result in results):
            doubted = any(result.judge_doubted for result in results)
            notes.append(Message("compare.checks_decide" if doubted else "compare.checks_in_common"))
        notes += [
            Message("compare.run_is_part", run=r.name, part=r.part_of_pack) for r in results if r.part_of_pack
        ]
        if basis and prompts != asked:
            notes.append(Message("compare.prompts_in_common", n=len(prompts), total=len(asked)))
        if basis is None and any(result.basis for result in results):
            notes.append(Message("compare.not_comparable"))
        return cls(basis, prompts, whole, notes, _drift_between_runs(cells))

    def scores(self, cell: Cell) -> dict[str, float]:
        return {id_: score for id_, score in cell.by_prompt(self.basis).items() if id_ in self.prompts}

    def why_unranked(self, cell: Cell) -> Message | None:
        """It is partial, in its own run or on the prompts in common, or it is not what its name says."""
        if cell.partial or cell.lacks_much_of(self.prompts):
            return partial_reason(cell)
        return Message("verdict.variant_dropped") if cell.variant_dropped else None


def _basis(cells: Sequence[RunCell], prompts: frozenset[str], *, whole: bool) -> Basis | None:
    if (prompts or whole) and all(a.scored_like(b) for a, b in combinations(runs_of(cells), 2)):
        return "judge"
    checked = any(a.has_checks and a.key.prompt_id in prompts for _, cell in cells for a in cell.answers)
    return "checks" if checked else None


def _drift_between_runs(cells: Sequence[RunCell]) -> float:
    """The widest change in the speed of a cell that several runs measured under the same conditions."""
    speeds = defaultdict(list)
    for result in runs_of(cells):
        for cell in result.cells:
            conditions = (
                result.hardware,
                cell.label,
                cell.quant,
                cell.engine,
                cell.engine_version,
                cell.cost.users,
            )
            if speed := cell.cost["decode"]:
                speeds[conditions].append(speed)
    return max((max(found) / min(found) - 1 for found in speeds.values()), default=0)


def labels_for(cells: Sequence[RunCell], axis: str | None = None) -> list[str]:
    """As short as tells them apart, and naming the axis. Across runs they begin with the run's name."""
    across = len(runs_of(cells)) > 1
    show_variant = axis == "variant" or len({cell.variant for _, cell in cells}) > 1
    show_model = axis != "variant" or len({cell.model for _, cell in cells}) > 1
    labels, seen = [], Counter[str]()
    for result, cell in cells:
        parts = [(across, result.name), (show_model, cell.model), (show_variant, cell.variant)]
        label = " · ".join(text for shown, text in parts if shown)
        seen[label] += 1  # two runs folders can hold the same name
        labels.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return labels
