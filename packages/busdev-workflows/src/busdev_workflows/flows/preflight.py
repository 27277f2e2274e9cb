"""Finds what is wrong with a request before any state runs."""

from __future__ import annotations

from dataclasses import replace

from msgspec import structs

import busdev_flow as engine
from busdev_prompts import FLOW_PROMPTS
from busdev_runner import UsageError, Workspace, started_by_bus_dev
from busdev_runner.agents import require_counted, select
from busdev_runner.confinement import check_sandbox
from busdev_runner.ledger import Ledger
from busdev_runner.project import StepSettings
from busdev_workflows.changes.model import Request
from busdev_workflows.flow_call import place_of
from busdev_workflows.flows.library import valid_flow
from busdev_workflows.flows.states.agent_choice import AgentChoice, choose_agent
from busdev_workflows.flows.states.prompting import is_builtin
from busdev_workflows.hints import refuse_agents


def prepared(workspace: Workspace, request: Request) -> tuple[Workspace, Request]:
    """Check a request, and take the variables that choose agents out of it. Gives what to start it with."""
    values = dict(request.values)
    flow = valid_flow(workspace, request.flow)
    prompts = {*FLOW_PROMPTS, *(state.agent.removeprefix("@") for state in flow.states.values() if state.agent)}
    agents = {name: values.pop(f"{name}Agent") for name in prompts if f"{name}Agent" in values}
    flags = replace(request.flags, agents=agents)
    if chosen := values.pop("agent", None):
        workspace = workspace.with_options(agent=workspace.options.agent or chosen)
    request = structs.replace(request, values=values, flags=flags)
    if flags.approve_taste or flags.approved:
        refuse_agents(workspace, "approve a gate")
    if started_by_bus_dev(workspace.env) and flags.worktree:
        raise UsageError("an agent that bus-dev started may not start other agents", "leave --worktree out")
    place = place_of(workspace)
    flags = place.flags.joined(flags)
    if not flags.auto and (flags.approve_taste or flags.approved):
        workspace.warn("without --auto every gate asks, whatever else is approved")
    point = engine.start(flow, {**values, **({"task": request.tasks[0]} if request.tasks else {})}, engine.Policy())
    for state in () if place.key else flow.states.values():
        if state.agent and not (choice := choose_agent(workspace, flags, state, point.vars)).inline:
            require_agent(workspace, choice, state.agent)
    return workspace, request


def require_agent(workspace: Workspace, choice: AgentChoice, prompt: str) -> None:
    """Raise if no agent could be started for this prompt."""
    settings = StepSettings(choice.workspace, prompt.removeprefix("@"), builtin=is_builtin(workspace, prompt))
    settings.validate()
    executor, _ = select(choice.workspace, settings)
    require_counted(workspace, Ledger.of(workspace.repo), executor)
    check_sandbox(workspace)
