"""The queue. Whoever holds a base's lock lands all that waits for it, in order, and checks it together."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import busdev_gitops as gitops
from busdev_runner import Failure, Outage, Run, Workspace, listed
from busdev_runner.checks import Verdict, prepared_workspace
from busdev_runner.confinement import sandbox_mode
from busdev_runner.contracts import refuse_commits
from busdev_runner.tasks import open_store
from busdev_workflows.changes import events, store
from busdev_workflows.changes.branches import tip_of
from busdev_workflows.changes.locks import in_turn
from busdev_workflows.changes.model import Change, Landed, Queued, Refusal, Work
from busdev_workflows.changes.moving import CheckoutBusy, move_forward, wait_for_checkout
from busdev_workflows.changes.observe import landing_events
from busdev_workflows.changes.transitions import MovedOn
from busdev_workflows.hints import command
from busdev_workflows.landing import gate
from busdev_workflows.steps.editing import check_files


class _Candidate(NamedTuple):
    """A change, with the commit on which it would land and the commit that would be the base's tip."""

    change: Change
    work: Work
    before: str
    after: str


def place_in_queue(workspace: Workspace, work: Work, *, unattended: bool, repaired: bool = False) -> Queued:
    lane = json.dumps([workspace.scope, sandbox_mode(workspace).value, work.checks, work.guessed])
    return Queued(workspace.now().timestamp(), lane, unattended, repaired)


def drain(run: Run, change: Change) -> Change:
    """Work on the queue until this change has left it. Another process may do that for us."""
    while True:
        try:
            with in_turn(run.workspace, "queue", change.base):
                while isinstance((change := store.get(run.ledger, change.key)).state, Queued):
                    run.cancel.check()
                    _land_together(run, change, _waiting_with(run, change))
            return change
        except CheckoutBusy:
            wait_for_checkout(run.workspace, change.base)


def _waiting_with(run: Run, change: Change) -> list[Change]:
    assert isinstance(change.state, Queued)
    # Each checkout has a detached HEAD of its own.
    others = store.open_changes(run.ledger) if change.base else [change]
    waiting = [
        (other.state.since, other.id, other.key, other)
        for other in others
        if isinstance(other.state, Queued) and other.base == change.base and other.state.lane == change.state.lane
    ]
    return [entry[-1] for entry in sorted(waiting)]


def _land_together(run: Run, own: Change, changes: Sequence[Change]) -> None:
    """Land as many as can be, from the front, or take the first one out of the queue."""
    if (old := _base_tip(run, own)) is None:
        return
    candidates: list[_Candidate] = []
    for change in changes:
        if candidate := _candidate(run, change, candidates[-1].after if candidates else old, is_first=not candidates):
            candidates.append(candidate)
    while candidates:
        is_alone = len(candidates) == 1
        try:
            verdict = gate.verdict_on(run, old, candidates[-1].after, [one.work for one in candidates])
            if verdict.passed and not any(_unseen_failures(one.change, verdict) for one in candidates):
                _move_base(run, old, candidates)
                return
            if is_alone and verdict.passed:
                _after_unseen_failures(run, candidates[0].change, verdict)
            elif is_alone:
                _after_failing_checks(run, candidates[0], verdict)
        except gitops.BranchMovedError:
            return  # The next round starts from the new tip.
        except Outage as error:
            if isinstance(error, CheckoutBusy) and not run.workspace.host.unattended:
                raise
            _refuse(run, own, Refusal(str(error), error.hint, excuse="later"))
            return
        except (Failure, gitops.GitError) as error:
            run.cancel.check()
            if is_alone:
                _refuse(run, candidates[0].change, Refusal(str(error), error.hint))
        candidates = candidates[: len(candidates) // 2]


def _base_tip(run: Run, change: Change) -> str | None:
    """None, after refusing the change, if what it was made for is not there to land on."""
    assert change.work
    workspace = run.workspace
    tip = tip_of(workspace, change.base)
    if change.base and tip is None:
        why = f"the branch {change.base} is gone, so {change.holder} cannot land"
    elif change.base is None and (workspace.repo.branch() or not _descends(workspace, tip, change.work.start)):
        why = f"{change.holder} was made on a detached HEAD, which is no longer checked out"
    else:
        return tip
    onto = workspace.repo.branch() or "BRANCH"
    hint = f"say where it should land: `{command(workspace, 'accept', change.id, '--onto', onto)}`"
    _refuse(run, change, Refusal(why, hint))
    return None


def _descends(workspace: Workspace, commit: str | None, ancestor: str) -> bool:
    return commit is not None and workspace.repo.line("merge-base", commit, ancestor) == ancestor


def _candidate(run: Run, change: Change, tip: str, *, is_first: bool) -> _Candidate | None:
    """One that cannot follow those before it waits for the next round, when it is known which of them have landed."""
    assert change.work
    workspace = run.workspace
    work = change.work
    try:
        gitops.copy_submodule_work(workspace.repo, change.work_branch)
        after = gitops.linear_commit(workspace.repo, work.start, work.tip, work.commits, tip)
        refuse_commits(workspace, after, [tip], f"{change.holder} did not land")
    except (Failure, gitops.GitError) as error:
        run.cancel.check()
        if is_first and isinstance(error, gitops.ConflictError):
            _after_conflict(run, change, error)
        elif is_first:
            _refuse(run, change, Refusal(str(error), error.hint))
        return None
    if problem := tip != work.start and _outdated(run, work, after):
        if is_first:
            _refuse(run, change, Refusal(problem, excuse="outdated"))
        return None
    return _Candidate(change, work, tip, after)


def _outdated(run: Run, work: Work, commit: str) -> str | None:
    """A feature must not be released over a task that was filed meanwhile."""
    if not work.features:
        return None
    with gitops.clean_checkout(run.workspace.repo, commit) as checkout:
        there = prepared_workspace(run.workspace, checkout)
        for feature in work.features:
            try:
                result = check_files(there, "feature", feature, None, strict=False)
            except Failure as error:
                return str(error)
            if not result.ok:
                return result.error or f"feature {feature} has changed meanwhile"
    return None


def _move_base(run: Run, old: str, candidates: Sequence[_Candidate]) -> None:
    base = candidates[0].change.base
    new = candidates[-1].after
    handed = [one.change.request.handed for one in candidates if one.change.request.handed]
    if not move_forward(run.workspace, base, old, new, is_wanted=lambda: _still_wait(run, candidates), handed=handed):
        return
    happenings = []
    for change, work, before, after in candidates:
        now = run.now().timestamp()
        if before == after:  # The base had it already.
            landed = Landed(now, work.commits, work.start, work.tip)
        else:
            landed = Landed(now, gitops.own_commits(run.workspace.repo, after, before), before, after)
        happenings += landing_events(change, landed)
    store.apply_all(run.ledger, happenings)
    run.note(f"fast-forwarded {base or 'HEAD'} to {new[:7]}")


def _still_wait(run: Run, candidates: Sequence[_Candidate]) -> bool:
    """One may have been stopped, rejected or amended while the checks ran."""
    for candidate in candidates:
        now = store.get(run.ledger, candidate.change.key)
        if (now.state, now.work) != (candidate.change.state, candidate.work):
            return False
    return True


def _after_conflict(run: Run, change: Change, error: gitops.ConflictError) -> None:
    workspace = run.workspace
    base = change.base or "HEAD"
    task_files = open_store(workspace)
    # No agent may edit a task file by hand, and the conflict may be that a person has cancelled the task.
    needs_person = any(task_files.kind_of(workspace.from_repo(path)) for path in error.paths)
    problem = f"{change.holder} conflicts in {', '.join(error.paths) or 'a renamed folder'} with {base}"
    if _may_repair(change) and not needs_person:
        _leave(run, change, events.RepairNeeded(problem))
    else:
        _refuse(
            run, change, Refusal(problem, f"merge {base} into {change.holder} yourself; then `{_retry(run, change)}`")
        )


def _unseen_failures(change: Change, verdict: Verdict) -> list[str]:
    """Known failures need a person's word. For a revert, `reject` is that word."""
    assert change.work
    seen = set(change.work.known_failures)
    return [] if change.request.reverts else [name for name in verdict.known_failures if name not in seen]


def _after_unseen_failures(run: Run, change: Change, verdict: Verdict) -> None:
    """No agent is paid for what the base does to itself."""
    base = change.base or "HEAD"
    unseen = listed(_unseen_failures(change, verdict), 5)
    why = f"{change.holder} did not land, since the checks fail on {base} by itself: {unseen}"
    hint = f"nothing fails that is new, so `{_retry(run, change)}` lands it in spite of that; or correct {base} first"
    _refuse(run, change, Refusal(why, hint, known_failures=() if run.host.unattended else verdict.known_failures))


def _after_failing_checks(run: Run, candidate: _Candidate, failure: Verdict) -> None:
    change, work, before, _ = candidate
    why = f"{change.holder} did not land, since {failure.error}"
    # No agent is paid for what the branch does to itself, or for a base on which the checks do not end.
    is_owed_to_base = (
        _may_repair(change) and before != work.start and gate.verdict_on(run, work.start, work.tip, [work]).passed
    )
    if is_owed_to_base and all(result.exit_code is not None for result in failure.results):
        _leave(run, change, events.RepairNeeded(f"on the new {change.base or 'HEAD'}, {failure.error}"))
        return
    revise = command(run.workspace, "revise", change.id, '"Make the checks pass"')
    hint = (
        f"run `{revise}`, or correct {change.holder} or what you have installed yourself; then `{_retry(run, change)}`"
    )
    if change.request.reverts:
        hint = (
            f"later work needs it: take that back first, or `{command(run.workspace, 'do')}` a change that removes it"
        )
    _refuse(run, change, Refusal(why, hint, failure.output))


def _may_repair(change: Change) -> bool:
    return isinstance(change.state, Queued) and not change.state.repaired and not change.request.reverts


def _retry(run: Run, change: Change) -> str:
    if change.branch:
        return command(run.workspace, "accept", change.id)
    return command(run.workspace, "flow", "continue", change.id)


def _refuse(run: Run, change: Change, refusal: Refusal) -> None:
    _leave(run, change, events.LandingRefused(refusal))


def _leave(run: Run, change: Change, event: events.Event) -> None:
    # Its own process may have given up waiting.
    with suppress(MovedOn):
        store.apply(run.ledger, change.key, event)
