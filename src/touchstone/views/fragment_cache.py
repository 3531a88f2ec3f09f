"""Parts of pages that are costly to draw, kept for as long as their result is current and room allows."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable

from touchstone.i18n import language

_MOST_CHARACTERS = 16_000_000

_parts: OrderedDict[Hashable, str] = OrderedDict()
_turn = threading.Lock()


def cached_fragment(owner: object, *variant: Hashable, caller: Callable[[], str]) -> str:
    """For `{% call %}`. The block may depend on nothing but these arguments and the language."""
    key = (weakref.ref(owner), language(), *variant)
    with _turn:
        part = _parts.pop(key, None)
    if part is None:
        part = caller()
    with _turn:
        _parts[key] = part
        while sum(map(len, _parts.values())) > _MOST_CHARACTERS:
            _parts.popitem(last=False)
    return part
