"""Which prompts a run asks: those of a pack or a table, or a sample of them, and what that stands for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from touchstone.bundle import Bundle, Manifest, Sample, read_manifest
from touchstone.errors import Refused
from touchstone.i18n import Message
from touchstone.pack import Pack
from touchstone.pack.loading import is_table, load_pack
from touchstone.pack.origin import ImportOptions, TableOrigin
from touchstone.pack.samples import sample_across
from touchstone.run.spec import EvalSpec, known_ids

MOST_ROWS_OF_A_SEARCH = 3000  # more than its race and its confirmations can ask
_BY_ITS_HEADINGS = ImportOptions()


class OpenedPack(NamedTuple):
    pack: Pack
    summary: Sequence[Message]  # what was understood of a table
    warnings: Sequence[Message]


def open_pack(name_or_path: str | Path, options: ImportOptions = _BY_ITS_HEADINGS) -> OpenedPack:
    """A built-in pack, a pack's file, or a table, which the options are for."""
    if not is_table(name_or_path):
        pack = load_pack(name_or_path)
        return OpenedPack(pack, (), pack.warnings)
    from touchstone.tables import load_table  # an eval of a pack stays small without it

    table = load_table(Path(name_or_path), options)
    return OpenedPack(table.pack, table.summary, table.warnings)


def refuse_unless_a_table(pack: Pack | None, given: Mapping[str, object]) -> None:
    """`given` holds the options for a table, under the names that the user knows them by."""
    if not (pack and pack.table) and (unfit := [name for name, value in given.items() if value is not None]):
        raise Refused("run.only_for_a_table", flags=unfit)


def sampling_rows(options: ImportOptions, spec: EvalSpec) -> ImportOptions:
    """A table is sampled as it is read, so that one past the limit on prompts can be used."""
    earlier = read_manifest(spec.earlier) if spec.earlier else None
    options = replace(options, earlier_answers=_given_in(earlier))
    if spec.only:
        return options
    limit = spec.limit or (earlier.limit if earlier else None)
    if spec.search and not (limit or spec.resume):
        limit = MOST_ROWS_OF_A_SEARCH
    return replace(options, limit=limit, evenly=_draws_evenly(spec, earlier))


def _given_in(run: Manifest | None) -> list[str]:
    return [entry.id for entry in run.models if entry.given] if run else []


def open_with_answers(
    name_or_path: str | Path | None, options: ImportOptions, answers: Sequence[str], spec: EvalSpec
) -> OpenedPack | None:
    """The pack that an eval names, whose columns `answers` compete. None leaves it the earlier run's.

    A column that the earlier run lacks is read from that run's table.
    """
    if name_or_path is None:
        earlier = read_manifest(spec.earlier) if spec.earlier else None
        held = {name.casefold() for name in _given_in(earlier)}
        if not (added := [name for name in answers if name.casefold() not in held]):
            return None
        if not (earlier and earlier.table):
            raise Refused("run.only_for_a_table", flags=["--answers"])
        name_or_path, options, answers = earlier.table.path, earlier.table.options, added
    opened = open_pack(name_or_path, sampling_rows(options.with_answers(answers), spec))
    if not set(answers) <= set(opened.pack.given_names):
        refuse_unless_a_table(opened.pack, {"--answers": answers})
    return opened


def _draws_evenly(spec: EvalSpec, earlier: Manifest | None) -> bool:
    """A run that was drawn evenly passes its prompts on, until a new run is given a limit of its own."""
    if not (earlier and earlier.limit) or (spec.limit and not spec.resume):
        return False
    return not (earlier.sample and earlier.sample.representative)


class PromptChoice(NamedTuple):
    """The fields of a manifest that say which prompts are asked."""

    only: list[str] | None  # None stands for all of them
    limit: int | None
    sample: Sample | None
    table: TableOrigin | None


def chosen_prompts(spec: EvalSpec, filled: EvalSpec, pack: Pack, earlier: Bundle | None) -> PromptChoice:
    """`filled` is the spec with the earlier run's settings in its gaps."""
    whole, table = _whole_of(pack, earlier)
    named = known_ids("prompt", filled.only, pack.prompts, pack)
    if named and not filled.limit:
        if spec.only or not (earlier and earlier.sample and earlier.pack):
            return PromptChoice(named, None, None, table)
        # Prompts that the pack has gained all come in, so they had a better chance than the rest.
        is_same = earlier.pack.prompts.keys() == pack.prompts.keys()
        return PromptChoice(named, len(named), earlier.sample if is_same else Sample(whole.of, False), table)
    ids = set(named or pack.prompts)
    whole = Sample(len(ids), True) if named else whole
    if filled.limit is None or filled.limit >= len(ids):
        limit = filled.limit if whole.of == len(ids) else len(ids)
        return PromptChoice(named or None, limit, whole if limit else None, table)
    groups = [group for c in pack.categories if (group := [p.id for p in c.prompts if p.id in ids])]
    evenly = _draws_evenly(spec, earlier.manifest if earlier else None) and len(groups) > 1
    drawn = known_ids("prompt", sample_across(groups, filled.limit, evenly=evenly), pack.prompts, pack)
    return PromptChoice(drawn, filled.limit, Sample(whole.of, whole.representative and not evenly), table)


def source_of_cells(spec: EvalSpec, pack: Pack, earlier: Bundle | None) -> dict[str, object]:
    """The fields of a manifest that say where the rows' cells are, however many runs ago that was named."""
    if spec.pack or earlier is None:
        return {"cells_from": pack.table, "is_of_a_table": pack.table is not None}
    old = earlier.manifest
    return {"cells_from": old.cells_from or old.table, "is_of_a_table": old.is_of_a_table}


def _whole_of(pack: Pack, earlier: Bundle | None) -> tuple[Sample, TableOrigin | None]:
    """What all of a pack's prompts stand for, and its table. A table's sample is a pack of its own."""
    if pack.table:
        return _rows_of(pack, pack.table), pack.table
    itself = Sample(len(pack.prompts), True)
    if not (earlier and earlier.pack and earlier.pack.id == pack.id):
        return itself, None
    table = earlier.manifest.table or _older_table(earlier)
    whole = _rows_of(earlier.pack, table) if table else earlier.sample
    if whole is None or (whole.of and whole.of <= len(earlier.pack.prompts)):
        # The earlier run held all of its pack or table.
        return itself, earlier.manifest.table if earlier.pack.sha256 == pack.sha256 else None
    if pack.prompts.keys() == earlier.pack.prompts.keys():
        return whole, table
    if whole.of and whole.of > len(pack.prompts):
        return Sample(whole.of, False), table  # prompts were added to the sample, or taken out
    return itself, None


def _rows_of(pack: Pack, table: TableOrigin) -> Sample:
    is_one_group = len(pack.categories) == 1 < len(pack.prompts)
    return Sample(table.rows, not table.options.evenly or is_one_group or table.rows == len(pack.prompts))


def _older_table(run: Bundle) -> TableOrigin | None:
    """An older sample stores only its table's name. Its headings alone may or may not have decided."""
    manifest = run.manifest
    if run.sample and run.sample.of is None and manifest.pack_path:
        return TableOrigin(manifest.pack_path, ImportOptions(limit=manifest.limit, evenly=True), None)
    return None


def with_rows_for_its_limit(spec: EvalSpec, earlier: Bundle | None) -> EvalSpec:
    """Where the pack is only a sample of a table, another limit is drawn from that table again."""
    held = spec.pack or (earlier.pack if earlier else None)
    if not (held and spec.limit) or spec.only:
        return spec
    whole, table = _whole_of(held, earlier)
    is_drawn = spec.limit == len(held.prompts) and (whole.representative or spec.resume)
    if is_drawn or whole.of == len(held.prompts):
        return spec
    if table and _still_gives(table, held, earlier.manifest.added_variants if earlier else ()):
        return replace(spec, pack=open_pack(table.path, sampling_rows(table.options, spec)).pack)
    if spec.limit <= len(held.prompts):
        return spec
    source = [("--from", spec.earlier), ("--pack", table.path if table else "TABLE")]
    command = replace(spec, pack=None).command(*source, *(table.flags if table else ()))
    key = "run.table_changed" if table and table.rows else "run.table_unknown"
    raise Refused(key, n=len(held.prompts), limit=spec.limit, command=command)


def _still_gives(table: TableOrigin, held: Pack, added_variants: Collection[str]) -> bool:
    """Whether reading the table as before makes the same pack."""
    try:
        changes = held.changes_to(open_pack(table.path, table.options).pack)
    except Refused:
        return False  # the command that is suggested instead will say why
    return not (changes.prompts or changes.keys or set(changes.variants).difference(added_variants))
