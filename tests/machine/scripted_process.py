"""A stand-in for a server or its runner. It obeys one JSON command a line, and ends with its input."""

import json
import mmap
import os
import socket
import subprocess
import sys
import time

kept = []
children = []


def listen(address, port=0):
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    kept.append(socket.create_server((address, port), family=family))
    return kept[-1].getsockname()[1]


def map_file(path):
    with open(path, "rb") as file:  # noqa: PTH123
        kept.append(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return len(kept[-1][:: mmap.PAGESIZE])


def hold(mb):
    kept.append(b"x" * (mb * 2**20))


def burn(cpu_s):
    until = time.process_time() + cpu_s
    while time.process_time() < until:
        pass


def start(*command):
    children.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
    return len(children) - 1


def tell(child, *command):
    print(json.dumps(command), file=children[child].stdin, flush=True)
    return json.loads(children[child].stdout.readline())


def stop(child):
    children[child].communicate()


def become(uid):
    os.setgid(uid)
    os.setuid(uid)


def find(port, process_match=None):
    from touchstone.machine import Unmeasured, find_server

    found = find_server("127.0.0.1", port, process_match)
    if isinstance(found, Unmeasured):
        return found.reason
    return {"pids": [root.pid for root in found.roots], "rss_mb": found.rss_mb()}


for line in sys.stdin:
    name, *arguments = json.loads(line)
    print(json.dumps(globals()[name](*arguments)), flush=True)
