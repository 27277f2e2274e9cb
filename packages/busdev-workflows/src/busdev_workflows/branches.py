"""Which branch a run starts from, and which it delivers."""

from __future__ import annotations

import re
import unicodedata

from busdev_runner.errors import UsageError
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.settings.project import FILE
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace
from busdev_workflows.deliveries import ANSWER, waiting_on
from busdev_workflows.launches import Launch, launches_of
from busdev_workflows.turns import in_turn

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


def other_runs_for(ledger: Ledger, branch: str, run: int) -> dict[int, Launch]:
    """The other runs that could still deliver to a branch. A failed one can be continued."""
    runs = ledger.runs_among(number for number in ledger.runs_with("launch", "target", branch) if number != run)
    return {
        number: launch
        for number, launch in launches_of(ledger, runs).items()
        if launch.ended != 0 and ledger.fact(ANSWER, str(number)) != "rejected"
    }


def slug_of(title: str) -> str:
    """The first words of a title."""
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall(r"[a-z0-9]+", letters))
    if len(slug) > _SLUG_LENGTH:
        slug = slug[: _SLUG_LENGTH + 1].rpartition("-")[0] or slug[:_SLUG_LENGTH]
    # `run-N` is the form of the branches that runs work on.
    return f"do-{slug}" if slug.startswith("run-") else slug or "change"


def choose_branches(workspace: Workspace, run: int, key: str, launch: Launch) -> None:
    """Settle where the work of a launch in a worktree will land, before it begins."""
    ledger = Ledger.of(workspace.repo)
    earlier = waiting_on(ledger, launch.target)
    launch.onto = earlier.onto if earlier else base_branch(workspace)
    launch.deliver = launch.deliver or workspace.settings.deliver
    if launch.deliver == "branch" and not launch.target:
        name = PREFIX + slug_of(launch.title or f"{launch.flow} {' '.join(launch.tasks) or run}")
        with in_turn(workspace, "naming"):
            is_taken = other_runs_for(ledger, name, run) or workspace.repo.branches(name)
            launch.target = f"{name}-{run}" if is_taken else name
            launch.save(ledger, key)


def warn_of_unseen(workspace: Workspace) -> None:
    if not workspace.host.unattended and (dirty := sorted(workspace.uncommitted())):
        workspace.warn(f"the worktree starts from the last commit, without your changes to {listed(dirty)}")
