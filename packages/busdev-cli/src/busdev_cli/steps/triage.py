"""`triage`: the development-state pages of the docs repository, from what tests prove."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import busdev_gitops as gitops
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.contracts import Contract
from busdev_cli.services.locking import locked
from busdev_cli.services.recovery import recover
from busdev_cli.state.ledger import Ledger
from busdev_cli.steps.context import StepContext
from busdev_prompts import TriageContext, triage_context

READ_ONLY = Contract()


def validate(_inv: Invocation, module: Module, _name: str) -> None:
    triage_context(module.root, module.name)


def run(step: StepContext) -> None:
    module = step.module
    context = triage_context(module.root, module.name)
    docs = context.docs_root.resolve()
    docs_repo = gitops.discover(docs, step.inv.env)
    same_tree = docs_repo is not None and docs_repo.root == module.repo.root
    if not same_tree:
        step = _holding(step, docs_repo or docs)
    prompt = step.prompt(f"triage-{context.mode}", reference=False)
    if docs.is_relative_to(module.root):
        # The module's own snapshots reach into its submodules.
        step.run_agent(prompt, _contract(context, docs.relative_to(module.root)))
    elif same_tree:
        # Two plain folders of one repository: one snapshot has to cover both.
        step.watch(module.repo)
        contract = _contract(context, docs.relative_to(module.repo.root))
        step.run_agent(prompt, contract, elsewhere={docs: contract})
    else:
        if docs_repo is None:
            step.inv.warn(f"{docs} is in no Git repository, so changes there are not checked and cannot be undone")
        step.run_agent(prompt, READ_ONLY, elsewhere={docs: _contract(context, Path())})


def _holding(step: StepContext, docs: gitops.Repository | Path) -> StepContext:
    """The step, with the lock of the docs held until its changes there are recorded."""
    inv, joined = step.stack.enter_context(locked(step.inv, docs, f"triage in {step.module.name}"))
    if isinstance(docs, gitops.Repository) and not joined:
        recover(inv, Ledger.of(docs), docs.root)
    return replace(step, record=replace(step.record, run=replace(step.record.run, inv=inv)))


def _contract(context: TriageContext, folder: Path) -> Contract:
    """What may change, with the docs repository at `folder` in the tree that is watched."""
    prefix = "".join(f"{part}/" for part in folder.parts)

    def moved(pathspecs: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(pathspec.replace(")", f"){prefix}", 1) for pathspec in pathspecs)

    return Contract(may_change=moved(context.may_change), may_add=moved(context.may_add), may_delete=False)
