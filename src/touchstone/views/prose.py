"""Text from models and judges as HTML. It can format itself, but run nothing and load nothing."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from touchstone.analysis.citations import CitationFinder

_LONGEST_FORMATTED = 50_000
_LONGEST_KEPT = 10_000
_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Not even a relative one, which could pass for part of this page."""
        return bool(_SAFE_LINK.match(url))


@cache
def _parser() -> MarkdownIt:
    return _Markdown("js-default", {"breaks": True, "maxNesting": 20}).disable(["image", "reference"])


def _formatted(text: str) -> Markup:
    html = _parser().render(text).replace('<a href=""', "<a")
    html = html.replace("<a href=", '<a rel="noopener noreferrer" href=')
    # An answer's headings are no part of the page's outline.
    return Markup(re.sub(r"</h[1-6]>", "</p>", re.sub(r"<h[1-6]>", '<p class="heading">', html)))


_formatted_and_kept = lru_cache(maxsize=1024)(_formatted)


def markdown(text: str) -> Markup:
    if len(text) > _LONGEST_FORMATTED:
        return Markup('<p class="lines">{}</p>').format(text)
    return _formatted_and_kept(text) if len(text) <= _LONGEST_KEPT else _formatted(text)


def with_citations(text: str, finder: CitationFinder, href: Callable[[str], str | None]) -> Markup:
    """Each cited prompt id becomes a link, if `href` has an address for it."""
    parts, done = [], 0
    for start, end, prompt_id in finder.find(text):
        if address := href(prompt_id):
            parts += [
                escape(text[done:start]),
                Markup('<a class="cite" href="{}">{}</a>').format(address, prompt_id),
            ]
            done = end
    return Markup("").join([*parts, text[done:]])
