"""What bundles without a `format` keep elsewhere: their pack and their dimension scores."""

import csv
from pathlib import Path

from touchstone.bundle import layout
from touchstone.bundle.contents import Bundle
from touchstone.bundle.log import Damage
from touchstone.errors import Refused
from touchstone.pack import Pack, builtin_packs, load_pack
from touchstone.records import ModelReport


def find_pack(bundle: Bundle) -> tuple[Pack | None, bool]:
    """The pack, and whether it is only a built-in one of the same id."""
    for path in _pack_paths(bundle):
        try:
            pack = load_pack(path)
        except Refused:
            continue  # the result warns that its pack is missing or substituted
        if bundle.manifest.pack_id in (None, pack.id):
            return pack, False
    builtin = builtin_packs().get(bundle.manifest.pack_id or "")
    return (load_pack(builtin), True) if builtin else (None, False)


def _pack_paths(bundle: Bundle) -> list[Path]:
    named = bundle.manifest.pack_path
    if not named or "\0" in named:
        return []
    working, runs = Path.cwd().resolve(), bundle.path.parent
    paths = [(base / named).resolve() for base in (working, runs.parent)]
    if bundle.imported:
        paths = [path for path in paths if path.is_relative_to(working) or path.is_relative_to(runs)]
    return [path for path in paths if path.is_file()]


def _scores_file(bundle: Bundle) -> Path | None:
    kept, original = bundle.path / layout.OLDER_SCORES, bundle.path / layout.SCORES
    if kept.exists():
        return kept
    # Once judged here, scores.csv is derived and no longer a source.
    return original if original.exists() and not bundle.judge_events else None


def reports_from_scores(bundle: Bundle) -> list[ModelReport]:
    if (path := _scores_file(bundle)) is None:
        return []
    reports: dict[tuple[str, str], ModelReport] = {}
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        header = file.readline()
        separator = max(",;\t", key=header.count)
        names = [name.strip().lower() for name in next(csv.reader([header], delimiter=separator), [])]
        rows = csv.DictReader(file, names, restval="", delimiter=separator)
        for row in rows:
            if row.get("metric_type") != "dimension" or not row.get("score"):
                continue
            try:
                model, variant, score = row["model"], row["variant"], float(row["score"].replace(",", "."))
                report = reports.setdefault((model, variant), ModelReport(model=model, variant=variant))
                report.dim_scores[row["metric"]] = score
            except (KeyError, ValueError):
                bundle.damage.append(Damage(path.name, rows.line_num + 1))
    return list(reports.values())
