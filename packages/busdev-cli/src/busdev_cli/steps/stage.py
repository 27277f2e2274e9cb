"""`stage`: an agent ignores or deletes what does not belong in the repository; bus-dev stages the rest."""

from __future__ import annotations

from dataclasses import replace

import busdev_gitops as gitops
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.contracts import ALL_BUT_OUR_RULES, Contract
from busdev_cli.steps.context import StepContext
from busdev_cli.text import listed, plural

CONTRACT = Contract(may_change=(":(glob)**/.gitignore",), may_delete_untracked=ALL_BUT_OUR_RULES)


def validate(_inv: Invocation, module: Module, _name: str) -> None:
    gitops.refuse_conflicts(module.repo)


def run(step: StepContext) -> None:
    repo, scope = step.module.repo, step.module.scope
    gitops.refuse_conflicts(repo)
    status = gitops.status(repo, scope)
    if not status.unstaged and not status.untracked:
        step.inv.note("stage: nothing to stage")
        return
    tidy(step, status)
    for warning in gitops.stage(repo, scope):
        step.inv.warn(warning)
    step.inv.note(f"stage: {plural(len(gitops.status(repo, scope).staged), 'file')} staged")


def tidy(step: StepContext, status: gitops.Status, deletable: tuple[str, ...] = ALL_BUT_OUR_RULES) -> None:
    """Let the agent ignore stray files, or delete the untracked ones that `deletable` matches."""
    prefix = f"{step.module.scope}/" if step.module.scope else ""
    kinds = {"untracked": status.untracked, "changed": status.unstaged}
    changes = [f"{kind}: {listed([path.removeprefix(prefix)])}" for kind, paths in kinds.items() for path in paths]
    prompt = step.prompt("stage", reference=False, CHANGES="\n".join(changes))
    try:
        step.run_agent(prompt, replace(CONTRACT, may_delete_untracked=deletable))
    finally:
        for change in step.changes():
            if change.kind == "deleted":
                step.inv.note(f"stage: deleted {listed([change.path])}")
