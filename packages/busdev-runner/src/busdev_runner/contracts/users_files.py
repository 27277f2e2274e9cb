"""Protects the user's uncommitted files from a flow's agents and commits."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import busdev_gitops as gitops
from busdev_runner.errors import NeedsConsent
from busdev_runner.runs.claim import Claim
from busdev_runner.step import StepContext
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace

if TYPE_CHECKING:
    from busdev_runner.runs.watch import Watch

# Git writes a file in multiples of this size.
_BLOCK_BYTES = 4096


def require_consent(workspace: Workspace, claim: Claim) -> None:
    """Stop a command that is about to commit, if the flow must first ask about the user's files."""
    claim.observe(workspace.uncommitted(), ours=True)
    if claim.mixed or claim.unsure:
        raise NeedsConsent


def keep_users_files(step: StepContext, watch: Watch, *, put_back: bool) -> None:
    """An agent in a flow may add to the user's uncommitted work, but not delete, revert or restage it."""
    run = step.run
    difference, undo = watch.look()[1], f"`bus-dev undo {run.id}` brings it back"
    if run.claim is None or watch.repo.root != run.workspace.repo.root:
        if difference.lost_staged:
            run.warn(f"the agent replaced your staged version of {listed(difference.lost_staged)}; {undo}")
        return
    files = _discarded(watch, run.claim)
    staged = {*difference.lost_staged, *(() if difference.moves else _restaged(watch, run.claim, files))}
    if not (lost := sorted({*files, *difference.lost_staged})) and not staged:
        return
    back = False
    if put_back:
        _make_room(step, watch, files)
        # With the index locked, the files are back all the same, and the record has the rest.
        with suppress(gitops.GitError):
            failed = watch.restore(watch.before, files, staged)
            watch.put_back.update(set(files) - set(failed))
            back = not failed
            if any((watch.repo.root / path).is_dir() for path in failed):
                undo = f"move the folder that is in its place, and {undo}"
    if lost:
        run.warn(
            f"the agent discarded your uncommitted work in {listed(lost)}; {'so it was put back' if back else undo}"
        )


def _make_room(step: StepContext, watch: Watch, files: list[str]) -> None:
    difference = watch.look()[1]
    if blocking := sorted(difference.in_the_way_of(files) - watch.theirs):
        from busdev_runner.contracts.enforcement import set_aside

        patch = step.file("patches", ".patch")
        # The rest of a folder that became a file comes back too, or the flow would commit only its deletion.
        folders = tuple(f"{path}/" for path in blocking)
        rest = [file.path for file in difference.files if file.path.startswith(folders) and file.path not in files]
        if moved := sorted(set(blocking) - set(set_aside(watch, [*blocking, *rest], patch))):
            step.warn(
                f"these files took the place of yours, so they were set aside: {listed(moved)}", f"they are in {patch}"
            )


def _discarded(watch: Watch, claim: Claim) -> list[str]:
    difference = watch.look()[1]
    repositories = tuple(file.path.removesuffix(".git") for file in difference.files if file.path.endswith("/.git"))
    # The claim does not see into nested repositories, nor edits that git was told not to watch.
    touched = [
        file
        for file in difference.files
        if file.path in claim.theirs
        or (file.uncommitted and file.path not in claim.seen)
        or file.path.startswith(repositories)
        if file.path not in watch.theirs
    ]
    return [file.path for file in touched if file.kind == "deleted" or file.reverted or _is_half_reverted(watch, file)]


def _is_half_reverted(watch: Watch, file: gitops.Change) -> bool:
    """A `git checkout` or `git reset` that is stopped leaves a file empty, or with its first committed blocks."""
    path = watch.repo.root / file.path
    if path.is_symlink() or not path.is_file():
        return False
    if path.stat().st_size % _BLOCK_BYTES:
        return False
    content = path.read_bytes()
    if content == watch.before.read(file.path):
        return False  # Only the permissions changed.
    if not content:
        return file.uncommitted
    committed = watch.repo.committed(file.path) or b""
    return len(content) < len(committed) and committed.startswith(content)


def _restaged(watch: Watch, claim: Claim, files: list[str]) -> set[str]:
    """The user's files and nested repositories that the agent staged or unstaged."""
    theirs, root = claim.theirs.union(files) - watch.theirs, watch.repo.root
    return {path for path in watch.look()[1].staged if path in theirs or (root / path / ".git").is_dir()}
