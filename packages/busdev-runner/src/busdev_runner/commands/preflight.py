"""Finds what is wrong with a list of tokens before any agent runs or git writes."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from busdev_gitops import refuse_conflicts
from busdev_runner.confinement.mode import check_sandbox
from busdev_runner.errors import UsageError
from busdev_runner.files import read_text
from busdev_runner.project.definitions import catalog
from busdev_runner.project.step_settings import StepSettings
from busdev_runner.step import step_for
from busdev_runner.workspace import Workspace
from busdev_tokens import Step as Token

# They may find nothing to do, and `commit` can do without an agent.
_GIT_STEPS = ("stage", "commit")
COMMIT = Token("commit", "operation")


def prepare(
    workspace: Workspace, tokens: Sequence[str], *, only_check: bool = False, suggest: Sequence[str] = ()
) -> tuple[Token, ...]:
    """The steps that `tokens` stand for. With `only_check` no agent need be installed. `suggest` is for hints."""
    from busdev_agentbridge import NoRuntime
    from busdev_runner.agents.executors import chosen_executors, select

    for token in tokens:
        if token.startswith("-"):
            raise UsageError(f"{token} is not a flag of bus-dev", "`bus-dev --help` shows the flags")
    expansion = catalog(workspace).expand(tokens, also_suggest=suggest)
    workspace.required()  # After the expansion: a mistyped command is the likelier mistake.
    if workspace.options.message is not None and COMMIT not in expansion.steps:
        raise UsageError("-m is the message of a commit, and no step here commits", "add `commit`; a model is --model")
    for note in expansion.notes:
        workspace.note(note)
    project, steps = workspace.settings, list(dict.fromkeys(expansion.steps))
    with_agent = {}
    for step in steps:
        settings = StepSettings(workspace, step.name, builtin=step.kind == "operation")
        if step.kind == "script":
            settings.environment()
        elif step != COMMIT or workspace.options.message is None:
            settings.validate()
            chosen_executors(project, settings)
            with_agent[step] = settings
        step_for(step).validate(workspace, step.name)
    if with_agent:
        read_text(workspace.agents_path)
    if only_check:  # That is about definitions, and has to be quick over many modules.
        return expansion.steps
    if with_agent:
        check_sandbox(workspace)
    # The user's own action may be what resolves conflicts.
    first_steps = takewhile(lambda step: step.kind == "operation", steps)
    # In a flow's worktree, the commit refuses them itself.
    if any(step.name in _GIT_STEPS for step in first_steps) and not (workspace.origin and workspace.claim):
        refuse_conflicts(workspace.repo)
    for step, settings in with_agent.items():
        if step.name not in _GIT_STEPS:
            select(workspace, settings)
        elif steps[0].name not in _GIT_STEPS:
            with suppress(NoRuntime):
                select(workspace, settings)
    return expansion.steps
