"""A run, or one of its cells, as one file."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from touchstone.analysis import Standings
from touchstone.bundle import layout, read_manifest
from touchstone.bundle.files import replacing, writing
from touchstone.errors import Refused, WorkFailed, recast
from touchstone.views.csv_files import scores_csv

if TYPE_CHECKING:
    from touchstone.views.take_away import FileKind

# By extension. A sweep has the first three.
MEDIA_TYPES = {
    "html": "text/html",
    "md": "text/markdown",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "xml": "application/xml",
}
_SWEEP_FORMATS = (".html", ".md", ".csv", ".zip")
_FORMATS = (*_SWEEP_FORMATS, ".xlsx", ".xml")


def exported_bytes(standings: Standings, kind: str) -> bytes:
    """`kind` is a key of MEDIA_TYPES."""
    match kind:
        case "html":
            from touchstone.views.result_view import export_html

            return _encoded(export_html(standings))
        case "md":
            from touchstone.views.markdown import forum_markdown

            return _encoded(forum_markdown(standings))
        case "xlsx":
            from touchstone.views.workbook import workbook

            return workbook(standings)
        case "xml":
            from touchstone.views.junit import junit_xml

            return junit_xml(standings)
        case _:
            return _encoded(scores_csv(standings))


def _encoded(text: Iterable[str]) -> bytes:
    return "".join(text).encode(errors="replace")


def save_export(path: Path, content: bytes | Iterable[str]) -> None:
    # An older bundle's scores live nowhere else.
    stored = (layout.MANIFEST, layout.SCORES, layout.OLDER_SCORES)
    if path.name.lower() in stored and (path.parent / layout.MANIFEST).exists():
        raise Refused("cli.export_into_bundle", path=path)
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(content if isinstance(content, bytes) else _encoded(content))
    except WorkFailed as failure:  # there is nothing to resume
        raise recast(failure, Refused) from failure


def _kind_for_a_cell(out: Path) -> "FileKind | None":
    """The extension of a whole run's format goes first, as in Modelfile.md."""
    if (suffix := out.suffix.lower()) in _FORMATS:
        return None
    return (
        "recipe" if suffix == ".json" else "modelfile" if "modelfile" in out.name.lower().split(".") else None
    )


def export_run(
    bundle_dir: Path,
    out: Path,
    opened: Callable[[], Standings],
    model: str | None = None,
    variant: str | None = None,
) -> list[str]:
    """The file's name picks the format. Returns the lines that say how to use the file, if it needs any."""
    suffix, is_sweep = out.suffix.lower(), read_manifest(bundle_dir).kind == "sweep"
    if not is_sweep and (kind := _kind_for_a_cell(out)):
        from touchstone.views.take_away import TakeAway, written_lines

        taken = TakeAway.of(opened(), model, variant)
        save_export(out, taken.text(kind, out.name))
        return list(written_lines(taken, kind, out))
    if suffix not in (known := _SWEEP_FORMATS if is_sweep else _FORMATS):
        raise Refused(
            "cli.unknown_format", path=out, known=known if is_sweep else (*known, ".json", "Modelfile")
        )
    if model or variant:
        raise Refused("take_away.only_for_a_cell", path=out)
    if suffix == ".zip":
        from touchstone.bundle.archive import save_zip

        save_zip(bundle_dir, out)
    elif is_sweep:
        from touchstone.jobs.sweep import export_sweep

        save_export(out, export_sweep(bundle_dir, suffix))
    else:
        save_export(out, exported_bytes(opened(), suffix[1:]))
    return []
