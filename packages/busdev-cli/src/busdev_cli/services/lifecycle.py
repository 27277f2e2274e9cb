"""What flows do to tasks and features between their agents."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_cli.errors import Failure, UsageError
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.checks import check_names, project_of
from busdev_cli.services.claims import require_consent
from busdev_cli.services.definitions import catalog
from busdev_cli.services.task_repository import outside_verdict
from busdev_cli.services.tasks import open_store
from busdev_cli.text import listed


def precheck(inv: Invocation, module: Module, reference: str) -> tasks.Entry:
    """The task as it was found."""
    store = open_store(inv, module)
    task = store.project().find("task", reference)
    if reason := store.project().obstacle(task, promote=True):
        raise Failure(f"task {task.id} cannot run: {reason}", f"`bus-dev task show {task.id}` shows it")
    _require_scripts(script_actions(inv, module), store.read(task), f"task {task.id}")
    claim = inv.within.claim if inv.within else None
    if dirty := sorted(claim.theirs if claim else module.uncommitted()):
        hint = "commit them first, or use --worktree; the flow asks before it commits a file that holds your edits"
        inv.warn(f"the working tree has uncommitted changes: {listed(dirty, 50)}", hint)
    if claim and task.status in ("wip", "testing"):
        # They may be the work so far, without which the commit would not be the task.
        claim.unsure |= in_verdict(inv, module, dirty)
    if task.status == "backlog":
        tasks.transition(store, "task", task.id, "todo")
    return task


def in_verdict(inv: Invocation, module: Module, paths: Collection[str]) -> set[str]:
    """Those of `paths` on which a verdict depends."""
    return set(paths) - set(gitops.matching(list(paths), outside_verdict(module, project_of(inv, module))))


def consent(inv: Invocation, module: Module) -> None:
    if claim := inv.within.claim if inv.within else None:
        require_consent(module, claim)
        if counted := sorted(in_verdict(inv, module, claim.foreign)):
            message = f"the verdict was reached with your changes to {listed(counted)}, which the commit leaves out"
            inv.warn(message, "if the task needs them, commit them too; --worktree verifies without them")


def script_actions(inv: Invocation, module: Module) -> dict[str, str]:
    """What a proof may name, and the file of each."""
    return {entry.name: entry.source for entry in catalog(inv, module).entries().entries if "script" in entry.type}


def _require_scripts(scripts: Collection[str], task: tasks.Document, whose: str) -> None:
    """No agent may write a script action, so a proof that names a missing one could never pass."""
    for proof, name in (pair for criterion in tasks.criteria_of(task) for pair in criterion.scripts().items()):
        if name not in scripts:
            hint = f"the script actions are {listed(scripts)}" if scripts else "`bus-dev adopt` writes one"
            raise Failure(f"the proof `{proof}` of {whose} does not begin with a script action", hint)


def create_feature(inv: Invocation, module: Module, title: str) -> str:
    """After a kill, the feature that the flow has made already."""
    store, ours = open_store(inv, module), inv.within.claim.ours if inv.within and inv.within.claim else set()
    title = " ".join(title.split())
    for feature in store.project().entries("feature"):
        if feature.name == title and module.in_repo(feature.path) in ours:
            return feature.id
    return tasks.create_feature(store, title)


def check_batch(inv: Invocation, module: Module, feature: str, text: str) -> list[str]:
    """The names of the batch's tasks, if each is complete and each criterion has a proof that can run."""
    documents = tasks.check_batch(open_store(inv, module), text, feature=feature)
    if scripts := script_actions(inv, module):
        for document in documents:
            _require_scripts(scripts, document, f'the task "{document.fields["name"]}"')
    else:  # A project may be planned before it has any.
        inv.warn("these tasks cannot run until there is a script action for their proofs", "`bus-dev adopt` writes one")
    return [document.fields["name"] for document in documents]


def move(store: tasks.Store, features: Sequence[str], status: str) -> None:
    if tasks.known_status("feature", status) == "cancelled":
        raise UsageError("a feature is cancelled one at a time", "use `bus-dev feature update ID cancelled`")
    for feature in features:
        tasks.transition(store, "feature", feature, status)


def require_phase(store: tasks.Store, reference: str, phase: str) -> None:
    project = store.project()
    feature = project.find("feature", reference)
    step = tasks.next_step(project, feature)
    if step.phase != phase or (feature.status == "verifying" and step.action != "review"):
        then = f"`bus-dev feature advance {feature.id}` would {step.directive}" if step.directive else step.reason
        raise Failure(f"feature {feature.id} is not due for {phase}: its phase is {step.phase}", then)


def follow_up(inv: Invocation, module: Module, reference: str, kind: str) -> None:
    store, checks = open_store(inv, module), check_names(module, project_of(inv, module))
    filed = tasks.follow_review(store, reference, kind, checks[-1] if checks else "")
    project = store.project()
    feature = project.find("feature", reference)
    if filed:
        inv.note(f"the {kind} of feature {feature.id} failed, so task {filed} was filed")
    elif feature.status == "done":
        inv.note(f"feature {feature.id} is done")
    elif feature.review_results[kind] == "fail":
        reason = tasks.next_step(project, feature).reason
        inv.warn(f"feature {feature.id}: {reason}", f"`bus-dev feature show {feature.id}` has the findings")
