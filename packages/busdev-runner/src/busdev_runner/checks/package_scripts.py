"""The names and the text of the scripts that run a package's checks from the top of a monorepo."""

from __future__ import annotations

import hashlib
import re
import shlex

_ENTERING = re.compile(r"[^\n]*\ncd (\./\S+|'\./.*?') \|\| exit\n", re.DOTALL)
_LONGEST_SLUG = 80


def run_in(folder: str, script: str) -> str:
    first, _, rest = script.partition("\n")
    return f"{first}\ncd {shlex.quote(f'./{folder}')} || exit\n{rest}" if folder else script


def folder_of(script: str) -> str:
    """The folder that `run_in` was given."""
    found = _ENTERING.match(script)
    return shlex.split(found[1])[0].removeprefix("./") if found else ""


def name_in(folder: str, name: str) -> str:
    """Such as `test--packages_api`. Two folders never get one name."""
    slug = re.sub(r"[^a-z0-9_-]", "", folder.lower().replace("/", "_"))[:_LONGEST_SLUG] or "top"
    if slug.replace("_", "/") != folder:
        slug += "_-" + hashlib.sha256(folder.encode(errors="surrogateescape")).hexdigest()[:8]
    return f"{name}--{slug}"


def calling(path: str, text: str) -> str:
    """Runs a package's own script where it lies, if it still has this text."""
    refusal = shlex.quote(f"{path} is not as the base has it; a check is changed by a commit of its own")
    # The dot keeps the shell from dropping the last line's end.
    unchanged = f'[ "$(cat {path}; echo .)" = {shlex.quote(text + ".")} ]'
    return f'#!/bin/sh\n{unchanged} || {{ echo {refusal} >&2; exit 1; }}\nexec {path} "$@"\n'


def in_turn(first: str, second: str) -> str:
    """One set-up of two, each in a shell of its own."""
    return f"#!/bin/sh\nset -e\n(\n{first})\n(\n{second})\n" if first else second
