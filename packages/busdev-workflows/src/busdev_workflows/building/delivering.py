"""What follows a worktree's flows: its commits pass the gate, and wait on a branch or join the queue."""

from __future__ import annotations

from msgspec.structs import replace

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner import Failure, Run, listed
from busdev_runner.checks import check_names
from busdev_runner.confinement import HOW_TO_ALLOW
from busdev_runner.contracts import refuse_commits
from busdev_runner.review import findings_text
from busdev_runner.tasks import open_store, task_proofs
from busdev_workflows.building.start_checks import has_check
from busdev_workflows.changes import events, store
from busdev_workflows.changes.branches import footing_of, tip_of, waiting_on
from busdev_workflows.changes.model import Change, Work
from busdev_workflows.changes.observe import moved_work
from busdev_workflows.changes.view import flows_of
from busdev_workflows.flows.library import find_flow, read_flow, source_of
from busdev_workflows.flows.progress import Progress, stored_flows
from busdev_workflows.hints import answers_hint
from busdev_workflows.landing import gate
from busdev_workflows.landing.queue import place_in_queue
from busdev_workflows.steps.editing import split_ids


def deliver(home: Run, inner: Run, change: Change) -> Change:
    """`inner` is the same run in the worktree."""
    earlier = change if change.work else waiting_on(home.ledger, change.branch)
    judged = str(inner.workspace.repo.head())
    if change.branch:
        _take_in_branch(home, inner, change, is_ours=earlier is not None)
    work = _work_of(home, inner, change, earlier.work if earlier else None)
    if work.tip != judged:
        work = moved_work(inner.workspace.repo, replace(work, tip=judged), work.start, work.tip)
    if earlier and earlier.work and earlier.key != change.key:
        # This run's agent knew only its own part of the branch.
        work = replace(work, summary=f"{earlier.work.summary}\n{work.summary}".strip())
    if not work.commits and (change.branch or change.request.reverts):
        if change.branch:
            home.note("nothing was committed, so there is no branch")
        return store.apply(home.ledger, change.key, events.Finished())
    unasked = [] if change.request.reverts else gate.name_autorun_files(home, change.holder, work)
    if change.branch:
        work = replace(work, known_failures=_require_gate(home, change, work))
    elif unasked:
        message = f"{change.work_branch} did not land, since nobody asked for its change to {listed(unasked)}"
        raise Failure(message, f"review that, and `git merge {change.work_branch}`; or, {HOW_TO_ALLOW}")
    elif not change.repair and _has_a_persons_word(inner, work):
        work = replace(work, known_failures=gate.verdict_on(inner, work.start, work.tip, [work]).known_failures)
    queued = None
    if not change.branch or _lands_at_once(home, change, work, unasked):
        queued = place_in_queue(home.workspace, work, unattended=True, repaired=change.repair is not None)
    elif not change.request.title:  # `do` says more, and in its own words.
        home.note(f"the work waits on {change.branch}: {answers_hint(home.workspace, home.id)}")
    happenings: list[tuple[str, events.Event]] = [(change.key, events.Built(work, queued))]
    if earlier and earlier.key != change.key:
        happenings.append((earlier.key, events.Superseded(change.id)))
    return store.apply_all(home.ledger, happenings)[0]


def _has_a_persons_word(run: Run, work: Work) -> bool:
    """A task with known failures is done only once a person has allowed them."""
    files = open_store(run.workspace)
    return any(files.read(files.project().find("task", task)).fields.get("allowed_suppressions") for task in work.tasks)


def _take_in_branch(home: Run, inner: Run, change: Change, *, is_ours: bool) -> None:
    """The user may have committed on the delivered branch while the agent worked."""
    assert change.worktree
    worktree = inner.workspace.repo
    tip = tip_of(home.workspace, change.branch)
    if tip in (None, change.worktree.start):
        return
    head = str(worktree.head())
    if not is_ours and tip != head:
        raise Failure(
            f"the branch {change.branch} exists, and is not one that bus-dev delivered", "rename or delete it"
        )
    try:
        merged = gitops.merge_commit(worktree, change.worktree.start, head, str(tip), f"Merge {change.branch}")
    except gitops.ConflictError as error:
        hint = f"merge {change.branch} in {worktree.root}, and `bus-dev flow continue {home.id}`"
        raise Failure(f"{change.branch} has new commits that conflict with this work: {error}", hint) from None
    if merged != head:
        gitops.move_worktree(worktree, gitops.freeze(worktree), merged)


def _require_gate(run: Run, change: Change, work: Work) -> tuple[str, ...]:
    """Gives the known failures."""
    assert change.worktree
    refuse_commits(run.workspace, work.tip, [change.worktree.start, work.start], f"{change.work_branch} did not land")
    verdict = gate.verdict_on(run, work.start, work.tip, [work])
    if not verdict.passed:
        run.note(verdict.output)
        message = f"{change.work_branch} did not land, since {verdict.error}"
        raise Failure(message, "correct that on the branch, and try again")
    return verdict.known_failures


def _lands_at_once(run: Run, change: Change, work: Work, unasked: list[str]) -> bool:
    if not (change.repair.lands if change.repair else change.request.accept):
        return False
    if unasked:
        run.warn(f"it waits for you, since nobody asked for its change to {listed(unasked)}", HOW_TO_ALLOW)
    elif work.known_failures:
        run.warn("it waits for you, since the checks have known failures, which may hide more")
    elif change.parent:
        run.warn(f"it waits for you, since it builds on run {change.parent}, which has not landed")
    return not (unasked or work.known_failures or change.parent)


def _work_of(home: Run, inner: Run, change: Change, earlier: Work | None) -> Work:
    """What the worktree's flows have made."""
    assert change.worktree
    workspace = inner.workspace
    flows = _own_flows(inner, change)
    values = flows[0].point.vars if flows and (change.repair or not change.request.tasks) else {}
    files = open_store(workspace)
    task_ids = [] if change.repair else _finished_tasks(inner, change, flows)
    done = [files.read(files.project().find("task", task)) for task in task_ids]
    levels = {tasks.evidence_of(task) for task in done} or {values.get("evidence", "")}
    tip = str(workspace.repo.head())
    footing = tip_of(home.workspace, footing_of(home.workspace, change))
    # A repair has merged the base in, and has left out whatever the base has dropped.
    fork = values.get("start") if change.repair else None
    start = gitops.start_of_work(workspace.repo, fork or change.worktree.fork, tip, footing)
    origin = earlier.origin if earlier else change.worktree.start
    work = Work(
        title=change.request.title
        or listed((str(task.fields.get("name")) for task in done), 3)
        or inner.ledger.run(inner.id).command,
        start=start,
        tip=tip,
        commits=gitops.own_commits(workspace.repo, tip, start, origin),
        origin=origin,
        tasks=tuple(task_ids),
        proofs=tuple(task_proofs(workspace, task_ids)),
        features=_features(inner, change),
        checks=check_names(workspace) or (() if workspace.checks_packages else None),
        guessed=dict(workspace.guessed),
        checked=_is_checked(home, change, flows),
        summary="\n".join(flow.said for flow in flows if flow.said),
        findings="\n".join(task.section("Review").strip() for task in done) or values.get("findings", ""),
        review=tuple(finding for flow in flows for finding in flow.findings),
        evidence=next((level for level in ("checked", "proven") if level in levels), ""),
        evidence_summary=values.get("why", ""),
        proving_tests=tuple(values.get("proving", "").splitlines()) if "proven" in levels else (),
        evidence_is_stale=values.get("evidence") == "",
        before_repair=values.get("unrepaired", ""),
    )
    return _after(earlier, work, is_repair=change.repair is not None) if earlier else work


def _after(earlier: Work, work: Work, *, is_repair: bool) -> Work:
    """A branch that is delivered again keeps what its earlier work brought."""
    if lasting := [one for one in earlier.review if one.state == "overruled" and one not in work.review]:
        findings = f"{findings_text(lasting)}\n{work.findings}".strip()
        work = replace(work, review=(*lasting, *work.review), findings=findings)
    return replace(
        work,
        title=earlier.title,
        tasks=tuple(dict.fromkeys((*earlier.tasks, *work.tasks))),
        proofs=tuple(dict.fromkeys((*earlier.proofs, *work.proofs))),
        checks=earlier.checks or work.checks,
        guessed=earlier.guessed or work.guessed,
        known_failures=earlier.known_failures,
        checked=earlier.checked or work.checked,
        summary=earlier.summary if is_repair else work.summary,
        evidence=work.evidence or ("" if work.evidence_is_stale else earlier.evidence),
    )


def _own_flows(run: Run, change: Change) -> list[Progress]:
    keys = {flow.key for flow in flows_of(run.ledger, change)}
    return [flow for flow in stored_flows(run.ledger, run.id) if flow.key in keys]


def _finished_tasks(run: Run, change: Change, flows: list[Progress]) -> list[str]:
    """Those of the batch, or those that its flows were for and have made done."""
    named = {task for flow in flows if (task := flow.point.vars.get("task"))}
    if change.request.tasks or not named:
        return list(change.request.tasks)
    project = open_store(run.workspace).project()
    done = {task.id for task in project.select_tasks(status="done")}
    return [task.id for name in sorted(named) for task in project.matches("task", name) if task.id in done]


def _features(run: Run, change: Change) -> tuple[str, ...]:
    request = change.request
    variable = read_flow(run.workspace, request.flow).changes_features if request.flow else None
    return tuple(split_ids([request.values.get(variable or "", "")]))


def _is_checked(run: Run, change: Change, flows: list[Progress]) -> bool:
    """A flow of the user's own that runs no check gains none."""
    request = change.request
    if request.tasks or not request.flow or source_of(find_flow(run.workspace, request.flow)) == "builtin":
        return True
    # A line may name a check itself, or reach it through a pipeline or `retry`.
    if {step.name for step in run.ledger.steps(run.id)}.intersection(check_names(run.workspace)):
        return True
    return has_check(run.workspace, (state for flow in flows for state in flow.point.flow.states.values()))
