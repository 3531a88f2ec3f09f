"""The commented config.yaml and judge.yaml that `init` writes."""

import json
import math
import re
from collections.abc import Sequence

import yaml

from touchstone.config import JudgeConfig
from touchstone.endpoint import Server
from touchstone.i18n import t
from touchstone.jobs.servers import KEY_VARIABLE
from touchstone.pack.editor_schemas import schema_comment

_EXAMPLE_URL = "http://127.0.0.1:11434/v1"
_NOT_FOR_CHAT = re.compile("embed|rerank|whisper", re.IGNORECASE)
_BILLIONS = re.compile(r"(\d+(?:\.\d+)?)b\b", re.IGNORECASE)


def _quoted(text: str) -> str:
    """A server's names stay text."""
    return yaml.safe_dump(text, default_style='"', width=math.inf).strip()


def _endpoint(server: Server | None) -> dict[str, str]:
    """The key's line is a comment, unless the server was reached with one."""
    keyed = server and server.address.api_key
    return {
        "url": _quoted(server.address.url if server else _EXAMPLE_URL),
        "key": f'api_key: "${{{KEY_VARIABLE}}}"' if keyed else '# api_key: "${MY_KEY}"',
    }


def chat_models(servers: Sequence[Server]) -> list[tuple[Server, str]]:
    return [
        (server, model) for server in servers for model in server.models if not _NOT_FOR_CHAT.search(model)
    ]


def config_text(servers: Sequence[Server]) -> str:
    models = chat_models(servers)
    main = models[0][0] if models else next(iter(servers), None)
    entries, seen = [], set()
    for server, model in models:
        label = f", label: {_quoted(f'{model} @ {server.address.url}')}" if model in seen else ""
        endpoint = f", endpoint: {{base_url: {_quoted(server.address.url)}}}" if server is not main else ""
        entries.append(f"  - {{id: {_quoted(model)}{label}{endpoint}}}")
        seen.add(model)
    listed = "\n" + "\n".join(entries) if entries else " []"
    return f"{schema_comment('config').rstrip()}\n{t('init.config', models=listed, **_endpoint(main))}"


def judge_text(servers: Sequence[Server]) -> str:
    """Proposes the model with the most parameters in its name."""

    def size(entry: tuple[Server, str]) -> float:
        return max(map(float, _BILLIONS.findall(entry[1])), default=0.0)

    server, model = max(chat_models(servers), key=size, default=(None, "gpt-oss:20b"))
    defaults = {name: json.dumps(value) for name, value in JudgeConfig(model=model).model_dump().items()}
    values = defaults | _endpoint(server) | {"model": _quoted(model)}
    return f"{schema_comment('judge').rstrip()}\n{t('init.judge', **values)}"
