"""What happened since a moment, as plain data: what landed, what waits, what failed, and what it cost."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import busdev_tasks as tasks
from busdev_driver.moments import start_of
from busdev_driver.reports.obstacles import obstacles_of
from busdev_runner import Workspace
from busdev_runner.ledger import AttemptRow, Ledger, Spend
from busdev_runner.tasks import open_store
from busdev_workflows.changes import Landed, Stopped, View, commands_for, inbox, refresh, store, view_of
from busdev_workflows.tasks import Branches

Data = dict[str, Any]


def report(workspace: Workspace, since: datetime | str = "12h") -> Data:
    """A module's report, ready for JSON. `since` may be a span such as `12h`, or a time of day.

    `landed`, `failed` and `cost` are of that time. `waiting` and `needs_person` are of any age.
    """
    start = start_of(since, workspace.now()) if isinstance(since, str) else since
    refresh(workspace)
    ledger = Ledger.of(workspace.repo)
    root = str(workspace.root)
    now = workspace.now().timestamp()
    runs = [run for run in reversed(ledger.runs(root=root)) if (run.ended_at or now) >= start.timestamp()]
    recent = [view_of(ledger, run) for run in runs]
    branches = Branches(workspace)
    files = open_store(workspace).project() if branches.base_is_checked_out else branches.base
    present = [view for view in inbox(workspace) if view.run.root == root]
    waiting = [view for view in present if view.change and view.change.has_waiting_branch]
    held, stops = obstacles_of(workspace)
    return {
        "module": workspace.name,
        "since": start.isoformat(timespec="seconds"),
        "landed": [_work_data(workspace, view) for view in _landed(ledger, root, recent, start)],
        "waiting": [
            {**_work_data(workspace, view), "branch": view.branch}
            for view in sorted(waiting, key=lambda one: one.run.id)
        ],
        "running": [
            {"run": view.run.id, "title": view.title, "state": view.why} for view in present if view.status == "running"
        ],
        "needs_person": [
            {**_named(view), "why": view.why, "commands": commands_for(workspace, view)}
            for view in present
            if view.status not in ("running", "delivered") and not _driver_goes_on(view)
        ],
        "driver": [*held, *stops],
        "failed": [_failure_data(view) for view in recent if view.has_failed],
        "cost": _cost(ledger, root, branches.over(files), recent, start),
    }


def _landed(ledger: Ledger, root: str, recent: Sequence[View], start: datetime) -> list[View]:
    """What has landed in this time, however old its run is, and what was committed in place."""
    views = {view.run.id: view for view in recent if view.commits and not (view.change and view.change.work_branch)}
    views = {run: view for run, view in views.items() if view.state != "reverted"}
    for change in store.in_state(ledger, "landed"):
        is_recent = isinstance(change.state, Landed) and change.state.at >= start.timestamp()
        if is_recent and not change.request.reverts and (run := ledger.run(change.id)).root == root:
            views[change.id] = View(ledger, run, change)
    return [views[run] for run in sorted(views)]


def _driver_goes_on(view: View) -> bool:
    change = view.change
    return bool(change and change.assignment and isinstance(change.state, Stopped) and view.outage)


def _named(view: View) -> Data:
    return {"run": view.run.id, "title": view.title, "state": view.state}


def _work_data(workspace: Workspace, view: View) -> Data:
    change = view.change
    work = view.work
    return {
        **_named(view),
        "title": work.title if work else view.run.command,
        "onto": change and change.base,
        "tasks": list(work.tasks if work else change.request.tasks if change else ()),
        "evidence": view.evidence,
        "commits": _commits(workspace, view.commits),
    }


def _commits(workspace: Workspace, ids: Sequence[str]) -> list[Data]:
    """Git may have pruned a commit of a branch that was squashed, and then it has no subject."""
    show = ("log", "--no-walk=unsorted", "--ignore-missing", "--no-show-signature", "--format=%H %s", "--stdin")
    lines = workspace.repo.git(*show, stdin="\n".join(ids).encode(), check=False) if ids else b""
    subjects = dict(line.partition(" ")[::2] for line in lines.decode(errors="replace").split("\n"))
    return [{"id": commit, "subject": subjects.get(commit, "")} for commit in ids]


def _failure_data(view: View) -> Data:
    run = view.run
    patches = sorted(map(str, view.ledger.run_folder(run.id).glob("patches/*.patch")))
    return {**_named(view), "title": run.command, "why": view.why_it_failed, "patches": patches}


def _cost(ledger: Ledger, root: str, project: tasks.Project, views: Sequence[View], start: datetime) -> Data:
    """A verified task is charged with all that was ever spent on it, failed attempts too."""
    by_feature: dict[str, list[AttemptRow]] = defaultdict(list)
    by_executor: dict[str, list[AttemptRow]] = defaultdict(list)
    worked_on: dict[str, tasks.Entry] = {}
    for view in views:
        run = view.run.id
        asked = view.change.request.values.get("feature") if view.change else None
        task_of = {step.id: step.task for step in ledger.steps(run)}
        for attempt in (one for one in ledger.attempts(run) if one.started_at >= start.timestamp()):
            task = _entry(project, "task", task_of.get(attempt.step))
            feature = _entry(project, "feature", task.parent if task else asked)
            by_feature[feature.id if feature else ""].append(attempt)
            by_executor[attempt.executor].append(attempt)
            worked_on |= {task.id: task} if task else {}
    names = {feature.id: feature.name for feature in project.entries("feature")}
    verified = [task for _, task in sorted(worked_on.items()) if task.status == "done"]
    return {
        "total": _spend(attempt for attempts in by_executor.values() for attempt in attempts),
        "by_feature": [
            {"feature": key or None, "name": names.get(key), **_spend(rows)} for key, rows in sorted(by_feature.items())
        ],
        "by_executor": [{"executor": key, **_spend(rows)} for key, rows in sorted(by_executor.items())],
        "by_task": [
            {"task": task.id, "name": task.name, **_spend(_attempts_at(ledger, task.id, root))} for task in verified
        ],
    }


def _attempts_at(ledger: Ledger, task: str, root: str) -> list[AttemptRow]:
    steps = {step.id: step.run for step in ledger.steps_of_task(task)}
    # The modules of a repository share its ledger, and each numbers its own tasks.
    runs = (run for run in set(steps.values()) if ledger.run(run).root == root)
    return [attempt for run in runs for attempt in ledger.attempts(run) if attempt.step in steps]


def _entry(project: tasks.Project, kind: tasks.Kind, reference: object) -> tasks.Entry | None:
    found = project.matches(kind, reference) if reference and isinstance(reference, str) else []
    return found[0] if found and isinstance(found[0], tasks.Entry) else None


def _spend(attempts: Iterable[AttemptRow]) -> Data:
    rows = list(attempts)
    spend = Spend.of(rows)
    return {"calls": len(rows), "tokens": spend.tokens, "cost_usd": spend.usd, "uncounted": list(spend.uncounted)}
