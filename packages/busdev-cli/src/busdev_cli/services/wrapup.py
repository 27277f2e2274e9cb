"""What is done after tasks are finished: metrics, the status of their features, and old branches."""

from __future__ import annotations

import re
from collections.abc import Sequence

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_cli.files import read_text, write_atomic
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.tasks import open_store
from busdev_cli.state.ledger import Ledger
from busdev_cli.state.records import Spend
from busdev_cli.text import elapsed

METRICS = ".bus/memory/metrics.md"
_HEADER = "| Task | Wrapped up | Agent runs | Time | Tokens | Cost |\n| --- | --- | --- | --- | --- | --- |\n"


def finished(store: tasks.Store, feature: str) -> list[str]:
    wrapped = _wrapped(store)
    done = store.project().select_tasks(status="done", feature=feature)
    return [task.id for task in done if task.id not in wrapped and not task.is_marker]


def _wrapped(store: tasks.Store) -> set[str]:
    return set(re.findall(r"^\| *(\d+) *\|", read_text(store.root / METRICS) or "", re.MULTILINE))


def add_metrics(inv: Invocation, module: Module, references: Sequence[str]) -> None:
    """A task that no flow ran has no figures, and gets dashes."""
    store, ledger = open_store(inv, module), Ledger.of(module.repo)
    project, rows = store.project(), []
    for task in sorted({project.find("task", reference).id for reference in references} - _wrapped(store)):
        steps = ledger.steps_of_task(task)
        own = {step.id for step in steps}
        attempts = [one for run in {step.run for step in steps} for one in ledger.attempts(run) if one.step in own]
        spend, seconds = Spend.of(attempts), sum(step.ended_at - step.started_at for step in steps if step.ended_at)
        cost = "-" if spend.usd is None else f"${spend.usd:.4f}" + " and uncounted" * bool(spend.uncounted)
        figures = [len(attempts), elapsed(seconds) if steps else "-", spend.tokens or "-", cost]
        rows.append(f"| {' | '.join(map(str, [task, inv.clock.now().date(), *figures]))} |\n")
    if rows:
        before = read_text(module.root / METRICS, "utf-8") or _HEADER
        write_atomic(module.root / METRICS, before.rstrip("\r\n") + "\n" + "".join(rows))


def settle(inv: Invocation, store: tasks.Store, references: Sequence[str]) -> None:
    parents = {store.project().find("task", reference).parent for reference in references}
    for reference in sorted(parent for parent in parents if parent and store.project().matches("feature", parent)):
        feature = tasks.settle(store, reference)
        step = tasks.next_step(store.project(), feature)
        then = f"; `bus-dev feature advance {feature.id}` will {step.directive}" if step.directive else ""
        inv.note(f"feature {feature.id} is {feature.status}{then}")


def merged_branches(module: Module) -> list[str]:
    """The branches of runs that have ended, and whose every branch is merged and holds no uncommitted work."""
    repo, ledger = module.repo, Ledger.of(module.repo)
    ours = repo.branches("bus-dev/")
    runs = {branch: found[1] for branch in ours if (found := re.match(r"bus-dev/run-(\d+)", branch))}
    merged = set(repo.branches("bus-dev/", merged=True)) - {repo.branch()}
    needed = {run for run, launch in ledger.facts("launch").items() if launch["ended"] is None}
    for branch, run in runs.items():
        kept = gitops.find_worktree(repo, branch)
        if branch not in merged or (kept and gitops.status(kept).dirty):
            needed.add(run)
    return [branch for branch, run in runs.items() if run not in needed]


def delete_branches(inv: Invocation, module: Module, names: Sequence[str]) -> None:
    if names:
        open_store(inv, module).actor.decide("delete branches")
    for branch in sorted(set(names) & set(merged_branches(module))) if names else ():
        gitops.remove_worktree(module.repo, branch)
        inv.note(f"deleted {branch}")
