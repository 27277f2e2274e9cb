"""The built-in prompts, filled in for a step."""

from __future__ import annotations

import busdev_prompts as prompts
from busdev_runner.agents.situation import project_facts, surroundings
from busdev_runner.project.definitions import docs_base_url, variables
from busdev_runner.result import StepResult
from busdev_runner.step import StepContext
from busdev_runner.workspace import Run

_WITHOUT_TOOLS = ("commit", "generate-action", "generate-script")


def builtin_prompt(step: StepContext, name: str, *, reference: bool = True, **material: str | None) -> str:
    """With `reference`, a BusDK module's agent gets local copies of its documents."""
    given = {key: text for key, text in material.items() if text}
    if name not in _WITHOUT_TOOLS:
        given |= surroundings(step)
    if name == "work":
        given |= project_facts(step.workspace)
    pages = _reference(step.run) if reference else None
    return prompts.builtin_prompt(name, variables(step.workspace), reference=pages, material=given)


def failure_report(failure: StepResult) -> str:
    code = "" if failure.code is None else f" with exit code {failure.code}"
    return prompts.quoted(f"`{failure.step}` failed{code}. The end of its output", failure.output)


def _reference(run: Run) -> prompts.Reference | None:
    workspace = run.workspace
    if not run.references and prompts.uses_reference(workspace.name, docs_base_url(workspace)):
        run.references.append(prompts.fetch_reference(variables(workspace), run.scratch, env=workspace.env))
        for warning in run.references[0].warnings:
            run.warn(warning)
    return run.references[0] if run.references else None
