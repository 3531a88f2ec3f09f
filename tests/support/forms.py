"""A page's form as a browser would send it."""

import re
from html import unescape
from html.parser import HTMLParser


class Form(HTMLParser):
    def __init__(self, response):
        """The first form in the page's main part."""
        super().__init__()
        assert response.status_code < 500, response.text
        self.fields, self._open, self._disabled = {}, None, False
        self.feed(response.text.partition("<main")[2].partition("</form>")[0])

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name, value = attrs.get("name"), attrs.get("value", "")
        if tag == "fieldset":
            self._disabled = "disabled" in attrs
        elif (
            tag == "input"
            and name
            and not self._disabled
            and (attrs.get("type") not in ("checkbox", "radio") or "checked" in attrs)
        ):
            self.fields.setdefault(name, []).append(value)
        elif tag in ("select", "textarea"):
            self._open = (tag, name)
            self.fields[name] = []
        elif tag == "option" and self._open and ("selected" in attrs or not self.fields[self._open[1]]):
            self.fields[self._open[1]] = [value]

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.fields[self._open[1]] = [data.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open = None
        elif tag == "fieldset":
            self._disabled = False

    def __getitem__(self, name):
        return self.fields[name][0].replace("\r\n", "\n")

    def changed(self, changes):
        return self.fields | changes


def field_errors(response):
    found = re.findall(r'id="error-([^"]+)"[^>]*>(.*?)</p>', response.text, re.DOTALL)
    return {name: unescape(text) for name, text in found}
