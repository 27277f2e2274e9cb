"""Who does an agent state's work: the coding agent that called us, or a subprocess."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import busdev_agentbridge as bridge
import busdev_flow as engine
from busdev_runner import Workspace, started_by_bus_dev
from busdev_runner.agents import missing, named_executor
from busdev_runner.ledger import Ledger
from busdev_runner.project import Setting, StepSettings
from busdev_workflows.flow_call import FlowFlags


class AgentChoice(NamedTuple):
    # If the calling agent does the work: the id of its session, or else its name.
    inline: str | None
    # Otherwise the workspace whose options pick the executor, and why it is a subprocess.
    workspace: Workspace
    reason: str = ""


def choose_agent(workspace: Workspace, flags: FlowFlags, state: engine.State, values: Mapping[str, str]) -> AgentChoice:
    prompt = str(state.agent).removeprefix("@")
    caller = None if workspace.host.unattended else bridge.calling_agent(workspace.env)
    if started_by_bus_dev(workspace.env):
        # That was settled when we started that agent: dispatching again could go on for ever.
        return AgentChoice(caller or "agent", workspace)
    choice = flags.agents.get(prompt) or values.get(f"{prompt}Agent") or workspace.options.agent
    if not choice and caller:
        # A setting for this very prompt names another hand on purpose; a general one is only a default.
        set_for = StepSettings(workspace, prompt, builtin=True).every_agent()
        choice = next((one.value for one in set_for if one.source.startswith("bus-dev.agent_for.")), None)
    choice = choice or "inline"
    other = bool(workspace.options.model)
    if choice not in ("inline", "auto"):
        executor = named_executor(workspace.settings, Setting("--agent", choice))
        other |= executor.runtime != caller or (choice != caller and executor.model is not None)
    triggers = {
        "trigger 1: different model or coding agent required": caller and other,
        "trigger 2: headless or unattended step": caller is None,
        "trigger 3: durable auditable run record required": flags.record,
        "trigger 4: workspace or credential isolation required": flags.worktree,
    }
    reason = "; ".join(name for name, applies in triggers.items() if applies)
    if not reason and choice != "auto":
        return AgentChoice(bridge.calling_session(workspace.env) or caller, workspace)
    agent = None if choice == "inline" else choice
    if agent is None:
        configured = StepSettings(workspace.with_options(agent=None), prompt, builtin=True).agents()
        first = configured[0].value if configured else values.get("agent")
        agent = first if first == "auto" or not configured else None
    if agent == "auto":
        agent = _by_tier(workspace, state.tier or "standard")
    return AgentChoice(None, workspace.with_options(agent=agent or None), reason or "operator override")


def _by_tier(workspace: Workspace, tier: str) -> str | None:
    """The lowest executor at or above the tier; failing that, the best there is."""
    project = workspace.settings
    absent = missing(workspace, project.executors)
    cooling_down = Ledger.of(workspace.repo).cooldowns(workspace.now())
    for unavailable in ({*absent, *cooling_down}, absent):
        if found := bridge.lowest_executor(project.executors, tier, unavailable):
            return found.name
    usable = [one for one in project.executors if one.name not in absent]
    return max(usable, key=lambda one: bridge.TIERS.index(one.tier)).name if usable else None
