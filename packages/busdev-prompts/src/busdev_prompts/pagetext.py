"""A web page as Markdown, with its links."""

import re
import warnings
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from busdev_prompts.errors import PromptError

_HIDDEN = ["script", "style", "nav", "footer", "aside", "svg", "template", "noscript", "title"]
_MARKDOWN_LINK = re.compile(r"\]\(([^()\s]+)\)")


def read_page(source: str, url: str, *, html: bool) -> tuple[str, list[str]]:
    """Return the readable text of the page at `url`, and its links made absolute, less query and fragment."""
    text, targets = _convert(source) if html else (source, _MARKDOWN_LINK.findall(source))
    links = []
    for target in targets:
        with suppress(ValueError):
            links.append(urlsplit(urljoin(url, target))._replace(query="", fragment="").geturl())
    return text.strip(), links


def _convert(html: str) -> tuple[str, list[str]]:
    from bs4 import BeautifulSoup, ParserRejectedMarkup, UnusualUsageWarning
    from markdownify import MarkdownConverter

    try:
        with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
            page = BeautifulSoup(html, "html.parser")
    except ParserRejectedMarkup:
        raise PromptError("its HTML cannot be parsed") from None
    for element in page.find_all(_HIDDEN):
        element.extract()
    # An agent reads this as text, so backslashes and relative URLs would only be noise.
    converter = MarkdownConverter(
        heading_style="atx", bullets="-", strip=["a", "img"], escape_asterisks=False, escape_underscores=False
    )
    try:
        text = converter.convert_soup(page)
    except RecursionError:
        # Each unclosed <p> or <li> nests one level deeper, and markdownify recurses.
        text = page.get_text("\n")
    return text, [str(link["href"]) for link in page.find_all("a", href=True)]
