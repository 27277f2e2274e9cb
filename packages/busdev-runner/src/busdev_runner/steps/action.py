"""A prompt action: the user's own prompt from `.bus/dev/NAME.txt`."""

from __future__ import annotations

from busdev_gitops import ALL_BUT_OUR_RULES, Contract
from busdev_prompts import render
from busdev_runner.agents.working import run_agent
from busdev_runner.contracts.checked_items import CheckedItems
from busdev_runner.project.definitions import catalog, variables
from busdev_runner.step import Step, StepContext
from busdev_runner.steps import plan
from busdev_runner.workspace import Workspace

CONTRACT = Contract(may_change=ALL_BUT_OUR_RULES, may_stage=True, commits="allow", rules=(CheckedItems(),))


def validate(workspace: Workspace, name: str) -> None:
    plan.validate(workspace, name)
    _prompt(workspace, name)


def run(step: StepContext) -> None:
    run_agent(step, _prompt(step.workspace, step.name), CONTRACT)


def _prompt(workspace: Workspace, name: str) -> str:
    tokens = catalog(workspace)
    template = tokens.read_prompt(tokens.expand([name]).steps[0])
    return render(template, variables(workspace), source=f".bus/dev/{name}.txt")


STEP = Step(run, lambda _: CONTRACT, validate)
