"""Who does an agent state's work: the coding agent that called us, or a subprocess."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import busdev_agentbridge as bridge
import busdev_flow as engine
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.executors import missing, named_executor
from busdev_cli.services.marks import started_by_bus_dev
from busdev_cli.settings.project import Project
from busdev_cli.settings.step import Setting, StepSettings
from busdev_cli.state.ledger import Ledger
from busdev_cli.within import FlowFlags


class Surface(NamedTuple):
    # The calling agent, if it does the work.
    inline: str | None
    # Otherwise the invocation that picks the executor, and why it is a subprocess.
    inv: Invocation
    reason: str = ""


def surface_for(
    inv: Invocation, module: Module, project: Project, flags: FlowFlags, state: engine.State, values: Mapping[str, str]
) -> Surface:
    prompt = str(state.agent).removeprefix("@")
    caller = None if inv.unattended else bridge.calling_agent(inv.env)
    if started_by_bus_dev(inv.env):
        # The surface was settled when we started that agent: dispatching again could go on for ever.
        return Surface(caller or "agent", inv)
    choice = flags.agents.get(prompt) or values.get(f"{prompt}Agent") or inv.options.agent
    if not choice and caller:
        # A setting for this very prompt names another hand on purpose; a general one is only a default.
        set_for = StepSettings(inv, module, prompt, builtin=True).every_agent()
        choice = next((one.value for one in set_for if one.source.startswith("bus-dev.agent_for.")), None)
    choice = choice or "inline"
    other = bool(inv.options.model)
    if choice not in ("inline", "auto"):
        executor = named_executor(project, Setting("--agent", choice))
        other |= executor.runtime != caller or (choice != caller and executor.model is not None)
    triggers = {
        "trigger 1: different model or coding agent required": caller and other,
        "trigger 2: headless or unattended step": caller is None,
        "trigger 3: durable auditable run record required": flags.record,
        "trigger 4: workspace or credential isolation required": flags.worktree,
    }
    reason = "; ".join(name for name, applies in triggers.items() if applies)
    if not reason and choice != "auto":
        return Surface(caller, inv)
    agent = None if choice == "inline" else choice
    if agent is None:
        configured = StepSettings(_with_agent(inv, None), module, prompt, builtin=True).agents()
        first = configured[0].value if configured else values.get("agent")
        agent = first if first == "auto" or not configured else None
    if agent == "auto":
        agent = _by_tier(inv, module, project, state.tier or "standard")
    return Surface(None, _with_agent(inv, agent or None), reason or "operator override")


def _by_tier(inv: Invocation, module: Module, project: Project, tier: str) -> str | None:
    """The lowest executor at or above the tier; failing that, the best there is."""
    absent = missing(inv, project.executors)
    resting = Ledger.of(module.repo).rests(inv.clock.now())
    for unavailable in ({*absent, *resting}, absent):
        if found := bridge.lowest_executor(project.executors, tier, unavailable):
            return found.name
    usable = [one for one in project.executors if one.name not in absent]
    return max(usable, key=lambda one: bridge.TIERS.index(one.tier)).name if usable else None


def _with_agent(inv: Invocation, agent: str | None) -> Invocation:
    return replace(inv, options=replace(inv.options, agent=agent))
