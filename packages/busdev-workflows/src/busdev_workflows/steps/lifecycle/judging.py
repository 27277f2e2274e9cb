"""Judges a change that has no task: its evidence, and what only a person may allow."""

from typing import Annotated

from busdev_runner import StepResult, Word, Workspace, command, switch
from busdev_runner.evidence import judge_change, weigh_change
from busdev_workflows.changes import store
from busdev_workflows.flow_call import place_of
from busdev_workflows.steps.editing import split_ids


@command("lifecycle judge", "bus-dev lifecycle judge HEAD~ --json")
def judge(
    workspace: Workspace,
    start: Annotated[str, Word("COMMIT")],
    *,
    tags: Annotated[str, Word("TAGS", "refactor or tests.")] = "",
    revision: Annotated[bool, switch("Also say what the uncommitted work has by itself.")] = False,
) -> StepResult:
    """Give the evidence for what has changed since a commit. Exit 1 if only a person may allow the change."""
    evidence, doubts = judge_change(workspace, start or workspace.repo.head() or "", tags=split_ids([tags]))
    summary = evidence.summary
    if revision and start and (head := workspace.repo.head()) not in (None, start) and not _is_first(workspace):
        own = weigh_change(workspace, str(head), tags=split_ids([tags]))
        summary += f". The revision by itself is {own.level}: {own.summary}"
    if claim := workspace.claim:
        claim.tidied |= claim.ours  # The reviewer has seen each new file, and no later agent may change this tree.
    if run := workspace.outer:
        allowed = set(run.ledger.fact("allowed", str(run.id)) or ())
        if place_of(workspace).allowed:  # It holds for the rest of the run.
            run.ledger.remember("allowed", str(run.id), sorted(allowed := allowed | doubts.keys()))
        doubts = {key: text for key, text in doubts.items() if key not in allowed}
    data = {
        "verdict": "PARTIAL" if doubts else "PASS",
        "evidence": evidence.level,
        "why": summary,
        "doubts": "; ".join(doubts.values()),
        "proving": "\n".join(evidence.proving_tests),
    }
    text = f"{data['verdict']}, {evidence.level}: {summary}"
    return StepResult("failed" if doubts else "ok", text, data)


def _is_first(workspace: Workspace) -> bool:
    """Whether its commits are only the work that a person has handed over."""
    change = store.find(workspace.outer.ledger, workspace.outer.id) if workspace.outer else None
    return change is not None and bool(change.request.handed) and change.work is None
