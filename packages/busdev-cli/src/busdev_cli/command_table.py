"""The table of commands. The modules that declare one are loaded only when it is used."""

from __future__ import annotations

from importlib import import_module
from itertools import takewhile
from typing import NamedTuple

from busdev_runner import DECLARED, Takes, Value, flags_of


class Entry(NamedTuple):
    """A command, or a group of them."""

    summary: str
    # The module that declares it. One that begins with a dot is in `commands/`.
    module: str
    # A user's definition of the same name wins, so that a new command breaks no repository; `@name` forces ours.
    yields: bool = True
    # It honours --check, or changes nothing anyway.
    checks: bool = False
    # It runs steps, so -m may reach a commit.
    commits: bool = False
    # `--help` names it.
    listed: bool = True


# `--help` shows these first.
DAILY = ("do", "verify", "ask", "status", "show", "diff", "try", "accept", "revise", "reject", "logs", "stop")
COMMANDS = {
    "do": Entry("Turn a sentence into a checked and reviewed branch", ".changes.do"),
    "verify": Entry("Judge anyone's work: what regressed, and what proves it", ".changes.verify"),
    "ask": Entry("Get an answer about the code, and no change", ".changes.ask"),
    "accept": Entry("Land that branch, or say yes at a gate", ".changes.accept"),
    "revise": Entry("Have the same agent change its work, or answer its question", ".changes.revise"),
    "reject": Entry("Drop the work, or revert it if it has landed", ".changes.reject"),
    "show": Entry("Show a change's summary, evidence and history", ".changes.show", checks=True),
    "diff": Entry("Print what `accept` would land", ".changes.diff", checks=True),
    "try": Entry("Get a checkout of a change, or run a script there", ".changes.trying"),
    "logs": Entry("Show what a run did, or follow it", ".changes.logs", checks=True),
    "stop": Entry("End a live run, so that it can go on later", "busdev_workflows.commands.stopping"),
    "ui": Entry("Follow and review the work in a browser", ".changes.ui"),
    "mcp": Entry("Serve verify and do to a coding agent, over MCP", ".changes.mcp"),
    "init": Entry("Create AGENTS.md and a Makefile in a new module", ".setup.init", yields=False, checks=True),
    "adopt": Entry("Set up the quality checks in an existing project", "busdev_runner.commands.adopt"),
    "check": Entry("Run the quality checks", ".steps.check", checks=True),
    "loop": Entry("Repeat steps until PLAN.md is done and the checks pass", ".steps.loop", checks=True, commits=True),
    "retry": Entry(
        "Run steps; on failure run others and try again", ".steps.retry", yields=False, checks=True, commits=True
    ),
    "each": Entry(
        "Run a command in every module of a superproject", ".steps.each", yields=False, checks=True, commits=True
    ),
    "publish": Entry("Run the publish script again for a delivered branch", "busdev_workflows.landing.publishing"),
    "runs": Entry("Show past runs, their steps and their changes", ".changes.runs", checks=True),
    "undo": Entry("Take back the file changes of a run", "busdev_runner.commands.undo"),
    "status": Entry("Show what is running, and what waits for you", ".changes.status", checks=True),
    "task": Entry("Create, check and verify tasks", "busdev_workflows.steps.task"),
    "task run": Entry("Take tasks through the task flow", "busdev_workflows.commands.flow_steps"),
    "feature": Entry("Create features and record their reviews", "busdev_workflows.steps.feature"),
    "feature advance": Entry("Carry out a feature's next directive", "busdev_driver.advancing"),
    "milestone": Entry("Group features into milestones", "busdev_workflows.steps.milestone"),
    "milestone run": Entry("Start the ready features of a milestone", "busdev_driver.advancing"),
    "flow": Entry("Run, continue and inspect flows", ".tasks.flow"),
    "flow run": Entry("Run a flow", "busdev_workflows.commands.flow_steps"),
    "lifecycle": Entry(
        "The small steps that the built-in flows are made of", "busdev_workflows.steps.lifecycle", listed=False
    ),
    "drive": Entry("Advance the project by one step, unattended", ".tasks.drive"),
    "drive schedule": Entry("Print a cron, systemd or launchd entry for `drive`", ".tasks.drive_schedule"),
    "report": Entry("Show what landed, waits, failed and was spent", ".changes.report", checks=True),
    "list": Entry("Show every token that can run here", ".steps.list", yields=False, checks=True),
    "context": Entry("Show the variables that prompts and scripts get", ".steps.context", yields=False, checks=True),
    "pipeline": Entry("Define, remove and list pipelines", ".steps.pipeline", yields=False),
    "pipeline preview": Entry(
        "Show the steps that tokens would run", ".steps.pipeline_preview", yields=False, checks=True
    ),
    "action": Entry("Define, generate, remove and list prompt actions", ".steps.action", yields=False),
    "script": Entry("Define, generate, remove and list script actions", ".steps.script", yields=False),
    "set": Entry("Store a preference", ".setup.set", yields=False),
    "unset": Entry("Remove a preference", ".setup.unset"),
    "config": Entry("Show each effective setting and its source", ".setup.config", checks=True),
    "doctor": Entry("Check git, the runtimes, definitions and settings", ".setup.doctor", checks=True),
    "completion": Entry("Print the shell completion script", ".setup.completion"),
}


def load(name: str) -> list[str]:
    """The names of the commands that an entry stands for."""
    import_module(COMMANDS[name].module, "busdev_cli.commands")
    return [declared for declared in DECLARED if named_command(declared.split()) == name]


def command_names() -> list[str]:
    return [name for name in COMMANDS if " " not in name]


def named_command(words: list[str]) -> str | None:
    """The entry that the first one or two words name."""
    return next((name for name in _names(words) if name in COMMANDS), None)


def declared_command(words: list[str]) -> str | None:
    """The command or subcommand with which the words begin."""
    entry = named_command(words)
    declared = load(entry) if entry else []
    return next((name for name in _names(words) if name in declared), None)


def _names(words: list[str]) -> list[str]:
    """The longer first. A flow's variable names no command."""
    typed = list(takewhile(lambda word: not isinstance(word, Value), words[:2]))
    return [name.removeprefix("@") for name in (" ".join(typed), *typed[:1])]


def subcommands(name: str) -> dict[str, str]:
    """The second words that may follow an entry's name, each with its summary."""
    own = {
        one: str(DECLARED[one].function.__doc__).partition("\n")[0] for one in load(name) if not DECLARED[one].hidden
    }
    summaries = own | {other: entry.summary for other, entry in COMMANDS.items()}
    return {one.removeprefix(f"{name} "): text for one, text in summaries.items() if one.startswith(f"{name} ")}


def own_flags(words: list[str]) -> dict[str, Takes]:
    """The flags of the command or subcommand with which `words` begin."""
    name = declared_command(words)
    if name == "each" and words[1:]:
        return own_flags(words[1:])
    return flags_of(DECLARED[name].function) if name else {}
