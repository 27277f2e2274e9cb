"""The work of a change that is Building. It ends with the event that says what came of its flows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import busdev_gitops as gitops
from busdev_runner import Failure, Run, StepResult, one_line, open_step
from busdev_runner.checks import copy_dependencies, set_up, workspace_in
from busdev_runner.project import due_setup, has_set_up
from busdev_workflows.building.adopting import adopt_checks
from busdev_workflows.building.begun_work import take_in_begun_work
from busdev_workflows.building.catching_up import catch_up
from busdev_workflows.building.delivering import deliver
from busdev_workflows.building.repairing import repair
from busdev_workflows.building.start_checks import EnvironmentFailure, check_start
from busdev_workflows.building.task_locks import holding_tasks
from busdev_workflows.changes import events, store
from busdev_workflows.changes.branches import footing_of, tip_of, waiting_on
from busdev_workflows.changes.causes import last_failure, pending_flow, question_of, review_failure
from busdev_workflows.changes.model import Change, Landed, Worktree
from busdev_workflows.changes.reconcile import has_lost_worktree, reconcile
from busdev_workflows.changes.view import commits_made, flows_of
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.flows.library import read_flow
from busdev_workflows.flows.machine import run_states
from busdev_workflows.flows.progress import stored_flow
from busdev_workflows.hints import command
from busdev_workflows.landing.gate import using_checks

# Runs what a change was asked to do, in the place where `Run` works.
Flows = Callable[[Run, FlowCall, Change], StepResult]


def run_own_flow(run: Run, call: FlowCall, change: Change) -> StepResult:
    own = replace(call.below("flow"), may_only_answer=change.request.adopt and not _has_new_commits(run, change))
    return run_states(run, own, change.request.flow, change.request.values)


def _has_new_commits(run: Run, change: Change) -> bool:
    """Whether its worktree has commits that are neither delivered nor the base's."""
    if change.worktree is None or run.workspace.repo.head() == change.worktree.start:
        return False
    known = filter(None, [change.worktree.start, tip_of(run.workspace, footing_of(run.workspace, change))])
    return bool(run.workspace.repo.line("rev-list", "-1", "--no-merges", "HEAD", "--not", *known, "--"))


def build(run: Run, call: FlowCall, change: Change, flows: Flows) -> tuple[Change, StepResult]:
    is_environment = False
    try:
        if not change.work_branch:
            with holding_tasks(run, change.request):
                result = flows(run, call, change)
            if result.ok:
                return store.apply(run.ledger, change.key, _finished_in_place(run)), result
        else:
            with holding_tasks(run, change.request), _in_worktree(run, call, change) as (inner, change):
                result = repair(inner, call, change) if change.repair else flows(inner, call, change)
            if result.ok and (answer := _only_an_answer(run, change)):
                for_answers = f"for an answer alone, use `{command(run.workspace, 'ask')} TEXT`"
                run.note(f"the agent changed nothing; {'the branch is as it was' if change.work else for_answers}")
                return store.apply(run.ledger, change.key, events.Finished(answer)), result
            if result.ok:
                return deliver(run, inner, change), result
    except Exception as error:
        is_environment = isinstance(error, EnvironmentFailure)
        result = run.result_of_error(error)
    if store.find(run.ledger, change.key) is None:  # An agent has deleted the records for good.
        raise Failure(result.error, result.hint)
    return store.apply(run.ledger, change.key, _event_for(run, change, result, is_environment)), result


def _only_an_answer(run: Run, change: Change) -> str:
    flow = stored_flow(run.ledger, f"{change.key}/flow")
    is_answer = flow and not change.repair and [outcome for _, outcome in flow.point.history[-1:]] == ["answered"]
    return flow.said if flow and is_answer else ""


def _finished_in_place(run: Run) -> events.Event:
    commits = tuple(commits_made(run.ledger, run.id))
    return events.WorkLanded(Landed(run.now().timestamp(), commits)) if commits else events.Finished()


def _event_for(run: Run, change: Change, result: StepResult, is_environment: bool) -> events.Event:
    flows = flows_of(run.ledger, change)
    flow = pending_flow(flows)
    if result.status == "paused" and (question := question_of(flow)):
        return events.Paused(question)
    if result.status in ("paused", "outage"):
        return events.OutageMet(result.error)
    if result.status == "cancelled" and all(one.state != "failed" for one in flows):
        return events.Cancelled()
    if is_environment:
        return events.BuildFailed("environment", f"{result.error}; {result.hint}")
    own_error = one_line(result.error) if not result.reported else ""
    why = own_error or last_failure(run.ledger, run.id) or "failed"
    return events.BuildFailed("review" if not own_error and review_failure(flow) else "work", why)


@contextmanager
def _in_worktree(run: Run, call: FlowCall, change: Change) -> Iterator[tuple[Run, Change]]:
    """The same run in the change's worktree, which is made, checked and brought up to date as need be."""
    if has_lost_worktree(run.workspace, change):
        raise Failure(f"the worktree of {change.work_branch} is gone, so run {run.id} cannot go on", "start a new run")
    if change.worktree is None or not change.worktree.in_use:
        # One that no agent has worked in is made afresh, with whatever the user has changed meanwhile.
        for worktree in (None, _planned_worktree(run, change)):
            change = store.apply(run.ledger, change.key, events.WorktreePlanned(worktree))
            reconcile(run.workspace, change)
    assert change.worktree
    repo = gitops.find_worktree(run.workspace.repo, change.work_branch)
    assert repo
    is_new = not change.worktree.in_use
    if is_new:
        where = f"for the branch {change.branch}" if change.branch else f"on the branch {change.work_branch}"
        run.note(f"working in {repo.root}, {where}")
    checks = adopt_checks(run, repo, change) if is_new and change.work is None else change.checks
    guessed = change.request.guessed or (change.work.guessed if change.work else {})
    home = run.at(using_checks(run.workspace, checks, guessed))
    with ExitStack() as stack, ExitStack() as caches:
        caches.enter_context(gitops.cached_listings(home.workspace.repo))
        with run.phase("preparing the worktree"):
            copy_dependencies(home.workspace, repo)
            caches.enter_context(gitops.cached_listings(repo))
            workspace = workspace_in(home.workspace, repo)
        locked_run = stack.enter_context(home.at(workspace).in_flow(None, run.task).workspace.run(f"run {run.id}"))
        inner = locked_run.in_flow(None, run.task)
        if call.catches_up and not change.repair:
            with gitops.uncached():
                change = catch_up(inner, change)
        if not has_set_up(workspace):
            _set_up(inner, has_work=not is_new or change.work is not None)
        if is_new:
            change = _prepared(home, inner, change, checks, stack)
            if change.checks != checks:
                inner = inner.at(inner.workspace.with_checks(change.checks or ())).in_flow(None, run.task)
        caches.close()
        yield inner, change


def _planned_worktree(run: Run, change: Change) -> Worktree:
    earlier = change if change.work else waiting_on(run.ledger, change.branch)
    if earlier and earlier.work and (tip := tip_of(run.workspace, earlier.holder)):
        return Worktree(tip, earlier.work.start)
    footing = footing_of(run.workspace, change)
    if (tip := tip_of(run.workspace, footing)) is None:
        raise Failure(f"{footing or 'HEAD'} has no commit for a worktree to start from", "make a first commit")
    return Worktree(tip, tip)


def _prepared(home: Run, inner: Run, change: Change, checks: tuple[str, ...] | None, stack: ExitStack) -> Change:
    request = change.request
    # A batch has run the checks for its tasks.
    if not (change.repair or request.reverts or home.workspace.origin):
        dropped = check_start(home, inner, request, stack)
        checks = checks and tuple(name for name in checks if name not in dropped)
    values = {}
    # A revision is judged together with what came before it.
    if request.adopt and change.work is None and "start" in read_flow(inner.workspace, request.flow).vars:
        values["start"] = str(inner.workspace.repo.head())
    if request.handed and change.work is None:
        with gitops.uncached():
            first = take_in_begun_work(inner, request.handed)
        if "begun" in read_flow(inner.workspace, request.flow).vars:
            values["begun"] = first
        _set_up(inner, has_work=True)
    return store.apply(home.ledger, change.key, events.WorktreePrepared(checks, values))


def _set_up(run: Run, *, has_work: bool) -> None:
    """A worktree that has work in it is left to the checks, where a set-up that fails can be given to an agent."""
    workspace = run.workspace
    is_untouched = not gitops.uncommitted(workspace.repo)
    if not (is_untouched or workspace.settings.worktree.setup) or (script := due_setup(workspace)) is None:
        return
    with open_step(run, script[0], builtin=False):
        if (result := set_up(workspace, echo=True)) and result.problem:
            failure = Failure if has_work or run.cancel() else EnvironmentFailure
            raise failure(f"the worktree's set-up, {result.command}, failed ({result.problem})", "see `worktree.setup`")
    if not workspace.settings.worktree.setup:  # Another version of an installer may respell the lock file.
        gitops.discard_changes(workspace.repo)
