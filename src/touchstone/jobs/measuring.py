"""What an eval and a sweep share: a plan of which model is where, and its start under the lock."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from touchstone.bundle import BundleWriter, Host, Manifest, layout, read_manifest
from touchstone.errors import Refused
from touchstone.jobs.folders import new_manifest, refuse_if_taken
from touchstone.jobs.models import ModelChoice, locate_added, locate_again, locate_new, refuse_no_models
from touchstone.jobs.servers import Servers
from touchstone.machine import detect_host
from touchstone.pack import Pack
from touchstone.pack.prompts import MAX_REPEATS
from touchstone.progress import Progress
from touchstone.run.changes import refuse_another_meaning, weights_changes
from touchstone.run.session import Target


@dataclass(frozen=True, slots=True)
class Plan:
    bundle_dir: Path
    manifest: Manifest
    targets: dict[str, Target | None]  # of the models with work left; None on the built-in engine
    found_as: Manifest | None = None  # of the run that is resumed

    @property
    def builtin_models(self) -> list[str]:
        return [m.id for m in self.manifest.models if m.label in self.targets and not self.targets[m.label]]

    @property
    def machine(self) -> str | None:
        """The manifest's, unless the run goes on elsewhere."""
        planned_on = self.manifest.host
        if self.found_as and (here := Host(**detect_host(None))).hardware != planned_on.hardware:
            return here.machine
        return planned_on.machine

    def begin(
        self, pack: Pack | None, servers: Servers, writer: BundleWriter, progress: Progress
    ) -> dict[str, Target]:
        """Call it holding the lock, which planning did not. It imports models, checks their weights
        against the run's, and stores the plan."""
        if self.found_as is None:
            refuse_if_taken(self.bundle_dir, pack)
        elif read_manifest(self.bundle_dir) != self.found_as:
            raise Refused("run.changed_meanwhile", path=self.bundle_dir)
        targets = {
            entry.label: self.targets[entry.label]
            or servers.on_builtin_engine(entry.id, progress, own_template=entry.own_template)
            for entry in self.manifest.models
            if entry.label in self.targets
        }
        for label, target in targets.items():
            entry, told = self.manifest.model(label), target.server.weights(target.name)
            refuse_another_meaning(self.bundle_dir, weights_changes(entry, told))
            entry.weights, entry.engine = entry.weights | told, target.server.engine
        if self.found_as is None:
            writer.create(self.manifest, pack)
        elif targets:
            writer.save_manifest(self.manifest)
        return targets


def new_plan(bundle_dir: Path, manifest: Manifest, choice: ModelChoice, servers: Servers) -> Plan:
    if not choice.configured:
        raise refuse_no_models(choice, servers)
    located = [locate_new(model, choice, servers) for model in choice.configured]
    manifest.models = [entry for entry, _ in located]
    return Plan(bundle_dir, manifest, {entry.label: target for entry, target in located})


def refuse_bad_repeats(repeats: int | None) -> None:
    if repeats is not None and not 1 <= repeats <= MAX_REPEATS:
        raise Refused("run.bad_repeats", most=MAX_REPEATS)


def refuse_changes(differs: Mapping[str, object]) -> None:
    """By flag, whether it would change what the bundle has planned."""
    if flags := [flag for flag in differs if differs[flag]]:
        raise Refused("run.resume_keeps_settings", flags=flags)


def resumed_plan(
    bundle_dir: Path, found_as: Manifest, unfinished: Collection[str], choice: ModelChoice, servers: Servers
) -> Plan:
    """For the `unfinished` models, and any that the flags add."""
    imported = (bundle_dir / layout.IMPORTED).exists()
    if imported and not choice.config:
        raise Refused("run.imported", path=bundle_dir)
    manifest = found_as.model_copy(deep=True)
    if choice.config:
        fresh = new_manifest(manifest.kind, choice.config)
        manifest.config_path, manifest.server_process_match = fresh.config_path, fresh.server_process_match
        manifest.request_timeout_s = fresh.request_timeout_s
    targets = {
        entry.label: locate_again(entry, manifest, choice, servers, imported=imported)
        for entry in manifest.models
        if entry.label in unfinished
    }
    labels = {entry.label for entry in manifest.models}
    added = [model for model in choice.configured if model.label not in labels] if choice.models else []
    for model in added:
        entry, targets[model.label] = locate_added(model, manifest, choice, servers, imported=imported)
        manifest.models.append(entry)
    return Plan(bundle_dir, manifest, targets, found_as)
