"""Hugging Face: which files a model needs, and a download that resumes."""

import re
from dataclasses import dataclass
from pathlib import Path

from touchstone.engine.source import HubSource, is_gguf_name, is_shard, safetensors_files
from touchstone.engine.store import sha256_of
from touchstone.errors import Refused, WorkFailed
from touchstone.extras import require_extra
from touchstone.progress import Progress

TIMEOUT_S = 300
_DENIED = (401, 403, 404)


@dataclass(frozen=True)
class HubFile:
    name: str
    url: str
    size_bytes: int
    sha256: str | None
    path: Path  # named after the content, so that a download never resumes into another revision

    @property
    def downloaded_bytes(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0


def list_files(source: HubSource, downloads: Path) -> list[HubFile]:
    """The files to fetch for `source`. Refuses what cannot be had, without downloading."""
    require_extra("engine", "huggingface_hub")
    import logging

    from huggingface_hub import HfApi, RepoFile, errors, hf_hub_url

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    api, repo = HfApi(), source.repo
    try:
        info = api.model_info(repo, timeout=TIMEOUT_S)
        if info.gated:
            api.auth_check(repo)
        tree = api.list_repo_tree(repo, recursive="/" in (source.file or ""))
        entries = {entry.path: entry for entry in tree if isinstance(entry, RepoFile)}
    except errors.GatedRepoError as error:
        raise Refused("engine.gated", repo=repo) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise Refused("engine.unknown_repo", repo=repo) from error
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        key = "engine.unknown_repo" if status in _DENIED else "engine.hub_unreachable"
        raise Refused(key, repo=repo, detail=f"HTTP {status}") from error
    except _transport_errors() as error:
        raise Refused("engine.hub_unreachable", repo=repo, detail=error) from error
    return [
        HubFile(
            name=entry.path,
            url=hf_hub_url(repo, entry.path, revision=info.sha),
            size_bytes=entry.size,
            sha256=entry.lfs.sha256 if entry.lfs else None,
            path=downloads / re.sub(r"\W", "", entry.blob_id),
        )
        for entry in (entries[name] for name in _choose(source, list(entries)))
    ]


def download(file: HubFile, progress: Progress) -> None:
    file.path.parent.mkdir(parents=True, exist_ok=True)
    file.path.touch()
    if file.downloaded_bytes < file.size_bytes:
        try:
            _fetch_rest(file, progress)
        except _transport_errors() as error:
            detail = str(error).strip().partition("\n")[0]
            raise WorkFailed("engine.download_failed", file=file.name, detail=detail) from error
    if file.downloaded_bytes != file.size_bytes or (file.sha256 and sha256_of(file.path) != file.sha256):
        file.path.unlink()
        raise WorkFailed("engine.download_damaged", file=file.name)


def _fetch_rest(file: HubFile, progress: Progress) -> None:
    # hf_hub_download would start an interrupted file afresh, and draw its own progress bar.
    from huggingface_hub import get_session, hf_raise_for_status
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    offset = file.downloaded_bytes
    headers = build_hf_headers() | {"Accept-Encoding": "identity"}
    if offset:
        headers["Range"] = f"bytes={offset}-"
    with get_session().stream(
        "GET", file.url, headers=headers, follow_redirects=True, timeout=TIMEOUT_S
    ) as response:
        if response.status_code in _DENIED:
            raise Refused("engine.download_denied", file=file.name, status=response.status_code)
        hf_raise_for_status(response)
        resumed = response.status_code == 206
        if offset and not resumed:
            progress.advance(-offset)
        with file.path.open("ab" if resumed else "wb") as target:
            for chunk in response.iter_bytes(2**20):
                target.write(chunk)
                progress.advance(len(chunk))


def _transport_errors() -> tuple[type[Exception], ...]:
    # The base error of whichever HTTP client this huggingface_hub uses.
    from huggingface_hub.errors import HTTPError  # type: ignore[attr-defined]

    return HTTPError, ConnectionError


def _choose(source: HubSource, names: list[str]) -> list[str]:
    ggufs = [name for name in names if is_gguf_name(name) and not is_shard(name) and "mmproj" not in name]
    if source.file:
        matches = [name for name in names if name.lower() == source.file.lower()]
    elif convertible := safetensors_files(source.model, names):
        return convertible
    else:
        matches = [name for name in ggufs if re.search(rf"(^|[-_.]){source.quant}\.gguf$", name, re.I)]
    if len(matches) == 1:
        return matches
    if ggufs:
        raise Refused("engine.pick_gguf", model=source.model, repo=source.repo, files=ggufs)
    raise Refused("engine.no_weights", model=source.model, repo=source.repo)
