"""The first files of a new module."""

import re
from pathlib import Path

from busdev_prompts.catalog import is_bus_module
from busdev_prompts.errors import PromptError
from busdev_prompts.rendering import render

LANGUAGES = ("go", "python", "rust", "node", "generic")

_SCAFFOLDS = Path(__file__).parent / "scaffolds"


def scaffold(lang: str, name: str) -> dict[str, str]:
    """Return the text of AGENTS.md and the Makefile for a module called `name`."""
    if lang not in LANGUAGES:
        raise PromptError(f'"{lang}" is not a supported language', hint=f"choose one of {', '.join(LANGUAGES)}")
    values = {
        "MODULE_NAME": name,
        # A folder may be called anything; make and the shell must still read the name as one plain word.
        "BINARY": re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-") or "app",
        "LANGUAGE_RULES": _read(f"{lang}.md").rstrip("\n"),
        "FAMILY_RULES": _read("bus.md") if is_bus_module(name) else "",
    }
    sources = {"AGENTS.md": _read("agents.md"), "Makefile": _read(f"{lang}.mk") + "\n" + _read("common.mk")}
    return {file: render(text, values, source=file).rstrip("\n") + "\n" for file, text in sources.items()}


def _read(name: str) -> str:
    return (_SCAFFOLDS / name).read_text(encoding="utf-8")
