"""Is the bundle whole?"""

from collections import defaultdict
from collections.abc import Iterator

from touchstone.analysis.result import Result
from touchstone.analysis.verdict import some
from touchstone.bundle import Bundle
from touchstone.i18n import Message


def damaged_logs(bundle: Bundle) -> Iterator[Message]:
    lines = defaultdict(list)
    for damage in bundle.damage:
        lines[damage.file].append(str(damage.line))
    for file, numbers in lines.items():
        yield Message("warning.damaged_log", file=file, n=len(numbers), lines=some(numbers))


def warnings(result: Result) -> Iterator[Message]:
    bundle = result.bundle
    yield from damaged_logs(bundle)
    if bundle.pack_is_substitute:
        yield Message("warning.pack_substitute", pack=bundle.manifest.pack_id)
    elif bundle.pack is None:
        yield Message("warning.pack_missing", pack=bundle.manifest.pack_path or bundle.manifest.pack_id)
    elif bundle.manifest.pack_sha256 not in (None, bundle.pack.sha256):
        yield Message("warning.pack_changed")
    if result.status == "interrupted":
        planned = sum(cell.counts.planned for cell in result.cells)
        yield Message("warning.interrupted", done=len(bundle.answers), planned=planned)
    timed_out = [
        key.prompt_id
        for key, stored in bundle.answers.items()
        if any(check.passed is None for check in stored.checks)
    ]
    if timed_out:
        yield Message("warning.check_timeout", prompts=some(list(dict.fromkeys(timed_out))))
