"""A web page as plain Markdown-like text, with its links."""

import re
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

_HIDDEN = {"script", "style", "nav", "footer", "aside", "svg", "template", "noscript", "title"}
_BEFORE = {
    **{f"h{level}": f"\n\n{'#' * level} " for level in range(1, 7)},
    **dict.fromkeys(("p", "table", "ul", "ol", "dl", "blockquote"), "\n\n"),
    **dict.fromkeys(("br", "div", "tr", "dt", "dd"), "\n"),
    **dict.fromkeys(("td", "th"), " | "),
    "li": "\n- ",
    "pre": "\n\n```\n",
    "code": "`",
}
_AFTER = {**{f"h{level}": "\n\n" for level in range(1, 7)}, "p": "\n\n", "pre": "\n```\n\n", "code": "`"}
_MARKDOWN_LINK = re.compile(r"\]\(([^()\s]+)\)")


def read_page(source: str, url: str, *, html: bool) -> tuple[str, list[str]]:
    """Return the readable text of the page at `url`, and its links made absolute, less query and fragment."""
    if html:
        reader = _Reader()
        # The parser asserts on a malformed marked section; the text before it is still of use.
        with suppress(AssertionError):
            reader.feed(source)
            reader.close()
        lines = "\n".join(line.rstrip() for line in "".join(reader.parts).split("\n"))
        text, targets = re.sub(r"\n{3,}", "\n\n", lines), reader.links
    else:
        text, targets = source, _MARKDOWN_LINK.findall(source)
    links = []
    for target in targets:
        with suppress(ValueError):
            links.append(urlsplit(urljoin(url, target))._replace(query="", fragment="").geturl())
    return text.strip(), links


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.links: list[str] = []
        self._hidden = 0
        self._verbatim = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._hidden += tag in _HIDDEN
        if self._hidden:
            return
        if tag == "a" and (target := dict(attrs).get("href")):
            self.links.append(target)
        if not self._verbatim:
            self.parts.append(_BEFORE.get(tag, ""))
        self._verbatim |= tag == "pre"

    def handle_endtag(self, tag: str) -> None:
        self._verbatim &= tag != "pre"
        if not (self._hidden or self._verbatim):
            self.parts.append(_AFTER.get(tag, ""))
        if tag in _HIDDEN and self._hidden:
            self._hidden -= 1

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.parts.append(data if self._verbatim else re.sub(r"\s+", " ", data))
