"""Takes delivered branches that a person has accepted through the queue, and through a repair if they need one."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

import busdev_gitops as gitops
from busdev_runner import Run, StepResult, Workspace
from busdev_runner.checks import prepared_workspace
from busdev_runner.evidence import weigh_change
from busdev_runner.ledger import Ledger
from busdev_workflows.building.advance import result_of_landing
from busdev_workflows.building.running import resume
from busdev_workflows.changes import events, store
from busdev_workflows.changes.model import Building, Change, Landed, Ready
from busdev_workflows.changes.outcome import outcome_of
from busdev_workflows.changes.reconcile import reconcile
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.landing import gate
from busdev_workflows.landing.queue import drain, place_in_queue


def land_branches(workspace: Workspace, changes: Sequence[Change]) -> list[StepResult]:
    """The changes are claimed, and parents come before their children. The landing is a run of its own."""
    results: dict[str, StepResult] = {}
    with workspace.run(f"accept {' '.join(str(change.id) for change in changes[:8])}", lock=False) as run:
        left = list(changes)
        # A stack lands one layer at a time.
        while layer := [change for change in left if _may_land(run.ledger, change)]:
            left = [change for change in left if change not in layer]
            for change in _queued(run, layer):
                change = drain(run, change)
                results[change.key] = result_of_landing(run.workspace, change)
                if not isinstance(change.state, Building):
                    reconcile(run.workspace, change)
        for change in left:
            results[change.key] = StepResult("failed", error=f"run {change.id} waits for run {change.parent} to land")
        run.results.extend(result for result in results.values() if not result.ok)
    return [_after_repair(workspace, change, results[change.key]) for change in changes]


def _may_land(ledger: Ledger, change: Change) -> bool:
    return change.parent is None or isinstance(store.get(ledger, change.parent).state, Landed)


def _queued(run: Run, changes: Sequence[Change]) -> list[Change]:
    """All join the queue before any leaves it, so that they are checked together."""
    happenings: list[tuple[str, events.Event]] = []
    for change in changes:
        assert change.work
        gate.name_autorun_files(run, change.branch, change.work)
        if change.parent:
            happenings.append((change.key, events.BaseChanged(store.get(run.ledger, change.parent).base)))
        if change.work.evidence_is_stale:
            happenings.append((change.key, _weighed_again(run, change)))
        happenings.append((change.key, events.Accepted(place_in_queue(run.workspace, change.work, unattended=False))))
    return list({change.key: change for change in store.apply_all(run.ledger, happenings)}.values())


def _weighed_again(run: Run, change: Change) -> events.WorkChanged:
    """Evidence belongs to a tree, and the branch has another now."""
    assert change.work
    work = change.work
    home = gate.checking_workspace(run, work, work.start, work.tip)
    with gitops.clean_checkout(home.repo, work.tip) as checkout:
        evidence = weigh_change(prepared_workspace(home, checkout), work.start, proofs=work.proofs)
    run.note(f"{change.branch} has changed since it was checked, and is {evidence.level}: {evidence.summary}")
    return events.WorkChanged(
        replace(
            work,
            evidence=evidence.level,
            evidence_summary=evidence.summary,
            proving_tests=evidence.proving_tests,
            evidence_is_stale=False,
        )
    )


def _after_repair(workspace: Workspace, accepted: Change, result: StepResult) -> StepResult:
    """An answer holds only for what was seen, so a repaired branch waits again: exit 3."""
    ledger = Ledger.of(workspace.repo)
    change = store.get(ledger, accepted.key)
    if isinstance(change.state, Building):
        result = resume(workspace, change, None, FlowCall())
        if result.ok and isinstance(store.get(ledger, change.key).state, Ready):
            result = StepResult("paused", error=f"run {change.id} was repaired, and waits for you to see the repair")
    return outcome_of(workspace, change.id, result)
