"""What is done after tasks are finished: metrics, the status of their features, and old branches."""

import re
from typing import Annotated

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner import StepResult, Word, Workspace, command, elapsed, read_text, write_atomic
from busdev_runner.ledger import Ledger, Spend
from busdev_runner.tasks import open_store
from busdev_workflows.changes import store as changes
from busdev_workflows.changes.reconcile import remove_merged
from busdev_workflows.steps.editing import split_ids
from busdev_workflows.steps.words import Ids

METRICS = ".bus/memory/metrics.md"
_HEADER = "| Task | Wrapped up | Agent runs | Time | Tokens | Cost |\n| --- | --- | --- | --- | --- | --- |\n"


@command("lifecycle finished", "bus-dev lifecycle finished --feature F1")
def finished(workspace: Workspace, *, feature: Annotated[str, Word("F")] = "") -> StepResult:
    """Print the ids of the done tasks that are not wrapped up yet; exit 1 if there are none."""
    store = open_store(workspace)
    wrapped, done = _wrapped(store), store.project().select_tasks(status="done", feature=feature)
    if not (ids := [task.id for task in done if task.id not in wrapped and not task.is_marker]):
        workspace.note("no finished task waits to be wrapped up")
    return StepResult("ok" if ids else "failed", text=" ".join(ids))


def _wrapped(store: tasks.Store) -> set[str]:
    return set(re.findall(r"^\| *(\d+) *\|", read_text(store.root / METRICS) or "", re.MULTILINE))


@command("lifecycle metrics", "bus-dev lifecycle metrics 7,8")
def metrics(workspace: Workspace, ids: Ids) -> None:
    """Add these tasks' time, tokens and cost to .bus/memory/metrics.md, which marks them as wrapped up."""
    store, ledger = open_store(workspace), Ledger.of(workspace.repo)
    project, rows = store.project(), []
    for task in sorted({project.find("task", reference).id for reference in split_ids([ids])} - _wrapped(store)):
        steps = ledger.steps_of_task(task)
        own = {step.id for step in steps}
        attempts = [one for run in {step.run for step in steps} for one in ledger.attempts(run) if one.step in own]
        spend, seconds = Spend.of(attempts), sum(step.ended_at - step.started_at for step in steps if step.ended_at)
        cost = "-" if spend.usd is None else f"${spend.usd:.4f}" + " and uncounted" * bool(spend.uncounted)
        figures = [len(attempts), elapsed(seconds) if steps else "-", spend.tokens or "-", cost]
        rows.append(f"| {' | '.join(map(str, [task, workspace.now().date(), *figures]))} |\n")
    if rows:
        before = read_text(workspace.root / METRICS, "utf-8") or _HEADER
        write_atomic(workspace.root / METRICS, before.rstrip("\r\n") + "\n" + "".join(rows))


@command("lifecycle settle", "bus-dev lifecycle settle 7,8")
def settle(workspace: Workspace, ids: Ids) -> None:
    """Move the features of these tasks as far as they can go without a review."""
    store, references = open_store(workspace), split_ids([ids])
    parents = {store.project().find("task", reference).parent for reference in references}
    for reference in sorted(parent for parent in parents if parent and store.project().matches("feature", parent)):
        feature = tasks.settle(store, reference)
        step = tasks.next_step(store.project(), feature)
        then = f"; `bus-dev feature advance {feature.id}` will {step.directive}" if step.directive else ""
        workspace.note(f"feature {feature.id} is {feature.status}{then}")


def merged_branches(workspace: Workspace) -> list[str]:
    """The branches of runs that have ended, and whose every branch is merged and holds no uncommitted work."""
    repo, ledger = workspace.repo, Ledger.of(workspace.repo)
    ours = repo.branches("bus-dev/")
    runs = {branch: found[1] for branch in ours if (found := re.match(r"bus-dev/run-(\d+)", branch))}
    merged = set(repo.branches("bus-dev/", merged=True)) - {repo.branch()}
    needed = {str(change.id) for change in changes.open_changes(ledger) if not change.has_ended}
    for branch, run in runs.items():
        kept = gitops.find_worktree(repo, branch)
        if branch not in merged or (kept and gitops.status(kept).dirty):
            needed.add(run)
    return [branch for branch, run in runs.items() if run not in needed]


@command("lifecycle branches", "bus-dev lifecycle branches")
def branches(workspace: Workspace, *, delete: Annotated[str, Word("NAMES", "Those to remove.")] = "") -> StepResult:
    """List bus-dev's branches that are merged and not in use, or remove some of them with their worktrees."""
    if names := delete.split():
        open_store(workspace).actor.decide("delete branches")
    for branch in sorted(set(names) & set(merged_branches(workspace))) if names else ():
        remove_merged(workspace, branch)
        workspace.note(f"deleted {branch}")
    merged = merged_branches(workspace)
    return StepResult(text="\n".join(merged), data={"branches": " ".join(merged), "any": bool(merged)})
