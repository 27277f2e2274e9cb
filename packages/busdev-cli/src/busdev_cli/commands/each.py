"""`each`."""

import io
import shlex
from collections.abc import Sequence
from typing import Annotated

import typer

from busdev_cli.commands import COMMANDS
from busdev_cli.commands.parsing import PASS_ON, example, executor, invocation, new_app
from busdev_cli.errors import PAUSED, Failure, Paused, UsageError
from busdev_cli.invocation import Invocation
from busdev_cli.module import require_module
from busdev_cli.preflight import report_passed
from busdev_cli.services import superproject
from busdev_cli.services.definitions import catalog
from busdev_cli.services.superproject import Child
from busdev_cli.text import listed, plural
from busdev_cli.views.each import print_results
from busdev_cli.workflows.each import preflight, run_each
from busdev_cli.workflows.pool import Result

app = new_app()
_EXAMPLES = example(
    "bus-dev each stage commit",
    "bus-dev each -j 8 --keep-going --skip docs retry -f fix-tests test",
    "bus-dev each --list --json",
)


@app.command(context_settings=PASS_ON, epilog=_EXAMPLES)
def each(
    ctx: typer.Context,
    words: Annotated[list[str] | None, typer.Argument(metavar="TOKEN...", help="Steps, or any command.")] = None,
    skip: Annotated[list[str] | None, typer.Option(metavar="MODULE,...", help="Leave these out.")] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="MODULE,...", help="Only these.")] = None,
    changed: Annotated[bool, typer.Option("--changed", help="Only those with uncommitted changes.")] = False,
    jobs: Annotated[int, typer.Option("--jobs", "-j", min=1, metavar="N", help="Run N side by side.")] = 1,
    keep_going: Annotated[bool, typer.Option("--keep-going", help="Go on after a module fails.")] = False,
    list_only: Annotated[bool, typer.Option("--list", help="Print the modules, and run nothing.")] = False,
) -> None:
    """Run a command line in every module of a superproject: `bus` first, then the others by path.

    The steps are checked in all modules before any runs; --check stops there. Options go before the first token.
    """
    inv, words = invocation(ctx), words or []
    _check_words(words, list_only, [flag for option in ctx.command.params for flag in option.opts])
    children = superproject.select(superproject.discover(require_module(inv)), skip=skip or (), only=only or ())
    if changed and not (children := superproject.with_changes(inv, children)):
        inv.note("no module has uncommitted changes")
    names = [child.name for child in children]
    if list_only:
        _print_names(inv, names)
        return
    stepping = [child for child in children if inv.options.check or _runs_steps(inv, child, words)]
    preflight(inv, executor(ctx), stepping, words)
    if inv.options.check:
        report_passed(inv, f" in {plural(len(children), 'module')}")
        return
    outputs = {name: io.StringIO() for name in names if inv.json}
    results = run_each(inv, executor(ctx), children, words, workers=jobs, keep_going=keep_going, outputs=outputs)
    # From steps, 3 is a script's own exit code.
    paused = [
        one.name for child, one in zip(children, results, strict=True) if one.code == PAUSED and child not in stepping
    ]
    print_results(inv, results, paused, {name: output.getvalue() for name, output in outputs.items()})
    inv.cancel.check()
    _conclude([result for result in results if result.name not in paused], paused)


def _conclude(results: Sequence[Result], paused: Sequence[str]) -> None:
    hints = [f"`bus-dev -C {shlex.quote(paused[0])} flow status` shows what it waits for"] if paused else []
    if 0 < len(left := ",".join(result.name for result in results if result.code != 0)) < 200:
        hints.append(f"`--only {shlex.quote(left)}` runs those that did not finish")
    if failed := [result for result in results if result.code]:
        raise Failure(f"failed in {listed(result.name for result in failed)}", "; ".join(hints), code=failed[0].code)
    if paused:
        raise Paused(f"a flow waits in {listed(paused)}", "; ".join(hints))


def _check_words(words: Sequence[str], list_only: bool, options: Sequence[str]) -> None:
    if words and words[0].startswith("-"):
        raise UsageError(f"{words[0]} is not an option of `each`", "`bus-dev each --help` shows them")
    if words and (words[0] not in COMMANDS or words[0] in ("retry", "loop", "check")):
        for flag in (word.partition("=")[0] if word.startswith("--") else word[:2] for word in words):
            if flag.startswith("-") and flag in options:
                raise UsageError(f"{flag} is an option of `each`", f'put it before "{words[0]}"')
    if list_only and words:
        raise UsageError("`each --list` runs nothing, so it takes no token", "leave out one or the other")
    if not list_only and not words:
        raise UsageError("`each` needs a token or a command", "for example `bus-dev each stage commit`")


def _print_names(inv: Invocation, names: Sequence[str]) -> None:
    if inv.json:
        inv.out_json(names)
    elif names:
        inv.out("\n".join(names))


def _runs_steps(inv: Invocation, child: Child, words: Sequence[str]) -> bool:
    """Other commands have nothing to check beforehand, and those that only report would run twice."""
    name = words[0].removeprefix("@")
    command = COMMANDS.get(name)
    if command is None or (command.commits and command.checks) or name in ("check", "init"):
        return True
    return command.yields and catalog(inv, require_module(child.entered(inv))).defines(words[0])
