"""The floor: bare http.client, parsing each event and storing nothing. Prints each TTFT and decode speed."""

import json
import sys
import time
from http.client import HTTPConnection


def ask(port, model):
    body = json.dumps({"model": model, "messages": [{"role": "user", "content": "Hello"}], "stream": True})
    connection = HTTPConnection("127.0.0.1", port)
    connection.connect()
    sent_s, times = time.perf_counter(), []
    connection.request("POST", "/v1/chat/completions", body.encode(), {"Content-Type": "application/json"})
    response, rest = connection.getresponse(), b""
    while piece := response.read1(1 << 16):  # cheaper than reading by lines
        *events, rest = (rest + piece).split(b"\n\n")
        for event in events:
            if event.startswith(b"data: {"):
                choices = json.loads(event[6:].decode())["choices"]
                if choices and choices[0]["delta"].get("content"):
                    times.append(time.perf_counter())
    connection.close()
    return times[0] - sent_s, (len(times) - 1) / (times[-1] - times[0])


if __name__ == "__main__":
    port, model, requests = sys.argv[1:]
    ask(int(port), model)  # a warm-up, as the others have
    for _ in range(int(requests)):
        print(*ask(int(port), model))
