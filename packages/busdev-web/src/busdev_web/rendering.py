"""The templates. Whatever they print is escaped, and has its control characters made visible."""

from __future__ import annotations

import time
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from busdev_runner import elapsed, plural
from busdev_web.visible import visible

_LONGEST_TEXT = 20_000
# Raw HTML stays text, and no picture is loaded.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


def _printed(value: object) -> object:
    if isinstance(value, Markup) or not isinstance(value, str):
        return "" if value is None else value
    cut = len(value) - _LONGEST_TEXT
    return visible(value[:_LONGEST_TEXT].replace("\r\n", "\n")) + f" … and {cut:,} more characters" * (cut > 0)


def _ticks(text: str) -> Markup:
    """What stands between backticks in our own messages is code."""
    parts = str(_printed(text)).split("`")
    if len(parts) % 2 == 0:
        return Markup.escape("`".join(parts))
    return Markup().join(Markup("<code>%s</code>") % part if number % 2 else part for number, part in enumerate(parts))


def _markdown(text: str) -> Markup:
    """An entity can stand for a control character, so those are made visible afterwards too."""
    return Markup(visible(_MARKDOWN.render(str(_printed(text)))))


def _when(at: float) -> str:
    moment = datetime.fromtimestamp(at)
    return f"{moment:%H:%M}" if moment.date() == datetime.now().date() else f"{moment.day} {moment:%b %H:%M}"


def _usd(amount: float | None) -> str:
    return "unknown" if amount is None else f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


TEMPLATES = Environment(
    loader=PackageLoader("busdev_web"),
    autoescape=True,
    finalize=_printed,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters |= {
    "ticks": _ticks,
    "markdown": _markdown,
    "capital": lambda text: text[:1].upper() + text[1:],
    "when": _when,
    "usd": _usd,
    "elapsed": elapsed,
    "plural": plural,
    "clock": lambda at: time.strftime("%H:%M:%S", time.localtime(at)),
    "grouped": lambda number: f"{number:,}",
}
