"""A reply's body as it arrives. http.client's chunk by chunk reading costs as much as all the parsing."""

import re
import time
from collections.abc import Iterator
from http.client import HTTPResponse, IncompleteRead

from touchstone.endpoint.http import stamped_blocks

_READ_BYTES = 1 << 16
# From the end of one chunk's data to the start of the next's.
_BETWEEN_CHUNKS = re.compile(rb"\r\n([0-9A-Fa-f]{1,8})[ \t]*(?:;[^\n]*)?\r?\n")


def arrivals(response: HTTPResponse) -> Iterator[tuple[float, bytes]]:
    """All that each read brought, with its time on `perf_counter`."""
    if response.chunked:
        yield from _unchunked(response)
        return
    while data := response.read1(_READ_BYTES):
        yield time.perf_counter(), data


def _unchunked(response: HTTPResponse) -> Iterator[tuple[float, bytes]]:
    rest, owed = b"\r\n", 0  # a size line that is not yet whole, and what the open chunk still lacks
    for at, arrived in stamped_blocks(response):
        block = rest + arrived
        parts, end = [block[:owed]], owed
        while between := _BETWEEN_CHUNKS.match(block, end):
            start, size = between.end(), int(between[1], 16)
            if not size:
                yield at, b"".join(parts)
                return
            end = start + size
            parts.append(block[start:end])
        yield at, b"".join(parts)
        rest, owed = block[end:], max(0, end - len(block))
        if rest.count(b"\n") > 1 or len(rest) > _READ_BYTES:
            break  # garbled
    raise IncompleteRead(b"")
