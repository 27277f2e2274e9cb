"""The part of a flow's `stage` that needs no agent: build output and caches are ignored."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator

import busdev_gitops as gitops
from busdev_runner.step import open_step
from busdev_runner.steps.new_files import gitignore_with, sort_new_files
from busdev_runner.text import listed
from busdev_runner.workspace import Run


def ignore_output(run: Run, paths: Collection[str]) -> set[str]:
    """Have Git ignore the output among these paths, in submodules too. Gives the new ones that are not simply kept."""
    return set(_in_repository(run, run.workspace.repo, run.workspace.scope, paths))


def _in_repository(run: Run, repo: gitops.Repository, scope: str, paths: Collection[str]) -> Iterator[str]:
    root = repo.root / scope
    prefix = f"{root.relative_to(run.workspace.repo.root).as_posix()}/".removeprefix("./")
    names = {path.removeprefix(prefix) for path in paths if path.startswith(prefix)}
    for child in gitops.submodules(repo) if names else ():
        inside = {name for name in names if (root / name).is_relative_to(child.root)}
        names -= inside
        yield from _in_repository(run, child, "", [prefix + name for name in inside])
    tracked = set()
    if names and (head := repo.head()):
        committed = gitops.CommitFiles(repo, head, scope)
        tracked = {*committed, *committed.empty_submodules()}
    found = sort_new_files(root, sorted(name for name in names - tracked if os.path.lexists(root / name)), tracked)
    # Git does not read a .gitignore that is a link.
    if found.output and not (root / ".gitignore").is_symlink():
        lines = sorted(set(found.output.values()))
        with open_step(run, "ignore") as step:
            step.watch(run.workspace.repo, run.workspace.scope)
            # An agent may have staged them.
            staged = b"".join(os.fsencode(root / name) + b"\0" for name in found.output)
            repo.git("update-index", "--force-remove", "-z", "--stdin", stdin=staged)
            step.write(root / ".gitignore", gitignore_with(root, lines))
        run.note(f"stage: added {listed(lines)} to {prefix}.gitignore")
    yield from (prefix + name for name in (*found.doubtful, *found.output))
