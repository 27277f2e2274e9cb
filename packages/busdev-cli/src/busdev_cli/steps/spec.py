"""`spec`: the module's instructions for agents, as AGENTS.md."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from busdev_cli.errors import Failure
from busdev_cli.files import read_text
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.contracts import Contract
from busdev_cli.steps.context import StepContext

CONTRACT = Contract(may_change=("AGENTS.md",), may_delete=False, must_exist=("AGENTS.md",))


def validate(_inv: Invocation, module: Module, _name: str) -> None:
    _rule(module)


def run(step: StepContext) -> None:
    module = step.module
    rule, before, whole = _rule(module), _instructions(module), read_text(module.agents_path, "utf-8")
    step.run_agent(step.prompt("spec", CURSOR_RULE=rule, AGENTS_EXISTS="yes" if before else None), _contract(module))
    if whole and before and not _instructions(module):
        step.write(module.agents_path, whole)
        raise Failure("spec: the agent emptied AGENTS.md, so it was put back", step.record.run.output_hint)
    if rule is None:
        return
    if _instructions(module) in (before, ""):
        step.inv.note(f"spec: kept {_rule_name(module)}, since AGENTS.md gained nothing")
    else:
        _remove_rule(step)


def _instructions(module: Module) -> str:
    return (read_text(module.agents_path) or "").strip()


def _contract(module: Module) -> Contract:
    """AGENTS.md is often a link to CLAUDE.md, and to edit one is then to edit the other."""
    target = module.agents_path.resolve()
    if not target.is_relative_to(module.root):
        return CONTRACT
    return replace(CONTRACT, may_change=(*CONTRACT.may_change, f":(literal){target.relative_to(module.root)}"))


def _rule_name(module: Module) -> Path:
    return Path(".cursor", "rules", f"{module.name}.mdc")


def _rule(module: Module) -> str | None:
    """The module's Cursor rule. One that a link puts outside the module is not ours to read or remove."""
    path = module.root / _rule_name(module)
    return read_text(path) if path.resolve().is_relative_to(module.root) else None


def _remove_rule(step: StepContext) -> None:
    name = _rule_name(step.module)
    path = step.module.root / name
    if not path.exists():
        return
    content = path.read_bytes()
    path.unlink()
    step.touched()
    step.inv.note(f"spec: removed {name}, now that AGENTS.md holds it")
    if step.watches and not any(change.kind == "deleted" for change in step.changes()):
        copy = step.record.file("patches", ".mdc")
        copy.write_bytes(content)
        step.inv.note(f"spec: Git ignores that file, so `undo` cannot bring it back; there is a copy at {copy}")
