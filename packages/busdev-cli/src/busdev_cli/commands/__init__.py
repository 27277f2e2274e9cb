"""The commands, one module each, loaded only when used.

A module has a typer `app` (see `parsing`). One that must start faster than typer loads has no options,
and has `HELP` and `run(inv, args)` instead.
"""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from busdev_cli.invocation import Execute, Invocation


class Command(NamedTuple):
    module: str
    summary: str
    # A user's definition of the same name wins, so that a new command breaks no repository; `@name` forces ours.
    yields: bool = True
    # It honours --check, or changes nothing anyway.
    checks: bool = False
    # It runs steps, so -m may reach a commit.
    commits: bool = False


COMMANDS = {
    "init": Command("init", "Create AGENTS.md and a Makefile in a new module", yields=False, checks=True),
    "adopt": Command("adopt", "Set up the quality checks in an existing project"),
    "check": Command("check", "Run the quality checks", checks=True),
    "loop": Command("loop", "Repeat steps until PLAN.md is done and the checks pass", checks=True, commits=True),
    "retry": Command("retry", "Run steps; on failure run others and try again", False, checks=True, commits=True),
    "each": Command("each", "Run a command in every module of a superproject", False, checks=True, commits=True),
    "runs": Command("runs", "Show past runs, their steps and their changes", checks=True),
    "undo": Command("undo", "Take back the file changes of a run"),
    "status": Command("status", "Show the project at a glance", checks=True),
    "task": Command("task", "Create, check and verify tasks"),
    "task run": Command("task_run", "Take tasks through the task flow"),
    "feature": Command("feature", "Create features and record their reviews"),
    "feature advance": Command("feature_advance", "Carry out a feature's next directive"),
    "milestone": Command("milestone", "Group features into milestones"),
    "milestone run": Command("milestone_run", "Start the ready features of a milestone"),
    "flow": Command("flow", "Run, continue and inspect flows"),
    "lifecycle": Command("lifecycle", "The small steps that the built-in flows are made of"),
    "drive": Command("drive", "Advance the project by one step, unattended"),
    "drive schedule": Command("drive_schedule", "Print a cron, systemd or launchd entry for `drive`"),
    "list": Command("list", "Show every token that can run here", yields=False, checks=True),
    "context": Command("context", "Show the variables that prompts and scripts get", yields=False, checks=True),
    "pipeline": Command("pipeline", "Define, remove and list pipelines", yields=False),
    "pipeline preview": Command("pipeline_preview", "Show the steps that tokens would run", False, checks=True),
    "action": Command("action", "Define, generate, remove and list prompt actions", yields=False),
    "script": Command("script", "Define, generate, remove and list script actions", yields=False),
    "set": Command("set", "Store a preference", yields=False),
    "unset": Command("unset", "Remove a preference"),
    "config": Command("config", "Show each effective setting and its source", checks=True),
    "doctor": Command("doctor", "Check git, the runtimes, definitions and settings", checks=True),
    "completion": Command("completion", "Print the shell completion script"),
}


def load(name: str) -> ModuleType:
    """The module of a command."""
    return import_module(f"{__name__}.{COMMANDS[name].module}")


def call(name: str, words: list[str], inv: Invocation, execute: Execute) -> int:
    """Run the command `name` with which `words` begin."""
    module, args = load(name), words[len(name.split()) :]
    if not hasattr(module, "app"):
        return int(module.run(inv, [word for word in args if word != "--"]) or 0)
    from busdev_cli.commands.parsing import invoke

    return invoke(module.app, name, args, inv, execute)


def help_of(name: str, words: list[str]) -> str:
    """The help of the command, or of its subcommand, with which `words` begin."""
    module = load(name)
    if not hasattr(module, "app"):
        return str(module.HELP).rstrip()
    from busdev_cli.commands.parsing import usage

    text = usage(module.app, name, words[len(name.split()) :])
    more = [f"  bus-dev {other}  {found.summary}" for other, found in COMMANDS.items() if other.startswith(name + " ")]
    return "\n".join([text, "", "See also:", *more]) if more and len(words) == 1 else text
