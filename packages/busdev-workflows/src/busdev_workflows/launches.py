"""What a run of flows was asked to do, as the ledger stores it. It loads quickly, since each tick reads it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from busdev_runner.errors import Failure
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.records import RunRow
from busdev_runner.workspace import Options, Workspace
from busdev_workflows.flow_call import FlowFlags

_VERSION = 1


@dataclass
class Launch:
    """One flow or, with `tasks`, that flow for each of them."""

    flow: str
    values: dict[str, str]
    flags: FlowFlags
    tasks: list[str] = field(default_factory=list)
    workers: int = 1
    keep_going: bool = False
    # If the user's branch moves, apply the commits anew and verify again; otherwise the worktree is kept.
    reapply: bool = False
    # They hold when the run is continued.
    options: Options = field(default_factory=Options)
    branch: str = ""
    onto: str | None = None
    # The commit from which its worktree was made, and the last one that was found good there.
    base: str | None = None
    verified: str | None = None
    # How often its commits were applied anew, and how often verified again.
    landings: int = 0
    rechecks: int = 0
    # Its exit code, once it has ended; a pause is no end.
    ended: int | None = None
    # How its worktree's commits reach the user: "merge" or "branch". Empty until it begins, for what the settings say.
    deliver: str = ""
    # The branch that it delivers, which may be one that an earlier run delivered, and whether that lands at once.
    target: str = ""
    accept: bool = False
    # If the project has no checks, it gets them first, as a commit. These are the checks that it then has.
    adopt: bool = False
    checks: list[str] | None = None
    # The commit of its base from which it began, before any such commit.
    began: str | None = None
    # What a delivered branch is called, for people.
    title: str = ""

    def save(self, ledger: Ledger, key: str) -> None:
        ledger.remember("launch", key, _encode(self))


def stored_launch(ledger: Ledger, key: str | int) -> Launch | None:
    """That of a run, or of the state with this key."""
    data = ledger.fact("launch", str(key))
    return _decode(data) if data else None


def stored_launches(ledger: Ledger) -> dict[str, Launch]:
    return {key: _decode(data) for key, data in ledger.facts("launch").items()}


def unfinished_runs(ledger: Ledger) -> list[RunRow]:
    """The runs of flows that are paused, under way or were cut short; the newest first."""
    runs = ledger.runs_among(ledger.runs_with("launch", "ended", None))
    return [run for run in runs if run.status in ("paused", "running", "killed", "cancelled")]


def launches_of(ledger: Ledger, runs: Iterable[RunRow]) -> dict[int, Launch]:
    """By run, for those that have one."""
    return {int(key): _decode(data) for key, data in ledger.facts_among("launch", (run.id for run in runs)).items()}


def failure_key(workspace: Workspace, subject: str) -> str:
    """Where the driver counts the failures of a task or a feature."""
    return f"{workspace.scope}:{subject}"


def _encode(launch: Launch) -> dict[str, object]:
    flags, options = launch.flags, launch.options
    return {
        "version": _VERSION,
        "flow": launch.flow,
        "values": launch.values,
        "flags": {
            "auto": flags.auto,
            "approve_taste": flags.approve_taste,
            "approved": flags.approved,
            "record": flags.record,
            "worktree": flags.worktree,
            "agents": dict(flags.agents),
        },
        "tasks": launch.tasks,
        "workers": launch.workers,
        "keep_going": launch.keep_going,
        "reapply": launch.reapply,
        "options": {
            "agent": options.agent,
            "model": options.model,
            "timeout": options.timeout,
            "wait": options.wait,
            # Not "sandbox", under which earlier runs stored their command's default, which nobody chose.
            "sandbox_flag": options.sandbox,
        },
        "branch": launch.branch,
        "onto": launch.onto,
        "base": launch.base,
        "verified": launch.verified,
        "landings": launch.landings,
        "rechecks": launch.rechecks,
        "ended": launch.ended,
        "deliver": launch.deliver,
        "target": launch.target,
        "accept": launch.accept,
        "adopt": launch.adopt,
        "checks": launch.checks,
        "began": launch.began,
        "title": launch.title,
    }


def _decode(data: dict[str, Any]) -> Launch:
    if data["version"] != _VERSION:
        raise Failure("the run was started by a newer bus-dev", "upgrade bus-dev")
    flags, options = data["flags"], data["options"]
    return Launch(
        flow=data["flow"],
        values=data["values"],
        flags=FlowFlags(
            auto=flags["auto"],
            approve_taste=flags["approve_taste"],
            approved=tuple(flags["approved"]),
            record=flags["record"],
            worktree=flags["worktree"],
            agents=flags["agents"],
        ),
        tasks=data["tasks"],
        workers=data["workers"],
        keep_going=data["keep_going"],
        reapply=data["reapply"],
        options=Options(
            options.get("agent"),
            options.get("model"),
            options.get("timeout"),
            options.get("wait", False),
            sandbox=options.get("sandbox_flag"),
        ),
        branch=data["branch"],
        onto=data["onto"],
        base=data["base"],
        verified=data["verified"],
        landings=data["landings"],
        rechecks=data["rechecks"],
        ended=data["ended"],
        deliver=data.get("deliver", "merge"),
        target=data.get("target", ""),
        accept=data.get("accept", False),
        adopt=data.get("adopt", False),
        checks=data.get("checks"),
        began=data.get("began"),
        title=data.get("title", ""),
    )
