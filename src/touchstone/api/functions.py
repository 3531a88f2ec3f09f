"""The API's functions. They print nothing; arguments mean what the flags of the same name mean."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Literal

from touchstone import pack as packs
from touchstone.analysis.compare import AXES, compare_runs
from touchstone.api.values import Comparison, Pack, Run, comparison_of, pack_of, run_of
from touchstone.config import load_config
from touchstone.errors import Refused, WorkFailed
from touchstone.jobs.eval_plan import EvalRequest
from touchstone.jobs.evaluate import EvalJob
from touchstone.jobs.judges import judge_config_from
from touchstone.jobs.judging import judge_job
from touchstone.jobs.models import ModelChoice
from touchstone.jobs.outcome import Outcome
from touchstone.jobs.reading import open_result
from touchstone.progress import Progress

File = str | PathLike[str]


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)


def _names(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


@contextmanager
def _failures_name(bundle_dir: Path) -> Iterator[None]:
    try:
        yield
    except WorkFailed as failure:
        failure.bundle = bundle_dir
        raise


def _finished(outcome: Outcome) -> Run:
    if outcome.failures:
        raise outcome.failures[0]
    return run_of(outcome.result)


def load_pack(name_or_path: File) -> Pack:
    """A built-in pack by name, or a pack file. Raises `Refused` with the file and line of a fault."""
    return pack_of(packs.load_pack(name_or_path if isinstance(name_or_path, str) else Path(name_or_path)))


def evaluate(
    pack: Pack | File | None = None,
    models: Sequence[str] = (),
    *,
    url: str | None = None,
    config: File | None = None,
    variants: Sequence[str] = (),
    only: Sequence[str] = (),
    repeats: int | None = None,
    run_dir: File | None = None,
    out: File | None = None,
    resume: File | None = None,
) -> Run:
    """Sends a pack to models and measures them. If requests fail, `WorkFailed.bundle` is what to resume."""
    loaded = pack if pack is None or isinstance(pack, Pack) else load_pack(pack)
    request = EvalRequest(
        pack=loaded._pack if loaded else None,
        choice=ModelChoice(load_config(Path(config)) if config else None, url, _names(models)),
        variants=_names(variants),
        only=_names(only),
        repeats=repeats,
        run_dir=_path(run_dir),
        runs_dir=_path(out),
        resume=_path(resume),
    )
    job = EvalJob(request, Progress())
    with _failures_name(job.bundle_dir):
        return _finished(job.run(Progress()))


def judge_bundle(
    bundle: Run | File,
    model: str | None = None,
    *,
    url: str | None = None,
    config: File | None = None,
    redo: bool = False,
) -> Run:
    """Has `model`, or the judge in the file `config`, score what it has not scored yet."""
    bundle_dir = bundle.path if isinstance(bundle, Run) else Path(bundle)
    with _failures_name(bundle_dir):
        return _finished(
            judge_job(bundle_dir, judge_config_from(_path(config), model), url, Progress(), redo=redo)
        )


def open_bundle(path: File, *, judge: str | None = None) -> Run:
    """Reads a run, under the named judge or else the latest that finished."""
    return run_of(open_result(Path(path), judge))


def compare(
    *bundles: Run | File,
    axis: Literal["model", "variant"] | None = None,
    model: str | None = None,
    variant: str | None = None,
) -> Comparison:
    """Compares the cells of one run, or of several, along one axis."""
    if not bundles or axis not in (None, *AXES):
        raise Refused("compare.bad_call")
    results = [bundle._result if isinstance(bundle, Run) else open_result(Path(bundle)) for bundle in bundles]
    return comparison_of(compare_runs(results, axis=axis, model=model, variant=variant))
