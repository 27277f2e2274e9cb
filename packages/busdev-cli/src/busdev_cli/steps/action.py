"""A prompt action: the user's own prompt from `.bus/dev/NAME.txt`."""

from __future__ import annotations

from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.contracts import ALL_BUT_OUR_RULES, Contract
from busdev_cli.services.definitions import catalog, variables
from busdev_cli.steps import plan
from busdev_cli.steps.context import StepContext
from busdev_prompts import render

CONTRACT = Contract(may_change=ALL_BUT_OUR_RULES, may_stage=True, commits="allow", keeps_checked_items=True)


def validate(inv: Invocation, module: Module, name: str) -> None:
    plan.validate(inv, module, name)
    _prompt(inv, module, name)


def run(step: StepContext) -> None:
    step.run_agent(_prompt(step.inv, step.module, step.name), CONTRACT)


def _prompt(inv: Invocation, module: Module, name: str) -> str:
    tokens = catalog(inv, module)
    template = tokens.read_prompt(tokens.expand([name]).steps[0])
    return render(template, variables(inv, module), source=f".bus/dev/{name}.txt")
