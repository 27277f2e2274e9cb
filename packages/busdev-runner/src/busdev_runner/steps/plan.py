"""`plan`: what is left to do, as PLAN.md."""

from __future__ import annotations

import busdev_tasks as tasks
from busdev_gitops import Contract
from busdev_runner.agents.prompting import builtin_prompt
from busdev_runner.agents.working import run_agent
from busdev_runner.files import read_text
from busdev_runner.step import Step, StepContext
from busdev_runner.workspace import Workspace

CONTRACT = Contract(may_change=("PLAN.md",), may_delete=False, must_exist=("PLAN.md",))


def validate(workspace: Workspace, _name: str) -> None:
    read_text(workspace.plan_path)


def run(step: StepContext) -> None:
    run_agent(step, builtin_prompt(step, "plan", PLAN=read_text(step.workspace.plan_path)), CONTRACT)
    written = read_text(step.workspace.plan_path, "utf-8") or ""
    if (pruned := tasks.prune_checked(written)) != written:
        step.write(step.workspace.plan_path, pruned)


STEP = Step(run, lambda _: CONTRACT, validate)
