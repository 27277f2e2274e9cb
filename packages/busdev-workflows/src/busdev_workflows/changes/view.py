"""The one view of a run and its change. `status`, `runs`, `report`, the notices and the page all show it."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from busdev_runner import plural
from busdev_runner.ledger import Ledger, RunRow
from busdev_runner.review import Finding, read_findings
from busdev_workflows.changes import model, store
from busdev_workflows.changes.branches import others_for
from busdev_workflows.changes.causes import agent_question, last_failure, pending_flow, review_failure
from busdev_workflows.changes.flow_summaries import FlowSummary, flow_summaries
from busdev_workflows.changes.model import Change, Work
from busdev_workflows.changes.observe import conflicts
from busdev_workflows.changes.transitions import MovedOn

# The released `status` of each state.
_STATUSES = {"building": "running", "queued": "running", "ready": "delivered", "reverted": "rejected"}


@dataclass(frozen=True)
class View:
    ledger: Ledger
    run: RunRow
    # None for a run of plain steps.
    change: Change | None
    # The ledger's open changes, where a list of views has read them already.
    open_changes: Sequence[Change] | None = field(default=None, compare=False, repr=False)

    @property
    def state(self) -> str | None:
        return self.change.state_name if self.change else None

    @property
    def status(self) -> str:
        """The state in fewer words, as scripts read it."""
        if self.change is None:
            return "running" if self.run.state == "running" else "done"
        match self.change.state:
            case model.Waiting(question=model.Question(kind="inline")):
                return "stopped"
            case model.Rejected(how="cancelled" | "abandoned"):
                return "cancelled"
        return _STATUSES.get(self.change.state_name, self.change.state_name)

    @property
    def title(self) -> str:
        return (self.change and self.change.request.title) or self.run.command

    @property
    def work_title(self) -> str:
        """For tasks that are built, their names."""
        return self.work.title if self.work else self.title

    @property
    def standing(self) -> str:
        """Its state, with a failed review and a conflict told apart. For a run of plain steps, the run's."""
        if self.has_failed_review:
            return "review_failed"
        if self.conflicts:
            return "conflicts"
        return "cancelled" if self.status == "cancelled" else self.state or self.run.state

    @cached_property
    def conflicts(self) -> bool:
        """Whether its waiting branch conflicted with the base at the last look. `accept` has that repaired."""
        return self.change is not None and self.state == "ready" and conflicts(self.ledger, self.change)

    @property
    def place_in_queue(self) -> tuple[float, int]:
        """A key that sorts queued changes in the order in which they land."""
        state = self.change.state if self.change else None
        return state.since if isinstance(state, model.Queued) else 0, self.run.id

    @property
    def can_continue(self) -> bool:
        """Whether to offer `flow continue`."""
        is_cut_short = self.status in ("stopped", "failed") and bool(self.answers) and not self.has_failed_review
        return self.is_blocked or is_cut_short

    @property
    def work(self) -> Work | None:
        return self.change.work if self.change else None

    @property
    def branch(self) -> str | None:
        return (self.change and self.change.branch) or None

    @property
    def evidence(self) -> str | None:
        return (self.work and self.work.evidence) or None

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The reviewer's: those of the delivered work or, while an agent is not done with it, those so far."""
        change = self.change
        if change is None:
            return ()
        if change.work and not (change.can_go_on or change.state_name == "building"):
            return self.delivered_findings
        return tuple(finding for flow in flows_of(self.ledger, change) for finding in flow.findings)

    @property
    def delivered_findings(self) -> tuple[Finding, ...]:
        return (self.work.review or tuple(read_findings(self.work.findings, failed=False))) if self.work else ()

    @property
    def stamp(self) -> str:
        """An answer with this stamp holds only while nothing has happened to the change."""
        change = self.change
        version = change.version if change else 0
        # A change comes to rest a moment before its process lets go. That last event must not outdate an answer.
        if change and change.worker and not change.is_under_way:
            version += 1
        seen = f"{self.run.id}.{version}.{change.state_name if change else ''}"
        return hashlib.sha256(seen.encode()).hexdigest()[:16]

    @cached_property
    def flow(self) -> FlowSummary | None:
        """The flow that an answer is for."""
        return pending_flow(flows_of(self.ledger, self.change)) if self.change else None

    @property
    def question(self) -> model.Question | None:
        """What its agent has stopped for. `revise` answers it."""
        if self.change and self.change.can_go_on and self.flow:
            return agent_question(self.flow.waiting)
        return None

    @property
    def is_blocked(self) -> bool:
        """Whether its agent needs something of a person, after which `flow continue` goes on."""
        return self.question is not None and self.question.kind == "blocked"

    @property
    def agent_answer(self) -> str | None:
        """What its agent said, if that changed nothing."""
        state = self.change.state if self.change else None
        return (isinstance(state, model.Done) and state.answer) or None

    @property
    def successor(self) -> int | None:
        """The later run that went on with its branch."""
        state = self.change.state if self.change else None
        return state.successor if isinstance(state, model.Done) else None

    @property
    def reviser(self) -> int | None:
        """The later run whose unfinished work is for its waiting branch. Until that ends, this one takes no answer."""
        if self.change is None or not self.change.has_waiting_branch:
            return None
        known = store.open_changes(self.ledger) if self.open_changes is None else self.open_changes
        others = others_for(self.change, known)
        return next((other.id for other in others if other.worktree or other.is_under_way), None)

    @property
    def refusal(self) -> model.Refusal | None:
        """Why its last landing was refused, while it could still land."""
        return self.change.refusal if self.change and not self.change.has_ended else None

    def lands_with_others_in(self, module: str) -> bool:
        """Whether an `accept` of several runs, in that module, takes this one."""
        return self.change is not None and self.state == "ready" and self.change.module == module and not self.reviser

    @property
    def has_failed(self) -> bool:
        """A run that a person has rejected or cancelled has not failed."""
        return self.run.state in ("failed", "killed") and self.state not in ("rejected", "reverted", "landed", "ready")

    @property
    def why_it_failed(self) -> str:
        return "it was killed" if self.run.state == "killed" else self.failure or f"exit {self.run.exit_code}"

    @property
    def commits(self) -> list[str]:
        """Those that hold its work, the oldest first."""
        state = self.change.state if self.change else None
        if isinstance(state, model.Landed | model.Reverted):
            return list(state.commits)
        return list(self.work.commits) if self.work else commits_made(self.ledger, self.run.id)

    @property
    def failure(self) -> str | None:
        """Why the run failed, in a line."""
        if self.change and isinstance(self.change.state, model.Failed):
            return self.change.state.why
        if self.change and self.change.refusal:
            return self.change.refusal.why
        return last_failure(self.ledger, self.run.id)

    @property
    def outage(self) -> str | None:
        state = self.change.state if self.change else None
        return (isinstance(state, model.Stopped) and state.why) or None

    @property
    def has_failed_review(self) -> bool:
        state = self.change.state if self.change else None
        return isinstance(state, model.Failed) and state.cause == "review"

    @property
    def takes_reason(self) -> bool:
        """Whether `accept` overrules something: a review, or the failure that led to a gate."""
        state = self.change.state if self.change else None
        return self.has_failed_review or (isinstance(state, model.Waiting) and state.question.kind == "doubt")

    @property
    def accept_goes_on(self) -> bool:
        """Whether `accept` sets its flow going again, and does not land a branch as it is."""
        change = self.change
        if change is None:
            return False
        at_gate = change.can_go_on and self.status == "waiting" and not self.question
        # A kill may have come after `accept` had set the flow going.
        is_cut_short_yes = change.unfinished_answer == "accept" and self.state == "stopped" and not change.repair
        return at_gate or self.has_failed_review or is_cut_short_yes

    @property
    def why(self) -> str:
        """What it is doing, or why it waits."""
        change = self.change
        match change.state if change else None:
            case None | model.Building():
                steps = self.ledger.steps(self.run.id)
                return self.flow.state if self.flow else steps[-1].name if steps else "starting"
            case model.Queued():
                return "landing"
            case model.Waiting(question=question):
                return question.in_words
            case model.Stopped(cause=cause, why=why):
                place = f" at {self.flow.state}" if self.flow and not self.flow.ended else ""
                return why or ("killed" if cause == "killed" else "stopped") + place
            case model.Failed(cause=cause, why=why):
                return (cause == "review" and review_failure(self.flow)) or why
            case model.Ready() if change:
                return _about_branch(change, conflicts=self.conflicts)
            case model.Rejected(how="cancelled") if change and change.worktree:
                return "cancelled, and its worktree is kept"
        return ""

    @property
    def answers(self) -> tuple[str, ...]:
        """The commands that it takes."""
        change = self.change
        if change is None:
            return ("stop",) if self.run.state == "running" else ()
        if change.has_ended:
            can_revert = isinstance(change.state, model.Landed) and not change.request.reverts
            return ("reject",) if can_revert or change.worktree else ()
        is_delivered = change.has_waiting_branch and not change.can_go_on
        revise = ("revise",) if is_delivered or self.question or (self.flow and self.flow.maker) else ()
        if change.is_under_way:
            return ("stop", *revise, "reject")
        asks_person = self.status == "waiting" and not self.question
        accept = ("accept",) if asks_person or self.has_failed_review or change.has_waiting_branch else ()
        return (*accept, *revise, "reject")

    def require_stamp(self, stamp: str | None) -> None:
        """With no stamp, an answer is for the change as it stands."""
        if stamp is not None and stamp != self.stamp:
            message = f"run {self.run.id} has moved on since you looked, so nothing was changed"
            raise MovedOn(message, "look at how it stands now, and answer again")


def _about_branch(change: Change, *, conflicts: bool) -> str:
    assert change.work
    parts = [f"on the branch {change.branch}", change.work.evidence]
    if change.parent:
        parts.append(f"builds on run {change.parent}")
    if change.work.known_failures:
        parts.append(plural(len(change.work.known_failures), "known failure"))
    if change.work.evidence_is_stale:
        parts.append("changed since it was checked")
    if conflicts:
        parts.append(f"conflicts with {change.base or 'HEAD'}")
    return ", ".join(filter(None, parts))


def flows_of(ledger: Ledger, change: Change) -> list[FlowSummary]:
    """Those of a change and of its parts. A repair counts only while it is under way."""
    flows = flow_summaries(ledger, change.key)
    repairs = f"{change.key}/repair"
    if change.repair:
        return [flow for flow in flows if flow.key == f"{repairs}{change.repairs}"]
    return [flow for flow in flows if not flow.key.startswith(repairs)]


def commits_made(ledger: Ledger, run: int) -> list[str]:
    return [commit for _, commit in sorted(ledger.facts("commit", f"{run}/").items())]


def view_of(ledger: Ledger, run: RunRow) -> View:
    changes = store.of_run(ledger, run.id)
    # A flow in the user's checkout may have left a branch, from a flow inside it.
    waiting = (change for change in changes if change.has_waiting_branch and changes[0].has_ended)
    return View(ledger, run, next(waiting, changes[0] if changes else None))


def stack_of(view: View) -> list[int]:
    """A run, after those that have to land before it. If one of them has a question, that one alone."""
    runs = [view.run.id]
    while view.status == "delivered" and view.change and view.change.parent:
        view = view_of(view.ledger, view.ledger.run(view.change.parent))
        if view.status == "waiting":
            return [view.run.id]
        runs.insert(0, view.run.id)
    return runs


def unfinished(ledger: Ledger) -> list[View]:
    """The runs of flows that are under way, wait or were cut short; the newest first."""
    changes = (change for change in store.open_changes(ledger) if change.key == str(change.id) and change.request.flow)
    chosen = (one for one in changes if one.is_under_way or (one.can_go_on and one.state_name != "failed"))
    return [View(ledger, ledger.run(change.id), change) for change in chosen]
