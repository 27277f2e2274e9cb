"""Which branch a run starts from, and which it delivers."""

from __future__ import annotations

import re
import unicodedata

from busdev_runner.errors import UsageError
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.settings.project import FILE
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace
from busdev_workflows.deliveries import waiting_on
from busdev_workflows.launches import Launch, stored_launch, unfinished_runs

PREFIX = "bus-dev/"
_SLUG_LENGTH = 40


def base_branch(workspace: Workspace) -> str | None:
    """Where work in worktrees starts and lands. None is a detached HEAD."""
    base = workspace.settings.base
    if base and not workspace.repo.commit_id(f"refs/heads/{base}"):
        raise UsageError(
            f'{FILE}: the base "{base}" is not a local branch', f"make it with `git branch {base}`, or name another"
        )
    return base or workspace.repo.branch()


def tip_of(workspace: Workspace, branch: str | None) -> str | None:
    return workspace.repo.commit_id(f"refs/heads/{branch}" if branch else "HEAD")


def start_commit(workspace: Workspace, launch: Launch) -> str | None:
    """The tip of the delivered branch that a launch goes on with, or else of its base."""
    goes_on = launch.target and waiting_on(Ledger.of(workspace.repo), launch.target)
    return (goes_on and tip_of(workspace, launch.target)) or tip_of(workspace, launch.onto)


def new_branch(workspace: Workspace, run: int, title: str) -> str:
    """A name from a title. It gets the run's number if a branch or an earlier run has it."""
    name, ledger = PREFIX + slug_of(title), Ledger.of(workspace.repo)
    others = (stored_launch(ledger, other.id) for other in unfinished_runs(ledger) if other.id != run)
    taken = workspace.repo.branches(name) or any(other and other.target == name for other in others)
    return f"{name}-{run}" if taken else name


def slug_of(title: str) -> str:
    """The first words of a title."""
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall(r"[a-z0-9]+", letters))
    if len(slug) > _SLUG_LENGTH:
        slug = slug[: _SLUG_LENGTH + 1].rpartition("-")[0] or slug[:_SLUG_LENGTH]
    # `run-N` is the form of the branches that runs work on.
    return f"do-{slug}" if slug.startswith("run-") else slug or "change"


def choose_branches(workspace: Workspace, run: int, launch: Launch) -> None:
    """Settle where the work of a launch in a worktree will land, before it begins."""
    earlier = waiting_on(Ledger.of(workspace.repo), launch.target)
    launch.onto = earlier.onto if earlier else base_branch(workspace)
    launch.deliver = launch.deliver or workspace.settings.deliver
    if launch.deliver == "branch" and not launch.target:
        launch.target = new_branch(workspace, run, launch.title or f"{launch.flow} {' '.join(launch.tasks) or run}")


def warn_of_unseen(workspace: Workspace) -> None:
    if not workspace.host.unattended and (dirty := sorted(workspace.uncommitted())):
        workspace.warn(f"the worktree starts from the last commit, without your changes to {listed(dirty)}")
