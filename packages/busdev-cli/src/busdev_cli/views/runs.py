"""Runs, for people and as JSON."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from busdev_cli.invocation import Invocation
from busdev_runner import StepResult, Table, elapsed, listed
from busdev_runner.events import CheckFailed
from busdev_runner.ledger import CONFINED, Ledger, RunRow, Spend, StateRow, StepRow, files_changed, kept_output, summary
from busdev_workflows.changes import store, view_of


def run_data(inv: Invocation, ledger: Ledger, run: RunRow) -> dict[str, Any]:
    spend = Spend.of(ledger.attempts(run.id))
    return {
        "id": run.id,
        "command": run.command,
        "module": run.module,
        "root": run.root,
        "status": run.state,
        "state": view_of(ledger, run).state,
        "exit_code": run.exit_code,
        **_times(inv, run),
        "files": files_changed(ledger, run.id),
        "tokens": spend.tokens,
        "cost_usd": spend.usd,
        "uncounted": spend.uncounted,
        "confined": ledger.fact(CONFINED, str(run.id)),
    }


def run_listing(inv: Invocation, ledger: Ledger, runs: list[RunRow]) -> StepResult:
    found = [run_data(inv, ledger, run) for run in runs]
    rows = []
    for data in found:
        started = data["started_at"][:16].replace("T", " ")
        rows.append([data["id"], started, data["state"] or data["status"], *_measures(data), data["command"]])
    header = ["RUN", "STARTED", "STATUS", "TIME", "FILES", "TOKENS", "COST", "COMMAND"]
    return StepResult(data=found, table=Table(header, rows, "no runs yet"))


def print_run(inv: Invocation, ledger: Ledger, run: RunRow) -> None:
    steps = [_step_data(inv, ledger, step) for step in ledger.steps(run.id)]
    folder = ledger.run_folder(run.id)
    patches = sorted(map(str, folder.glob("patches/*")))
    view = view_of(ledger, run)
    commits = view.commits
    failure = view.failure if run.state == "failed" else None
    states = [_state_data(inv, state) for state in ledger.states(run.id)]
    failed_checks = {event.command: event.text for _, event in ledger.events(run.id) if isinstance(event, CheckFailed)}
    if inv.json:
        inv.out_json(
            {
                **run_data(inv, ledger, run),
                "steps": steps,
                "commits": commits,
                "failure": failure,
                "failed_checks": failed_checks,
                "states": states,
                "history": store.history(ledger, view.change.key) if view.change else [],
                "folder": folder,
                "set_aside": patches,
            }
        )
        return
    inv.out(f"bus-dev {run.command}\n{summary(ledger, run)}\n")
    rows = []
    for step in steps:
        agents = ", ".join(f"{one['executor']} ({one['model']})" for one in step["attempts"])
        rows.append([step["name"], step["outcome"] or run.state, *_measures(step), agents])
    inv.out_table(["STEP", "OUTCOME", "TIME", "FILES", "TOKENS", "COST", "AGENT"], rows)
    if visits := [state for state in states if state["outcome"] != "skipped"]:
        inv.out("")
        rows = [[one["flow"], one["task"], one["name"], one["outcome"] or run.state, _took(one)] for one in visits]
        inv.out_table(["FLOW", "TASK", "STATE", "OUTCOME", "TIME"], rows)
    notes = [f"{step['name']} changed {listed(step['files'], 100)}" for step in steps if step["files"]]
    notes += [f"{step['name']} {step['outcome']}: {step['detail']}" for step in steps if step["detail"]]
    if known := kept_output(folder, "known"):
        notes.append(f"these failed before the change too, and do not count against it: {listed(known)}")
    if (confined := ledger.fact(CONFINED, str(run.id))) is not None:
        notes.append("it ran in the sandbox" if confined else "it ran without a sandbox")
    notes += [failure] if failure and failure not in notes else []
    notes += failed_checks.values()
    notes += [f"commits: {listed(commit[:7] for commit in commits)}"] if commits else []
    notes += [f"set aside: {patch}" for patch in patches]
    notes += [f"prompts and output: {folder / 'streams'}"] if (folder / "streams").exists() else []
    if notes:
        inv.out("\n" + "\n".join(notes))


def _step_data(inv: Invocation, ledger: Ledger, step: StepRow) -> dict[str, Any]:
    attempts = [attempt for attempt in ledger.attempts(step.run) if attempt.step == step.id]
    shown = ("executor", "runtime", "model", "cause", "input_tokens", "output_tokens", "cost_usd")
    spend = Spend.of(attempts)
    return {
        "name": step.name,
        "outcome": step.outcome,
        "detail": step.detail,
        **_times(inv, step),
        "files": [path for change in ledger.changes(step.run) if change.step == step.id for path in change.paths],
        "tokens": spend.tokens,
        "cost_usd": spend.usd,
        "attempts": [{name: getattr(attempt, name) for name in shown} for attempt in attempts],
    }


def _state_data(inv: Invocation, state: StateRow) -> dict[str, Any]:
    shown = ("flow", "name", "kind", "task", "outcome", "detail")
    return {**{name: getattr(state, name) for name in shown}, **_times(inv, state)}


def _took(data: dict[str, Any]) -> str:
    return "-" if data["seconds"] is None else elapsed(data["seconds"])


def _times(inv: Invocation, row: RunRow | StepRow | StateRow) -> dict[str, Any]:
    started = datetime.fromtimestamp(row.started_at, inv.now().tzinfo).isoformat(timespec="seconds")
    return {"started_at": started, "seconds": row.ended_at and round(row.ended_at - row.started_at, 3)}


def _measures(data: dict[str, Any]) -> list[str]:
    return [
        _took(data),
        str(len(data["files"])),
        "-" if data["tokens"] is None else f"{data['tokens']:,}",
        "-" if data["cost_usd"] is None else f"${data['cost_usd']:.4f}",
    ]
