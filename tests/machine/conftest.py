import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from touchstone.machine import find_server

SCRIPT = str(Path(__file__).with_name("scripted_process.py"))


class Scripted:
    """A running scripted_process.py."""

    def __init__(self, command):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.pid = self.process.pid

    def do(self, *command):
        print(json.dumps(command), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def start_child(self, *arguments):
        return self.do("start", sys.executable, SCRIPT, *arguments)

    def serve(self):
        return find_server("127.0.0.1", self.do("listen", "127.0.0.1"))

    def close(self):
        if self.process.returncode is None:
            self.process.communicate()


@pytest.fixture
def spawn(tmp_path):
    """Starts scripted processes, under another program's name if one is given."""
    if sys.platform != "linux":
        pytest.skip("relies on how Linux names processes and lists their children")
    started = []

    def start(*arguments, name=None):
        program = Path(sys.executable)
        if name:
            link = tmp_path / f"bin{len(started)}" / name
            link.parent.mkdir()
            link.symlink_to(program.resolve())
            program = link
        started.append(Scripted([program, SCRIPT, *arguments]))
        return started[-1]

    yield start
    for scripted in started:
        scripted.close()


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.01)

    return wait


@pytest.fixture
def lay_out(tmp_path):
    """Writes files below a folder that stands in for `/`."""

    def write(files):
        for name, text in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return tmp_path

    return write
