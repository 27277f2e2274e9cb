"""From a command line to a command, or to a run of tokens."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import TYPE_CHECKING

from busdev_cli.argv import parse
from busdev_cli.command_table import COMMANDS, command_names, declared_command, named_command, subcommands
from busdev_cli.flags import Flags
from busdev_cli.invocation import Invocation
from busdev_runner import DECLARED, Failure, Line, StepResult, UsageError, Value, did_you_mean, parameters_of

if TYPE_CHECKING:
    from busdev_runner import Workspace

VERSION = "0.1.0"
_HELP = ("help", "@help")


def execute(line: Sequence[str] | Line, inv: Invocation) -> StepResult:
    """Run a command line on top of the flags that `inv` has, and report what came of it."""
    try:
        if not isinstance(line, Line):
            flags, line = parse(line, inv.flags)
            _refuse_sandbox_in_flow(inv, flags.sandbox)
            inv = replace(inv, flags=flags)
        if inv.flags.help:
            return _help(inv, line.words)
        if inv.flags.version:
            return inv.report(StepResult(text=f"bus-dev {VERSION}"))
        with _redirected(_moved(inv)) as ready:
            return ready.show(_work_of(ready, line)() or StepResult())
    except Exception as error:
        return inv.report_error(error)


def _refuse_sandbox_in_flow(inv: Invocation, mode: str | None) -> None:
    """The flag is the person's choice, which a project's flow may not overrule."""
    if inv.given and inv.given.outer and mode != inv.flags.sandbox:
        raise UsageError("a flow's line cannot have --sandbox", "give the flag to the command that starts the flow")


def _help(inv: Invocation, words: list[str]) -> StepResult:
    from busdev_cli.help import help_of

    return inv.report(StepResult(text=help_of(words[1:] if words and words[0] in _HELP else words)))


def _work_of(inv: Invocation, line: Line) -> Callable[[], StepResult | None]:
    """What a line asks for, if its global flags fit."""
    if not (words := line.words):
        raise UsageError("no step or command was given", "`bus-dev --help` shows them; `bus-dev cycle` runs every step")
    if words[0] in _HELP and not isinstance(words[0], Value) and not _user_defines(inv, words[0]):
        return partial(_help, inv, words)
    name = named_command(words)
    if name != "each":  # Each module has executors of its own.
        _validate_flags(inv)
    if inv.flags.format == "mermaid" and not (name == "flow" and words[1:2] == ["show"]):
        raise UsageError("only `flow show` has --format mermaid", "use text or json")
    if inv.flags.format == "markdown" and name not in ("report", "verify", "each"):
        raise UsageError("only `report` and `verify` have --format markdown", "use text or json")
    if inv.flags.format == "github" and name != "verify":
        raise UsageError("only `verify` has --format github", "use text or json")
    if name is None or (COMMANDS[name].yields and _user_defines(inv, words[0])):
        return partial(_run_tokens, inv, [*words, *(flag.name for flag in line.flags)])
    if inv.flags.check and not COMMANDS[name].checks:
        raise UsageError(f"`{name}` has no --check", "leave the flag out to run it")
    if inv.flags.message is not None and not COMMANDS[name].commits:
        raise UsageError(f"`{name}` takes no -m", "-m is the message of the commit step")
    return _bound(inv, line, _command_of(name, words))


def _command_of(entry: str, words: list[str]) -> str:
    name = declared_command(words)
    known = subcommands(entry)
    if name and not (name == entry and known and words[1:]):
        return name
    hint = f"`bus-dev {entry} --help` shows how to use it"
    if not words[1:]:
        raise UsageError(f"`{entry}` needs one of the commands {', '.join(known)}", hint)
    if isinstance(words[1], Value):
        raise UsageError(f'"{words[1]}" is a value, so it cannot name a command of `{entry}`', "write the command out")
    raise UsageError(f'`{entry}` has no command "{words[1]}"', did_you_mean(words[1], list(known), hint))


def _bound(inv: Invocation, line: Line, name: str) -> Callable[[], StepResult | None]:
    function = DECLARED[name].function
    length = len(name.split())
    rest = Line(line.words[length:], [flag._replace(place=flag.place - length) for flag in line.flags])
    # The commands that take any words and no flag must start faster than typer loads.
    if [one.kind.name for one in parameters_of(function)] == ["VAR_POSITIONAL"]:
        return partial(function, inv, *rest.words)
    from busdev_cli.parsing import bind

    if name == "each":
        inv = replace(inv, inner=Line(rest.words, [flag for flag in rest.flags if flag.place]))
        rest = Line(list(map(Value, rest.words)), [flag for flag in rest.flags if not flag.place])
    return bind(name, rest, inv.for_one_result if "workspace" in signature(function).parameters else lambda: inv)


def run_in_flow(words: list[str], workspace: Workspace) -> StepResult:
    """A flow's `run:` line that names no step."""
    options = workspace.options
    flags = Flags(
        agent=options.agent, model=options.model, timeout=options.timeout, wait=options.wait, sandbox=options.sandbox
    )
    return execute(words, Invocation(workspace.cwd, workspace.env, workspace.host, flags, execute, given=workspace))


def is_command(words: list[str]) -> bool:
    entry = named_command(words)
    return entry is not None and bool(not words[1:] or _command_of(entry, words))


def _run_tokens(inv: Invocation, tokens: list[str]) -> StepResult:
    from busdev_runner import run_steps
    from busdev_runner.commands import prepare

    workspace = inv.find_workspace()
    steps = prepare(workspace, tokens, only_check=inv.flags.check, suggest=command_names())
    if inv.flags.check:
        inv.report_passed(f": {' '.join(step.name for step in steps)}")
    else:
        with workspace.run(" ".join(tokens)) as run:
            run_steps(run, steps)
    return StepResult()


def _validate_flags(inv: Invocation) -> None:
    """A wrong value is bad usage even where no agent starts."""
    if inv.flags.agent or inv.flags.timeout:
        from busdev_runner.agents import validate_options

        validate_options(inv.find_workspace(run_git=False))


def _user_defines(inv: Invocation, word: str) -> bool:
    from busdev_runner.project import defines

    return defines(inv.find_workspace(run_git=False), word)


def _moved(inv: Invocation) -> Invocation:
    if inv.flags.chdir is None:
        return inv
    folder = (inv.cwd / inv.flags.chdir).resolve()
    if not folder.is_dir():
        raise Failure(f"cannot change to {inv.flags.chdir}: it is not a folder", "check the path after -C")
    return replace(inv, cwd=folder, flags=inv.flags._replace(chdir=None))


@contextmanager
def _redirected(inv: Invocation) -> Iterator[Invocation]:
    output = inv.flags.output
    inv = replace(inv, flags=inv.flags._replace(output=None))
    if inv.flags.quiet:
        from busdev_cli.quiet import OnlyErrors

        yield replace(inv, host=replace(inv.host, on_event=OnlyErrors(inv.host.on_event), stdout=None))
    elif output is None:
        yield inv
    else:
        try:
            # Unbuffered, since scripts write to its descriptor too.
            file = (inv.cwd / output).open("wb", buffering=0)
        except OSError as error:
            raise Failure(f"cannot write {output}: {str(error.strerror).lower()}", "check the path after -o") from None
        with file:
            inv = inv.with_results_to(lambda text: file.write(text.encode(errors="surrogateescape")))
            yield replace(inv, host=replace(inv.host, stdout=file.fileno()))
