"""The process that holds the sandbox. It reads a job a line, and answers with a line.

A job past its time limit ends the process: nothing else stops code that sleeps. So does a closed pipe,
which means that no worker outlives its parent by more than one time limit.
"""

import json
import os
import sys
import threading

from wasmtime import Engine, Store, WasiConfig, WasmtimeError
from wasmtime.component import Component, Linker

MEMORY_BYTES = 512 * 2**20
_LONGEST_REPLY = 20_000


def _send(line: str) -> None:
    sys.stdout.write(line + "\n")
    sys.stdout.flush()


def _give_up() -> None:
    _send(json.dumps([False, "timeout", ""]))
    os._exit(0)


def _run(engine: Engine, linker: Linker, interpreter: Component, job: str) -> str:
    with Store(engine) as store:  # a fresh memory each time, so that no answer sees another
        store.set_wasi(WasiConfig())  # no folder, variable, socket or stream
        store.set_limits(memory_size=MEMORY_BYTES)
        run = linker.instantiate(store, interpreter).get_func(store, "run")
        assert run is not None
        try:
            reply = str(run(store, job))
        except WasmtimeError as trap:
            cause = str(trap).strip().splitlines()[-1].strip()
            return json.dumps([False, "error", cause] if "xit" in cause else [None, "unsupported", cause])
    return reply if len(reply) < _LONGEST_REPLY and reply.isascii() and "\n" not in reply else "null"


def serve(interpreter_file: str) -> None:
    engine = Engine()
    interpreter, linker = Component.deserialize_file(engine, interpreter_file), Linker(engine)
    linker.add_wasip2()
    for line in sys.stdin:
        timeout_s, _, job = line.partition(" ")
        deadline = threading.Timer(float(timeout_s), _give_up)
        deadline.start()
        reply = _run(engine, linker, interpreter, job)
        deadline.cancel()
        deadline.join()
        _send(reply)


if __name__ == "__main__":
    serve(sys.argv[1])
