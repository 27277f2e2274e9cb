"""Finds what is wrong with a launch before any state runs."""

from __future__ import annotations

from dataclasses import replace

import busdev_flow as engine
from busdev_cli.errors import Failure, UsageError
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.checks import project_of
from busdev_cli.services.executors import select
from busdev_cli.services.marks import started_by_bus_dev
from busdev_cli.settings.step import StepSettings
from busdev_cli.workflows.flows.launch import Launch, inherited
from busdev_cli.workflows.flows.library import Cli, find_flow, source_of, valid_flow
from busdev_cli.workflows.flows.prompting import is_builtin
from busdev_cli.workflows.flows.surface import surface_for
from busdev_prompts import FLOW_PROMPTS


def prepared(inv: Invocation, module: Module, launch: Launch, cli: Cli) -> Invocation:
    """Check `launch`, and take the variables that choose agents out of it. Gives the invocation to start it with."""
    flow = valid_flow(inv, module, launch.flow, cli)
    prompts = {*FLOW_PROMPTS, *(state.agent.removeprefix("@") for state in flow.states.values() if state.agent)}
    agents = {name: launch.values.pop(f"{name}Agent") for name in prompts if f"{name}Agent" in launch.values}
    launch.flags = flags = replace(launch.flags, agents=agents)
    if chosen := launch.values.pop("agent", None):
        inv = replace(inv, options=replace(inv.options, agent=inv.options.agent or chosen))
    if started_by_bus_dev(inv.env) and (flags.approve_taste or flags.approved):
        raise Failure("an agent that bus-dev started may not approve a gate", "say so in your answer; a person decides")
    if started_by_bus_dev(inv.env) and flags.worktree:
        raise UsageError("an agent that bus-dev started may not start other agents", "leave --worktree out")
    file = find_flow(module, launch.flow)
    if flags.worktree and source_of(file) != "builtin" and module.repo.committed(file) is None:
        raise Failure(f"{source_of(file)} is not committed, so a worktree would not have it", "commit it first")
    flags = inherited(inv.within.flags, flags) if inv.within else flags
    if not flags.auto and (flags.approve_taste or flags.approved):
        inv.warn("without --auto every gate asks, whatever else is approved")
    point = engine.start(
        flow, {**launch.values, **({"task": launch.tasks[0]} if launch.tasks else {})}, engine.Policy()
    )
    project = project_of(inv, module)
    for state in flow.states.values() if inv.within is None else ():
        if state.agent and not (surface := surface_for(inv, module, project, flags, state, point.vars)).inline:
            builtin = is_builtin(module, state.agent)
            settings = StepSettings(surface.inv, module, state.agent.removeprefix("@"), builtin=builtin)
            settings.validate()
            select(surface.inv, project, settings)
    return inv
