"""An agent at work under a contract."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import busdev_gitops as gitops
import busdev_prompts as prompts
from busdev_gitops import Contract
from busdev_runner.agents.attempt import Job
from busdev_runner.agents.failover import run_job
from busdev_runner.agents.prompting import failure_report
from busdev_runner.contracts.holding import hold_to
from busdev_runner.errors import Failure
from busdev_runner.step import StepContext
from busdev_runner.text import listed


def ask_agent(step: StepContext, prompt: str) -> str:
    """The answer of an agent that has no tools."""
    return run_job(step, Job(prompt, text_only=True)).answer


def run_agent(
    step: StepContext, prompt: str, contract: Contract, elsewhere: Mapping[Path, Contract] | None = None
) -> str:
    """Let an agent work, hold it to the contracts of the module and of other working trees, and give its answer."""
    run, workspace = step.run, step.workspace
    contract = replace(contract, rules=[rule.begin(workspace.root) for rule in contract.rules])
    held = [(step.watch(workspace.repo, workspace.scope) if workspace.repository else None, contract)]
    for folder, other in (elsewhere or {}).items():
        if repo := gitops.discover(folder, workspace.env):
            scope = "" if folder == repo.root else folder.relative_to(repo.root).as_posix()
            held.append((step.watch(repo, scope), other))
    has_copies = any(path for reference in run.references for _, path in reference.pages)
    folders = (*(elsewhere or ()), *([run.scratch] if has_copies else ()))
    if step.builtin:
        prompt += prompts.granted(step.has_network, [folder.value for folder in step.settings().allowed_dirs()])
    if step.failure:
        prompt = f"{prompt.rstrip()}\n\n{failure_report(step.failure)}"

    def changed() -> list[str]:
        step.touched()
        return [change.path for change in step.changes()]

    try:
        outcome = run_job(step, Job(prompt, may_commit=contract.commits == "allow", folders=folders), changed)
    except BaseException:
        try:
            hold_to(step, held)
        except Exception as lesser:
            step.report_error(lesser)
        raise
    worked = hold_to(step, held)
    if outcome.denied and not worked and workspace.repository:
        message = f"{step.name}: the agent was denied {listed(outcome.denied)}, and changed nothing"
        raise Failure(message, "check the runtime's own permission settings")
    if absent := [name for name in contract.must_exist if not (workspace.root / name).is_file()]:
        raise Failure(f"{step.name}: the agent did not write {listed(absent)}", run.output_hint)
    return outcome.answer
