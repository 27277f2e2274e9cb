"""The branches of a change: what it starts from, what it lands on, and the names that it gets."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from busdev_runner import UsageError, Workspace
from busdev_runner.ledger import Ledger
from busdev_runner.settings import FILE
from busdev_workflows.changes import store
from busdev_workflows.changes.model import Change

WORK_PREFIX = "bus-dev/"
_SLUG_LENGTH = 40


def base_branch(workspace: Workspace) -> str | None:
    """Where work in worktrees starts and lands. None is a detached HEAD."""
    base = workspace.settings.base
    if base and not workspace.repo.commit_id(f"refs/heads/{base}"):
        raise UsageError(
            f'{FILE}: the base "{base}" is not a local branch', f"make it with `git branch {base}`, or name another"
        )
    return base or workspace.repo.branch()


def ref_of(branch: str | None) -> str:
    return f"refs/heads/{branch}" if branch else "HEAD"


def tip_of(workspace: Workspace, branch: str | None) -> str | None:
    return workspace.repo.commit_id(ref_of(branch))


def all_tips(workspace: Workspace) -> dict[str, str]:
    """Each local branch's commit."""
    return {name.removeprefix("refs/heads/"): commit for name, commit in workspace.repo.refs("refs/heads").items()}


def footing_of(workspace: Workspace, change: Change) -> str | None:
    """The branch that a change builds on: its parent's while that waits, or else its base."""
    parent = store.find(Ledger.of(workspace.repo), change.parent) if change.parent else None
    return parent.branch if parent and parent.has_waiting_branch else change.base


def trial_branch(change: Change) -> str:
    """The branch of the checkout that `try` makes."""
    return change.work_branch.replace("run-", "try-", 1)


def waiting_on(ledger: Ledger, branch: str | None) -> Change | None:
    """The change whose delivered work waits on this branch."""
    waiting = (change for change in store.open_changes(ledger) if change.has_waiting_branch)
    return next((change for change in waiting if change.branch == branch), None)


def others_for(change: Change, open_changes: Iterable[Change]) -> list[Change]:
    """The other changes that could still deliver to this one's branch."""
    others = (other for other in open_changes if other.branch and other.branch == change.branch)
    return [other for other in others if other.key != change.key and not other.has_ended]


def usable_prefix(prefix: str, taken: dict[str, str]) -> str:
    """Git cannot have a branch `bus-dev` beside `bus-dev/x`, so the slash then becomes a dash."""
    parts = prefix.split("/")
    is_blocked = any("/".join(parts[:count]) in taken for count in range(1, len(parts)))
    return prefix.replace("/", "-") if is_blocked else prefix


def slug_of(title: str) -> str:
    """The first words of a title."""
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall(r"[a-z0-9]+", letters))
    if len(slug) > _SLUG_LENGTH:
        slug = slug[: _SLUG_LENGTH + 1].rpartition("-")[0] or slug[:_SLUG_LENGTH]
    # These are the forms of the branches that runs work on.
    return f"do-{slug}" if re.match(r"run-|try-\d|revert-\d+$", slug) else slug or "change"


def require_free_name(workspace: Workspace, name: str) -> None:
    """For a name that a person has chosen."""
    if name.startswith("-") or name == "HEAD" or workspace.repo.run("check-ref-format", ref_of(name)).returncode:
        raise UsageError(f"Git does not allow the branch name {name!r}", "use letters, digits, - and /")
    planned = [change.branch for change in store.open_changes(Ledger.of(workspace.repo)) if not change.has_ended]
    for other in filter(None, [*all_tips(workspace), *planned]):
        if f"{name}/".startswith(f"{other}/") or other.startswith(f"{name}/"):
            raise UsageError(f"the branch {other} is in the way of {name}", "choose another name")
