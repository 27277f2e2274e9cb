"""An agent at work under a contract."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import busdev_agentbridge as bridge
import busdev_gitops as gitops
import busdev_prompts as prompts
from busdev_gitops import Contract
from busdev_runner.agents.attachments import copies_for_agent
from busdev_runner.agents.attempt import Job
from busdev_runner.agents.edits import may_edit
from busdev_runner.agents.failover import run_job
from busdev_runner.agents.prompting import failure_report
from busdev_runner.agents.sessions import Conversation
from busdev_runner.confinement.autorun import watching_unconfined
from busdev_runner.contracts.holding import hold_to
from busdev_runner.errors import Failure
from busdev_runner.project.installing import keeping_hooks
from busdev_runner.step import StepContext
from busdev_runner.text import listed

_SELF_CHANGING = ("plan", "spec", "work", "e2e")


def ask_agent(step: StepContext, prompt: str) -> str:
    """The answer of an agent that has no tools."""
    return run_job(step, Job(prompt, text_only=True)).answer


def run_agent(
    step: StepContext,
    prompt: str,
    contract: Contract,
    elsewhere: Mapping[Path, Contract] | None = None,
    *,
    conversation: Conversation | None = None,
    schema: dict[str, Any] | None = None,
) -> str:
    """Let an agent work, hold it to the contracts of the module and of other working trees, and give its answer."""
    run, workspace = step.run, step.workspace
    contract = replace(contract, rules=[rule.begin(workspace.root) for rule in contract.rules])
    held = [(step.watch(workspace.repo, workspace.scope) if workspace.repository else None, contract)]
    for folder, other in (elsewhere or {}).items():
        if repo := gitops.discover(folder, workspace.env, "off"):
            scope = "" if folder == repo.root else folder.relative_to(repo.root).as_posix()
            held.append((step.watch(repo, scope), other))
    has_copies = any(path for reference in run.references for _, path in reference.pages)
    folders = (*(elsewhere or ()), *([run.scratch] if has_copies else ()))
    if step.builtin:
        prompt += prompts.granted(False, [folder.value for folder in step.settings().allowed_dirs()])
    if step.failure:
        prompt = f"{prompt.rstrip()}\n\n{failure_report(step.failure)}"

    def changed() -> list[str]:
        step.touched()
        return [change.path for change in step.changes()]

    job = Job(
        prompt,
        may_commit=contract.commits == "allow",
        folders=folders,
        contracts={workspace.root: contract, **(elsewhere or {})},
        conversation=conversation or _until_the_budget_allows(step, prompt),
        schema=schema,
        may_edit=partial(may_edit, step, [(workspace.root, contract), *(elsewhere or {}).items()]),
    )
    try:
        with (
            keeping_hooks(workspace),
            watching_unconfined(workspace, step.name, contract),
            copies_for_agent(run) as copies,
        ):
            outcome = run_job(step, _with_attachments(job, copies), changed)
    except BaseException:
        try:
            hold_to(step, held)
        except Exception as lesser:
            step.report_error(lesser)
        raise
    worked = hold_to(step, held)
    _report_refusals(step, outcome, idle=not worked and workspace.repository is not None, contract=contract)
    if absent := [name for name in contract.must_exist if not (workspace.root / name).is_file()]:
        raise Failure(f"{step.name}: the agent did not write {listed(absent)}", run.output_hint)
    return outcome.answer


def _with_attachments(job: Job, copies: Sequence[Path]) -> Job:
    return replace(job, folders=(*job.folders, *{copy.parent for copy in copies}), attached=tuple(copies))


def _until_the_budget_allows(step: StepContext, prompt: str) -> Conversation | None:
    """A step that the budget stopped goes on in its session when it is next run in the same folder."""
    workspace = step.workspace
    if workspace.repository is None:
        return None
    # These prompts quote the files that the agent was changing.
    subject = "" if step.builtin and step.name in _SELF_CHANGING else prompt
    digest = hashlib.sha256(f"{workspace.root}\0{subject}".encode(errors="replace")).hexdigest()
    return Conversation(f"{step.name} {digest}", temporary=True)


def _report_refusals(step: StepContext, outcome: bridge.Outcome, *, idle: bool, contract: Contract) -> None:
    paths = listed(path.removeprefix(f"{step.workspace.root}/") for path in outcome.refused)
    if outcome.denied:
        denial = f"{step.name}: the agent was denied {listed(outcome.denied)}" + (f" on {paths}" if paths else "")
        hint = "check the runtime's own permission settings"
    elif paths:
        denial = f"{step.name}: an edit of {paths} was refused, as outside the step's contract"
        hint = step.run.output_hint
        # A step that only reads has lost nothing by it.
        idle &= bool(contract.may_change)
    else:
        return
    if idle:
        raise Failure(f"{denial}, and {'changed nothing' if outcome.denied else 'nothing else changed'}", hint)
    step.warn(denial, f"make that change yourself if it is wanted, or {hint}" if outcome.denied else None)
