"""`plan`: what is left to do, as PLAN.md."""

from __future__ import annotations

from busdev_cli.files import read_text
from busdev_cli.services.contracts import Contract
from busdev_cli.steps.context import StepContext
from busdev_tasks import prune_checked

CONTRACT = Contract(may_change=("PLAN.md",), must_exist=("PLAN.md",))


def run(step: StepContext) -> None:
    step.run_agent(step.prompt("plan", PLAN=step.plan_text()), CONTRACT)
    written = read_text(step.module.plan_path, "utf-8") or ""
    if (pruned := prune_checked(written)) != written:
        step.write(step.module.plan_path, pruned)
