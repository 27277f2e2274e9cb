"""`each`."""

import io
from collections.abc import Sequence
from typing import Annotated

import typer

from busdev_cli.commands import COMMANDS
from busdev_cli.commands.parsing import PASS_ON, example, executor, invocation, new_app
from busdev_cli.errors import Failure, UsageError
from busdev_cli.invocation import Invocation
from busdev_cli.module import require_module
from busdev_cli.services import superproject
from busdev_cli.services.definitions import catalog
from busdev_cli.services.superproject import Child
from busdev_cli.text import listed, plural
from busdev_cli.views.each import print_results
from busdev_cli.workflows.each import preflight, run_each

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
    _check_words(words, list_only)
    children = superproject.select(superproject.discover(require_module(inv)), skip=skip or (), only=only or ())
    if changed and not (children := superproject.with_changes(inv, children)):
        inv.note("no module has uncommitted changes")
    names = [child.name for child in children]
    if list_only:
        _print_names(inv, names)
        return
    preflight(inv, executor(ctx), [one for one in children if inv.options.check or _runs_steps(inv, one, words)], words)
    if inv.options.check:
        inv.note(f"check passed in {plural(len(children), 'module')}")
        return
    outputs = {name: io.StringIO() for name in names if inv.json}
    results = run_each(inv, executor(ctx), children, words, workers=jobs, keep_going=keep_going, outputs=outputs)
    print_results(inv, results, {name: output.getvalue() for name, output in outputs.items()})
    inv.cancel.check()
    if failed := [result for result in results if result.code]:
        left = ",".join(result.name for result in results if result.code != 0)
        hint = f"`--only {left}` runs those that did not finish" if len(left) < 200 else None
        raise Failure(f"failed in {listed(result.name for result in failed)}", hint, code=failed[0].code)


def _check_words(words: Sequence[str], list_only: bool) -> None:
    if words and words[0].startswith("-"):
        raise UsageError(f"{words[0]} is not an option of `each`", "`bus-dev each --help` shows them")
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
