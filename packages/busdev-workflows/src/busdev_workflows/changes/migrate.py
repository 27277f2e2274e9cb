"""Reads what ledgers up to version 3 kept of a change, in facts of many kinds, and gives it as one `Change`."""

from __future__ import annotations

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from busdev_runner.ledger import Ledger, RunRow
from busdev_workflows.changes import model
from busdev_workflows.changes.causes import last_failure, pending_flow, question_of, review_failure
from busdev_workflows.changes.flow_summaries import flow_summaries
from busdev_workflows.flow_call import FlowFlags

_KINDS = (
    *("launch", "delivery", "dispatch", "answer", "stopped", "outage", "error", "hitch", "cancelled"),
    *("worktree", "applied"),
)
Facts = dict[str, dict[str, Any]]


def migrate(ledger: Ledger, connection: sqlite3.Connection) -> list[model.Change]:
    """The changes that the facts describe. The facts are deleted, in the caller's transaction."""
    facts: Facts = defaultdict(dict)
    among = f"kind IN ({', '.join('?' * len(_KINDS))})"
    for kind, key, value in connection.execute(f"SELECT * FROM facts WHERE {among}", _KINDS):
        facts[kind][key] = json.loads(value)
    changes = []
    for key in facts["launch"].keys() | facts["dispatch"].keys():
        for run in ledger.runs(id=int(key.partition("/")[0])):
            change = _change(ledger, facts, key, run)
            changes += [change, *_landed_tasks(facts, change)]
    connection.execute(f"DELETE FROM facts WHERE {among}", _KINDS)
    _rename_leftovers(ledger, connection)
    return changes


def _rename_leftovers(ledger: Ledger, connection: sqlite3.Connection) -> None:
    """What a failed flow left uncommitted was kept under a key with the module's absolute path."""

    def renamed(key: str) -> str:
        root, *rest = json.loads(key)
        return json.dumps([ledger.name_of(Path(root)), *rest], sort_keys=True)

    for (key,) in connection.execute("SELECT key FROM facts WHERE kind = 'leftover'").fetchall():
        connection.execute(
            "UPDATE OR REPLACE facts SET key = ? WHERE kind = 'leftover' AND key = ?", (renamed(key), key)
        )
    for key, value in connection.execute("SELECT key, value FROM facts WHERE kind = 'checkpoint'").fetchall():
        checkpoint = json.loads(value)
        checkpoint["heir"] = renamed(checkpoint["heir"])
        update = "UPDATE facts SET value = ? WHERE kind = 'checkpoint' AND key = ?"
        connection.execute(update, (json.dumps(checkpoint), key))


def _change(ledger: Ledger, facts: Facts, key: str, run: RunRow) -> model.Change:
    launch = facts["launch"].get(key)
    module = Path(run.root).relative_to(run.tree).as_posix() if Path(run.root).is_relative_to(run.tree) else "."
    change = model.Change(key, "" if module == "." else module, model.Request(""), model.Done())
    if launch:
        change = _launched(change, facts, launch)
    else:
        launch = {"ended": {"ok": 0, "failed": 1}.get(run.status), "verified": None}
    answer = facts["answer"].get(key, "")
    change = replace(
        change,
        state=_state(ledger, facts, change, launch, run),
        unfinished_answer="" if answer == "rejected" else answer,
        assignment=_assignment(facts["dispatch"].get(key), run),
    )
    if run.status == "running" and isinstance(change.state, model.Stopped):
        is_dispatched = change.assignment is not None
        worker = model.Worker(run.pid, run.pid_started, answer, for_driver=is_dispatched, hands_over=is_dispatched)
        change = replace(change, state=model.Building(), worker=worker)
    keeps_worktree = change.can_go_on or change.is_under_way or change.state == model.Rejected("cancelled")
    return change if keeps_worktree else replace(change, worktree=None)


def _launched(change: model.Change, facts: Facts, launch: dict[str, Any]) -> model.Change:
    options = {name: launch["options"].get(name) for name in ("agent", "model", "timeout", "wait")}
    # Under "sandbox" a command stored its own default, which nobody chose.
    options["sandbox"] = launch["options"].get("sandbox_flag")
    request = model.Request(
        launch["flow"],
        launch["values"],
        msgspec.convert(launch["flags"], FlowFlags),
        title=launch.get("title", ""),
        tasks=tuple(launch["tasks"]),
        workers=launch["workers"],
        keep_going=launch["keep_going"],
        options={name: value for name, value in options.items() if value},
        deliver=launch.get("deliver", "merge"),
        accept=launch.get("accept", False),
        adopt=launch.get("adopt", False),
    )
    change = replace(change, request=request, base=launch["onto"])
    if not request.flags.worktree:
        return change
    delivery = facts["delivery"].get(str(change.id))
    work = _work(delivery) if delivery else None
    worktree = None
    if launch["base"]:
        fork = work.start if work else launch.get("began") or launch["base"]
        worktree = model.Worktree(launch["base"], fork, in_use=True)
    again = f"-again{launch['landings']}" if launch["landings"] else ""
    checks = launch.get("checks")
    return replace(
        change,
        work_branch=(launch["branch"] or f"bus-dev/run-{change.id}") + again,
        branch=launch.get("target", ""),
        worktree=worktree,
        checks=None if checks is None or not (worktree or work) else tuple(checks),
        work=work,
    )


def _work(delivery: dict[str, Any]) -> model.Work:
    tip = delivery["commits"][-1] if delivery["commits"] else delivery["base"]
    known = {name: value for name, value in delivery.items() if name in model.Work.__struct_fields__}
    return msgspec.convert({**known, "start": delivery["base"], "origin": delivery["base"], "tip": tip}, model.Work)


def _assignment(dispatch: dict[str, Any] | None, run: RunRow) -> model.Assignment | None:
    if dispatch is None:
        return None
    return model.Assignment(
        dispatch["subjects"],
        dispatch["command"],
        night=dispatch.get("night", False),
        revivals=dispatch.get("revivals", 0),
        taken_over=dispatch["worker"] not in (None, run.pid),
    )


def _state(ledger: Ledger, facts: Facts, change: model.Change, launch: dict[str, Any], run: RunRow) -> model.State:
    number = str(run.id)
    delivery = facts["delivery"].get(number) if change.work else None
    status = delivery["status"] if delivery else None
    flows = flow_summaries(ledger, change.key)
    flow = pending_flow(flows)
    if facts["answer"].get(number) == "rejected" or status == "rejected":
        return model.Rejected()
    if status == "landed" and change.work:
        return model.Landed(run.ended_at or run.started_at, change.work.commits, change.work.start, change.work.tip)
    if status == "gone":
        return model.Rejected("abandoned")
    if delivery and status == "continued":
        later = (int(key) for key, one in facts["delivery"].items() if one["branch"] == delivery["branch"])
        return model.Done(min((other for other in later if other > run.id), default=None))
    if launch["ended"] is None:
        question = question_of(flow)
        return model.Waiting(question) if question else _stopped(facts, run)
    if delivery and (launch["ended"] == 0 or delivery["verified"] == launch["verified"]):
        return model.Ready()
    why = facts["error"].get(number) or last_failure(ledger, run.id) or "failed"
    if launch["ended"] == 0:
        if run.status != "ok" and change.work_branch and change.key == number:
            return model.Failed("work", why, final=True)  # The driver has counted it.
        commits = tuple(commit for _, commit in sorted(ledger.facts("commit", f"{number}/").items()))
        in_place = commits and not change.work_branch
        return model.Landed(run.ended_at or run.started_at, commits) if in_place else model.Done()
    endings = {one.state for one in flows}
    if "cancelled" in endings and "failed" not in endings:
        return model.Rejected("cancelled")
    if review_failure(flow):
        return model.Failed("review", why)
    if number in facts["hitch"]:
        return model.Failed("environment" if facts["hitch"][number] else "outdated", why)
    return model.Failed("landing" if launch["verified"] else "work", why)


def _stopped(facts: Facts, run: RunRow) -> model.Stopped:
    number = str(run.id)
    if number in facts["stopped"]:
        return model.Stopped("person")
    if number in facts["outage"]:
        return model.Stopped("environment" if number in facts["hitch"] else "outage", facts["outage"][number])
    return model.Stopped("killed" if run.status in ("running", "killed") else "signal")


def _landed_tasks(facts: Facts, batch: model.Change) -> Iterator[model.Change]:
    """The tasks that had worktrees of their own, and whose commits are on the batch's branch."""
    for task in batch.request.tasks:
        branch = f"{batch.work_branch}-{task}"
        if branch in facts["applied"] and not batch.has_ended:
            request = model.Request(batch.request.flow)
            yield model.Change(f"{batch.key}/{task}-task", batch.module, request, model.Landed(0, ()))
