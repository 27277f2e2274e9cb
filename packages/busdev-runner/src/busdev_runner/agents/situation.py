"""What is true where an agent works, as the values by which the built-in prompts choose what to say."""

from __future__ import annotations

import shlex

from busdev_runner.checks.running import check_names
from busdev_runner.confinement.mode import sandbox_problem, sandbox_wanted
from busdev_runner.project.definitions import script_actions
from busdev_runner.step import StepContext
from busdev_runner.workspace import Workspace


def surroundings(step: StepContext) -> dict[str, str]:
    """For any agent that has tools."""
    workspace, repo = step.workspace, step.workspace.repository
    return {
        "WORKTREE": "yes" * (workspace.origin is not None and repo is not None and repo.root != repo.main_root),
        "HAS_INSTRUCTIONS": "yes" * workspace.agents_path.is_file(),
        "HAS_FAILED": "yes" * (step.failure is not None),
        "NETWORK": "yes" * step.has_network,
        "HOSTS": _hosts(workspace),
    }


def project_facts(workspace: Workspace) -> dict[str, str]:
    """For an agent that builds or judges."""
    folders = (workspace.settings.tasks_dir, workspace.settings.features_dir)
    return {
        "CHECKS": _checks(workspace),
        "CHECKS_PACKAGES": "yes" * (workspace.checks_packages and _has_tested_packages(workspace)),
        "TASK_FILES": "yes" * any(any((workspace.root / folder).glob("*.md")) for folder in folders),
        "HAS_LEARNINGS": "yes" * (workspace.root / ".bus/memory/learnings.md").is_file(),
    }


def _has_tested_packages(workspace: Workspace) -> bool:
    from busdev_runner.checks.planning import tested_packages

    return bool(tested_packages(workspace))


def _checks(workspace: Workspace) -> str:
    """Each by its name, with the command that runs it."""
    files = script_actions(workspace)
    return ", ".join(
        f"{name} (`{shlex.quote(files[name])}`)" if name in files else name for name in check_names(workspace)
    )


def _hosts(workspace: Workspace) -> str:
    """What the sandbox lets an agent reach. Without one, a runtime's own may refuse everything."""
    if not sandbox_wanted(workspace) or sandbox_problem(workspace):
        return ""
    settings = workspace.settings.sandbox
    hosts = ["the project's package registries"] if settings.hosts is None else list(settings.hosts)
    return ", ".join([*hosts, *settings.extra_hosts, *(f"localhost:{port}" for port in settings.ports)])
