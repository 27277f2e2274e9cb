"""Steps for work that is not specified yet: a task that lacks sections, and an idea."""

import shlex
from typing import Annotated

import busdev_tasks as tasks
from busdev_runner import Failure, StepResult, Word, Workspace, command, listed, one_line, switch
from busdev_runner.project import defines, script_actions
from busdev_runner.tasks import open_store
from busdev_workflows.steps.lifecycle.between import lacking, require_scripts
from busdev_workflows.steps.words import Id

_CRITERIA = "Acceptance Criteria"


@command("lifecycle draft", "bus-dev lifecycle draft 7 'It crashes.' '- Refused. verify: `test`' 'A guard.' 'Add it.'")
def draft(
    workspace: Workspace,
    task: Id,
    background: Annotated[str, Word("BACKGROUND")],
    criteria: Annotated[str, Word("CRITERIA")],
    design: Annotated[str, Word("DESIGN")],
    plan: Annotated[str, Word("PLAN")],
    *,
    write: Annotated[bool, switch("Write them, and make the task todo.")] = False,
) -> StepResult:
    """Check and print those of these sections that a task lacks."""
    store = open_store(workspace)
    entry = store.project().find("task", task)
    texts = {"Root Cause": design, "Background": background, _CRITERIA: criteria, "Design": design, "Plan": plan}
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


@command("lifecycle small", 'bus-dev lifecycle small "Add --version"')
def small(workspace: Workspace, idea: Annotated[str, Word("IDEA")]) -> StepResult:
    """Print the question about an idea that is small enough for `do`."""
    text = "-- " * idea.startswith("-") + shlex.quote(idea) if one_line(idea) == idea else "TEXT"
    line = f"bus-dev {'@' * defines(workspace, 'do')}do {text}"
    return StepResult(text=f"This is small enough to need no plan: answer no, and run `{line}`.\nPlan it anyway?")
