"""The command that does in a terminal what the start form would do."""

import json
import shlex
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from subprocess import list2cmdline

from touchstone.gui.job_forms import EvalForm
from touchstone.gui.job_plans import generated_config
from touchstone.gui.own_files import near
from touchstone.jobs.folders import default_runs_dir
from touchstone.jobs.servers import JUDGE_KEY_VARIABLE, KEY_VARIABLE

MODELS_FILE = "models.yaml"


@dataclass(frozen=True)
class TerminalCommand:
    line: str
    models_file: str | None  # its text, where flags cannot name the models
    key_variables: list[str]  # to be set, in place of the keys that were typed


def _flags(**values: object) -> list[str]:
    """Joined with `=`, so that no value can become an option."""
    return [
        f"--{name.replace('_', '-')}={value}" for name, value in values.items() if value not in (None, "")
    ]


def terminal_command(form: EvalForm, runs_dir: Path) -> TerminalCommand:
    config, chosen, judge = form.models.config, list(form.models.chosen.values()), form.judge
    urls = {one.address.url for one in chosen if one.address}
    variables = list(dict.fromkeys(variable for one in chosen for variable in one.keys))
    models_file = None
    words = ["touchstone", "eval", *([f"--from={near(form.from_run.path)}"] if form.from_run else [])]
    words += _flags(pack=form.pack_file.named)
    if config and config.source:
        words += _flags(config=near(config.source))
    elif len(urls) > 1:
        words += _flags(config=MODELS_FILE)
        models_file = json.dumps(generated_config(form.models), ensure_ascii=False, indent=2)
    else:
        words += [*_flags(url=next(iter(urls), None)), *(f"--model={one.model}" for one in chosen)]
        variables = [KEY_VARIABLE] if variables else []
    options = asdict(form.options)
    words += [f"--variant={variant}" for variant in options.pop("variants")]
    words += _flags(**options | {"only": ",".join(form.options.only)})
    if default_runs_dir(config).resolve() != runs_dir:
        words += _flags(out=near(runs_dir))
    if judge and judge.chosen:
        words += _flags(judge=judge.chosen.model, judge_url=judge.chosen.address and judge.chosen.address.url)
        variables += [JUDGE_KEY_VARIABLE] if judge.chosen.keys else []
    elif judge and judge.config.source:
        words += _flags(judge_config=near(judge.config.source))
    elif form.from_run and not form.keeps_judge:
        words.append("--no-judge")
    line = list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
    return TerminalCommand(line, models_file, variables)
