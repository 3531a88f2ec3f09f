"""Bundles without a `format`, which keep their pack and their dimension scores elsewhere and have no plan."""

import csv
from itertools import chain
from pathlib import Path

from touchstone.bundle import layout
from touchstone.bundle.contents import Bundle
from touchstone.bundle.log import Damage
from touchstone.documents import read_text
from touchstone.errors import Refused
from touchstone.pack import builtin_packs, load_pack
from touchstone.pack.earlier import first_version, parse_as_run
from touchstone.records import UNNAMED_JUDGE, ModelReport


def find_pack(bundle: Bundle) -> None:
    """Gives a bundle that holds no pack the file that it names, or else a built-in one as its rubric."""
    for path in _pack_paths(bundle):
        try:
            pack = parse_as_run(read_text(path), str(path), bundle.manifest.pack_edition)
        except Refused:
            continue  # the result warns that its pack is missing or substituted
        if bundle.manifest.pack_id in (None, pack.id):
            bundle.pack = bundle.rubric = pack
            return
    if builtin := builtin_packs().get(bundle.manifest.pack_id or ""):
        bundle.rubric = first_version(load_pack(builtin)) if bundle.manifest.is_older else load_pack(builtin)


def complete(bundle: Bundle) -> None:
    """Adds the reports from `scores.csv`. Without a plan, only the prompts that the bundle holds count."""
    bundle.scores_are_derived = any(event.event != "checked" for event in bundle.judge_events)
    if not any(report.judge == UNNAMED_JUDGE for report in bundle.reports):
        bundle.reports[:0] = _reports_from_scores(bundle)
    bundle.ticks["server_rss_mb"] = [
        mb or None for mb in bundle.ticks["server_rss_mb"]
    ]  # 0 stood for unknown
    held = chain(bundle.answers, *bundle.judgements.values())
    bundle.fatal_prompts &= {key.prompt_id for key in held}


def _pack_paths(bundle: Bundle) -> list[Path]:
    named = bundle.manifest.pack_path
    if not named or "\0" in named:
        return []
    working, runs = Path.cwd().resolve(), bundle.path.parent
    paths = [(base / named).resolve() for base in (working, runs.parent)]
    if bundle.manifest.imported:
        paths = [path for path in paths if path.is_relative_to(working) or path.is_relative_to(runs)]
    return [path for path in paths if path.is_file()]


def _reports_from_scores(bundle: Bundle) -> list[ModelReport]:
    path = bundle.path / layout.OLDER_SCORES
    if not (path.exists() or bundle.scores_are_derived):
        path = bundle.path / layout.SCORES
    if not path.exists():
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
