"""Runs the checks that execute code on a run's answers, and stores what came of them."""

from typing import TYPE_CHECKING

from touchstone.analysis.check_grader import attempts, checkable, run_key, stored_run
from touchstone.bundle import Bundle, BundleWriter, read_bundle
from touchstone.checks import Attempt
from touchstone.i18n import Message
from touchstone.pack import Pack
from touchstone.progress import Progress
from touchstone.records import CheckRun
from touchstone.run.plan import EvalPlan
from touchstone.run.spec import EvalSpec

if TYPE_CHECKING:
    from touchstone.jobs.own_checks import OwnChecks


def own_checks_of(spec: EvalSpec, planned: EvalPlan, earlier: Bundle | None) -> "OwnChecks | None":
    """The job's check functions, if any are named or inherited. One that cannot be called is refused."""
    if not (spec.names_checks or (earlier and earlier.manifest.checks)):
        return None
    from touchstone.jobs.own_checks import OwnChecks  # an eval without any stays small

    return OwnChecks(spec, planned, earlier)


def require_sandbox(pack: Pack) -> None:
    """Refuses before the first request where the pack needs the extra `code`, and it is missing."""
    if pack.executes_code:
        from touchstone import sandbox

        sandbox.require_libraries()


def store_check_results(
    writer: BundleWriter, pack: Pack, own: "OwnChecks | None", progress: Progress
) -> None:
    """Runs the code checks that have no stored result. Call it after the asking, to spare the timings."""
    if not (pack.executes_code or own):
        return
    bundle = read_bundle(writer.path)
    if pack.executes_code:
        _run_in_sandbox(writer, bundle, pack, progress)
    if own:
        own.store(writer, bundle, progress)


def _run_in_sandbox(writer: BundleWriter, bundle: Bundle, pack: Pack, progress: Progress) -> None:
    from touchstone import sandbox

    lacking = [
        key
        for key in checkable(bundle)
        if any(
            check.executes and run_key(bundle.answers[key], check, prompt) not in bundle.check_runs
            for prompt in [pack.prompts[key.prompt_id]]
            for check in prompt.written_checks
        )
    ]
    due = {
        run_key(bundle.answers[key], check, attempt.prompt): (key, check)
        for key, attempt in attempts(bundle, lacking)
        for check in pack.prompts[key.prompt_id].written_checks
        if check.executes and not stored_run(bundle, bundle.answers[key], check, attempt)
    }
    if not due:
        return
    sandbox.prepare(progress)
    progress.stage("checking", Message("check.running_code"), len(due))
    try:
        for (of_answer, of_check, of_prompt), (key, check) in due.items():
            outcome = check.execute(Attempt(pack.prompts[key.prompt_id], bundle.answer_text(key)))
            writer.append(
                CheckRun(
                    answer_sha256=of_answer,
                    check_sha256=of_check,
                    prompt_sha256=of_prompt,
                    **outcome._asdict(),
                )
            )
            progress.advance()
    finally:
        sandbox.stop()
