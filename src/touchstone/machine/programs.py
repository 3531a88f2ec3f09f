"""Telling by its name what kind of program a process is."""

import re
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

import psutil

_PROXIES = (
    # containers and virtual machines
    *("docker*", "com.docker.*", "vpnkit*", "rootlesskit*", "rootlessport*", "slirp4netns", "pasta*"),
    *("passt*", "podman*", "conmon", "gvproxy", "wslrelay", "wslhost", "orbstack*", "limactl", "qemu*"),
    *("vbox*", "vmnat", "vmnet-natd", "container-runtime*", "forkproxy", "lxd", "incusd"),
    # tunnels. Windows forwards ports in svchost, and serves http.sys in System.
    *("ssh", "sshd*", "autossh", "plink", "putty", "socat", "nc", "ncat", "kubectl", "k9s", "stunnel*"),
    *("cloudflared", "ngrok", "tailscale*", "frp[cs]", "systemd-socket-*", "svchost", "system"),
    *("code", "code helper*", "code-tunnel", "cursor", "cursor helper*"),
    # reverse proxies and gateways
    *("nginx*", "openresty", "caddy", "traefik", "haproxy", "envoy", "httpd", "apache2", "mitm*"),
    *("litellm", "open-webui"),
)
# An engine's name, and the port that it takes unless told another.
_ENGINE_PORTS = {"ollama": 11434, "llama-server": 8080, "llama-swap": 8080, "vllm": 8000, "llmster": 1234}
_TOUCHSTONE = re.compile(r"(^|[\s/\\])touchstone(\.exe)?(\s|$)")


class Program(NamedTuple):
    pid: int
    name: str
    command: str

    @property
    def is_proxy(self) -> bool:
        return any(fnmatchcase(self.name, pattern) for pattern in _PROXIES)

    @property
    def is_service_manager(self) -> bool:
        return self.name in ("systemd", "launchd")

    @property
    def is_touchstone(self) -> bool:
        return _TOUCHSTONE.search(self.command) is not None

    @property
    def is_engine(self) -> bool:
        return self.name in _ENGINE_PORTS

    @property
    def usual_port(self) -> int | None:
        return None if "--port" in self.command else _ENGINE_PORTS.get(self.name)

    def names_port(self, port: int) -> bool:
        return re.search(rf"\b{port}\b", self.command) is not None


def describe(pids: Iterable[int]) -> list[Program]:
    """Those of `pids` that still run. Another user's command line may be hidden, and is then empty."""
    programs = []
    for pid in sorted(set(pids)):
        with suppress(psutil.NoSuchProcess):
            seen = psutil.Process(pid).as_dict(["name", "cmdline"])
            name = (seen["name"] or "").lower().removesuffix(".exe")
            programs.append(Program(pid, name, " ".join(seen["cmdline"] or ())))
    return programs
