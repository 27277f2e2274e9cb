"""From a command line to a command, or to a run of tokens."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from busdev_cli.argv import split
from busdev_cli.commands import COMMANDS, Command, call, help_of
from busdev_cli.errors import Failure, UsageError, exit_code
from busdev_cli.invocation import Invocation
from busdev_cli.streams import writer

VERSION = "0.1.0"
_HELP = ("help", "@help")


def execute(argv: list[str], inv: Invocation) -> int:
    """Run a command line on top of the flags that `inv` has, report any error, and give the exit code."""
    try:
        options, words = split(argv, inv.options)
        inv = replace(inv, options=options)
        if options.version and not options.help:
            inv.out(f"bus-dev {VERSION}")
            return 0
        if options.help:
            return _help(inv, words)
        with _redirected(_moved(inv)) as ready:
            return _dispatch(ready, words)
    except Exception as error:
        if (code := exit_code(error)) is None:
            raise
        inv.error(error)
        return code


def _named(words: list[str]) -> tuple[str, Command] | None:
    """The command that the first one or two words name."""
    for name in (" ".join(words[:2]), *words[:1]):
        if command := COMMANDS.get(name.removeprefix("@")):
            return name.removeprefix("@"), command
    return None


def _help(inv: Invocation, words: list[str]) -> int:
    from busdev_cli.commands.overview import overview

    words = words[1:] if words and words[0] in _HELP else words
    named = _named(words)
    inv.out(help_of(named[0], words) if named else overview(words[0] if words else None))
    return 0


def _dispatch(inv: Invocation, words: list[str]) -> int:
    from busdev_gitops import clean_environment

    if not words:
        raise UsageError("no step or command was given", "`bus-dev --help` shows them; `bus-dev cycle` runs every step")
    # Under a Git hook, GIT_DIR would aim every child at the hook's repository.
    inv = replace(inv, env=clean_environment(inv.env))
    if words[0] in _HELP and not _user_defines(inv, words[0]):
        return _help(inv, words)
    named = _named(words)
    if named is None or named[0] != "each":  # Each module has executors of its own.
        _validate_flags(inv)
    if inv.options.format == "mermaid" and not (named and named[0] == "flow" and words[1:2] == ["show"]):
        raise UsageError("only `flow show` has --format mermaid", "use text or json")
    if named is None or (named[1].yields and _user_defines(inv, words[0])):
        from busdev_cli.runner import run_tokens

        return run_tokens(inv, words, commands=[name for name in COMMANDS if " " not in name])
    name, command = named
    if inv.options.check and not command.checks:
        raise UsageError(f"`{name}` has no --check", "leave the flag out to run it")
    if inv.options.message is not None and not command.commits:
        raise UsageError(f"`{name}` takes no -m", "-m is the message of the commit step")
    return call(name, words, inv, execute)


def _validate_flags(inv: Invocation) -> None:
    """A wrong value is bad usage even where no agent starts."""
    if not (inv.options.agent or inv.options.timeout):
        return
    from busdev_cli.module import find_module
    from busdev_cli.services.executors import named_executor
    from busdev_cli.settings.project import Project, read_project
    from busdev_cli.settings.step import Setting
    from busdev_cli.settings.values import SELECTORS, seconds

    seconds(inv.options.timeout or "0", "--timeout")
    if inv.options.agent and inv.options.agent not in SELECTORS:
        module = find_module(inv)
        named_executor(read_project(module.root) if module else Project(), Setting("--agent", inv.options.agent))


def _user_defines(inv: Invocation, word: str) -> bool:
    from busdev_cli.module import find_module
    from busdev_cli.services.definitions import catalog
    from busdev_tokens import Catalog

    if word.startswith("@"):
        return False
    try:
        module = find_module(inv)
        # The files first: with broken preferences, our `undo` must not run in place of the repository's.
        return Catalog(module.root if module else None, {}).defines(word) or catalog(inv, None).defines(word)
    except Exception as error:
        if exit_code(error) is None:
            raise
        return False  # Git or the preferences are broken: `doctor` must still run.


def _moved(inv: Invocation) -> Invocation:
    if inv.options.chdir is None:
        return inv
    folder = (inv.cwd / inv.options.chdir).resolve()
    if not folder.is_dir():
        raise Failure(f"cannot change to {inv.options.chdir}: it is not a folder", "check the path after -C")
    return replace(inv, cwd=folder, options=replace(inv.options, chdir=None))


@contextmanager
def _redirected(inv: Invocation) -> Iterator[Invocation]:
    output = inv.options.output
    inv = replace(inv, options=replace(inv.options, output=None))
    if inv.options.quiet:
        yield replace(inv, stdout=writer(len))
    elif output is None:
        yield inv
    else:
        try:
            file = (inv.cwd / output).open("w", encoding="utf-8", errors="surrogateescape")
        except OSError as error:
            raise Failure(f"cannot write {output}: {str(error.strerror).lower()}", "check the path after -o") from None
        with file:
            yield replace(inv, stdout=file)
