"""Finds what is wrong with a list of tokens before any agent runs or git writes."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from busdev_cli.errors import UsageError
from busdev_cli.files import read_text
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.definitions import catalog
from busdev_cli.settings.project import read_project
from busdev_cli.settings.step import StepSettings
from busdev_cli.steps import implementation
from busdev_gitops import refuse_conflicts
from busdev_tokens import Step

# They may find nothing to do, and `commit` can do without an agent.
_GIT_STEPS = ("stage", "commit")
COMMIT = Step("commit", "operation")


def prepare(inv: Invocation, module: Module, tokens: Sequence[str], commands: Sequence[str] = ()) -> tuple[Step, ...]:
    """The steps that `tokens` stand for. Under --check no agent need be installed."""
    from busdev_agentbridge import NoRuntime
    from busdev_cli.services.executors import chosen_executors, select

    for token in tokens:
        if token.startswith("-"):
            raise UsageError(f"{token} is not a flag of bus-dev", "`bus-dev --help` shows the flags")
    expansion = catalog(inv, module).expand(tokens, also_suggest=commands)
    if inv.options.message is not None and COMMIT not in expansion.steps:
        raise UsageError("-m is the message of a commit, and no step here commits", "add `commit`; a model is --model")
    for note in expansion.notes:
        inv.note(note)
    project, steps = read_project(module.root), list(dict.fromkeys(expansion.steps))
    with_agent = {}
    for step in steps:
        settings = StepSettings(inv, module, step.name, builtin=step.kind == "operation")
        if step.kind == "script":
            settings.environment()
        elif step != COMMIT or inv.options.message is None:
            settings.validate()
            chosen_executors(project, settings)
            with_agent[step] = settings
        if validate := getattr(implementation(step), "validate", None):
            validate(inv, module, step.name)
    if with_agent:
        read_text(module.agents_path)
    if inv.options.check:  # That is about definitions, and has to be quick over many modules.
        return expansion.steps
    # The user's own action may be what resolves them.
    if any(step.name in _GIT_STEPS for step in takewhile(lambda step: step.kind == "operation", steps)):
        refuse_conflicts(module.repo)
    for step, settings in with_agent.items():
        if step.name not in _GIT_STEPS:
            select(inv, project, settings)
        elif steps[0].name not in _GIT_STEPS:
            with suppress(NoRuntime):
                select(inv, project, settings)
    return expansion.steps


def report_passed(inv: Invocation, what: str) -> None:
    """The result of --check."""
    inv.note(f"check passed{what}")
    if inv.json:
        inv.out_json({"ok": True})
