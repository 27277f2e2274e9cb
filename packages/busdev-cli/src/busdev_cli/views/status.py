"""A project at a glance."""

from __future__ import annotations

from collections import Counter
from typing import Any

import busdev_tasks as tasks
from busdev_cli.invocation import Invocation
from busdev_cli.views.runs import run_data, run_listing
from busdev_driver import has_worked
from busdev_runner import Workspace, one_line, plural
from busdev_runner.ledger import Ledger
from busdev_runner.tasks import open_store, warn_of_unreadable
from busdev_workflows.changes import View, flow_summaries, inbox, inbox_data, unfinished
from busdev_workflows.steps import listing
from busdev_workflows.tasks import feature_data, task_data, view_of_project

LAST_RUNS, READY_SHOWN = 5, 10
# What is nearest to release comes first.
_PHASES = ("qa", "audit", "review", "implementation", "blocked", "ready", "planned", "specified", "draft")


def print_status(inv: Invocation, workspace: Workspace) -> None:
    ledger = Ledger.of(workspace.repo)
    files = open_store(workspace).project()
    held: list[str] = []
    stops: list[str] = []
    if has_worked(ledger):
        from busdev_driver.reports import obstacles_of

        held, stops = obstacles_of(workspace, files)
    entries = [inbox_data(workspace, view) for view in inbox(workspace)]
    project = view_of_project(workspace, files)
    warn_of_unreadable(inv, project, "feature", "task")
    rank = {phase: number for number, phase in enumerate(_PHASES)}
    features = sorted(project.entries("feature"), key=lambda f: rank.get(tasks.next_step(project, f).phase, len(rank)))
    ready, counts = project.select_tasks(ready=True), Counter(task.status for task in project.entries("task"))
    paused = [view for view in unfinished(ledger) if view.status != "running"]
    runs, spend = ledger.runs(LAST_RUNS), ledger.spend_today(inv.now())
    if inv.json:
        inv.out_json(
            {
                "inbox": entries,
                "features": [feature_data(project, feature) for feature in features],
                "tasks": counts,
                "ready": [task_data(project, task) for task in ready],
                "paused": [{**run_data(inv, ledger, view.run), "waiting_for": _waits(view)} for view in paused],
                "held": held,
                "driver": stops,
                "runs": [run_data(inv, ledger, run) for run in runs],
                "spend_today": {"tokens": spend.tokens, "cost_usd": spend.usd, "uncounted": spend.uncounted},
            }
        )
        return
    _print_inbox(inv, "Running:", [entry for entry in entries if entry["status"] == "running"])
    _print_inbox(inv, "Waiting for you:", [entry for entry in entries if entry["status"] != "running"])
    inv.out(_tally("Features", Counter(feature.status for feature in features), "feature"))
    if open_features := [feature for feature in features if feature.is_open]:
        inv.show(listing(project, "feature", open_features))
    inv.out("\n" + _tally("Tasks", counts, "task"))
    if ready:
        inv.out(f"{plural(len(ready), 'task')} ready" + (f", the first {READY_SHOWN}:" if ready[READY_SHOWN:] else ":"))
        inv.show(listing(project, "task", ready[:READY_SHOWN]))

    if held:
        inv.out("\n".join(["\nThe driver waits for you:", *held]))
    if stops:
        inv.out("\n".join(["\nWhat stops the driver:", *(one_line(reason, 400) for reason in stops)]))
    inv.out("\nLast runs:" if runs else "\nNo runs yet.")
    if runs:
        inv.show(run_listing(inv, ledger, runs))
        inv.out(f"\nSpent today: {spend if spend.uncounted or spend.usd is not None else 'nothing'}")


def _print_inbox(inv: Invocation, title: str, entries: list[dict[str, Any]]) -> None:
    lines = []
    for entry in entries:
        lines.append(f"{entry['run']:>4}  {one_line(entry['title'], 100)}")
        lines.append(f"      {one_line(entry['why'], 300)}")
        lines.append(f"      {'  |  '.join(entry['commands'])}")
    if lines:
        inv.out("\n".join([title, *lines, ""]))


def _waits(view: View) -> list[str]:
    questions = [flow.waiting[1] for flow in flow_summaries(view.ledger, str(view.run.id)) if flow.waiting]
    return [*questions, *filter(None, [view.outage])]


def _tally(title: str, counts: Counter[str], command: str) -> str:
    parts = ", ".join(f"{count:,} {status or 'with no status'}" for status, count in counts.most_common())
    return f"{title}: {parts or f'none; `bus-dev {command} create TITLE` makes one'}"
