"""A module's task, feature and milestone files, joined to its repository and its checks."""

from __future__ import annotations

import shlex

import busdev_tasks as tasks
from busdev_runner.host import Reporter
from busdev_runner.marks import started_by_bus_dev
from busdev_runner.task_repository import TaskRepository, outside_verdict, task_folders
from busdev_runner.workspace import Workspace


def open_store(workspace: Workspace) -> tasks.Store:
    """The store of a module. Writes are signed by the caller."""
    repository = TaskRepository(workspace, outside_verdict(workspace))
    folders = task_folders(workspace)
    return tasks.Store(
        workspace.root, repository, _actor(workspace), workspace.now, *folders, shared=workspace.repo.common_dir
    )


def verify_task(workspace: Workspace, task: str, *, allow_suppressions: bool = False) -> tasks.Verdict:
    """Run the checks and a task's proofs, and record the verdict. It takes no directory lock."""
    from busdev_runner.checks import NO_CHECKS, check_names, run_check

    def run(arguments: list[str]) -> tuple[int | None, str]:
        result = run_check(workspace, arguments[0], arguments[1:], shown=True)
        return result.exit_code, result.output if result.exit_code is not None else f"{result.output}\n{result.problem}"

    checks = [shlex.quote(name) for name in check_names(workspace)]
    verdict = tasks.verify(open_store(workspace), task, checks, run, allow_suppressions=allow_suppressions)
    if not checks:
        workspace.warn(*NO_CHECKS)
    return verdict


def warn_of_unreadable(reporter: Reporter, project: tasks.Project, *kinds: tasks.Kind) -> None:
    """Listings go on past a file that cannot be read, but never in silence."""
    for kind in kinds:
        for file in project.broken(kind):
            reporter.warn(file.problem, file.hint)


def _actor(workspace: Workspace) -> tasks.Actor:
    from busdev_agentbridge import calling_agent

    if started_by_bus_dev(workspace.env):
        return tasks.Actor("agent", supervised=True)
    if workspace.outer or workspace.host.unattended:
        return tasks.Actor("bus-dev")
    caller = calling_agent(workspace.env)
    return tasks.Actor(caller, relays=True) if caller else tasks.Actor("user")
