"""`plan`: what is left to do, as PLAN.md."""

from __future__ import annotations

from busdev_cli.files import read_text
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.contracts import Contract
from busdev_cli.steps.context import StepContext
from busdev_tasks import prune_checked

CONTRACT = Contract(may_change=("PLAN.md",), may_delete=False, must_exist=("PLAN.md",))


def validate(_inv: Invocation, module: Module, _name: str) -> None:
    read_text(module.plan_path)


def run(step: StepContext) -> None:
    step.run_agent(step.prompt("plan", PLAN=step.plan_text()), CONTRACT)
    written = read_text(step.module.plan_path, "utf-8") or ""
    if (pruned := prune_checked(written)) != written:
        step.write(step.module.plan_path, pruned)
