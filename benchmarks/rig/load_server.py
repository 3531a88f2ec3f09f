"""The scripted server for many streams at once: one event loop, which notes when it really sent each token.

It prints its port, and ends when its input closes. GET /truth returns and clears the notes.
"""

import asyncio
import json
import sys
import time
from contextlib import suppress

from server import reply_to, whole

_streams = []  # of each: when its request was read, and when its first and its last token were sent


async def _serve(reader, writer):
    with suppress(ConnectionError, asyncio.IncompleteReadError):
        while True:
            request_line, *headers = (await reader.readuntil(b"\r\n\r\n")).lower().split(b"\r\n")
            lengths = [int(h.partition(b":")[2]) for h in headers if h.startswith(b"content-length:")]
            path, body = request_line.split()[1], await reader.readexactly(sum(lengths))
            began_s, sent_s = time.perf_counter(), []
            if path == b"/truth":
                writer.write(whole(json.dumps(_streams))[0][1])
                _streams.clear()
                continue
            for after_s, data in reply_to(path, body):
                await asyncio.sleep(began_s + after_s - time.perf_counter())
                sent_s.append(time.perf_counter())
                writer.write(data)
            if len(sent_s) > 1:  # the first piece is the head, with no token
                _streams.append((began_s, sent_s[1], sent_s[-1]))
    writer.close()


async def _main():
    listener = await asyncio.start_server(_serve, "127.0.0.1", 0, backlog=1024)
    print(listener.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(_main())
