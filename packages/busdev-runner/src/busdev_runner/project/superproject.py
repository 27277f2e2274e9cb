"""The modules of a superproject, and the choice among them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import busdev_gitops as gitops
from busdev_runner.errors import UsageError, did_you_mean
from busdev_runner.workspace import Workspace

FIRST = "bus"
_SEE_LIST = "`bus-dev each --list` shows them"


class Child(NamedTuple):
    # Its path in the superproject.
    name: str
    root: Path

    @property
    def runnable(self) -> bool:
        return (self.root / "Makefile").is_file() or (self.root / ".bus" / "dev").is_dir()


def discover(parent: Workspace) -> list[Child]:
    """The declared submodules and the top-level folders with `.bus/dev`: `bus` first, then by path."""
    declared = [] if parent.scope else gitops.declared_submodules(parent.repo)
    roots = {parent.root / path for path in declared}
    roots |= {folder.parent.parent for folder in parent.root.glob("*/.bus/dev") if folder.is_dir()}
    # A symlink or a `..` would lead out of the superproject, or into one module twice.
    inside = [root for root in roots - {parent.root} if root.is_relative_to(parent.root) and root.resolve() == root]
    if not inside:
        hint = "run `each` where there are submodules, or top-level folders that have .bus/dev"
        raise UsageError(f"{parent.root} is not a superproject", hint)
    children = [Child(root.relative_to(parent.root).as_posix(), root) for root in inside]
    return sorted(children, key=lambda child: (child.name != FIRST, child.name))


def select(children: Sequence[Child], *, skip: Collection[str], only: Collection[str]) -> list[Child]:
    """The modules to run in. Each value of `skip` and `only` is a list of names, with commas between."""
    skipped, wanted = _named(children, skip, "--skip"), _named(children, only, "--only")
    needs = "a module needs a Makefile or .bus/dev; `git submodule update --init` checks out an empty one"
    if unfit := sorted(child.name for child in wanted if not child.runnable):
        raise UsageError(f"{unfit[0]} (--only) has no Makefile and no .bus/dev", needs)
    chosen = [child for child in children if child not in skipped and (child in wanted or not only) and child.runnable]
    if not chosen:
        raise UsageError("no module is left to run in", "skip fewer" if skipped else needs)
    return chosen


def with_changes(workspace: Workspace, children: Sequence[Child]) -> list[Child]:
    """Those that have uncommitted changes, untracked files included."""
    from concurrent.futures import ThreadPoolExecutor

    def changed(child: Child) -> bool:
        workspace.cancel.check()
        module = workspace.module_at(child.root)
        return bool(gitops.status(module.repo, module.scope).dirty)

    with ThreadPoolExecutor() as pool:
        return [child for child, dirty in zip(children, pool.map(changed, children), strict=True) if dirty]


def _named(children: Sequence[Child], values: Collection[str], flag: str) -> set[Child]:
    found: set[Child] = set()
    for value in values:
        for name in [part.strip() for part in value.split(",") if part.strip()] or [value]:
            path = Path(name).as_posix()
            meant = [one for one in children if one.name == path] or [one for one in children if one.root.name == path]
            if not meant:
                hint = did_you_mean(name, [child.name for child in children], _SEE_LIST)
                raise UsageError(f'"{name}" ({flag}) is not a module of this superproject', hint)
            found.update(meant)
    return found
