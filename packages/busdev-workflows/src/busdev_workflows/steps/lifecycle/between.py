"""What flows do to tasks and features between their agents. Each can be repeated after a kill."""

import json
from collections.abc import Collection
from typing import Annotated

import busdev_tasks as tasks
from busdev_runner import Failure, StepResult, UsageError, Word, Workspace, command, listed, read_input, switch
from busdev_runner.checks import check_names
from busdev_runner.contracts import require_consent
from busdev_runner.project import in_verdict, script_actions
from busdev_runner.tasks import open_store
from busdev_workflows.steps.editing import split_ids
from busdev_workflows.steps.words import Id, Ids, Title


@command("lifecycle precheck", "bus-dev lifecycle precheck 7 --json")
def precheck(
    workspace: Workspace,
    reference: Id,
    *,
    may_draft: Annotated[bool, switch("Report missing sections, and do not fail.")] = False,
) -> StepResult:
    """Refuse a task that cannot run, promote a complete one from backlog, and warn of uncommitted files."""
    store = open_store(workspace)
    task = store.project().find("task", reference)
    if reason := store.project().obstacle(task, promote=True):
        raise Failure(f"task {task.id} cannot run: {reason}", f"`bus-dev task show {task.id}` shows it")
    require_scripts(script_actions(workspace), store.read(task), f"task {task.id}")
    claim = workspace.claim
    if dirty := sorted(claim.theirs if claim else workspace.uncommitted()):
        hint = "commit them first, or use --worktree; the flow asks before it commits a file that holds your edits"
        workspace.warn(f"the working tree has uncommitted changes: {listed(dirty, 50)}", hint)
    if claim and task.status in ("wip", "testing"):
        # They may be the work so far, without which the commit would not be the task.
        claim.unsure |= in_verdict(workspace, dirty)
    fresh = task.status in ("backlog", "todo")
    # With nobody there, an agent would both set the task and meet it.
    draft = may_draft and fresh and not workspace.host.unattended and bool(lacking(store, task))
    if draft and not script_actions(workspace) and "Acceptance Criteria" in lacking(store, task):
        raise Failure(f"task {task.id} has no criteria, and no script action could prove any", "run `bus-dev adopt`")
    if task.status == "backlog" and not draft:
        tasks.transition(store, "task", task.id, "todo")
    return StepResult(data={"id": task.id, "name": task.name, "fresh": fresh, "draft": draft})


def lacking(store: tasks.Store, task: tasks.Entry) -> tuple[str, ...]:
    """The sections without which a task cannot start."""
    return tasks.check(store, "task", task.id, "todo")[0].missing


@command("lifecycle consent", "bus-dev lifecycle consent")
def consent(workspace: Workspace) -> None:
    """In a flow, ask now what its commit would ask about your uncommitted files."""
    if claim := workspace.claim:
        require_consent(workspace, claim)
        if counted := sorted(in_verdict(workspace, claim.foreign)):
            message = f"the verdict was reached with your changes to {listed(counted)}, which the commit leaves out"
            workspace.warn(message, "if the task needs them, commit them too; --worktree verifies without them")


@command("lifecycle confirm", "bus-dev lifecycle confirm 7")
def confirm(workspace: Workspace, task: Id) -> StepResult:
    """Exit 0 only if a task is done, and its verdict is for the files as they are."""
    store = open_store(workspace)
    entry = store.project().find("task", task)
    problem = tasks.verdict_problem(store, store.read(entry)) if entry.status == "done" else f"it is {entry.status}"
    if problem:
        workspace.note(f"task {entry.id} must be verified again: {problem}")
    return StepResult("failed" if problem else "ok")


@command("lifecycle withdraw", 'bus-dev lifecycle withdraw 7 --reason "its commit failed"')
def withdraw(workspace: Workspace, task: Id, *, reason: Annotated[str, Word("TEXT")]) -> None:
    """Take a done task back to testing."""
    tasks.withdraw(open_store(workspace), task, reason)


@command("lifecycle planned", "bus-dev lifecycle planned F1")
def planned(workspace: Workspace, feature: Id) -> StepResult:
    """Print true if a feature has tasks, and otherwise false."""
    project = open_store(workspace).project()
    return StepResult(text=json.dumps(bool(project.tasks_of(project.find("feature", feature)))))


@command("lifecycle handoff", "bus-dev lifecycle handoff F1")
def handoff(workspace: Workspace, feature: Id) -> StepResult:
    """Print the command that builds a planned feature."""
    entry = open_store(workspace).project().find("feature", feature)
    return StepResult(text=f"{entry.id} is planned in {entry.path}. Next: bus-dev task run --feature {entry.id}")


def require_scripts(scripts: Collection[str], task: tasks.Document, whose: str) -> None:
    """No agent may write a script action, so a proof that names a missing one could never pass."""
    for proof, name in (pair for criterion in tasks.criteria_of(task) for pair in criterion.scripts().items()):
        if name not in scripts:
            hint = f"the script actions are {listed(scripts)}" if scripts else "`bus-dev adopt` writes one"
            raise Failure(f"the proof `{proof}` of {whose} does not begin with a script action", hint)


@command("lifecycle create", 'bus-dev lifecycle create "CSV export"')
def create(workspace: Workspace, title: Title) -> StepResult:
    """Create a feature, unless this flow has done so already, and print its id."""
    store, ours = open_store(workspace), workspace.claim.ours if workspace.claim else set()
    title = " ".join(title.split())
    for feature in store.project().entries("feature"):
        if feature.name == title and workspace.in_repo(feature.path) in ours:
            return StepResult(text=feature.id)
    return StepResult(text=tasks.create_feature(store, title))


@command("lifecycle batch", "bus-dev lifecycle batch F1 tasks.json")
def batch(workspace: Workspace, feature: Id, file: Annotated[str, Word("FILE")]) -> StepResult:
    """Check that a batch would give a feature tasks that can start, and print their names. It creates nothing."""
    text = read_input(workspace.host, workspace.cwd, file)
    documents = tasks.check_batch(open_store(workspace), text, feature=feature)
    if scripts := script_actions(workspace):
        for document in documents:
            require_scripts(scripts, document, f'the task "{document.fields["name"]}"')
    else:  # A project may be planned before it has any.
        workspace.warn(
            "these tasks cannot run until there is a script action for their proofs", "`bus-dev adopt` writes one"
        )
    return StepResult(text="\n".join(f"- {document.fields['name']}" for document in documents))


@command("lifecycle move", "bus-dev lifecycle move F1,F2 active")
def move(workspace: Workspace, features: Ids, status: Annotated[str, Word("STATUS")]) -> None:
    """Change the status of several features. Cancelling is left to `feature update`."""
    if tasks.known_status("feature", status) == "cancelled":
        raise UsageError("a feature is cancelled one at a time", "use `bus-dev feature update ID cancelled`")
    for feature in split_ids([features]):
        tasks.transition(open_store(workspace), "feature", feature, status)


@command("lifecycle due", "bus-dev lifecycle due F1 audit")
def due(workspace: Workspace, reference: Id, phase: Annotated[str, Word("PHASE")]) -> None:
    """Exit 0 only if a feature is in this phase, with nothing in its way."""
    project = open_store(workspace).project()
    feature = project.find("feature", reference)
    step = tasks.next_step(project, feature)
    if step.phase != phase or (feature.status == "verifying" and step.action != "review"):
        then = f"`bus-dev feature advance {feature.id}` would {step.directive}" if step.directive else step.reason
        raise Failure(f"feature {feature.id} is not due for {phase}: its phase is {step.phase}", then)


@command("lifecycle follow-up", "bus-dev lifecycle follow-up F1 review")
def follow_up(workspace: Workspace, reference: Id, kind: Annotated[str, Word("review|audit|qa")]) -> None:
    """After a recorded fail, file a fix task and return the feature to active. After the last pass, make it done."""
    store, checks = open_store(workspace), check_names(workspace)
    filed = tasks.follow_review(store, reference, kind, checks[-1] if checks else "")
    project = store.project()
    feature = project.find("feature", reference)
    if filed:
        workspace.note(f"the {kind} of feature {feature.id} failed, so task {filed} was filed")
    elif feature.status == "done":
        workspace.note(f"feature {feature.id} is done")
    elif feature.review_results[kind] == "fail":
        reason = tasks.next_step(project, feature).reason
        workspace.warn(f"feature {feature.id}: {reason}", f"`bus-dev feature show {feature.id}` has the findings")
