"""`triage`: the development-state pages of the docs repository, from what tests prove."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import busdev_gitops as gitops
from busdev_gitops import Contract
from busdev_prompts import TriageContext, triage_context
from busdev_runner.agents.prompting import builtin_prompt
from busdev_runner.agents.working import run_agent
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.runs.locking import locked
from busdev_runner.runs.recovery import recover
from busdev_runner.step import Step, StepContext
from busdev_runner.workspace import Workspace

READ_ONLY = Contract()


def validate(workspace: Workspace, _name: str) -> None:
    triage_context(workspace.root, workspace.name)


def run(step: StepContext) -> None:
    workspace = step.workspace
    context = triage_context(workspace.root, workspace.name)
    docs = context.docs_root.resolve()
    docs_repo = gitops.discover(docs, step.workspace.env, "off")
    same_tree = docs_repo is not None and docs_repo.root == workspace.repo.root
    if not same_tree:
        step = _holding(step, docs_repo or docs)
    prompt = builtin_prompt(step, f"triage-{context.mode}", reference=False)
    if docs.is_relative_to(workspace.root):
        # The module's own snapshots reach into its submodules.
        run_agent(step, prompt, _contract(context, docs.relative_to(workspace.root)))
    elif same_tree:
        # Two plain folders of one repository: one snapshot has to cover both.
        step.watch(workspace.repo)
        contract = _contract(context, docs.relative_to(workspace.repo.root))
        run_agent(step, prompt, contract, elsewhere={docs: contract})
    else:
        if docs_repo is None:
            step.warn(f"{docs} is in no Git repository, so changes there are not checked and cannot be undone")
        run_agent(step, prompt, READ_ONLY, elsewhere={docs: _contract(context, Path())})


def _holding(step: StepContext, docs: gitops.Repository | Path) -> StepContext:
    """The step, with the lock of the docs held until its changes there are recorded."""
    env, joined = step.stack.enter_context(
        locked(step.host, step.workspace.env, docs, f"triage in {step.workspace.name}")
    )
    if isinstance(docs, gitops.Repository) and not joined:
        recover(step.host, env, Ledger.of(docs), docs.root)
    return step.at(replace(step.workspace, env=env))


def _contract(context: TriageContext, folder: Path) -> Contract:
    """What may change, with the docs repository at `folder` in the tree that is watched."""
    prefix = "".join(f"{part}/" for part in folder.parts)

    def moved(pathspecs: Sequence[str]) -> tuple[str, ...]:
        return tuple(pathspec.replace(")", f"){prefix}", 1) for pathspec in pathspecs)

    return Contract(may_change=moved(context.may_change), may_add=moved(context.may_add), may_delete=False)


STEP = Step(run, validate=validate)
