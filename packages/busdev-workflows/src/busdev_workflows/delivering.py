"""Leaving a run's work on a branch, and landing such a branch later. Both go through the gate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner.checks import check_names
from busdev_runner.confinement.autorun import HOW_TO_ALLOW, guard_for
from busdev_runner.errors import Failure
from busdev_runner.task_store import open_store, task_proofs
from busdev_runner.text import listed
from busdev_runner.workspace import Run, Workspace
from busdev_workflows import gate, worktrees
from busdev_workflows.adopting import using_checks
from busdev_workflows.branches import tip_of
from busdev_workflows.deliveries import Delivery, commits_between, stored_delivery, waiting_on
from busdev_workflows.hints import answers_hint, command
from busdev_workflows.launches import Launch
from busdev_workflows.progress import stored_flows
from busdev_workflows.publishing import publish_delivered


def is_delivered(run: Run, launch: Launch) -> bool:
    """Whether a kill came after the work had reached its branch."""
    delivery = stored_delivery(run.ledger, run.id)
    return bool(launch.verified and delivery and delivery.verified == launch.verified)


class Deliver(Protocol):
    """A way for the verified commits of a run's own branch to reach the user. It records what it has delivered."""

    def __call__(self, run: Run, launch: Launch, made: Delivery) -> None: ...


def _merge(run: Run, launch: Launch, made: Delivery) -> None:
    if unasked := _name_autorun_files(run, made):
        message = f"{made.branch} did not land, since nobody asked for its change to {listed(unasked)}"
        raise Failure(message, f"review that, and `git merge {made.branch}`; or, {HOW_TO_ALLOW}")
    gate.land(run, made.branch, launch.onto, base=launch.base, proofs=made.proofs, copies=False, checked=made.checked)
    replace(made, status="landed").save(run.ledger)


def _to_branch(run: Run, launch: Launch, made: Delivery) -> None:
    workspace, target, base = run.workspace, launch.target, str(launch.base)
    earlier = waiting_on(run.ledger, target)
    if earlier is None and launch.verified == base:
        run.note("nothing was committed, so there is no branch")
        return
    if tip_of(workspace, target) is None:
        workspace.repo.git("update-ref", f"refs/heads/{target}", base, "")
    elif earlier is None and tip_of(workspace, target) not in (base, launch.verified):
        raise Failure(f"the branch {target} exists, and is not one that bus-dev delivered", "rename or delete it")
    try:
        tip = gate.land(run, made.branch, target, base=base, proofs=made.proofs, checked=made.checked)
    except Failure:
        if earlier is None and gitops.checkout_of(workspace.repo, target) is None:
            # It is still empty, and no run would remove it.
            workspace.repo.git("update-ref", "-d", f"refs/heads/{target}", base, check=False)
        raise
    if earlier:
        made = replace(
            made,
            title=earlier.title,
            base=earlier.base,
            tasks=tuple(dict.fromkeys((*earlier.tasks, *made.tasks))),
            proofs=tuple(dict.fromkeys((*earlier.proofs, *made.proofs))),
            checks=earlier.checks or made.checks,
            checked=earlier.checked or made.checked,
            evidence=made.evidence or earlier.evidence,
        )
    replace(made, branch=target, commits=commits_between(workspace.repo, made.base, tip)).save(run.ledger)
    if earlier and earlier.run != run.id:
        replace(earlier, status="continued").save(run.ledger)


DELIVERIES: dict[str, Deliver] = {"merge": _merge, "branch": _to_branch}


def finish_delivery(run: Run, launch: Launch, work_branch: str) -> None:
    """What follows once the work has been delivered. It can be done again after a kill."""
    delivery = stored_delivery(run.ledger, run.id)
    holder = launch.target if delivery and delivery.status == "waiting" else launch.onto
    worktrees.remove(run, run.workspace.repo, work_branch, into=f"refs/heads/{holder}" if holder else "HEAD")
    if delivery is None or delivery.status != "waiting":
        return
    if not launch.title:  # `do` says more, and in its own words.
        run.note(f"the work waits on {delivery.branch}: {answers_hint(run.workspace, run.id)}")
    edited = _top_values(run, launch).get("edited")
    unasked = _name_autorun_files(run, delivery)
    if launch.accept and not (edited or unasked):
        _land(run, delivery)
        return
    if launch.accept and unasked:
        run.warn(f"it waits for you, since nobody asked for its change to {listed(unasked)}", HOW_TO_ALLOW)
    elif launch.accept:
        run.warn(f"it waits for you, since tests inside source files were edited: {edited}")
    publish_delivered(run.workspace, delivery)


def land_delivery(workspace: Workspace, delivery: Delivery) -> None:
    """Land a delivered branch on top of what came since, as a run of its own."""
    with workspace.run(f"accept {delivery.run}", lock=False) as run:
        _name_autorun_files(run, delivery)
        _land(run, delivery)


def _name_autorun_files(run: Run, delivery: Delivery) -> list[str]:
    """Once landed, they run outside the sandbox. Gives those that `sandbox.write` does not allow."""
    if (tip := tip_of(run.workspace, delivery.branch)) is None:
        return []
    guard = guard_for(run.workspace)
    if paths := guard.changed_between(delivery.base, tip):
        run.warn(f"{delivery.branch} changes files that run by themselves: {listed(paths)}", "review them with care")
    return [path for path in paths if not guard.allows(path)]


def finish_landing(workspace: Workspace, delivery: Delivery) -> None:
    """Remove the branch of a landed delivery, if a kill left it. One that has gained other work stays."""
    repo, onto = workspace.repo, f"refs/heads/{delivery.onto}" if delivery.onto else "HEAD"
    if delivery.branch != delivery.onto and repo.commit_id(f"refs/heads/{delivery.branch}"):
        try:
            gitops.remove_worktree(repo, delivery.branch, into=onto)
        except gitops.GitError as error:
            workspace.warn(f"{error}; it was kept", error.hint)


def _land(run: Run, delivery: Delivery) -> None:
    run, repo = run.at(using_checks(run.workspace, delivery.checks)), run.workspace.repo
    old = tip_of(run.workspace, delivery.onto)
    try:
        tip = gate.land(
            run, delivery.branch, delivery.onto, base=delivery.base, proofs=delivery.proofs, checked=delivery.checked
        )
    except gitops.ConflictError as error:
        hint = f"merge {delivery.onto or 'HEAD'} into {delivery.branch} yourself, or reject it and `do` it again"
        raise Failure(str(error), hint) from None
    except gate.GateRefused as error:
        revise = command(run.workspace, "revise", delivery.run, '"Make the checks pass"')
        accept = command(run.workspace, "accept", delivery.run)
        hint = f"run `{revise}`, or correct {delivery.branch} or what you have installed yourself; then `{accept}`"
        raise Failure(str(error), hint) from None
    if commits := commits_between(repo, str(old), tip):
        delivery = replace(delivery, base=str(old), commits=commits)
    replace(delivery, status="landed").save(run.ledger)
    worktrees.remove(run, repo, delivery.branch, into=tip)


def delivery_of(inner: Run, launch: Launch, branch: str, task_ids: Sequence[str]) -> Delivery:
    """What a run has made, from its flows and from the task files in its worktree, where `inner` is."""
    flows, values, store = stored_flows(inner.ledger, inner.id), _top_values(inner, launch), open_store(inner.workspace)
    done = [store.read(store.project().find("task", task)) for task in task_ids]
    levels = {tasks.evidence_of(task) for task in done} or {values.get("evidence", "")}
    base = str(launch.began or launch.base)
    return Delivery(
        run=inner.id,
        status="waiting",
        title=launch.title
        or listed((str(task.fields.get("name")) for task in done), 3)
        or inner.ledger.run(inner.id).command,
        branch=branch,
        onto=launch.onto,
        base=base,
        commits=commits_between(inner.workspace.repo, base, str(launch.verified)),
        verified=str(launch.verified),
        tasks=tuple(task_ids),
        proofs=tuple(task_proofs(inner.workspace, task_ids)),
        checks=check_names(inner.workspace),
        summary="\n".join(flow.said for flow in flows if flow.said),
        evidence="checked" if "checked" in levels else "proven" if "proven" in levels else "",
        evidence_summary=values.get("why", ""),
        findings="\n".join(task.section("Review").strip() for task in done) or values.get("findings", ""),
    )


def _top_values(run: Run, launch: Launch) -> dict[str, str]:
    flows = [] if launch.tasks else stored_flows(run.ledger, run.id)
    return flows[0].point.vars if flows else {}
