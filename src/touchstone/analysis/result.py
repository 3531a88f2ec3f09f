"""The one analysis of a run that the terminal, the GUI, the JSON and the exports all show."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from touchstone.analysis.cell import Cell
from touchstone.analysis.citations import CitationFinder
from touchstone.analysis.fingerprints import content_fingerprint
from touchstone.analysis.trust import JudgeCheck
from touchstone.bundle import Bundle, Manifest
from touchstone.errors import Refused
from touchstone.i18n import Message
from touchstone.pack import Pack

Status = Literal["running", "interrupted", "evaluated", "judged"]


@dataclass(eq=False)
class Result:
    bundle: Bundle
    status: Status
    judge: str | None  # whose scores these are
    judges: list[str]
    judge_check: JudgeCheck | None
    cells: list[Cell]
    citations: CitationFinder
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
    def rating(self) -> str | None:
        """The judge's: "trusted", "weak" or "unusable"; None where it was not checked."""
        return self.judge_check.rating if self.judge_check else None

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(cell.model for cell in self.cells))

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(cell.variant for cell in self.cells))

    @cached_property
    def prompt_ids(self) -> list[str]:
        """Those that were run, in the pack's order."""
        run = dict.fromkeys(answer.key.prompt_id for cell in self.cells for answer in cell.answers)
        known = [prompt_id for prompt_id in self.pack.prompts if prompt_id in run] if self.pack else []
        return list(dict.fromkeys([*known, *run]))

    @cached_property
    def categories(self) -> dict[str, str]:
        """Each prompt's category id, from the pack or else from the rows; "" where neither tells."""
        rows = (stored.row for stored in self.bundle.answers.values())
        recorded = {row.prompt_id: row.category or "" for row in rows}
        known = self.pack.category_of if self.pack else {}
        return {id_: known[id_].id if id_ in known else recorded.get(id_, "") for id_ in self.prompt_ids}

    @cached_property
    def pack_content(self) -> str:
        """Equal for two runs that asked and scored the same things."""
        if self.pack and not self.bundle.pack_is_substitute:
            return content_fingerprint(self.pack)
        return f"{self.manifest.pack_id} {self.manifest.pack_version}"

    def select(self, model: str | None = None, variant: str | None = None) -> list[Cell]:
        if model is not None and model not in self.models:
            raise Refused("compare.unknown_model", name=model, known=self.models)
        if variant is not None and variant not in self.variants:
            raise Refused("compare.unknown_variant", name=variant, known=self.variants)
        return [c for c in self.cells if model in (None, c.model) and variant in (None, c.variant)]
