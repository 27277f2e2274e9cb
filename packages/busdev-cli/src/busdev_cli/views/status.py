"""A project at a glance."""

from __future__ import annotations

from collections import Counter
from typing import Any

import busdev_tasks as tasks
from busdev_cli.invocation import Invocation
from busdev_cli.views.runs import print_runs, run_data
from busdev_runner import one_line, plural
from busdev_runner.ledger import Ledger
from busdev_runner.tasks import warn_of_unreadable
from busdev_workflows.changes import View, flow_summaries, unfinished
from busdev_workflows.steps import listing
from busdev_workflows.tasks import feature_data, task_data

LAST_RUNS, READY_SHOWN = 5, 10
# What is nearest to release comes first.
_PHASES = ("qa", "audit", "review", "implementation", "blocked", "ready", "planned", "specified", "draft")


def print_status(
    inv: Invocation,
    project: tasks.Project,
    ledger: Ledger,
    held: list[str],
    stops: list[str],
    inbox: list[dict[str, Any]],
) -> None:
    warn_of_unreadable(inv, project, "feature", "task")
    rank = {phase: number for number, phase in enumerate(_PHASES)}
    features = sorted(project.entries("feature"), key=lambda f: rank.get(tasks.next_step(project, f).phase, len(rank)))
    ready, counts = project.select_tasks(ready=True), Counter(task.status for task in project.entries("task"))
    paused = [view for view in unfinished(ledger) if view.status != "running"]
    runs, spend = ledger.runs(LAST_RUNS), ledger.spend_today(inv.now())
    if inv.json:
        inv.out_json(
            {
                "inbox": inbox,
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
    _print_inbox(inv, "Running:", [entry for entry in inbox if entry["status"] == "running"])
    _print_inbox(inv, "Waiting for you:", [entry for entry in inbox if entry["status"] != "running"])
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
        print_runs(inv, ledger, runs)
        inv.out(f"\nSpent today: {spend if spend.uncounted or spend.usd is not None else 'nothing'}")


def _print_inbox(inv: Invocation, title: str, entries: list[dict[str, Any]]) -> None:
    blocks = [
        "\n      ".join(
            [
                f"{one['run']:>4}  {one_line(one['title'], 100)}",
                one_line(one["why"], 300),
                "  |  ".join(one["commands"]),
            ]
        )
        for one in entries
    ]
    if blocks:
        inv.out("\n".join([title, *blocks, ""]))


def _waits(view: View) -> list[str]:
    questions = [flow.waiting[1] for flow in flow_summaries(view.ledger, str(view.run.id)) if flow.waiting]
    return [*questions, *filter(None, [view.outage])]


def _tally(title: str, counts: Counter[str], command: str) -> str:
    parts = ", ".join(f"{count:,} {status or 'with no status'}" for status, count in counts.most_common())
    return f"{title}: {parts or f'none; `bus-dev {command} create TITLE` makes one'}"
