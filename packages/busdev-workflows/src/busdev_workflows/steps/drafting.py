"""Steps for work that is not specified yet: a task that lacks sections, and an idea."""

from __future__ import annotations

import shlex

import busdev_tasks as tasks
from busdev_runner.errors import Failure
from busdev_runner.project.definitions import defines, script_actions
from busdev_runner.result import StepResult
from busdev_runner.tasks.store import open_store
from busdev_runner.text import listed, one_line
from busdev_runner.workspace import Workspace
from busdev_workflows.steps.lifecycle import lacking, require_scripts

_CRITERIA = "Acceptance Criteria"


def draft(
    workspace: Workspace, task: str, background: str, criteria: str, design: str, plan: str, *, write: bool = False
) -> StepResult:
    """Those of these sections that the task lacks, if it could start with them. `write` puts them in the file."""
    store, texts = (
        open_store(workspace),
        {"Background": background, _CRITERIA: criteria, "Design": design, "Plan": plan},
    )
    entry = store.project().find("task", task)
    texts = {"Root Cause": design, **texts}
    drafted = {name: texts[name].strip() for name in lacking(store, entry)}
    if empty := [name for name, text in drafted.items() if not text]:
        raise Failure(f"the draft has no {listed(empty)}")
    if _CRITERIA in drafted:
        document = store.read(entry).with_section(_CRITERIA, drafted[_CRITERIA])
        if not (found := tasks.criteria_of(document)) or not all(criterion.proofs for criterion in found):
            raise Failure("each drafted criterion must be a list item that ends in verify: `SCRIPT ARGS`")
        require_scripts(script_actions(workspace), document, "the draft")
    if not write:
        return StepResult(text="\n\n".join(f"{name}:\n{text}" for name, text in drafted.items()) or entry.name)
    for name, text in drafted.items():
        tasks.write_section(store, "task", entry.id, name, text)
    tasks.transition(store, "task", entry.id, "todo")
    return StepResult()


def small(workspace: Workspace, idea: str) -> StepResult:
    """The question about an idea that needs no plan."""
    text = "-- " * idea.startswith("-") + shlex.quote(idea) if one_line(idea) == idea else "TEXT"
    command = f"bus-dev {'@' * defines(workspace, 'do')}do {text}"
    return StepResult(text=f"This is small enough to need no plan: answer no, and run `{command}`.\nPlan it anyway?")
