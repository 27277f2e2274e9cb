"""`work`: the next items of the plan, with their tests and docs."""

from __future__ import annotations

from busdev_gitops import ALL_BUT_OUR_RULES, Contract
from busdev_runner.agents.prompting import builtin_prompt
from busdev_runner.agents.working import run_agent
from busdev_runner.contracts.checked_items import CheckedItems
from busdev_runner.files import read_text
from busdev_runner.step import Step, StepContext
from busdev_runner.steps import plan
from busdev_runner.text import listed, plural

CONTRACT = Contract(may_change=ALL_BUT_OUR_RULES, may_stage=True, commits="warn", rules=(CheckedItems(),))


def run(step: StepContext) -> None:
    before = read_text(step.workspace.plan_path)
    run_agent(step, builtin_prompt(step, "work", PLAN=before), CONTRACT)
    after = read_text(step.workspace.plan_path) or ""
    if after == (before or ""):
        return
    from busdev_tasks import plan_items, unchecked_again

    if unchecked := unchecked_again(before or "", after):
        step.warn(f"work unchecked {plural(len(unchecked), 'item')} in PLAN.md: {listed(unchecked, 5)}")
    # Counted, not compared: an open item may be reworded, but `loop` would take one that is gone for done.
    if (gone := len(plan_items(before or "")) - len(plan_items(after))) > 0:
        message = f"work removed {plural(gone, 'open item')} from PLAN.md"
        step.warn(message, "`bus-dev plan` lists again what is still undone")


STEP = Step(run, lambda _: CONTRACT, plan.validate)
