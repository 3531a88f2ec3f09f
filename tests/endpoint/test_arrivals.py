import io
from http.client import HTTPResponse, IncompleteRead
from itertools import cycle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from touchstone.endpoint.arrivals import arrivals

HEAD = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


class Trickle(io.RawIOBase):
    """Stands for a socket whose reads have these sizes."""

    def __init__(self, content, sizes):
        self._content, self._sizes = io.BytesIO(content), cycle(sizes)

    def makefile(self, _mode):
        return io.BufferedReader(self)

    def readable(self):
        return True

    def readinto(self, buffer):
        return self._content.readinto(buffer[: next(self._sizes)])


def pieces_of(body, sizes):
    response = HTTPResponse(Trickle(HEAD + body, sizes))
    response.begin()
    return (piece for _, piece in arrivals(response))


@settings(derandomize=True)
@given(
    st.lists(st.binary(min_size=1) | st.sampled_from([b"\r\n0\r\n\r\n", b"\r\n5\r\n", b"x" * 300])),
    st.sampled_from([b"%x", b"%X", b"%04x", b"%x;name=value"]),
    st.lists(st.integers(1, 400), min_size=1),
)
def test_a_chunked_body_comes_whole_however_it_was_split_on_the_way(chunks, size_line, sizes):
    body = b"".join(size_line % len(chunk) + b"\r\n" + chunk + b"\r\n" for chunk in [*chunks, b""])
    assert b"".join(pieces_of(body, sizes)) == b"".join(chunks)


@pytest.mark.parametrize(
    "ending", [b"", b"\r\n5", b"\r\n5\r\n", b"\r\nzz\r\nmore", b"\r\n-1\r\n", b"long\r\n1\r\n"]
)
def test_a_broken_off_or_garbled_body_is_an_error_after_what_was_whole(ending):
    pieces = pieces_of(b"2\r\nok" + ending, [400])
    assert next(pieces) == b"ok"
    with pytest.raises(IncompleteRead):
        next(pieces)
