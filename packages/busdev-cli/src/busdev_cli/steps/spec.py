"""`spec`: the module's instructions for agents, as AGENTS.md."""

from __future__ import annotations

from busdev_cli.files import read_text
from busdev_cli.services.contracts import Contract
from busdev_cli.steps.context import StepContext

CONTRACT = Contract(may_change=("AGENTS.md",), must_exist=("AGENTS.md",))


def run(step: StepContext) -> None:
    module = step.module
    rule_path = module.root / ".cursor" / "rules" / f"{module.name}.mdc"
    rule, before = read_text(rule_path), read_text(module.agents_path)
    step.run_agent(step.prompt("spec", CURSOR_RULE=rule, AGENTS_EXISTS=None if before is None else "yes"), CONTRACT)
    if rule is None:
        return
    shown = rule_path.relative_to(module.root)
    if read_text(module.agents_path) == before:
        step.inv.note(f"spec: kept {shown}, since AGENTS.md did not change")
    else:
        rule_path.unlink(missing_ok=True)
        step.touched()
        step.inv.note(f"spec: removed {shown}, now that AGENTS.md holds it")
