"""A run as one file."""

from collections.abc import Iterable
from pathlib import Path

from touchstone.bundle import layout, read_manifest
from touchstone.bundle.files import replace_file, writing
from touchstone.errors import Refused, WorkFailed, recast
from touchstone.jobs.reading import open_result

FORMATS = (".html", ".md", ".csv", ".zip")


def save_export(path: Path, text: str | Iterable[str]) -> None:
    if path.name in (layout.SCORES, layout.OLDER_SCORES) and (path.parent / layout.MANIFEST).exists():
        raise Refused("cli.export_into_bundle", path=path)  # an older bundle's scores live nowhere else
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, text)
    except WorkFailed as failure:  # there is nothing to resume
        raise recast(failure, Refused) from failure


def export_run(bundle_dir: Path, out: Path, judge: str | None = None) -> None:
    """The extension picks the format."""
    suffix = out.suffix.lower()
    if suffix not in FORMATS:
        raise Refused("cli.unknown_format", path=out, known=FORMATS)
    if suffix == ".zip":
        from touchstone.bundle.archive import save_zip

        save_zip(bundle_dir, out)
        return
    if read_manifest(bundle_dir).kind == "sweep":
        from touchstone.jobs.sweep import export_sweep

        save_export(out, export_sweep(bundle_dir, suffix))
        return
    result = open_result(bundle_dir, judge)
    if suffix == ".html":
        from touchstone.views.offline import export_html

        save_export(out, export_html(result))
    elif suffix == ".md":
        from touchstone.views.markdown import forum_markdown

        save_export(out, forum_markdown(result))
    else:
        from touchstone.views.tables import scores_csv

        save_export(out, scores_csv(result))
