"""Flows and their runs, for people and as JSON."""

from __future__ import annotations

import busdev_flow as engine
from busdev_cli.invocation import Invocation
from busdev_runner import StepResult, Table
from busdev_workflows.changes import View
from busdev_workflows.flows import run_flows_data


def print_flow(inv: Invocation, name: str, source: str, flow: engine.Flow) -> None:
    if inv.flags.format == "mermaid":
        inv.out(engine.mermaid(flow))
        return
    if inv.json:
        inv.out_json({"name": name, "source": source, **flow.model_dump(mode="json", exclude_unset=True)})
        return
    values = [f"{key} (required)" if value is None else f"{key}={value}" for key, value in flow.vars.items()]
    inv.out(f"{name} ({source}): {flow.description}\nVariables: {', '.join(values) or 'none'}\nStart: {flow.start}\n")
    rows = []
    for label, state in flow.states.items():
        notes = [f"if {key}={value}" for key, value in state.when.items()]
        notes += [f"at most {state.visits}"] if state.visits else []
        notes += [f"to {state.refused} if a hook refuses"] if state.refused else []
        what = (state.agent or state.run or str(state.gate)) + (f" ({', '.join(notes)})" if notes else "")
        rows.append([label, state.ok, state.fail, f"{state.kind}: {what}"])
    inv.out_table(["STATE", "OK", "FAIL", "DOES"], rows)


def flow_runs(views: list[View]) -> StepResult:
    found = [run_flows_data(view) for view in views]
    rows = []
    for run in found:
        live = [flow for flow in run["flows"] if not flow["ended"]]
        # Stopped by a signal, it can go on; a flow that a person cancelled is not listed.
        status = "interrupted" if run["status"] == "cancelled" else run["status"]
        for flow in live or [{"flow": run["command"], "state": "-", "vars": {}, "question": None}]:
            title = f"{flow['flow']} {flow['vars'].get('task') or flow['vars'].get('feature') or ''}"
            rows.append([run["run"], status, title, flow["state"], flow["question"] or run["outage"]])
    header = ["RUN", "STATUS", "FLOW", "STATE", "WAITING FOR"]
    return StepResult(data=found, table=Table(header, rows, "no flow is waiting or under way"))
