"""Finds what is wrong with a list of tokens before any agent runs or git writes."""

from __future__ import annotations

from collections.abc import Sequence

from busdev_cli.errors import UsageError
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.definitions import catalog
from busdev_cli.settings.project import read_project
from busdev_cli.settings.step import StepSettings
from busdev_cli.steps import implementation
from busdev_tokens import Step

# They may find nothing to do, and `commit` can do without.
_AGENT_OPTIONAL = ("stage", "commit")
COMMIT = Step("commit", "operation")


def prepare(inv: Invocation, module: Module, tokens: Sequence[str], commands: Sequence[str] = ()) -> tuple[Step, ...]:
    """The steps that `tokens` stand for. Under --check no agent need be installed."""
    from busdev_cli.services.executors import chosen_executors, select

    for token in tokens:
        if token.startswith("-"):
            raise UsageError(f"{token} is not a flag of bus-dev", "`bus-dev --help` shows the flags")
    expansion = catalog(inv, module).expand(tokens, also_suggest=commands)
    if inv.options.message is not None and COMMIT not in expansion.steps:
        raise UsageError("-m is the message of a commit, and no step here commits", "add `commit`; a model is --model")
    for note in expansion.notes:
        inv.note(note)
    project = read_project(module.root)
    needs_agent = []
    for step in dict.fromkeys(expansion.steps):
        settings = StepSettings(inv, module, step.name, builtin=step.kind == "operation")
        if step.kind == "script":
            settings.environment()
        else:
            settings.validate()
            chosen_executors(project, settings)
        if validate := getattr(implementation(step), "validate", None):
            validate(inv, module, step.name)
        if step.kind != "script" and step.name not in _AGENT_OPTIONAL and not inv.options.check:
            needs_agent.append(settings)
    for settings in needs_agent:
        select(inv, project, settings)
    return expansion.steps
