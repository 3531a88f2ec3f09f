"""Text from models and servers, made safe for a terminal or a file."""

import re

# Control characters move the cursor or retitle the window, and direction characters reorder what is read.
# Half a surrogate pair and the two non-characters cannot be written as UTF-8 or XML.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def harmless(text: object) -> str:
    """Tabs and line breaks stay. Each unsafe character leaves a visible mark."""
    return _UNSAFE.sub("\ufffd", str(text).replace("\r\n", "\n"))
