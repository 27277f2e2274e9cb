"""Go. Its caches are keyed by content and safe to share, so little is copied."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from busdev_toolchains.checkouts import Checkouts, hide_from_git

MANIFESTS = ("go.mod", "go.sum", "go.work")
_OWN_WORKSPACE = ".bus/.go/go.work"
_RELATIVE = re.compile(r'(?<!\S)(?:"(\.\.?(?:/[^"]*)?)"|(\.\.?(?:/\S*)?))(?!\S)')


def declared(name: str, text: str) -> object:
    """All of it."""
    return text


def is_install(folder: Path) -> bool:
    """What `go mod vendor` writes."""
    return folder.name == "vendor" and (folder / "modules.txt").is_file()


def is_needed(path: Path) -> bool:
    """Generated sources, and a workspace file of the user's own."""
    return path.suffix == ".go" or path.name in ("go.sum", "go.work", "go.work.sum")


def finish(checkouts: Checkouts, installs: list[str], files: list[str]) -> Mapping[str, Path]:
    """A workspace file above the checkouts lists only the user's, so the new one gets a file that lists it instead."""
    for name in files:
        if Path(name).name == "go.work":
            checkouts.moves.rewrite(checkouts.target / name)
    if outer := _outer_workspace(checkouts):

        def absolute(found: re.Match[str]) -> str:
            return f'"{os.path.normpath(outer.parent / (found[1] or found[2]))}"'

        own = checkouts.target / _OWN_WORKSPACE
        hide_from_git(own.parent)
        own.write_bytes(os.fsencode(checkouts.moves.apply(_RELATIVE.sub(absolute, os.fsdecode(outer.read_bytes())))))
    return {}


def also_used(checkouts: Checkouts, installs: list[str]) -> list[Path]:
    """A workspace file above the checkouts."""
    outer = _outer_workspace(checkouts)
    return [outer] if outer else []


def environment(checkouts: Checkouts, installs: list[str], manifests: list[str]) -> Mapping[str, str]:
    """Name the workspace file that lists the new checkout."""
    own = checkouts.target / _OWN_WORKSPACE
    return {"GOWORK": str(own)} if own.is_file() else {}


def _outer_workspace(checkouts: Checkouts) -> Path | None:
    if not any((checkouts.target / up / "go.mod").is_file() for up in checkouts.upwards):
        return None
    named, module = checkouts.env.get("GOWORK"), checkouts.source / checkouts.scope
    candidates = [Path(named)] if named else [folder / "go.work" for folder in (module, *module.parents)]
    found = next((path for path in candidates if path.is_absolute() and path.is_file()), None)
    return None if found is None or found.is_relative_to(checkouts.source) else found
