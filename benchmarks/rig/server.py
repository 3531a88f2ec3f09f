"""The scripted server, as a process of its own. It prints its port, and ends when its input closes.

The model's name picks the script. Every token is one event in one HTTP chunk, as real servers send them.
"""

import json
import socket
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from itertools import count

FIRST_TOKEN_S, TOKEN_GAP_S = 0.2, 0.02
TOKENS = {"instant": 200, "paced": 50, "brief": 3}  # "brief" is paced too: many TTFTs in little time
BOOK = "The young teacher carried a small box to the river and the tired farmer sent it back again " * 600
_SPIN_S = 0.002  # a sleep may end late, so the last stretch is spun
_STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
_SERIAL = b"########"  # stands for a number, since real answers all differ
_answers = count()


def _chunk(data):
    event = f"data: {data}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(event), event)


def _event(model, delta=None, finish_reason=None, **fields):
    choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": model}
    return _chunk(json.dumps({**head, "choices": choices, **fields}))


def _usage(tokens):
    return {"prompt_tokens": 32, "completion_tokens": tokens, "total_tokens": 32 + tokens}


@cache
def _script(model):
    """What to send, and how long after the request."""
    opening = _STREAM_HEAD + _event(model, {"role": "assistant"})
    words = [_SERIAL.decode(), *BOOK.split()][: TOKENS[model]]
    tokens = [_event(model, {"content": f" {word}"}) for word in words]
    tokens[-1] += _event(model, {}, "stop") + _event(model, usage=_usage(len(tokens)))
    tokens[-1] += _chunk("[DONE]") + b"0\r\n\r\n"
    if model == "instant":
        return [(0, opening + b"".join(tokens))]
    return [(0, opening), *((FIRST_TOKEN_S + n * TOKEN_GAP_S, token) for n, token in enumerate(tokens))]


def whole(text, kind="application/json"):
    body = text.encode()
    head = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n"
    return [(0, head.encode() + body)]


def _judged(request):
    schema = request.get("response_format", {}).get("json_schema", {})
    reply = {"rationale": "Fine, as [p0] shows.", "red_flag": False, "score": 4}
    if schema.get("name") == "report":
        reply = dict.fromkeys(schema["schema"]["properties"], reply)
    message = {"role": "assistant", "content": json.dumps(reply)}
    return whole(json.dumps({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}))


def reply_to(path, body):
    if path == b"/book.txt":
        return whole(BOOK, "text/plain")
    if path == b"/v1/models":
        return whole(json.dumps({"object": "list", "data": [{"id": id_} for id_ in (*TOKENS, "judge")]}))
    if path != b"/v1/chat/completions":
        return [(0, b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")]
    request = json.loads(body)
    if not request.get("stream"):
        return _judged(request)
    serial = b"%0*d" % (len(_SERIAL), next(_answers))
    return [(after_s, data.replace(_SERIAL, serial, 1)) for after_s, data in _script(request["model"])]


def _serve(connection):
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with connection, connection.makefile("rb") as incoming, suppress(ConnectionError):
        while request_line := incoming.readline():
            length = 0
            while header := incoming.readline().strip():
                if header.lower().startswith(b"content-length:"):
                    length = int(header.partition(b":")[2])
            body = incoming.read(length)
            began_s = time.perf_counter()
            for after_s, data in reply_to(request_line.split()[1], body):
                while (left_s := began_s + after_s - time.perf_counter()) > 0:
                    if left_s > _SPIN_S:
                        time.sleep(left_s - _SPIN_S)
                connection.sendall(data)


def _accept(listener):
    while True:
        threading.Thread(target=_serve, args=(listener.accept()[0],), daemon=True).start()


if __name__ == "__main__":
    listening = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=_accept, args=(listening,), daemon=True).start()
    print(listening.getsockname()[1], flush=True)
    sys.stdin.read()
