"""`flow continue`: finds the run that is meant, and the flow in it that the reply is for."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from busdev_cli.errors import Failure, UsageError
from busdev_cli.invocation import Invocation
from busdev_cli.module import MODULE_ROOT, Module, require_module
from busdev_cli.services.marks import started_by_bus_dev
from busdev_cli.state.ledger import Ledger
from busdev_cli.state.records import RunRow
from busdev_cli.text import listed
from busdev_cli.within import Reply
from busdev_cli.workflows.flows.launch import Launch, resume
from busdev_cli.workflows.flows.library import Cli
from busdev_cli.workflows.flows.progress import stored_flows


def continue_run(
    inv: Invocation, module: Module, run_id: int | None, answer: str | None, text: str | None, cli: Cli
) -> tuple[int, int]:
    """Give the run's id and exit code."""
    ledger = Ledger.of(module.repo)
    run = ledger.run(run_id) if run_id else _the_one(ledger, module, answering=answer is not None or text is not None)
    if (stored := ledger.fact("launch", str(run.id))) is None:
        raise UsageError(
            f"run {run.id} ({run.command}) is not a flow", "`bus-dev flow status` lists those that can go on"
        )
    if run.state == "running":
        raise Failure(f"run {run.id} is still running", f"`bus-dev runs show {run.id}` shows how far it is")
    launch, flows = Launch.load(stored), stored_flows(ledger, run.id)
    states = {flow.point.state for flow in flows}
    if launch.ended == 0 or (launch.ended and "cancelled" in states and "failed" not in states):
        raise UsageError(f"run {run.id} has ended", "`bus-dev flow status` lists those that can go on")
    # With several paused tasks, the reply is for the first.
    target = next((flow for flow in flows if flow.waiting), None)
    at_gate = target is not None and target.waiting is not None and target.waiting[0] == "gate"
    if answer and started_by_bus_dev(inv.env):
        raise Failure("an agent that bus-dev started may not answer a gate", "say so in your answer; a person decides")
    if answer in ("yes", "no") and not at_gate:
        raise UsageError(f"run {run.id} is not waiting at a gate", f"`bus-dev flow continue {run.id}` goes on with it")
    reply = Reply(target.key, len(target.point.history), answer, text) if target else Reply("", 0, answer, text)
    if not Path(run.root).is_dir():
        raise Failure(f"run {run.id} was started in {run.root}, which is gone", "run the flow again")
    there = replace(inv, cwd=Path(run.root)).with_env(**{MODULE_ROOT: run.root})
    return run.id, resume(there, require_module(there), run.id, launch, reply, cli)


def _the_one(ledger: Ledger, module: Module, *, answering: bool) -> RunRow:
    runs = [run for run in ledger.unfinished_runs() if run.root == str(module.root) and run.state != "running"]
    if not runs:
        raise UsageError("no flow is waiting to go on", "a failed one goes on by its number: see `bus-dev runs`")
    if answering and len(runs) > 1:
        names = listed(f"{run.id} ({run.command})" for run in runs)
        raise UsageError(f"more than one run is waiting: {names}", "name the one: `bus-dev flow continue RUN ...`")
    return runs[0]
