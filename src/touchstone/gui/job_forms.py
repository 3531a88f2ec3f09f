"""What a form asks for, checked. No field gets any further as it was typed."""

from dataclasses import dataclass, field
from pathlib import Path

from starlette.datastructures import ImmutableMultiDict

from touchstone.config import Config, JudgeConfig, load_config, load_judge_config
from touchstone.errors import Refused
from touchstone.gui.own_files import config_file, pack_named
from touchstone.gui.server_choices import Pick, builtin_pick, labelled, served_pick
from touchstone.pack import Pack
from touchstone.pack.prompts import MAX_REPEATS

FILE_PREFIX = "file "  # in the judge's list, before the path of a judge config


@dataclass(frozen=True)
class Fields:
    values: ImmutableMultiDict[str, object]

    def many(self, name: str) -> list[str]:
        texts = (value for value in self.values.getlist(name) if isinstance(value, str))
        return list(dict.fromkeys(text for text in texts if text.strip()))

    def one(self, name: str) -> str:
        return next(iter(self.many(name)), "").strip()

    def with_default(self, name: str, value: str) -> "Fields":
        return Fields(ImmutableMultiDict([*self.values.multi_items(), (name, value)]))

    def listed(self, name: str) -> list[str]:
        """Typed with commas or line breaks between them."""
        parts = (part.strip() for text in self.many(name) for part in text.replace("\n", ",").split(","))
        return list(dict.fromkeys(filter(None, parts)))


@dataclass(frozen=True)
class JudgeWish:
    config: JudgeConfig
    pick: Pick | None = None  # None where the config is a file


@dataclass(frozen=True)
class EvalWish:
    pack: Pack
    pack_argument: str
    config: Config | None
    picks: dict[str, Pick] = field(default_factory=dict)  # by label
    variants: list[str] = field(default_factory=list)  # empty for all
    only: list[str] = field(default_factory=list)
    repeats: int | None = None

    @property
    def labels(self) -> list[str]:
        return [model.label for model in self.config.models] if self.config else list(self.picks)

    @property
    def variant_count(self) -> int:
        return len(self.variants or self.pack.variants)

    @property
    def asks_per_cell(self) -> int:
        return sum(self.repeats or self.pack.prompts[id_].repeats for id_ in self.only or self.pack.prompts)

    @property
    def cell_count(self) -> int:
        return len(self.labels) * self.variant_count


def config_wish(fields: Fields, runs_dir: Path) -> Config | None:
    named = fields.one("config_path")
    return load_config(config_file(named, runs_dir)) if named else None


def judge_wish(fields: Fields, runs_dir: Path) -> JudgeWish | None:
    chosen, named, typed = (fields.one(name) for name in ("judge", "judge_config_path", "engine_judge"))
    if sum(map(bool, (chosen, named, typed))) > 1:
        raise Refused("control.two_judges")
    if named or chosen.startswith(FILE_PREFIX):
        return JudgeWish(load_judge_config(config_file(named or chosen.removeprefix(FILE_PREFIX), runs_dir)))
    pick = served_pick(chosen) if chosen else builtin_pick(typed, runs_dir) if typed else None
    return JudgeWish(JudgeConfig(model=pick.model), pick) if pick else None


def _known(kind: str, wanted: list[str], known: list[str], pack: Pack) -> list[str]:
    """Empty where it is all of them."""
    if unknown := [name for name in wanted if name not in known]:
        raise Refused(f"run.unknown_{kind}", names=unknown[:30], pack=pack.id, known=known[:30])
    return wanted if len(wanted) < len(known) else []


def _repeats(typed: str) -> int | None:
    if typed and not (typed.isdecimal() and len(typed) < 10 and 1 <= int(typed) <= MAX_REPEATS):
        raise Refused("control.bad_repeats", most=MAX_REPEATS)
    return int(typed) if typed else None


def eval_wish(fields: Fields, runs_dir: Path) -> EvalWish:
    if not fields.one("pack_path"):
        raise Refused("control.pick_a_pack")
    pack, argument = pack_named(fields.one("pack_path"), runs_dir)
    config = config_wish(fields, runs_dir)
    picks = [served_pick(value) for value in fields.many("model")]
    picks += [builtin_pick(typed, runs_dir) for typed in fields.listed("engine_models")]
    if config and picks:
        raise Refused("control.models_or_config")
    if not (config.models if config else picks):
        raise Refused("control.pick_a_model")
    if fields.one("variants_offered") and not fields.many("variant"):
        raise Refused("control.pick_a_variant")
    return EvalWish(
        pack,
        argument,
        config,
        labelled(picks),
        _known("variant", fields.many("variant"), list(pack.variants), pack),
        _known("prompt", fields.listed("only"), list(pack.prompts), pack),
        _repeats(fields.one("repeats")),
    )
