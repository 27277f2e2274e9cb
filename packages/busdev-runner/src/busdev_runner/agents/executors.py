"""Who runs an agent step, and who takes over when a quota is spent."""

from __future__ import annotations

from collections.abc import Collection

import busdev_agentbridge as bridge
from busdev_agentbridge import Executor
from busdev_runner.errors import UsageError
from busdev_runner.project.step_settings import Setting, StepSettings
from busdev_runner.settings.project import FILE, Settings
from busdev_runner.settings.values import SELECTORS, seconds
from busdev_runner.workspace import Workspace


def named_executor(project: Settings, choice: Setting) -> Executor:
    """The executor of that name, else the first listed one on that runtime, else the bare runtime."""
    runtime = choice.value.lower()
    listed = [one for one in project.executors if one.name == choice.value]
    listed += [one for one in project.executors if one.runtime == runtime]
    if listed:
        return listed[0]
    if runtime not in bridge.runtime_names():
        names = dict.fromkeys([*bridge.runtime_names(), *(one.name for one in project.executors)])
        message = f'"{choice.value}" ({choice.source}) is not a runtime or an executor'
        raise UsageError(message, f"use one of {', '.join(names)}")
    if runtime == "acp":
        hint = f"list one in {FILE}: `executors: [{{name: NAME, agent: acp, script: SCRIPT}}]`"
        raise UsageError(f'"acp" ({choice.source}) needs an executor, whose script starts the agent', hint)
    return Executor(runtime, runtime, None, "standard")


def validate_options(workspace: Workspace) -> None:
    """Raise for a timeout or an agent that no step could use."""
    options = workspace.options
    seconds(options.timeout or "0", "--timeout")
    if options.agent and options.agent not in SELECTORS:
        named_executor(workspace.settings, Setting("--agent", options.agent))


def chosen_executors(project: Settings, settings: StepSettings) -> list[tuple[str, Executor]]:
    """The user's choices with their sources, the strongest first."""
    choices = [choice for choice in settings.agents() if choice.value not in SELECTORS]
    return [(choice.source, named_executor(project, choice)) for choice in choices]


def select(workspace: Workspace, settings: StepSettings) -> tuple[Executor, bridge.Selection]:
    """The executor that a step starts on. With a list of executors, no runtime is picked just for being installed."""
    project = workspace.settings
    choices = chosen_executors(project, settings)
    usable = [one for one in project.executors if one.name not in missing(workspace, project.executors)]
    choices += [(f"executor {one.name}", one) for one in usable or project.executors]
    selection = bridge.select_runtime([(source, one.runtime) for source, one in choices], workspace.env)
    if selection.source in dict(choices):
        return dict(choices)[selection.source], selection
    if project.executors:
        raise UsageError("every listed executor is disabled", "check BUS_AGENT_ENABLE and BUS_AGENT_DISABLE")
    return Executor(selection.runtime, selection.runtime, None, "standard"), selection


def model_of(workspace: Workspace, executor: Executor, settings: StepSettings) -> Setting:
    """The model of the executor that a step starts on. Its own model gives way to --model only."""
    if executor.model and not workspace.options.model:
        return Setting(f"executor {executor.name}", executor.model)
    return settings.model()


def missing(workspace: Workspace, executors: Collection[Executor]) -> set[str]:
    """The names of those whose runtime is not installed, or is disabled."""

    def usable(one: Executor) -> bool:
        try:
            return bridge.select_runtime([("executor", one.runtime)], workspace.env).runtime == one.runtime
        except bridge.AgentError:
            return False

    return {one.name for one in executors if not usable(one)}
