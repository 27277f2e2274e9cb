"""`work`: the next items of the plan, with their tests and docs."""

from __future__ import annotations

from busdev_cli.services.contracts import ALL_BUT_OUR_RULES, Contract
from busdev_cli.steps import plan
from busdev_cli.steps.context import StepContext
from busdev_cli.text import plural
from busdev_tasks import plan_items

CONTRACT = Contract(may_change=ALL_BUT_OUR_RULES, may_stage=True, commits="warn", keeps_checked_items=True)

validate = plan.validate


def run(step: StepContext) -> None:
    before = step.plan_text()
    step.run_agent(step.prompt("work", PLAN=before), CONTRACT)
    # Counted, not compared: an open item may be reworded, but `loop` would take one that is gone for done.
    if (gone := len(plan_items(before or "")) - len(plan_items(step.plan_text() or ""))) > 0:
        message = f"work removed {plural(gone, 'open item')} from PLAN.md"
        step.inv.warn(message, "`bus-dev plan` lists again what is still undone")
