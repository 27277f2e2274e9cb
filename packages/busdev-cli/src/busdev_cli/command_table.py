"""The table of commands. Each has a module in `commands/`, which is loaded only when it is used.

A module has a typer `app` (see `parsing`). One that must start faster than typer loads has no options,
and has `HELP` and `run(inv, args)` instead.
"""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from itertools import takewhile
from types import ModuleType
from typing import NamedTuple

from busdev_cli.invocation import Invocation
from busdev_runner.flags import Line, Takes, Value
from busdev_runner.result import StepResult


class Command(NamedTuple):
    module: str
    summary: str
    # A user's definition of the same name wins, so that a new command breaks no repository; `@name` forces ours.
    yields: bool = True
    # It honours --check, or changes nothing anyway.
    checks: bool = False
    # It runs steps, so -m may reach a commit.
    commits: bool = False


# `--help` shows these first.
DAILY = ("do", "status", "accept", "revise", "reject", "logs", "stop")
COMMANDS = {
    "do": Command("changes.do", "Turn a sentence into a checked and reviewed branch"),
    "accept": Command("changes.accept", "Land that branch, or say yes at a gate"),
    "revise": Command("changes.revise", "Have the same agent change its work"),
    "reject": Command("changes.reject", "Drop the work, or revert it if it has landed"),
    "logs": Command("changes.logs", "Show what a run did, or follow it", checks=True),
    "stop": Command("changes.stop", "End a live run, so that it can go on later"),
    "ui": Command("changes.ui", "Follow and review the work in a browser"),
    "init": Command("setup.init", "Create AGENTS.md and a Makefile in a new module", yields=False, checks=True),
    "adopt": Command("setup.adopt", "Set up the quality checks in an existing project"),
    "check": Command("steps.check", "Run the quality checks", checks=True),
    "loop": Command("steps.loop", "Repeat steps until PLAN.md is done and the checks pass", checks=True, commits=True),
    "retry": Command("steps.retry", "Run steps; on failure run others and try again", False, checks=True, commits=True),
    "each": Command("steps.each", "Run a command in every module of a superproject", False, checks=True, commits=True),
    "publish": Command("changes.publish", "Run the publish script again for a delivered branch"),
    "runs": Command("changes.runs", "Show past runs, their steps and their changes", checks=True),
    "undo": Command("changes.undo", "Take back the file changes of a run"),
    "status": Command("changes.status", "Show what is running, and what waits for you", checks=True),
    "task": Command("tasks.task", "Create, check and verify tasks"),
    "task run": Command("tasks.task_run", "Take tasks through the task flow"),
    "feature": Command("tasks.feature", "Create features and record their reviews"),
    "feature advance": Command("tasks.feature_advance", "Carry out a feature's next directive"),
    "milestone": Command("tasks.milestone", "Group features into milestones"),
    "milestone run": Command("tasks.milestone_run", "Start the ready features of a milestone"),
    "flow": Command("tasks.flow", "Run, continue and inspect flows"),
    "lifecycle": Command("tasks.lifecycle", "The small steps that the built-in flows are made of"),
    "drive": Command("tasks.drive", "Advance the project by one step, unattended"),
    "drive schedule": Command("tasks.drive_schedule", "Print a cron, systemd or launchd entry for `drive`"),
    "report": Command("changes.report", "Show what landed, waits, failed and was spent", checks=True),
    "list": Command("steps.list", "Show every token that can run here", yields=False, checks=True),
    "context": Command("steps.context", "Show the variables that prompts and scripts get", yields=False, checks=True),
    "pipeline": Command("steps.pipeline", "Define, remove and list pipelines", yields=False),
    "pipeline preview": Command("steps.pipeline_preview", "Show the steps that tokens would run", False, checks=True),
    "action": Command("steps.action", "Define, generate, remove and list prompt actions", yields=False),
    "script": Command("steps.script", "Define, generate, remove and list script actions", yields=False),
    "set": Command("setup.set", "Store a preference", yields=False),
    "unset": Command("setup.unset", "Remove a preference"),
    "config": Command("setup.config", "Show each effective setting and its source", checks=True),
    "doctor": Command("setup.doctor", "Check git, the runtimes, definitions and settings", checks=True),
    "completion": Command("setup.completion", "Print the shell completion script"),
}


def load(name: str) -> ModuleType:
    """The module of a command."""
    return import_module(f"busdev_cli.commands.{COMMANDS[name].module}")


def command_names() -> list[str]:
    return [name for name in COMMANDS if " " not in name]


def named_command(words: list[str]) -> str | None:
    """The command that the first one or two words name. A flow's variable names none."""
    typed = list(takewhile(lambda word: not isinstance(word, Value), words[:2]))
    names = (name.removeprefix("@") for name in (" ".join(typed), *typed[:1]))
    return next((name for name in names if name in COMMANDS), None)


def own_flags(words: list[str]) -> dict[str, Takes]:
    """The flags of the command or subcommand with which `words` begin."""
    if (name := named_command(words)) is None:
        return {}
    if name == "each" and words[1:]:
        return own_flags(words[1:])
    if not hasattr(module := load(name), "app"):
        return {}
    from busdev_cli.parsing import flags_of

    return flags_of(module.app, words[len(name.split()) :])


def call(name: str, line: Line, inv: Invocation) -> StepResult | None:
    """Run the command `name` with which the line begins."""
    module, length = load(name), len(name.split())
    rest = Line(line.words[length:], [flag._replace(place=flag.place - length) for flag in line.flags])
    if not hasattr(module, "app"):
        module.run(inv, rest.words)
        return None
    from busdev_cli.parsing import invoke

    if name == "each":
        inv = replace(inv, inner=Line(rest.words, [flag for flag in rest.flags if flag.place]))
        rest = Line(list(map(Value, rest.words)), [flag for flag in rest.flags if not flag.place])
    return invoke(module.app, name, rest, inv)


def help_of(name: str, words: list[str]) -> str:
    """The help of the command, or of its subcommand, with which `words` begin."""
    module = load(name)
    if not hasattr(module, "app"):
        return str(module.HELP).rstrip()
    from busdev_cli.parsing import usage

    text = usage(module.app, name, words[len(name.split()) :])
    more = [f"  bus-dev {other}  {found.summary}" for other, found in COMMANDS.items() if other.startswith(name + " ")]
    return "\n".join([text, "", "See also:", *more]) if more and len(words) == 1 else text
