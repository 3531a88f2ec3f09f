"""`touchstone demo`."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from touchstone.cli import flags
from touchstone.cli.endings import Resume, conclude, resumable, resume_arguments
from touchstone.cli.output import print_lines, say
from touchstone.i18n import t
from touchstone.views.commands import command_line

if TYPE_CHECKING:
    from touchstone.config import JudgeConfig
    from touchstone.contenders.servers import ModelChoice
    from touchstone.jobs.results import FinishedJob

PACK = "starter"
CONTENDERS = {
    "SmolLM2-135M": "hf:HuggingFaceTB/SmolLM2-135M-Instruct",
    "SmolLM2-360M": "hf:HuggingFaceTB/SmolLM2-360M-Instruct",
}
JUDGE = "hf:HuggingFaceTB/SmolLM3-3B@Q4_K_M"
TABLE = "tickets.csv"
PASS_MARK = 80
SEARCHED = CONTENDERS | {"SmolLM2-1.7B": "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"}
_OWN_MODELS = "--pack ndassist-en --model qwen3:8b --model gemma3:12b --judge gpt-oss:20b"


def _choice(models: dict[str, str]) -> "ModelChoice":
    from touchstone.config import Config, ModelConfig
    from touchstone.contenders.servers import ModelChoice

    return ModelChoice(Config(models=[ModelConfig(id=id_, label=label) for label, id_ in models.items()]))


def _find(runs: Path) -> str:
    """Searches the built-in table and exports the pick. Returns the page that shows it."""
    from touchstone.analysis import Standings
    from touchstone.cli.progress import shown_progress
    from touchstone.jobs.evaluate import EvalJob
    from touchstone.jobs.exporting import export_run
    from touchstone.pack.loading import BUILTIN_DIR
    from touchstone.run.prompts import open_pack
    from touchstone.run.spec import EvalSpec, SearchGoal

    pack = open_pack(BUILTIN_DIR / TABLE).pack
    say(t("demo.finding", n=len(pack.prompts), labels=pack.labels, mark=PASS_MARK))
    spec = EvalSpec(pack=pack, choice=_choice(SEARCHED), runs_dir=runs, search=SearchGoal(PASS_MARK))
    job: EvalJob | None = None

    def again() -> list[object]:
        return resume_arguments("find", job)

    with resumable(again), shown_progress() as progress:
        job = EvalJob(spec, progress)
        outcome = job.run(progress)
    conclude(outcome, again)
    bundle_dir, standings = job.lineup.bundle_dir, Standings([outcome.result])
    print_lines(["", t("cli.saved", path=bundle_dir)])
    if standings.pick:
        usage = export_run(bundle_dir, modelfile := bundle_dir / "Modelfile", lambda: standings)
        print_lines([t("cli.wrote", path=modelfile), *usage])
    print_lines(["", t("demo.your_table"), f"  {command_line('find', '--pack', 'TABLE.csv')}"])
    return f"/result/{quote(bundle_dir.name)}"


def _measure(runs: Path, judge: "JudgeConfig | None") -> tuple["FinishedJob", Resume]:
    from touchstone.cli.progress import shown_progress
    from touchstone.contenders.kinds import announce_downloads
    from touchstone.contenders.servers import Servers
    from touchstone.jobs.evaluate import EvalJob
    from touchstone.jobs.judges import locate_judge
    from touchstone.progress import Progress
    from touchstone.run.spec import EvalSpec

    spec = EvalSpec(pack=flags.chosen_pack(PACK), choice=_choice(CONTENDERS), runs_dir=runs)
    job: EvalJob | None = None

    def again() -> list[object]:
        return resume_arguments("eval", job, judge=judge and judge.model)

    with resumable(again), shown_progress() as progress:
        judging = [locate_judge(judge, None, Servers()).model] if judge else []
        job = EvalJob(spec, Progress())  # whose own note on downloads would leave out the judge's
        announce_downloads([*job.lineup.contenders.values(), *judging], progress)
        return job.run(progress), again


def _judge(bundle_dir: Path, judge: "JudgeConfig") -> tuple["FinishedJob", Resume]:
    from touchstone.cli.progress import shown_progress
    from touchstone.jobs.judging import judge_job

    def again() -> list[object]:
        return ["judge", "--bundle", bundle_dir, "--judge-model", judge.model]

    say("\n" + t("demo.judging", judge=judge.model))
    with resumable(again), shown_progress() as progress:
        return judge_job(bundle_dir, judge, None, progress), again


def _evaluate(runs: Path, judge: str | None) -> str:
    """Runs the starter pack, and then has it judged. Returns the page that shows it."""
    # On two cores, trying the rubric on the default judge first would cost minutes.
    brief = {"holistic_passes": 1, "method": "questions" if judge == JUDGE else "auto"}
    config = flags.chosen_judge(None, judge).model_copy(update=brief) if judge else None
    outcome, again = _measure(runs, config)
    bundle_dir = outcome.result.bundle.path
    if config:
        conclude(outcome, again)
        outcome, again = _judge(bundle_dir, config)
    saved = t("cli.saved", path=runs / bundle_dir.name)
    print_lines(["", saved, t("demo.closing"), f"  {command_line('eval', *_OWN_MODELS.split())}", ""])
    conclude(outcome, again)
    return f"/compare/{quote(bundle_dir.name)}?axis=model"


def demo(
    judged: Annotated[bool, typer.Option("--judged", help=t("demo.judged"))] = False,
    judge: Annotated[str | None, typer.Option("--judge", metavar="MODEL", help=t("demo.judge"))] = None,
    quick: Annotated[bool, typer.Option("--quick", help=t("demo.quick"))] = False,
    runs: flags.RunsDir = Path("runs"),
    no_gui: Annotated[bool, typer.Option("--no-gui", help=t("demo.no_gui"))] = False,
    no_open: Annotated[bool, typer.Option("--no-open", help=t("demo.no_open"))] = False,
) -> None:
    page = _evaluate(runs, None if quick else judge or JUDGE) if judged or judge or quick else _find(runs)
    if not no_gui and sys.stdout.isatty() and find_spec("fastapi"):
        from touchstone.cli.gui import serve

        serve(runs, 0, None if no_open else page)
