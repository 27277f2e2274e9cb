"""What happened since a moment, as plain data: what landed, what waits, what failed, and what it cost."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import busdev_tasks as tasks
from busdev_driver.dispatches import dispatches_of
from busdev_driver.moments import start_of
from busdev_driver.obstacles import obstacles
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.records import AttemptRow, RunRow, Spend
from busdev_runner.task_store import open_store
from busdev_runner.workspace import Workspace
from busdev_workflows.deliveries import notice_landed, stored_deliveries
from busdev_workflows.feature_branches import Branches
from busdev_workflows.launches import Launch, stored_launch
from busdev_workflows.outcome import commands_for
from busdev_workflows.standing import commits_of, failure_of, inbox

Data = dict[str, Any]


def report(workspace: Workspace, since: datetime | str = "12h") -> Data:
    """A module's report, ready for JSON. `since` may be a span such as `12h`, or a time of day.

    `landed`, `failed` and `cost` are of that time. `waiting` and `needs_person` are of any age.
    """
    start = start_of(since, workspace.now()) if isinstance(since, str) else since
    notice_landed(workspace)
    ledger, root = Ledger.of(workspace.repo), str(workspace.root)
    runs = [run for run in reversed(ledger.runs(root=root)) if _last_seen(run, workspace) >= start.timestamp()]
    launches = {run.id: stored_launch(ledger, run.id) for run in runs}
    branches = Branches(workspace)
    files = open_store(workspace).project() if branches.base_is_checked_out else branches.base
    project = branches.over(files)
    landed, waiting = _delivered(workspace, ledger, launches)
    standings = [one for one in inbox(workspace) if one.run.root == root]
    # The driver goes on with these by itself.
    theirs = {one.run for one in dispatches_of(workspace, ledger) if ledger.fact("outage", str(one.run))}
    held, stops = obstacles(workspace)
    return {
        "module": workspace.name,
        "since": start.isoformat(timespec="seconds"),
        "landed": landed,
        "waiting": waiting,
        "running": [
            {"run": one.run.id, "title": one.title, "state": one.why} for one in standings if one.kind == "running"
        ],
        "needs_person": [
            {"run": one.run.id, "title": one.title, "why": one.why, "commands": commands_for(workspace, one)}
            for one in standings
            if one.kind not in ("running", "delivered") and one.run.id not in theirs
        ],
        "driver": [*held, *stops],
        "failed": [failure_data(ledger, run) for run in runs if run.state in ("failed", "killed")],
        "cost": _cost(ledger, root, project, launches, start),
    }


def _last_seen(run: RunRow, workspace: Workspace) -> float:
    return run.ended_at or workspace.now().timestamp()


def _delivered(workspace: Workspace, ledger: Ledger, launches: dict[int, Launch | None]) -> tuple[list[Data], ...]:
    """What has landed, from a worktree or in place, and what waits on a branch."""
    deliveries = {one.run: one for one in stored_deliveries(ledger)}

    def item(run: int) -> Data:
        delivery, launch = deliveries.get(run), launches.get(run)
        return {
            "run": run,
            "title": delivery.title if delivery else ledger.run(run).command,
            "onto": delivery.onto if delivery else launch and launch.onto,
            "tasks": list(delivery.tasks if delivery else launch.tasks if launch else ()),
            "evidence": (delivery and delivery.evidence) or None,
            "commits": _commits(workspace, commits_of(ledger, run)),
        }

    # An older branch that was accepted in this time has landed in it.
    commands = (ledger.run(run).command.split() for run, launch in launches.items() if launch is None)
    accepted = {int(words[1]) for words in commands if words[:1] == ["accept"] and words[1:2] and words[1].isdigit()}
    landed = [
        run
        for run in sorted({*launches, *accepted})
        if (deliveries[run].status == "landed" if run in deliveries else _committed_in_place(ledger, run, launches))
    ]
    ours = (one for one in deliveries.values() if one.status == "waiting")
    waiting = [one for one in ours if ledger.run(one.run).root == str(workspace.root)]
    return [item(run) for run in landed], [{**item(one.run), "branch": one.branch} for one in waiting]


def _committed_in_place(ledger: Ledger, run: int, launches: dict[int, Launch | None]) -> bool:
    launch = launches.get(run)
    return not (launch and launch.flags.worktree) and bool(commits_of(ledger, run))


def _commits(workspace: Workspace, ids: Sequence[str]) -> list[Data]:
    """Git may have pruned a commit of a branch that was squashed, and then it has no subject."""
    show = ("log", "--no-walk=unsorted", "--ignore-missing", "--no-show-signature", "--format=%H %s", "--stdin")
    lines = workspace.repo.git(*show, stdin="\n".join(ids).encode(), check=False) if ids else b""
    subjects = dict(line.partition(" ")[::2] for line in lines.decode(errors="replace").split("\n"))
    return [{"id": commit, "subject": subjects.get(commit, "")} for commit in ids]


def failure_data(ledger: Ledger, run: RunRow) -> Data:
    why = "it was killed" if run.state == "killed" else failure_of(ledger, run.id) or f"exit {run.exit_code}"
    patches = sorted(map(str, ledger.run_folder(run.id).glob("patches/*.patch")))
    return {"run": run.id, "title": run.command, "why": why, "patches": patches}


def _cost(
    ledger: Ledger, root: str, project: tasks.Project, launches: dict[int, Launch | None], start: datetime
) -> Data:
    """A verified task is charged with all that was ever spent on it, failed attempts too."""
    by_feature: dict[str, list[AttemptRow]] = defaultdict(list)
    by_executor: dict[str, list[AttemptRow]] = defaultdict(list)
    worked_on: dict[str, tasks.Entry] = {}
    for run, launch in launches.items():
        task_of = {step.id: step.task for step in ledger.steps(run)}
        for attempt in (one for one in ledger.attempts(run) if one.started_at >= start.timestamp()):
            task = _entry(project, "task", task_of.get(attempt.step))
            feature = _entry(project, "feature", task.parent if task else launch and launch.values.get("feature"))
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
