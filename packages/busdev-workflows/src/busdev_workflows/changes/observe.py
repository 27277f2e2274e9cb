"""Turns what the user did with Git, and what became of a change's parent, into events."""

from __future__ import annotations

import os
from contextlib import suppress

from msgspec.structs import replace

import busdev_gitops as gitops
from busdev_runner import Failure, Workspace
from busdev_runner.ledger import Ledger
from busdev_workflows.changes import events, store
from busdev_workflows.changes.branches import all_tips, footing_of, trial_branch, waiting_on
from busdev_workflows.changes.model import Change, Done, Landed, Ready, Work
from busdev_workflows.changes.reconcile import has_lost_worktree, reconcile
from busdev_workflows.changes.transitions import MovedOn

# The kind of fact that holds, by change, the tips at which Git was last asked about it, and whether they conflict.
_OUTLOOK = "outlook"


def refresh(workspace: Workspace, run: int | None = None) -> None:
    """Bring each idle change up to date, or those of one `run`. With nothing new, that only reads the branches."""
    ledger = Ledger.of(workspace.repo)
    if not os.access(ledger.folder, os.W_OK):
        return
    # A branch that could not be moved yet must not be taken for one that the user has moved back.
    behind = {
        change.key
        for change in store.unreconciled(ledger)
        if _is_idle(change) and not _try_to_reconcile(workspace, change)
    }
    # The oldest first, so that a parent comes before its child.
    changes = [one for one in reversed(store.open_changes(ledger, run)) if _is_idle(one) and one.work_branch]
    changes = [change for change in changes if change.key not in behind]
    if not changes:
        return
    tips = all_tips(workspace)
    outlooks = ledger.facts(_OUTLOOK)
    for change in changes:
        # Another process may have taken it meanwhile.
        with suppress(MovedOn):
            while event := _next_event(workspace, change, tips, outlooks):
                change = _record(ledger, change, event)
                is_reconciled = _try_to_reconcile(workspace, change)
                tips = all_tips(workspace)
                if not is_reconciled:
                    break


def conflicts(ledger: Ledger, change: Change) -> bool:
    """Whether its branch conflicted with its base at the last look."""
    outlook = ledger.fact(_OUTLOOK, change.key)
    return bool(outlook and outlook["conflicts"])


def landing_events(change: Change, landed: Landed) -> list[tuple[str, events.Event]]:
    """A revert that lands also ends the change that it takes back."""
    found: list[tuple[str, events.Event]] = [(change.key, events.WorkLanded(landed))]
    if change.request.reverts:
        found.append((str(change.request.reverts), events.WorkReverted(landed.after)))
    return found


def moved_work(repo: gitops.Repository, work: Work, start: str, tip: str) -> Work:
    """The work as a branch has it now."""
    moved = replace(work, start=start, tip=tip, commits=gitops.own_commits(repo, tip, start, work.origin))
    if repo.line("rev-parse", f"{tip}^{{tree}}") == repo.line("rev-parse", f"{work.tip}^{{tree}}"):
        return moved
    return replace(
        moved, evidence="", evidence_summary="", proving_tests=(), evidence_is_stale=work.checked, before_repair=""
    )


def _is_idle(change: Change) -> bool:
    """A task of a batch is the batch's to look after."""
    return change.worker is None and not change.key.endswith("-task")


def _record(ledger: Ledger, change: Change, event: events.Event) -> Change:
    if isinstance(event, events.WorkLanded):
        return store.apply_all(ledger, landing_events(change, event.landed))[0]
    return store.apply(ledger, change.key, event, version=change.version)


def _try_to_reconcile(workspace: Workspace, change: Change) -> bool:
    """A command that only reports must not fail for a branch that cannot be moved just now."""
    try:
        for line in reconcile(workspace, change):
            workspace.note(line)
    except (Failure, gitops.GitError) as error:
        workspace.cancel.check()
        workspace.warn(f"run {change.id}: {error}", error.hint)
        return False
    return True


def _next_event(
    workspace: Workspace, change: Change, tips: dict[str, str], outlooks: dict[str, dict[str, object]]
) -> events.Event | None:
    if not change.has_ended:
        event = _of_names(workspace, change, tips) or _of_commits(workspace, change, tips, outlooks)
        if event := event or _of_parent(workspace, change, tips, outlooks):
            return event
    if not has_lost_worktree(workspace, change):
        return None
    return events.RevisionDropped() if change.has_waiting_branch else events.Abandoned()


def _of_names(workspace: Workspace, change: Change, tips: dict[str, str]) -> events.Event | None:
    repo = workspace.repo
    if change.base and change.base not in tips and (name := gitops.renamed_to(repo, change.base)):
        return events.BaseChanged(name, change.parent)
    if change.has_waiting_branch and change.branch not in tips:
        name = gitops.renamed_to(repo, change.branch) or _only_other_name(workspace, change, tips)
        return events.BranchRenamed(name) if name else None
    return None


def _only_other_name(workspace: Workspace, change: Change, tips: dict[str, str]) -> str | None:
    """The user may have given the commits a second branch, and deleted ours."""
    assert change.work
    others = store.open_changes(Ledger.of(workspace.repo))
    taken = {name for other in others for name in (other.base, other.branch, other.work_branch)}
    taken.add(trial_branch(change))
    names = [name for name, tip in tips.items() if tip == change.work.tip and name not in taken]
    return names[0] if len(names) == 1 else None


def _of_commits(
    workspace: Workspace, change: Change, tips: dict[str, str], outlooks: dict[str, dict[str, object]]
) -> events.Event | None:
    work = change.work
    if work is None:
        return None
    repo = workspace.repo
    tip = tips.get(change.holder)
    base = tips.get(change.base) if change.base else repo.head()
    if tip == work.tip and outlooks.get(change.key, {}).get("tips") == [tip, base]:
        return None
    is_moved = bool(change.branch) and tip not in (None, work.tip)
    # A detached HEAD that has the work may only be looking at it.
    if base and change.base and _has_landed(repo, work, tip if is_moved else None, base):
        workspace.note(f"{change.holder} has landed on {change.base}")
        commits = gitops.copies_in(repo, work.commits, work.start, base) or work.commits
        return events.WorkLanded(Landed(workspace.now().timestamp(), commits, work.start, work.tip))
    if tip is None:
        return events.Abandoned()
    if is_moved and base and change.base and gitops.is_merged(repo, tip, base):
        # Whatever the branch had is on the base, but the change's own commits cannot be told from the user's.
        return events.Superseded(None)
    if is_moved:
        footing = tips.get(footing_of(workspace, change) or "", base)
        start = gitops.start_after_move(repo, work.start, tip, footing)
        return events.WorkChanged(moved_work(repo, work, _past_upstream(repo, change, start, tip), tip))
    clashes = base is not None and change.parent is None and gitops.would_conflict(repo, work.start, tip, base)
    outlooks[change.key] = {"tips": [tip, base], "conflicts": clashes}
    Ledger.of(repo).remember(_OUTLOOK, change.key, outlooks[change.key])
    return None


def _has_landed(repo: gitops.Repository, work: Work, moved_tip: str | None, base: str) -> bool:
    """Whether the base has the work, and all that its branch has gained since."""
    if not repo.commit_id(work.tip) or (moved_tip and not gitops.is_merged(repo, moved_tip, base)):
        return False
    if gitops.is_merged(repo, work.tip, base):
        return True
    if moved_tip is None:
        return gitops.was_squashed(repo, work.start, work.tip, base)
    return bool(gitops.copies_in(repo, work.commits, work.start, base))


def _past_upstream(repo: gitops.Repository, change: Change, start: str, tip: str) -> str:
    """Commits that the branch took from the base's upstream, before the base had them, are not its own."""
    assert change.work
    upstream = repo.commit_id(f"{change.base}@{{upstream}}") if change.base else None
    fork = upstream and repo.line("merge-base", tip, upstream)
    if not fork or repo.line("merge-base", start, fork) != start:
        return start
    return start if gitops.copies_in(repo, change.work.commits[:1], start, fork) else fork


def _of_parent(
    workspace: Workspace, change: Change, tips: dict[str, str], outlooks: dict[str, dict[str, object]]
) -> events.Event | None:
    if change.parent is None:
        return None
    parent = store.get(Ledger.of(workspace.repo), change.parent)
    if isinstance(parent.state, Landed):
        # It may have landed on a branch that waits too.
        holder = waiting_on(Ledger.of(workspace.repo), parent.base)
        return events.BaseChanged(holder.base, holder.id) if holder else events.BaseChanged(parent.base)
    if isinstance(parent.state, Done):
        return events.BaseChanged(parent.base, parent.state.successor)
    if not isinstance(change.state, Ready) or change.work is None:
        return None
    if parent.has_ended:
        return events.ParentRejected()
    footing = tips.get(parent.branch)
    if footing in (None, change.work.start) or outlooks.get(change.key, {}).get("parent") == footing:
        return None
    return _caught_up(workspace, change, str(footing), outlooks)


def _caught_up(
    workspace: Workspace, change: Change, footing: str, outlooks: dict[str, dict[str, object]]
) -> events.Event | None:
    """Merge a revised parent into its child's branch. A conflict is left for the queue, which has it repaired."""
    repo = workspace.repo
    work = change.work
    assert work
    if gitops.checkout_of(repo, change.branch):
        return None
    try:
        merged = gitops.merge_commit(repo, work.start, work.tip, footing, f"Merge run {change.parent}")
    except gitops.ConflictError:
        outlooks[change.key] = {"conflicts": False, **outlooks.get(change.key, {}), "parent": footing}
        Ledger.of(repo).remember(_OUTLOOK, change.key, outlooks[change.key])
        return None
    return None if merged == work.tip else events.WorkChanged(moved_work(repo, work, footing, merged))
