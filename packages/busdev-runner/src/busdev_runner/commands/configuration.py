"""Every effective setting, and where it came from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import NamedTuple

from busdev_agentbridge import AgentError
from busdev_runner.agents.executors import chosen_executors, model_of, select
from busdev_runner.checks.running import check_names
from busdev_runner.confinement.mode import sandbox_mode
from busdev_runner.project.definitions import docs_base_url, variables
from busdev_runner.project.step_settings import NAMES, PASSED_VARIABLES, StepSettings
from busdev_runner.settings.preferences import preferences_path
from busdev_runner.settings.project import FILE, project_document
from busdev_runner.workspace import Workspace
from busdev_tokens import Step as Token


class Row(NamedTuple):
    setting: str
    value: object
    source: str


def step_rows(workspace: Workspace, step: Token | None) -> Iterator[Row]:
    """The settings of a step; with None, those of a step that has none of its own."""
    settings = StepSettings(workspace, step.name if step else None, builtin=bool(step and step.kind == "operation"))
    if step is None or step.kind != "script":
        yield from _agent_rows(workspace, settings)
        yield from (Row("allowed_dir", folder.value, folder.source) for folder in settings.allowed_dirs())
    # These are often keys, and this output gets pasted into bug reports.
    yield from (Row(f"env {name}", "(hidden)", found.source) for name, found in sorted(settings.environment().items()))


def _agent_rows(workspace: Workspace, settings: StepSettings) -> Iterator[Row]:
    try:
        executor, selection = select(workspace, settings)
        for warning in selection.warnings:
            workspace.warn(warning)
        yield Row("agent", executor.name, selection.source)
        model = model_of(workspace, executor, settings)
    except AgentError as error:
        if error.usage:
            raise
        workspace.warn(str(error), error.hint)
        wanted = [Row("agent", one.name, source) for source, one in chosen_executors(workspace.settings, settings)]
        yield wanted[0] if wanted else Row("agent", None, "none is installed")
        model = settings.model()
    for name in NAMES:
        found = model if name == "model" else settings.get(name, model.value)
        yield Row(name, found.value, found.source) if found else Row(name, None, "default")


def general_rows(workspace: Workspace) -> Iterator[Row]:
    """The settings that are the same for every step."""
    places = (name for name in ("BUS_PREFERENCES_PATH", "BUS_CONFIG_DIR", "XDG_CONFIG_HOME") if workspace.env.get(name))
    yield Row("preferences", preferences_path(workspace.env), next(places, "default"))
    for name in ("BUS_AGENT_ORDER", "BUS_AGENT_ENABLE", "BUS_AGENT_DISABLE"):
        if workspace.env.get(name):
            yield Row(name.removeprefix("BUS_").lower(), workspace.env[name], name)
    mode = sandbox_mode(workspace)
    yield Row("sandbox.mode", mode.value, mode.source)
    if passed := StepSettings(workspace, None, builtin=False).passed_variables():
        origin = PASSED_VARIABLES if workspace.env.get(PASSED_VARIABLES) else "bus-dev.sandbox_env"
        yield Row("sandbox_env", tuple(passed), origin)
    if not workspace.is_module:
        return
    source = "BUS_DEV_DOCS_BASE_URL" if docs_base_url(workspace) else "default"
    yield Row("docs_base_url", variables(workspace)["DOCS_BASE_URL"], source)
    project, written = workspace.settings, project_document(workspace.root, workspace.repository)
    values = asdict(project) | {
        "checks": check_names(workspace),
        "executors": tuple(one.name for one in project.executors),
        "on_violation": project.on_violation or ("ask" if workspace.host.interactive else "restore"),
    }
    del values["version"]
    values["sandbox"] = {key: item for key, item in asdict(project.sandbox).items() if key != "mode"}
    if not isinstance(written.get("sandbox"), dict):
        written["sandbox"] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            for key, item in value.items():
                yield Row(f"{name}.{key}", item, _source((written.get(name) or {}).get(key)))
        else:
            yield Row(name, value, _source(written.get(name)))


def _source(written: object) -> str:
    return "default" if written is None else FILE
