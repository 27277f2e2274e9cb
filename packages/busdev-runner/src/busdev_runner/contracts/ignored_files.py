"""What is done about ignored files as soon as an agent has ended. None of it fails the step."""

from __future__ import annotations

from pathlib import PurePosixPath

import busdev_gitops as gitops
from busdev_gitops import Contract
from busdev_gitops.snapshots import backups
from busdev_runner.confinement.mode import confines
from busdev_runner.contracts.enforcement import violation_policy
from busdev_runner.ignored.harm import is_harm
from busdev_runner.ignored.writers import files_in_use
from busdev_runner.runs.watch import Watch
from busdev_runner.step import StepContext
from busdev_runner.text import listed


def withdraw_exposed(step: StepContext, watch: Watch) -> None:
    """Move away each new file that holds an ignored file's content, before a patch, a prompt or a commit takes it."""
    if not watch.ignored or not (exposed := watch.exposed()):
        return
    difference = watch.look()[1]
    committed = [file.path for file in difference.files if file.path in exposed and file.reverted]
    if difference.moves and committed:
        text = f"{step.name}: the agent may have committed ignored files as {listed(committed)}"
        step.warn(text, "look before you push")
        exposed = {path: original for path, original in exposed.items() if path not in committed}
        if not exposed:
            return
    folder = backups.displaced_folder(watch.repo)
    backups.displace(watch.repo.root, exposed, folder)
    staged = exposed.keys() & difference.staged
    watch.restore(watch.before, exposed, staged)
    deleted = {change.path for change in watch.ignored.changes() if change.kind == "deleted"}
    watch.ignored.put_back(deleted.intersection(exposed.values()))
    watch.touched()
    text = f"{step.name} moved or copied ignored files to where Git would take them: {listed(exposed)}"
    step.warn(text, f"those are now in {folder}, and the ignored files are where they were")


def protect_ignored(step: StepContext, watch: Watch, contract: Contract, policy: str | None) -> None:
    """Put back the ignored files that the contract forbids a step to change, unless a running program may have."""
    if not watch.ignored:
        return
    changes = {change.path: change for change in watch.ignored.changes() if change.has_copy}
    inside = {str(PurePosixPath(path).relative_to(watch.scope)): path for path in changes}
    allowed = {inside[path] for path in gitops.matching(inside, contract.may_change)}
    if not (forbidden := [change for path, change in changes.items() if path not in allowed]):
        return
    ignored = gitops.ignored(watch.repo)
    busy = {_ignored_entry(path, ignored) for path in files_in_use(watch.repo.root)}
    # The sandbox keeps these read-only, so a change is the user's.
    read_only = ignored if confines(step.workspace) else set()
    harmed = [
        change.path
        for change in forbidden
        if _ignored_entry(change.path, ignored) not in busy and is_harm(watch.ignored, change)
        if change.path not in read_only or (watch.repo.root / change.path).is_symlink()
    ]
    if not harmed:
        return
    policy = violation_policy(step, harmed, policy)
    if policy == "keep":
        watch.theirs.update(harmed)
    elif policy == "restore" and (back := watch.ignored.put_back(harmed)):
        watch.put_back.update(back)
        watch.touched()
        step.warn(f"{step.name} may not change these ignored files, so they were put back: {listed(back)}")


def _ignored_entry(path: str, ignored: set[str]) -> str:
    """The ignored folder around a file, or else the file. A database server uses all the files in its folder."""
    folders = (f"{folder}/" for folder in PurePosixPath(path).parents)
    return next((folder for folder in folders if folder in ignored), path)
