"""`e2e`: the end-to-end tests that are missing."""

from __future__ import annotations

from busdev_gitops import Contract
from busdev_runner.agents.prompting import builtin_prompt
from busdev_runner.agents.working import run_agent
from busdev_runner.contracts.checked_items import CheckedItems
from busdev_runner.files import read_text
from busdev_runner.step import Step, StepContext
from busdev_runner.steps import plan

CONTRACT = Contract(may_change=("tests", "PLAN.md"), rules=(CheckedItems(),))


def run(step: StepContext) -> None:
    run_agent(step, builtin_prompt(step, "e2e", PLAN=read_text(step.workspace.plan_path)), CONTRACT)


STEP = Step(run, lambda _: CONTRACT, plan.validate)
