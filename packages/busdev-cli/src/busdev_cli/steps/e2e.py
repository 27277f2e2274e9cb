"""`e2e`: the end-to-end tests that are missing."""

from __future__ import annotations

from busdev_cli.services.contracts import Contract
from busdev_cli.steps import plan
from busdev_cli.steps.context import StepContext

CONTRACT = Contract(may_change=("tests", "PLAN.md"), keeps_checked_items=True)

validate = plan.validate


def run(step: StepContext) -> None:
    step.run_agent(step.prompt("e2e", PLAN=step.plan_text()), CONTRACT)
