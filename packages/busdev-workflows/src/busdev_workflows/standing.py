"""Where a run stands for a person: which of the three answers it can take, and why it waits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner.errors import UsageError
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.records import RunRow
from busdev_runner.task_store import open_store
from busdev_runner.text import listed, one_line
from busdev_runner.workspace import Workspace
from busdev_workflows.deliveries import ANSWER, Delivery, notice_landed, runs_delivered, stored_delivery
from busdev_workflows.flow_summaries import FlowSummary, flow_summaries
from busdev_workflows.hints import command
from busdev_workflows.launches import Launch, launches_of, stored_launch, unfinished_runs

Kind = Literal["running", "gate", "review", "stopped", "failed", "kept", "delivered", "landed", "closed"]

# Older failures are history, unless they have kept a worktree.
_RECENT_FAILURES = 50


@dataclass(frozen=True)
class Standing:
    """A "review" is a failed one, and "kept" is a cancelled run that still has a worktree."""

    run: RunRow
    kind: Kind
    # What it is doing, or why it waits.
    why: str = ""
    launch: Launch | None = None
    # The flow of the run that an answer is for.
    flow: FlowSummary | None = None
    delivery: Delivery | None = None
    # The answer that it is carrying out, or that a kill cut short.
    answering: str | None = None

    @property
    def title(self) -> str:
        return (self.launch and self.launch.title) or self.run.command

    @property
    def answers(self) -> tuple[str, ...]:
        """The commands that it takes."""
        revise = ("revise",) if self.kind == "delivered" or (self.flow and self.flow.maker) else ()
        if self.kind in ("delivered", "gate", "review"):
            return ("accept", *revise, "reject")
        if self.kind == "running":
            return ("stop", *revise, "reject") if self.launch else ("stop",)
        if self.kind in ("stopped", "failed"):
            # What it delivered before a revision that came to nothing can still be taken.
            return (*["accept"] * self.has_earlier_branch, *revise, "reject")
        return () if self.kind == "closed" else ("reject",)

    @property
    def has_earlier_branch(self) -> bool:
        is_cut_short = self.launch is not None and self.launch.verified is not None  # Only its delivery is left.
        return self.delivery is not None and self.delivery.status == "waiting" and not is_cut_short

    @property
    def takes_reason(self) -> bool:
        """Whether `accept` overrules something: a review, or the failure that led to its gate."""
        return self.kind == "review" or (
            self.kind == "gate" and self.flow is not None and self.flow.failure is not None
        )


def standing_of(workspace: Workspace, run: RunRow) -> Standing:
    ledger = Ledger.of(workspace.repo)
    launch, delivery = stored_launch(ledger, run.id), stored_delivery(ledger, run.id)
    flows = flow_summaries(ledger, run.id) if launch else []
    # Of several, the one that waits; else the innermost that stopped or failed; else the first.
    unfinished = [flow for flow in flows if not flow.succeeded]
    flow = next((flow for flow in flows if flow.waiting), unfinished[-1] if unfinished else next(iter(flows), None))
    found = partial(
        Standing, run, launch=launch, flow=flow, delivery=delivery, answering=ledger.fact(ANSWER, str(run.id))
    )
    if run.state == "running":
        steps = ledger.steps(run.id)
        return found("running", flow.state if flow else steps[-1].name if steps else "starting")
    if launch is None:
        return found("closed")
    if launch.ended is None:
        if flow and flow.waiting and flow.waiting[0] == "gate":
            return found("gate", flow.waiting[1])
        at = f" at {flow.state}" if flow and not flow.ended else ""
        why = (flow and flow.waiting and flow.waiting[1]) or ledger.fact("outage", str(run.id))
        return found("stopped", why or f"{'killed' if run.state == 'killed' else 'stopped'}{at}")
    if ledger.fact(ANSWER, str(run.id)) == "rejected":
        return found("closed")
    # What fails after the delivery, such as the landing of `do --accept`, takes nothing from the branch.
    if launch.ended == 0 or (delivery and delivery.verified == launch.verified):
        if delivery and delivery.status == "waiting":
            return found(
                "delivered", f"on the branch {delivery.branch}" + f", {delivery.evidence}" * bool(delivery.evidence)
            )
        landed = delivery.status == "landed" if delivery else not launch.flags.worktree and commits_of(ledger, run.id)
        return found("landed" if landed else "closed")
    states = {one.state for one in flows}
    if "cancelled" in states and "failed" not in states:
        return (
            found("kept", "cancelled, and its worktree is kept")
            if kept_branches(workspace, launch)
            else found("closed")
        )
    if flow and flow.failed_review:
        return found("review", f"the review failed: {str(flow.failure).removeprefix('- ')}")
    return found("failed", failure_of(ledger, run.id) or "failed")


def commits_of(ledger: Ledger, run: int) -> list[str]:
    """The commits that hold a run's work, the oldest first."""
    if delivery := stored_delivery(ledger, run):
        return list(delivery.commits)
    return [commit for _, commit in sorted(ledger.facts("commit", f"{run}/").items())]


def failure_of(ledger: Ledger, run: int) -> str | None:
    """Why a run failed, in a line."""
    if error := ledger.fact("error", str(run)):
        return str(error)
    for state in reversed(ledger.states(run)):
        if state.outcome == "failed":
            lines = [line for line in (state.detail or "").splitlines() if line.strip()]
            error = next((line for line in reversed(lines) if line.startswith("error: ")), lines[-1] if lines else "")
            error = one_line(error.removeprefix("error: "))
            is_whole = error.startswith("checks failed")
            return error if is_whole else f"{state.name} failed" + f": {error}" * bool(error)
    return next((f"{step.name} failed: {step.detail}" for step in reversed(ledger.steps(run)) if step.detail), None)


def kept_branches(workspace: Workspace, launch: Launch) -> list[str]:
    """The branches of a launch that have a worktree."""
    return [branch for branch in work_branches(workspace, launch) if gitops.find_worktree(workspace.repo, branch)]


def work_branches(workspace: Workspace, launch: Launch) -> list[str]:
    """The branches that a launch has worked on, and that are still there."""
    return workspace.repo.branches(launch.branch, f"{launch.branch}-*") if launch.branch else []


def inbox(workspace: Workspace) -> list[Standing]:
    """What is running, then what waits for a person; the newest first."""
    return list(each_in_inbox(workspace))


def each_in_inbox(workspace: Workspace) -> Iterator[Standing]:
    """The same, each worked out only when it is asked for."""
    ledger = Ledger.of(workspace.repo)
    failures, running = _Failures(workspace, ledger), ledger.runs(status="running")
    failed = launches_of(ledger, recent := ledger.runs(_RECENT_FAILURES, status="failed"))
    numbers = {run.id for run in (*running, *unfinished_runs(ledger))} | set(runs_delivered(ledger, "waiting"))
    numbers |= {run.id for run in recent if (one := failed.get(run.id)) and (not one.ended or failures.wait(run, one))}
    numbers |= {int(name[1]) for branch in ledger.facts("worktree") if (name := re.match(r"bus-dev/run-(\d+)", branch))}
    live = {run.id for run in running if run.state == "running"}
    for number in sorted(numbers, key=lambda number: (number not in live, -number)):
        for standing in (standing_of(workspace, run) for run in ledger.runs(id=number)):
            if standing.kind in ("failed", "review") and standing.launch:
                if failures.wait(standing.run, standing.launch):
                    yield standing
            elif standing.kind not in ("landed", "closed"):
                yield standing


class _Failures:
    """Which failed runs still need a person. What it reads for one, it keeps for the next."""

    def __init__(self, workspace: Workspace, ledger: Ledger) -> None:
        self._workspace = workspace
        self._recent = cache(lambda root: launches_of(ledger, ledger.runs(_RECENT_FAILURES, root=root)))
        self._branches = cache(lambda: workspace.repo.branches("bus-dev/run-*"))
        self._project = cache(lambda: open_store(workspace).project())

    def wait(self, run: RunRow, launch: Launch) -> bool:
        """It has kept a worktree, or no later run has taken up its work."""
        has_branch = any(f"{branch}-".startswith(f"{launch.branch}-") for branch in self._branches())
        if has_branch and kept_branches(self._workspace, launch):
            return True
        since = [other for number, other in self._recent(run.root).items() if number > run.id]
        if not launch.tasks:
            return not since
        left = {
            task.id
            for name in launch.tasks
            for task in self._project().matches("task", name)
            if isinstance(task, tasks.Entry) and task.is_open
        }
        return bool(left.difference(*(other.tasks for other in since)))


def meant_run(workspace: Workspace, run_id: int | None, answer: str) -> Standing:
    """The run that was named, or the only one that waits for this answer."""
    notice_landed(workspace)
    if run_id is not None:
        return standing_of(workspace, Ledger.of(workspace.repo).run(run_id))
    ledger, here = Ledger.of(workspace.repo), [one for one in inbox(workspace) if one.run.root == str(workspace.root)]
    # An answer that a kill cut short is given again.
    fitting = [one for one in here if answer in one.answers or ledger.fact(ANSWER, str(one.run.id)) == answer]
    fitting = [one for one in fitting if one.kind != "running"] or fitting
    if not fitting:
        what = "no run is live" if answer == "stop" else f"no run waits for `{answer}`"
        raise UsageError(what, f"`{command(workspace, 'status')}` shows what there is")
    if len(fitting) > 1:
        names = listed(f"{one.run.id} ({one_line(one.title, 40)})" for one in fitting)
        raise UsageError(
            f"more than one run could be meant: {names}", f"name it: `{command(workspace, answer, fitting[0].run.id)}`"
        )
    return fitting[0]
