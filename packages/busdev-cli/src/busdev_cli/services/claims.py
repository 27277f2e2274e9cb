"""Keeps a flow's claim up to date with its working tree."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

import busdev_gitops as gitops
from busdev_cli.errors import Paused
from busdev_cli.module import Module
from busdev_cli.services.watch import Watch
from busdev_cli.state.run import Run
from busdev_cli.text import listed
from busdev_cli.within import Claim

GONE, GITLINK = "gone", "gitlink:"
_HASH_LIMIT = 50 * 1024 * 1024


def claim_of(run: Run) -> Claim | None:
    """The claim of the flow that this run belongs to."""
    within = run.inv.within
    return within.claim if within and within.root == run.module.root else None


def uncommitted(module: Module) -> dict[str, str]:
    """Every uncommitted path, in submodules too, with a digest of what is there."""
    return dict(_walk(module.repo, module.scope, ""))


def ignored(module: Module) -> set[str]:
    """What git ignores, in submodules too. A folder ends in a slash."""
    return set(_ignored(module.repo, ""))


def require_consent(module: Module, claim: Claim) -> None:
    """Stop a command that is about to commit, if the flow must first ask about the user's files."""
    claim.observe(uncommitted(module), ours=True)
    if claim.mixed or claim.unsure:
        claim.asked = True
        raise Paused


def keep_users_files(run: Run, watch: Watch, *, put_back: bool) -> None:
    """An agent in a flow may add to the user's uncommitted work, but not delete or revert it."""
    claim = claim_of(run)
    difference = watch.look()[1]
    if claim is None or watch.repo.root != run.module.repo.root or difference.moves:
        return
    touched = [change for change in difference.files if change.path in claim.theirs]
    now = uncommitted(run.module) if touched else {}
    if lost := [change.path for change in touched if change.kind == "deleted" or change.path not in now]:
        if put_back:
            gitops.restore(watch.before, lost)
            watch.touched()
        outcome = "so it was put back" if put_back else f"`bus-dev undo {run.id}` brings it back"
        run.inv.warn(f"the agent discarded your uncommitted work in {listed(lost)}; {outcome}")


def _walk(repo: gitops.Repository, scope: str, prefix: str) -> Iterator[tuple[str, str]]:
    status = gitops.status(repo, scope)
    for path in status.dirty:
        place = repo.root / path
        child = gitops.discover(place, repo.env) if os.path.lexists(place / ".git") else None
        if child is None:
            yield prefix + path, _digest(place)
        elif not path.endswith("/"):
            if path in status.staged or path in status.unstaged:
                yield prefix + path, f"{GITLINK}{child.head()}"
            yield from _walk(child, "", f"{prefix}{path}/")


def _ignored(repo: gitops.Repository, prefix: str) -> Iterator[str]:
    options = ("--ignored=matching", "--untracked-files=normal", "--ignore-submodules=all", "--no-renames")
    listing = os.fsdecode(repo.git("--no-optional-locks", "status", "--porcelain", "-z", *options))
    yield from (prefix + line[3:] for line in listing.split("\0") if line.startswith("!! "))
    for child in gitops.submodules(repo):
        yield from _ignored(child, f"{prefix}{child.root.relative_to(repo.root).as_posix()}/")


def _digest(path: Path) -> str:
    if path.is_symlink():
        return f"link:{path.readlink()}"
    if not path.is_file():
        return GONE
    stat = path.stat()
    if stat.st_size > _HASH_LIMIT:
        return f"{stat.st_size}:{stat.st_mtime_ns}"
    with path.open("rb") as file:
        return f"{stat.st_mode & 0o100}:{hashlib.file_digest(file, 'sha256').hexdigest()[:24]}"
