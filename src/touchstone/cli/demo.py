"""`touchstone demo`."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from touchstone.cli import flags
from touchstone.cli.endings import conclude, resumable, resume_arguments
from touchstone.cli.output import command_line, print_lines, say
from touchstone.i18n import t

if TYPE_CHECKING:
    from touchstone.analysis import Result
    from touchstone.config import JudgeConfig

PACK = "starter"
CONTENDERS = {
    "SmolLM2-135M": "hf:HuggingFaceTB/SmolLM2-135M-Instruct",
    "SmolLM2-360M": "hf:HuggingFaceTB/SmolLM2-360M-Instruct",
}
JUDGE = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"
JUDGE_CONTEXT_TOKENS = 1600  # keeps long answers out of its reports: on two cores, 40 tokens take a second


def _measure(runs: Path, judge: "JudgeConfig | None") -> tuple[Path, "Result"]:
    from touchstone.cli.progress import shown_progress
    from touchstone.config import Config, ModelConfig
    from touchstone.jobs.eval_plan import EvalRequest
    from touchstone.jobs.evaluate import EvalJob
    from touchstone.jobs.judges import locate_judge
    from touchstone.jobs.models import ModelChoice
    from touchstone.jobs.servers import Servers, announce_downloads
    from touchstone.progress import Progress

    config = Config(models=[ModelConfig(id=id_, label=label) for label, id_ in CONTENDERS.items()])
    request = EvalRequest(pack=flags.chosen_pack(PACK), choice=ModelChoice(config), runs_dir=runs)
    job: EvalJob | None = None

    def again() -> list[object]:
        return resume_arguments("eval", job, judge=judge and judge.model)

    with resumable(again), shown_progress() as progress:
        builtin_judge = [judge.model] if judge and not locate_judge(judge, None, Servers()).target else []
        announce_downloads([*CONTENDERS.values(), *builtin_judge], progress)
        job = EvalJob(request, Progress())  # whose own note on downloads would leave out the judge's
        outcome = job.run(progress)
    conclude(outcome, again)
    return job.bundle_dir, outcome.result


def _judge(bundle_dir: Path, judge: "JudgeConfig") -> "Result":
    from touchstone.cli.progress import shown_progress
    from touchstone.jobs.judging import judge_job

    def again() -> list[object]:
        return ["judge", "--bundle", bundle_dir, "--judge-model", judge.model]

    say("\n" + t("demo.judging_weak" if judge.model == JUDGE else "demo.judging", judge=judge.model))
    with resumable(again), shown_progress() as progress:
        outcome = judge_job(bundle_dir, judge, None, progress)
    conclude(outcome, again)
    return outcome.result


def _close(bundle_dir: Path, result: "Result") -> None:
    from touchstone.analysis.compare import compare_runs
    from touchstone.views.terminal.layout import wrapped

    sentences = [line for sentence in compare_runs([result]).summary for line in wrapped(sentence, "- ")]
    own = command_line(
        "eval",
        "--pack",
        "ndassist-en",
        "--model",
        "qwen3:8b",
        "--model",
        "gemma3:12b",
        "--judge",
        "gpt-oss:20b",
    )
    closing = t("demo.closing_weak" if result.judge == JUDGE else "demo.closing")
    print_lines(
        [
            "",
            t("demo.comparison"),
            *sentences,
            "",
            t("cli.saved", path=bundle_dir),
            *wrapped(closing),
            f"  {own}",
        ]
    )


def demo(
    quick: Annotated[bool, typer.Option("--quick", help=t("demo.quick"))] = False,
    judge: Annotated[str, typer.Option("--judge", metavar="MODEL", help=t("demo.judge"))] = JUDGE,
    runs: flags.RunsDir = Path("runs"),
    no_gui: Annotated[bool, typer.Option("--no-gui", help=t("demo.no_gui"))] = False,
    no_open: Annotated[bool, typer.Option("--no-open", help=t("demo.no_open"))] = False,
) -> None:
    brief = {"holistic_passes": 1, "context_tokens": JUDGE_CONTEXT_TOKENS if judge == JUDGE else None}
    config = None if quick else flags.chosen_judge(None, judge).model_copy(update=brief)
    bundle_dir, result = _measure(runs, config)
    if config:
        result = _judge(bundle_dir, config)
    _close(bundle_dir, result)
    if not no_gui and sys.stdout.isatty() and find_spec("fastapi"):
        from touchstone.cli.gui import serve

        serve(runs, 0, None if no_open else f"/compare/{quote(bundle_dir.name)}?axis=model")
