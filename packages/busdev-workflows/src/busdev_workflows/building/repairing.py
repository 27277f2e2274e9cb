"""Gives an agent the conflict, or the failure, that a moved base has caused."""

from __future__ import annotations

import busdev_gitops as gitops
from busdev_prompts import earlier_findings_prompt, quoted
from busdev_runner import Failure, Run, StepResult
from busdev_runner.review import findings_text
from busdev_workflows.changes import store
from busdev_workflows.changes.branches import tip_of
from busdev_workflows.changes.model import Change
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.flows.machine import run_states
from busdev_workflows.flows.progress import stored_flow, stored_flows
from busdev_workflows.flows.states.questions import replies_given


def repair(run: Run, call: FlowCall, change: Change) -> StepResult:
    """`run` is in the change's worktree. The result is one merge commit, which is checked and reviewed."""
    assert change.work
    home = run.workspace.origin or run.workspace
    if (base := tip_of(home, change.base)) is None:
        raise Failure(f"the branch {change.base} is gone", f"`bus-dev reject {change.id}` keeps the work as a patch")
    request = change.request
    # The title of a task may be that of a stranger's issue.
    goal = request.values.get("goal") or f"Build what is named below.\n\n{quoted('The work', change.work.title)}"
    values = {
        "request": "\n\n".join(filter(None, [goal, *request.revisions, *_decisions(run, change)])),
        "fork": change.work.start,
        "start": base,
        "base": change.base or "HEAD",
        "tags": request.values.get("tags", "refactor" if change.work.evidence != "proven" else ""),
    }
    key = f"{change.key}/repair{change.repairs}"
    begun = stored_flow(run.ledger, key)
    # The contract of an agent that was killed is still to be checked.
    if begun and call.catches_up and begun.point.vars["start"] != base and begun.change is None:
        run.note(f"{values['base']} has moved again, so the repair starts afresh")
        store.forget(run.ledger, key)
        begun = None
    if begun is None:
        _save_uncommitted(run)
    return run_states(run, call.at(key), "@repair", values)


def _decisions(run: Run, change: Change) -> list[str]:
    """What the person has settled: their replies to an agent, and the findings that they overruled."""
    assert change.work
    replies = [reply for flow in stored_flows(run.ledger, change.id) for reply in flow.replies]
    overruled = (finding for finding in change.work.review if finding.state == "overruled")
    return [replies_given(replies), earlier_findings_prompt(findings_text(overruled))]


def _save_uncommitted(run: Run) -> None:
    """A repair starts from the commits alone."""
    repo = run.workspace.repo
    patch = run.ledger.run_folder(run.id) / "patches" / f"uncommitted-{gitops.freeze(repo)[:12]}.patch"
    if gitops.save_patch(repo, patch):
        run.note(f"what was not committed in {repo.root} is kept in {patch}")
