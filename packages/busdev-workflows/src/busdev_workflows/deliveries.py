"""The record of what a run in a worktree has delivered: a branch that waits, or commits that have landed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

import busdev_gitops as gitops
from busdev_runner.errors import Failure
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.workspace import Workspace
from busdev_workflows.launches import stored_launch, unfinished_runs

_KIND, _VERSION = "delivery", 1
# The kinds of fact for a run that a person stopped, and for the answer that a run is carrying out or has ended with.
STOPPED, ANSWER = "stopped", "answer"
# "continued": a later run went on with the branch, and has the record. "gone": someone deleted the branch.
DeliveryStatus = Literal["waiting", "landed", "rejected", "continued", "gone"]


@dataclass(frozen=True)
class Delivery:
    run: int
    status: DeliveryStatus
    title: str
    branch: str
    # The branch that it is for, and the commit of that from which it was made, or on which it has landed.
    onto: str | None
    base: str
    # Oldest first: those on the branch or, once it has landed, those that hold its work there.
    commits: tuple[str, ...]
    # The last commit that the run itself found good.
    verified: str = ""
    tasks: tuple[str, ...] = ()
    proofs: tuple[str, ...] = ()
    # The checks that it passed. The user's checkout lacks them if it adopted them, or is on another branch by now.
    checks: tuple[str, ...] | None = None
    # False for a flow of the user's own that runs no check.
    checked: bool = True
    # What the agent said of its work, "proven" or "checked" with the reason, and what the reviewer found.
    summary: str = ""
    evidence: str = ""
    evidence_summary: str = ""
    findings: str = ""

    def save(self, ledger: Ledger) -> Delivery:
        ledger.remember(_KIND, str(self.run), _encode(self))
        return self


def stored_delivery(ledger: Ledger, run: int) -> Delivery | None:
    data = ledger.fact(_KIND, str(run))
    return _decode(data) if data else None


def stored_deliveries(ledger: Ledger, status: DeliveryStatus | None = None) -> list[Delivery]:
    """The oldest first."""
    facts = ledger.facts_among(_KIND, runs_delivered(ledger, status)) if status else ledger.facts(_KIND)
    return sorted(map(_decode, facts.values()), key=lambda delivery: delivery.run)


def runs_delivered(ledger: Ledger, status: DeliveryStatus, limit: int = -1) -> list[int]:
    """The runs whose delivery has this status, the newest first."""
    return ledger.runs_with(_KIND, "status", status, limit)


def waiting_on(ledger: Ledger, branch: str) -> Delivery | None:
    """The delivery that waits on this branch."""
    return next((one for one in stored_deliveries(ledger, "waiting") if one.branch == branch), None)


def commits_between(repo: gitops.Repository, base: str, tip: str) -> tuple[str, ...]:
    return tuple(repo.git("rev-list", "--reverse", "--first-parent", tip, f"^{base}", "--").decode().split())


def start_of_work(repo: gitops.Repository, delivery: Delivery, tip: str) -> str:
    """The commit that `tip` differs from by the delivered work alone, also after its base was merged into it."""
    merges = repo.git("rev-list", "--first-parent", "--merges", "--parents", tip, f"^{delivery.base}", "--")
    onto = f"refs/heads/{delivery.onto}" if delivery.onto else "HEAD"
    for merged in (line.split()[2] for line in merges.decode().splitlines()):
        if (
            repo.line("merge-base", delivery.base, merged) == delivery.base
            and repo.line("merge-base", merged, onto) == merged
        ):
            return merged
    return delivery.base


def notice_landed(workspace: Workspace) -> None:
    """Close each delivery whose branch has reached its base by a merge or a squash, and remove that branch."""
    repo, ledger = workspace.repo, Ledger.of(workspace.repo)
    waiting = stored_deliveries(ledger, "waiting")
    launches = (stored_launch(ledger, run.id) for run in (unfinished_runs(ledger) if waiting else ()))
    in_work = {launch.target for launch in launches if launch}
    for delivery in waiting:
        if delivery.branch in in_work:
            continue
        tip, onto = (
            repo.commit_id(f"refs/heads/{delivery.branch}"),
            f"refs/heads/{delivery.onto}" if delivery.onto else "HEAD",
        )
        last = tip or (repo.commit_id(delivery.commits[-1]) if delivery.commits else None)
        if last and repo.commit_id(onto) and gitops.is_merged(repo, last, onto):
            commits = commits_between(repo, delivery.base, last)
            try:
                gitops.remove_worktree(repo, delivery.branch, into=onto)
            except gitops.GitError as error:
                workspace.warn(f"{delivery.branch} has landed, and was kept: {error}")
            replace(delivery, status="landed", commits=commits).save(ledger)
            workspace.note(f"{delivery.branch} has landed on {delivery.onto or 'HEAD'}")
        elif tip is None:
            replace(delivery, status="gone").save(ledger)


def _encode(delivery: Delivery) -> dict[str, object]:
    return {
        "version": _VERSION,
        "run": delivery.run,
        "status": delivery.status,
        "title": delivery.title,
        "branch": delivery.branch,
        "onto": delivery.onto,
        "base": delivery.base,
        "commits": delivery.commits,
        "verified": delivery.verified,
        "tasks": delivery.tasks,
        "proofs": delivery.proofs,
        "checks": delivery.checks,
        "checked": delivery.checked,
        "summary": delivery.summary,
        "evidence": delivery.evidence,
        "evidence_summary": delivery.evidence_summary,
        "findings": delivery.findings,
    }


def _decode(data: dict[str, Any]) -> Delivery:
    if data["version"] != _VERSION:
        raise Failure("a branch was delivered by a newer bus-dev", "upgrade bus-dev")
    return Delivery(
        run=data["run"],
        status=data["status"],
        title=data["title"],
        branch=data["branch"],
        onto=data["onto"],
        base=data["base"],
        commits=tuple(data["commits"]),
        verified=data["verified"],
        tasks=tuple(data["tasks"]),
        proofs=tuple(data["proofs"]),
        checks=None if data["checks"] is None else tuple(data["checks"]),
        checked=data["checked"],
        summary=data["summary"],
        evidence=data["evidence"],
        evidence_summary=data["evidence_summary"],
        findings=data["findings"],
    )
