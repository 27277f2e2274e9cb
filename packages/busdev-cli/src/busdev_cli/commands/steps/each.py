"""`each`."""

import io
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from busdev_cli.argv import parse
from busdev_cli.command_table import COMMANDS
from busdev_cli.invocation import Invocation
from busdev_runner import (
    PAUSED,
    Failure,
    Line,
    Paused,
    StepResult,
    UsageError,
    Word,
    Workspace,
    command,
    listed,
    looks_like_flag,
    options_of,
    plural,
    switch,
)
from busdev_runner.commands import check_each, run_each
from busdev_runner.project import Child, catalog, superproject

if TYPE_CHECKING:
    from busdev_runner import JobResult


_EXAMPLES = (
    "bus-dev each stage commit",
    "bus-dev each -j 8 --keep-going --skip docs retry -f fix-tests test",
    "bus-dev each --list --json",
)


@command("each", *_EXAMPLES)
def each(
    inv: Invocation,
    words: Annotated[list[str] | None, Word("TOKEN...", "Steps, or any command.")] = None,
    *,
    skip: Annotated[list[str] | None, Word("MODULE,...", "Leave these out.")] = None,
    only: Annotated[list[str] | None, Word("MODULE,...", "Only these.")] = None,
    changed: Annotated[bool, switch("Only those with uncommitted changes.")] = False,
    jobs: Annotated[int, Word("N", "Run N side by side.", flags=("--jobs", "-j"), least=1)] = 1,
    keep_going: Annotated[bool, switch("Go on after a module fails.")] = False,
    list_only: Annotated[bool, switch("Print the modules, and run nothing.", "--list")] = False,
) -> None:
    """Run a command line in every module of a superproject: `bus` first, then the others by path.

    The steps are checked in all modules before any runs; --check stops there. Options go before the first token.
    """
    flags, line = inv.flags, inv.inner or Line([], [])
    if not line.flags:  # Those after a `--` are still among the words.
        flags, line = parse(line.words, flags)
    inner = replace(inv, flags=flags)
    _check_words(line.words, list_only, list(options_of(each)))
    top, words = inv.workspace(), line.words
    children = superproject.select(superproject.discover(top), skip=skip or (), only=only or ())
    if changed and not (children := superproject.with_changes(top, children)):
        inv.note("no module has uncommitted changes")
    names = [child.name for child in children]
    if list_only:
        inv.show(StepResult(text="\n".join(names), data=names))
        return
    stepping = [child for child in children if inv.flags.check or _runs_steps(top, child, words)]
    checking = replace(inv, flags=flags._replace(check=True))
    check_each(top, stepping, lambda module: inv.execute(line, checking.entering(module)))
    if inv.flags.check:
        inv.report_passed(f" in {plural(len(children), 'module')}")
        return
    from busdev_cli.views.each import print_results

    values = [flag.value or "" for flag in line.flags]
    if "-" in values or (words[0].removeprefix("@") in ("action", "script") and words[1:2] == ["set"]):
        inv.host.read_input()  # Now, where Ctrl-C can break it. Every module then gets the same.
    outputs = {name: io.StringIO() for name in names if inv.json}

    by_root = {child.root: outputs[child.name] for child in children if inv.json}

    def work(module: Workspace) -> StepResult:
        there = inner.entering(module)
        return inv.execute(line, there.with_results_to(by_root[module.cwd].write) if inv.json else there)

    tokens = {*words, *(token for value in values for token in value.split(","))}
    results = run_each(top, children, work, tokens=tokens, workers=jobs, keep_going=keep_going)
    paused = [one.name for one in results if one.result and (one.result.status, one.exit_code) == ("paused", PAUSED)]
    print_results(inv, results, paused, {name: output.getvalue() for name, output in outputs.items()})
    inv.cancel.check()
    _conclude([result for result in results if result.name not in paused], paused)


def _conclude(results: "Sequence[JobResult]", paused: Sequence[str]) -> None:
    hints = [f"`bus-dev -C {shlex.quote(paused[0])} flow status` shows what it waits for"] if paused else []
    if 0 < len(left := ",".join(result.name for result in results if result.exit_code != 0)) < 200:
        hints.append(f"`--only {shlex.quote(left)}` runs those that did not finish")
    if failed := [result for result in results if result.exit_code]:
        raise Failure(
            f"failed in {listed(result.name for result in failed)}", "; ".join(hints), code=failed[0].exit_code
        )
    if paused:
        raise Paused(f"a flow waits in {listed(paused)}", "; ".join(hints))


def _check_words(words: Sequence[str], list_only: bool, options: Sequence[str]) -> None:
    if words and words[0].startswith("-"):
        raise UsageError(f"{words[0]} is not an option of `each`", "`bus-dev each --help` shows them")
    sets_variable = list(words[:2]) == ["set", "env-for"]  # Its value may well be -j4.
    for word in () if sets_variable else filter(looks_like_flag, words):
        for flag in (flag for flag in options if flag.startswith("-") and word.startswith(flag)):
            raise UsageError(f"{flag} is an option of `each`", f'put it before "{words[0]}"')
    if list_only and words:
        raise UsageError("`each --list` runs nothing, so it takes no token", "leave out one or the other")
    if not list_only and not words:
        raise UsageError("`each` needs a token or a command", "for example `bus-dev each stage commit`")


def _runs_steps(top: Workspace, child: Child, words: Sequence[str]) -> bool:
    """Other commands have nothing to check beforehand, and those that only report would run twice."""
    name = words[0].removeprefix("@")
    command = COMMANDS.get(name)
    if command is None or (command.commits and command.checks) or name in ("check", "init"):
        return True
    return command.yields and catalog(top.module_at(child.root, run_git=False)).defines(words[0])
