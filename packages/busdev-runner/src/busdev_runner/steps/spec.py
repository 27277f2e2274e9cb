"""`spec`: the module's instructions for agents, as AGENTS.md."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from busdev_gitops import Contract
from busdev_runner.agents.prompting import builtin_prompt
from busdev_runner.agents.working import run_agent
from busdev_runner.errors import Failure
from busdev_runner.files import read_text
from busdev_runner.step import Step, StepContext
from busdev_runner.workspace import Workspace

CONTRACT = Contract(may_change=("AGENTS.md",), may_delete=False, must_exist=("AGENTS.md",))


def validate(workspace: Workspace, _name: str) -> None:
    _rule(workspace)


def run(step: StepContext) -> None:
    workspace = step.workspace
    rule, before, whole = _rule(workspace), _instructions(workspace), read_text(workspace.agents_path, "utf-8")
    run_agent(
        step,
        builtin_prompt(step, "spec", CURSOR_RULE=rule, AGENTS_EXISTS="yes" if before else None),
        _contract(workspace),
    )
    if whole and before and not _instructions(workspace):
        step.write(workspace.agents_path, whole)
        raise Failure("spec: the agent emptied AGENTS.md, so it was put back", step.run.output_hint)
    if rule is None:
        return
    if _instructions(workspace) in (before, ""):
        step.note(f"spec: kept {_rule_name(workspace)}, since AGENTS.md gained nothing")
    else:
        _remove_rule(step)


def _instructions(workspace: Workspace) -> str:
    return (read_text(workspace.agents_path) or "").strip()


def _contract(workspace: Workspace) -> Contract:
    """AGENTS.md is often a link to CLAUDE.md, and to edit one is then to edit the other."""
    target = workspace.agents_path.resolve()
    if not target.is_relative_to(workspace.root):
        return CONTRACT
    return replace(CONTRACT, may_change=(*CONTRACT.may_change, f":(literal){target.relative_to(workspace.root)}"))


def _rule_name(workspace: Workspace) -> Path:
    return Path(".cursor", "rules", f"{workspace.name}.mdc")


def _rule(workspace: Workspace) -> str | None:
    """The module's Cursor rule. One that a link puts outside the module is not ours to read or remove."""
    path = workspace.root / _rule_name(workspace)
    return read_text(path) if path.resolve().is_relative_to(workspace.root) else None


def _remove_rule(step: StepContext) -> None:
    name = _rule_name(step.workspace)
    path = step.workspace.root / name
    if not path.exists():
        return
    content = path.read_bytes()
    path.unlink()
    step.touched()
    step.note(f"spec: removed {name}, now that AGENTS.md holds it")
    if step.watches and not any(change.kind == "deleted" for change in step.changes()):
        copy = step.file("patches", ".mdc")
        copy.write_bytes(content)
        step.note(f"spec: Git ignores that file, so `undo` cannot bring it back; there is a copy at {copy}")


STEP = Step(run, _contract, validate)
