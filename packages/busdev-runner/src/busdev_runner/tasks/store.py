"""A module's task, feature and milestone files, joined to its repository and its checks."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from functools import partial

import busdev_tasks as tasks
from busdev_runner.host import Reporter
from busdev_runner.marks import started_by_bus_dev
from busdev_runner.project.task_repository import TaskRepository, outside_verdict, task_folders
from busdev_runner.text import plural
from busdev_runner.workspace import Workspace


def open_store(workspace: Workspace) -> tasks.Store:
    """The store of a module. Writes are signed by the caller."""
    return _store(workspace, _actor(workspace))


def store_to_read(workspace: Workspace) -> tasks.Store:
    """The same for work that writes nothing, which need not load every runtime to find out who calls."""
    return _store(workspace, tasks.Actor("agent", supervised=True))


def _store(workspace: Workspace, actor: tasks.Actor) -> tasks.Store:
    repository = TaskRepository(workspace, outside_verdict(workspace))
    folders = task_folders(workspace)
    return tasks.Store(workspace.root, repository, actor, workspace.now, *folders, shared=workspace.repo.common_dir)


def task_proofs(workspace: Workspace, references: Iterable[str]) -> list[str]:
    """The proofs of those of these tasks that exist."""
    store = open_store(workspace)
    found = [task for reference in references for task in store.project().matches("task", reference)]
    return [proof for task in found if isinstance(task, tasks.Entry) for proof in tasks.proofs_of(store.read(task))]


def start_of_task(workspace: Workspace, task: str) -> str | None:
    """The commit against which a task's checks are judged, if it is there."""
    store = open_store(workspace)
    start = tasks.start_of(store, store.read(store.project().find("task", task)))
    return workspace.repo.commit_id(start) if start else None


def verify_task(workspace: Workspace, task: str, *, allow_suppressions: bool = False) -> tasks.Verdict:
    """Run the checks and a task's proofs, and record the verdict with its evidence. It takes no directory lock."""
    from busdev_runner.checks.as_steps import watched_check
    from busdev_runner.checks.in_flows import check_files
    from busdev_runner.checks.running import NO_CHECKS, check_names
    from busdev_runner.evidence.weighing import weigh_task

    start = start_of_task(workspace, task)
    known: dict[str, tuple[str, ...]] = {}

    def run(arguments: list[str]) -> tuple[int | None, str]:
        in_place = partial(watched_check, workspace, arguments)
        found = check_files(workspace, [shlex.join(arguments)], lambda: [in_place()], start)
        result = found.results[0]
        known[shlex.join(arguments)] = () if result.problem else result.known
        output = result.report() if result.problem and result.is_explained else result.output
        causes = [result.problem if result.exit_code is None else "", found.lacking]
        return result.exit_code, "\n".join([output, *filter(None, causes)])

    store, checks = open_store(workspace), [shlex.quote(name) for name in check_names(workspace)]
    weigh = partial(weigh_task, store, workspace)
    was_done = store.project().find("task", task).status == "done"
    verdict = tasks.verify(store, task, checks, run, allow_suppressions=allow_suppressions, weigh=weigh, known=known)
    if not checks:
        workspace.warn(*NO_CHECKS)
    if (evidence := verdict.evidence) and evidence.level == "proven":
        workspace.note(f"evidence: proven: {evidence.summary}")
    elif evidence and evidence.is_needed and workspace.settings.prove != "off" and not was_done:
        workspace.warn(f"the task is checked, not proven: {evidence.summary}")
    return verdict


def warn_of_unreadable(reporter: Reporter, project: tasks.Project, *kinds: tasks.Kind) -> None:
    """Listings go on past a file that cannot be read, but never in silence."""
    for kind in kinds:
        for file in project.broken(kind):
            reporter.warn(file.problem, file.hint)
        if skipped := project.skipped(kind):
            message = (
                f"skipped {plural(len(skipped), 'file')} in {skipped[0].rpartition('/')[0]}, named as no {kind} is"
            )
            reporter.warn(message, "if they are another tool's, set tasks_dir and features_dir in .bus/dev.yml")


def _actor(workspace: Workspace) -> tasks.Actor:
    from busdev_agentbridge import calling_agent

    if started_by_bus_dev(workspace.env):
        return tasks.Actor("agent", supervised=True)
    if workspace.outer or workspace.host.unattended:
        return tasks.Actor("bus-dev")
    caller = calling_agent(workspace.env)
    return tasks.Actor(caller, relays=True) if caller else tasks.Actor("user")
