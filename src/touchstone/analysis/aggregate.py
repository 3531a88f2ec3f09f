"""Hardware against quality over many runs, in groups whose quality can be compared."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from touchstone.analysis.cell import Cell
from touchstone.analysis.result import Result


@dataclass
class Group:
    """Runs of the same pack content under the same judge."""

    pack_id: str | None
    pack_version: int | str | None
    pack_title: str | None
    judge: str | None
    entries: list[tuple[Result, Cell]] = field(default_factory=list)  # K.-o. last, else highest quality first


def _rank(entry: tuple[Result, Cell]) -> tuple[bool, float, float]:
    result, cell = entry
    quality = None if result.rating == "unusable" else cell.quality_pct
    return cell.ko.fired, -(quality or 0), -(cell.checks_pct or 0)


def aggregate(results: Iterable[Result]) -> list[Group]:
    groups: dict[tuple[str, str | None], Group] = {}
    for result in results:
        manifest, pack = result.manifest, result.pack
        blank = Group(manifest.pack_id, manifest.pack_version, pack.title if pack else None, result.judge)
        group = groups.setdefault((result.pack_content, result.judge), blank)
        group.entries += [(result, cell) for cell in result.cells]
    for group in groups.values():
        group.entries.sort(key=_rank)
    return [group for group in groups.values() if group.entries]
