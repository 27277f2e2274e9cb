"""What flows do to tasks and features between their agents."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import chain

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_cli.errors import Failure, UsageError
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.checks import check_names, project_of
from busdev_cli.services.claims import require_consent, uncommitted
from busdev_cli.services.definitions import catalog
from busdev_cli.services.task_repository import outside_verdict
from busdev_cli.services.tasks import open_store
from busdev_cli.text import listed

_SECTIONS = {"review": "Review", "audit": "Audit", "qa": "QA"}
_PROOF = re.compile(r"(?:\bverify[*_]*:[*_]*\s*`+|#\s*verify:[ `]*)([^`\n]+)", re.IGNORECASE)


def obstacle(project: tasks.Project, task: tasks.Entry, before: Collection[str] = (), *, promote: bool) -> str | None:
    """Why a task cannot run, even after the tasks `before` it."""
    if task.is_marker:
        return "it is a marker, which holds its feature back"
    if task.status not in ("todo", "wip", "testing") and not (promote and task.status == "backlog"):
        return f"it is {task.status}"
    waits = [other for other in project.unmet(task) if other not in before]
    return f"it depends on {listed(waits)}" if waits else None


def precheck(inv: Invocation, module: Module, reference: str) -> tasks.Entry:
    """The task as it was found."""
    store = open_store(inv, module)
    task = store.project().find("task", reference)
    if reason := obstacle(store.project(), task, promote=True):
        raise Failure(f"task {task.id} cannot run: {reason}", f"`bus-dev task show {task.id}` shows it")
    proofs = [proof for one in tasks.criteria_of(store.read(task)) for proof in one.proofs]
    _require_scripts(script_actions(inv, module), proofs, f"task {task.id}")
    claim = inv.within.claim if inv.within else None
    if dirty := sorted(claim.theirs if claim else uncommitted(module)):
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


def _require_scripts(scripts: Collection[str], proofs: Iterable[str], whose: str) -> None:
    """No agent may write a script action, so a proof that names a missing one could never pass."""
    for proof in proofs:
        if not any(name.strip("'\"") in scripts for name in proof.split()[:1]):
            hint = f"the script actions are {listed(scripts)}" if scripts else "`bus-dev adopt` writes one"
            raise Failure(f"the proof `{proof}` of {whose} does not begin with a script action", hint)


def create_feature(inv: Invocation, module: Module, title: str) -> str:
    """After a kill, the feature that the flow has made already."""
    store, ours = open_store(inv, module), inv.within.claim.ours if inv.within and inv.within.claim else set()
    title = " ".join(title.split())
    for feature in store.project().entries("feature"):
        if feature.name == title and f"{module.scope}/{feature.path}".lstrip("/") in ours:
            return feature.id
    return tasks.create_feature(store, title)


def check_batch(inv: Invocation, module: Module, feature: str, text: str) -> list[str]:
    """The names of the batch's tasks, if each is complete and each criterion has a proof."""
    tasks.create_batch(open_store(inv, module), text, feature=feature, dry_run=True)
    data, scripts = json.loads(text), script_actions(inv, module)
    items = data["tasks"] if isinstance(data, dict) else data
    for item in items:
        wanted = ("background", "acceptance_criteria", "root_cause" if item.get("template") == "issue" else "design")
        lacks = [key for key in (*wanted, "plan") if not item.get(key)]
        criteria = item.get("acceptance_criteria") or []
        proofs = [_PROOF.findall(one) for one in ([criteria] if isinstance(criteria, str) else criteria)]
        if not all(proofs):
            lacks.append("a proof (verify: `SCRIPT ARGUMENTS`) in every criterion")
        if lacks:
            raise Failure(f'the task "{item["name"]}" lacks {listed(lacks)}', "without that it cannot be verified")
        if scripts:  # A project may be planned before it has any.
            _require_scripts(scripts, chain(*proofs), f'the task "{item["name"]}"')
    return [item["name"] for item in items]


def move(store: tasks.Store, features: Sequence[str], status: str) -> None:
    if tasks.known_status("feature", status) == "cancelled":
        raise UsageError("a feature is cancelled one at a time", "use `bus-dev feature update ID cancelled`")
    for feature in features:
        tasks.transition(store, "feature", feature, status)


def require_phase(store: tasks.Store, reference: str, phase: str) -> None:
    project = store.project()
    feature = project.find("feature", reference)
    step = tasks.next_step(project, feature)
    if step.phase != phase or (phase in _SECTIONS and step.action != "review"):
        then = f"`bus-dev feature advance {feature.id}` would {step.directive}" if step.directive else step.reason
        raise Failure(f"feature {feature.id} is not due for {phase}: its phase is {step.phase}", then)


def follow_up(inv: Invocation, module: Module, reference: str, kind: str) -> None:
    if kind not in _SECTIONS:
        raise UsageError(f'"{kind}" is not a kind of review', "use review, audit or qa")
    store = open_store(inv, module)
    feature = store.project().find("feature", reference)
    step = tasks.next_step(store.project(), feature)
    if feature.status != "verifying":
        return
    if feature.review_results[kind] != "fail":
        if (step.action, step.target) == ("move", "done"):
            tasks.transition(store, "feature", feature.id, "done")
            inv.note(f"feature {feature.id} is done")
    elif step.action is None:
        inv.warn(f"feature {feature.id}: {step.reason}", f"`bus-dev feature show {feature.id}` has the findings")
    else:
        findings = store.read(feature).content(_SECTIONS[kind])
        item = _fix_task(feature, kind, findings, check_names(module, project_of(inv, module)))
        filed = tasks.create_batch(store, json.dumps([item]), feature=feature.id)
        tasks.transition(store, "feature", feature.id, "active")
        inv.note(f"the {kind} of feature {feature.id} failed, so task {filed[0]} was filed")


def _fix_task(feature: tasks.Entry, kind: str, findings: str, checks: Sequence[str]) -> dict[str, object]:
    proof = f" verify: `{checks[-1]}`" if checks else ""
    return {
        "name": f"Fix what the {kind} of {feature.id} found",
        "priority": "P1",
        "background": f"The {kind} of {feature.id} ({feature.name}) failed with these findings.\n\n{findings}",
        "acceptance_criteria": [f"AC1. Each finding is mended, and has a test that failed before.{proof}"],
        "design": f"Keep to the feature's design. The {kind} is done again afterwards.",
        "plan": ["Reproduce each finding with a test.", "Mend its cause.", "Run the checks."],
    }
