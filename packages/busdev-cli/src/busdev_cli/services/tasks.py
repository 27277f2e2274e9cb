"""A module's task, feature and milestone files, joined to its repository and its checks."""

from __future__ import annotations

import shlex

import busdev_tasks as tasks
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module, require_module
from busdev_cli.services.checks import project_of
from busdev_cli.services.marks import started_by_bus_dev
from busdev_cli.services.task_repository import TaskRepository, outside_verdict, task_folders
from busdev_cli.settings.project import Project


def open_store(inv: Invocation, module: Module | None = None, settings: Project | None = None) -> tasks.Store:
    """The store of a module, by default the one around the working directory. Writes are signed by the caller."""
    module = module or require_module(inv)
    settings = settings or project_of(inv, module)
    repository = TaskRepository(inv, module, outside_verdict(module, settings))
    folders = task_folders(module, settings)
    return tasks.Store(module.root, repository, _actor(inv), inv.clock.now, *folders, shared=module.repo.common_dir)


def verify_task(inv: Invocation, module: Module, task: str, *, allow_suppressions: bool = False) -> tasks.Verdict:
    """Run the checks and a task's proofs, and record the verdict. It takes no directory lock."""
    from busdev_cli.services.checks import NO_CHECKS, check_names, run_check

    def run(arguments: list[str]) -> tuple[int | None, str]:
        result = run_check(inv, module, arguments[0], arguments[1:])
        inv.note(f"{result.command}: {f'failed ({result.problem})' if result.problem else 'passed'}")
        return result.exit_code, result.output if result.exit_code is not None else f"{result.output}\n{result.problem}"

    settings = project_of(inv, module)
    checks = [shlex.quote(name) for name in check_names(module, settings)]
    verdict = tasks.verify(open_store(inv, module, settings), task, checks, run, allow_suppressions=allow_suppressions)
    if not checks:
        inv.warn(*NO_CHECKS)
    return verdict


def warn_of_unreadable(inv: Invocation, project: tasks.Project, *kinds: tasks.Kind) -> None:
    """Listings go on past a file that cannot be read, but never in silence."""
    for kind in kinds:
        for file in project.broken(kind):
            inv.warn(file.problem, file.hint)


def _actor(inv: Invocation) -> tasks.Actor:
    from busdev_agentbridge import calling_agent

    if started_by_bus_dev(inv.env):
        return tasks.Actor("agent", supervised=True)
    if inv.within or inv.unattended:
        return tasks.Actor("bus-dev")
    caller = calling_agent(inv.env)
    return tasks.Actor(caller, relays=True) if caller else tasks.Actor("user")
