"""Turns a wish into commands. Every value is joined to its flag with `=`, so none can become an option."""

import json
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import list2cmdline

from touchstone.bundle import layout, read_manifest
from touchstone.config import Config
from touchstone.errors import Refused
from touchstone.gui.job_forms import EvalWish, JudgeWish
from touchstone.gui.own_files import near
from touchstone.jobs.folders import default_runs_dir, new_bundle_dir
from touchstone.run.session import SHORTEST_LOAD_DEADLINE_S
from touchstone.supervisor.job_records import Launch, Launches, new_token

# Between two steps a job may load a model, warm it up, and try a request again.
_DEADLINES_OF_PATIENCE = 5


def _patience_s(deadline_s: float) -> float:
    return _DEADLINES_OF_PATIENCE * max(SHORTEST_LOAD_DEADLINE_S, deadline_s)


def _flags(**values: object) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items() if value]


def _scope(wish: EvalWish) -> list[str]:
    variants = [f"--variant={variant}" for variant in wish.variants]
    return [*variants, *_flags(only=",".join(wish.only), repeats=wish.repeats)]


def _models_config(wish: EvalWish) -> str:
    models = [{"id": pick.model, "label": label, **pick.endpoint} for label, pick in wish.picks.items()]
    return json.dumps({"models": models}, ensure_ascii=False, indent=2)


@dataclass
class Order:
    """One run's jobs. In the queue the judge is a job of its own, so its failure costs no answers."""

    runs_dir: Path
    queued: bool
    steps: list[Launch] = field(default_factory=list)
    files: dict[Path, str] = field(default_factory=dict)

    def evaluate(self, wish: EvalWish, judge: JudgeWish | None) -> None:
        token, bundle_dir = new_token(), self._free_folder(f"eval_{wish.pack.id}")
        config = wish.config.source if wish.config else self._generate(token, "models", _models_config(wish))
        arguments = [
            "eval",
            *_flags(pack=wish.pack_argument, config=config, run_dir=bundle_dir),
            *_scope(wish),
        ]
        patience_s = _patience_s((wish.config or Config()).request_timeout_s)
        if judge and not self.queued:
            arguments += _flags(judge_config=self._judge_file(token, judge))
        about = ", ".join(wish.labels)
        self.steps.append(Launch(token, bundle_dir.name, arguments, patience_s, about))
        if judge and self.queued:
            self.judge(bundle_dir, judge)

    def resume(self, bundle_dir: Path, config: Config | None) -> None:
        manifest = read_manifest(bundle_dir)
        if manifest.is_older:
            raise Refused("run.cannot_resume_older", path=bundle_dir.name)
        if (bundle_dir / layout.IMPORTED).exists() and not config:
            raise Refused("control.imported_resume", name=bundle_dir.name)
        command = "sweep" if manifest.kind == "sweep" else "eval"
        arguments = [command, *_flags(resume=bundle_dir, config=config and config.source)]
        patience_s = _patience_s((config or manifest).request_timeout_s)
        about = ", ".join(model.label for model in manifest.models)
        self.steps.append(Launch(new_token(), bundle_dir.name, arguments, patience_s, about))

    def judge(self, bundle_dir: Path, judge: JudgeWish) -> None:
        token, after = new_token(), self.steps[-1].token if self.steps else None
        arguments = ["judge", *_flags(bundle=bundle_dir, judge_config=self._judge_file(token, judge))]
        patience_s = _patience_s(judge.config.call_timeout_s)
        self.steps.append(
            Launch(token, bundle_dir.name, arguments, patience_s, judge.config.model, after=after)
        )

    def _free_folder(self, suffix: str) -> Path:
        """A job that waits, or that was refused, has a name but no folder."""
        return new_bundle_dir(self.runs_dir, suffix, {x.bundle for x in Launches(self.runs_dir).all()})

    def _judge_file(self, token: str, judge: JudgeWish) -> Path | None:
        if judge.pick is None:
            return judge.config.source
        config = {"model": judge.pick.model, **judge.pick.endpoint}
        return self._generate(token, "judge", json.dumps(config, ensure_ascii=False))

    def _generate(self, token: str, kind: str, text: str) -> Path:
        path = Launches(self.runs_dir).file(token, f"{kind}.yaml")
        self.files[path] = text
        return path


def equivalent(wish: EvalWish, judge: JudgeWish | None, runs_dir: Path) -> tuple[str, str | None]:
    """The command that does the same in a terminal, and the models.yaml that it needs, if any."""
    urls = {pick.address.url for pick in wish.picks.values() if pick.address}
    needs_file = len(urls) > 1
    words = ["touchstone", "eval", *_flags(pack=wish.pack_argument)]
    if wish.config and wish.config.source:
        words += _flags(config=near(wish.config.source))
    elif needs_file:
        words += _flags(config="models.yaml")
    else:
        words += [*_flags(url=next(iter(urls), None)), *(f"--model={p.model}" for p in wish.picks.values())]
    words += _scope(wish)
    if default_runs_dir(wish.config).resolve() != runs_dir:
        words += _flags(out=near(runs_dir))
    if judge and judge.pick:
        words += _flags(judge=judge.pick.model, judge_url=judge.pick.address and judge.pick.address.url)
    elif judge and judge.config.source:
        words += _flags(judge_config=near(judge.config.source))
    command = list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
    return command, _models_config(wish) if needs_file else None
