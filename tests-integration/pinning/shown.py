"""Narrows a package's exports to what a release's own docs show of them.

A package's pages are its README and every other page that names the package. A name is shown if it stands in their
inline code or their Python. `python -m pinning.shown SOURCE RECORD` writes exports.json for this interpreter's bus-dev.
"""

import ast
import pkgutil
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

from pinning.exports import POSITIONAL, VARIADIC, describe_package
from pinning.writing import write_groups

# A word with a hyphen is a flag, a command or a file.
_WORD = re.compile(r"(?<![\w-])[^\W\d]\w*(?![\w-])")
_CALLED = re.compile(r"(\w+)\(")


@dataclass
class Shown:
    words: set = field(default_factory=set)
    # For each name that is called, the most arguments that a call passes by position.
    calls: dict = field(default_factory=dict)

    def read_markdown(self, text):
        for block in MarkdownIt("commonmark").enable("table").parse(text):
            if block.type == "fence" and block.info == "python":
                self.read_python(block.content)
            for inline in block.children or ():
                if inline.type == "code_inline":
                    self._read_inline(inline.content)

    def read_python(self, text):
        for node in ast.walk(ast.parse(text)):
            for key in ("id", "attr", "arg", "name"):
                if word := getattr(node, key, None):
                    self.words.add(word)
            if isinstance(node, ast.Call):
                self._note_call(ast.unparse(node.func).rpartition(".")[2], len(node.args))

    def _read_inline(self, text):
        if text.startswith(("bus-dev ", "git ")):
            return
        self.words.update(_WORD.findall(text))
        for name in _CALLED.findall(text):
            self._note_call(name, 0)
        if "(" in text:
            # A call that is only sketched, such as `f(a, b=)`, names its parameters.
            with suppress(SyntaxError):
                self.read_python(text)

    def _note_call(self, name, count):
        self.calls[name] = max(count, self.calls.get(name, 0))


def shown_of(package, source):
    """What the docs in the folder `source` show of a package."""
    distribution = package.replace("_", "-")
    pages = [source / "README.md", *source.glob("packages/*/README.md"), *source.glob("docs/**/*")]
    shown = Shown()
    for page in pages:
        if page.suffix not in (".md", ".py"):
            continue
        text = page.read_text()
        if package not in text and distribution not in text:
            continue
        if page.suffix == ".py":
            shown.read_python(text)
        else:
            shown.read_markdown(text)
    return shown


def narrow(exports, shown):
    """The part of a description by `exports.describe` that the docs show."""
    held = {}
    for name, entry in exports.items():
        export, _, member = name.partition(".")
        is_syntax = member.startswith("__")
        if export in shown.words and (not member or is_syntax or member in shown.words):
            held[name] = _narrow_entry(member or export, entry, exports, shown)
    return held


def _narrow_entry(name, entry, exports, shown):
    held = {"kind": entry["kind"]}
    if "bases" in entry:
        held["bases"] = [base for base in entry["bases"] if base in shown.words or base not in exports]
    # A class that the docs never call is one that programs only receive.
    if "parameters" in entry and (entry["kind"] != "class" or name in shown.calls):
        held["parameters"] = _narrow_parameters(entry["parameters"], shown.calls.get(name, 0), shown.words)
    places = [place for place, word in enumerate(entry.get("fields", ())) if word in shown.words]
    if places:
        held["fields"] = entry["fields"][: places[-1] + 1]
    return held


def _narrow_parameters(parameters, passed_by_position, words):
    """Hold the parameters that a call needs, and those that the docs name or pass."""
    held = []
    for position, (name, kind, default) in enumerate(parameters):
        is_named = name in words
        is_required = default is None and kind not in VARIADIC
        is_passed = position < passed_by_position and kind in (*POSITIONAL, "var_positional")
        if not (is_named or is_required or is_passed):
            continue
        if kind == "positional_or_keyword" and not is_named:
            held.append([name, "positional_only", default])
        elif kind in POSITIONAL and position > len(held):
            # It follows a parameter that is not shown, so only its name reaches it.
            held.append([name, "keyword_only", default])
        else:
            held.append([name, kind, default])
    return held


if __name__ == "__main__":
    source, record = map(Path, sys.argv[1:])
    packages = sorted(module.name for module in pkgutil.iter_modules() if module.name.startswith("busdev_"))
    groups = {name: narrow(describe_package(name), shown_of(name, source)) for name in packages}
    write_groups(record / "exports.json", groups)
