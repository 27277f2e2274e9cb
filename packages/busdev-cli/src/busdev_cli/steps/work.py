"""`work`: the next items of the plan, with their tests and docs."""

from __future__ import annotations

from busdev_cli.services.contracts import ALL_BUT_OUR_RULES, Contract
from busdev_cli.steps.context import StepContext

CONTRACT = Contract(may_change=ALL_BUT_OUR_RULES, may_stage=True, commits="warn", keeps_checked_items=True)


def run(step: StepContext) -> None:
    step.run_agent(step.prompt("work", PLAN=step.plan_text()), CONTRACT)
