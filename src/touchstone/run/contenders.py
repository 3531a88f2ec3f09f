"""Takes contenders in turn, so that each has the machine to itself."""

from collections.abc import Iterator, Mapping

from touchstone.bundle import BundleWriter, Manifest
from touchstone.i18n import Message
from touchstone.machine import Sampler
from touchstone.progress import Progress
from touchstone.run.session import ModelSession, Target


def loaded_in_turn(
    manifest: Manifest,
    targets: Mapping[str, Target],
    writer: BundleWriter,
    sampler: Sampler,
    progress: Progress,
    *,
    free_the_last: bool = False,
) -> Iterator[ModelSession]:
    """Each model of `targets`, loaded and warm. The last stays loaded only if the user had it loaded."""
    entries = [entry for entry in manifest.models if entry.label in targets]
    for entry, following in zip(entries, [*entries[1:], None], strict=False):
        progress.stage("loading", Message("run.loading", model=entry.label))
        session = ModelSession(entry, targets[entry.label], manifest, sampler)
        load = session.load()
        writer.append(load)
        entry.quant_detected |= entry.quant is None and load.quant is not None
        entry.quant, entry.context_tokens = load.quant, load.context_tokens
        entry.engine, entry.engine_version = load.engine, load.engine_version
        writer.save_manifest(manifest)
        yield session
        sampler.watch(None)
        if following or free_the_last or not session.was_loaded:
            session.server.unload(session.name)
