"""`--help`, of the program and of each command."""

from __future__ import annotations

from collections.abc import Mapping

from busdev_agentbridge import runtime_names
from busdev_cli.command_table import COMMANDS, DAILY, declared_command, load, named_command, subcommands
from busdev_runner import DECLARED
from busdev_tokens import BUILTIN_PIPELINES, OPERATIONS

FLAGS = {
    "-C, --chdir DIR": "Work in DIR",
    "--check": "Validate the tokens and run nothing",
    "--agent NAME": f"{', '.join(runtime_names())}, or an executor",
    "--model NAME": "The model (default: auto)",
    "--timeout TIME": "Limit for each agent step, such as 90s or 1h30m (default: 60m; 0: none)",
    "--sandbox MODE": "auto, require or off (default: auto). It lowers no project's require",
    "--wait": "When every executor's quota is spent, sleep until the first reset",
    "-m, --message TEXT": "The message of the commit step, instead of an agent's",
    "-f, --format FORMAT": "text or json (also --json)",
    "-o, --output FILE": "Write the result to FILE",
    "-q, --quiet": "Print errors only",
    "-v, --verbose": "Print more, including the agent's own diagnostics",
    "--color WHEN": "auto, always or never (also --no-color)",
    "-V, --version": "Print the version",
    "-h, --help": "Print this, or a command's help",
    "--": "What follows is not a flag",
}
_USAGE = """\
Run coding agents on a repository, under rules that are checked.

Usage: bus-dev [FLAGS] TOKEN...      run steps, pipelines and actions in order
       bus-dev [FLAGS] COMMAND ...

Example:
  bus-dev do "Add a --dry-run flag"
  bus-dev plan work stage commit"""
_MORE = """\
A repository (.bus/dev) and your preferences may define more pipelines, prompt actions and script actions.
See them with `bus-dev list`, `bus-dev pipeline list`, `bus-dev action list` and `bus-dev script list`."""


def help_of(words: list[str]) -> str:
    """The help of the command, the group of commands or the built-in token with which `words` begin."""
    if (entry := named_command(words)) is None:
        return _overview(words[0] if words else None)
    more = subcommands(entry)
    if name := declared_command(words):
        from busdev_cli.parsing import usage

        return f"{usage(name)}\n\n{_table('Commands', more)}" if more and name == entry else usage(name)
    example = DECLARED[load(entry)[0]].examples[0]
    about = f"Usage: bus-dev {entry} COMMAND ...\n\n  {COMMANDS[entry].summary}."
    return f"{about}\n\n{_table('Commands', more)}\n\nExample:\n  {example}"


def _overview(token: str | None) -> str:
    """The help of a built-in token, or else of the whole program."""
    pipelines = {name: f"{one.description} ({' '.join(one.steps)})" for name, one in BUILTIN_PIPELINES.items()}
    name = (token or "").removeprefix("@")
    if about := {**OPERATIONS, **pipelines}.get(name):
        usage = f"Usage: bus-dev [FLAGS] {name} [TOKEN...]\n\n  {about}\n\nExample:\n  bus-dev --agent codex {name}"
        return f"{usage}\n\n{_table('Flags', FLAGS)}"
    commands = {name: command.summary for name, command in COMMANDS.items() if " " not in name and command.listed}
    daily = {name: commands.pop(name) for name in DAILY}
    tables = {"Every day": daily, "Steps": OPERATIONS, "Pipelines": pipelines, "Commands": commands, "Flags": FLAGS}
    return "\n\n".join([_USAGE, *(_table(title, rows) for title, rows in tables.items()), _MORE])


def _table(title: str, rows: Mapping[str, str]) -> str:
    width = max(map(len, rows))
    return "\n".join([f"{title}:", *(f"  {name:<{width}}  {text}" for name, text in rows.items())])
