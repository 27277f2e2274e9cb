"""`init`. It runs no git, so its steps have no snapshot and no record."""

from pathlib import Path
from typing import Annotated

import typer

from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.errors import UsageError
from busdev_cli.files import write_atomic
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.preflight import prepare, report_passed
from busdev_cli.runner import open_run, run_steps
from busdev_cli.services.definitions import catalog
from busdev_cli.services.locking import locked
from busdev_cli.text import listed
from busdev_prompts import LANGUAGES, scaffold
from busdev_tokens import BUILTIN_PIPELINES, OPERATIONS, Step

app = new_app()
_MAY_FOLLOW = ("plan", "spec", "work", "e2e")


@app.command(epilog=example("bus-dev init", "bus-dev init widgets --lang python spec plan work"))
def init(
    ctx: typer.Context,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[DIR] [TOKEN]...", help="The folder, then any steps.")
    ] = None,
    lang: Annotated[str, typer.Option(metavar="LANG", help=f"One of {', '.join(LANGUAGES)}.")] = "go",
) -> None:
    """Create AGENTS.md and a Makefile in DIR (default: here), where they are missing. No git command is run.

    Steps may follow: plan, spec, work, e2e, and pipelines of only those.
    """
    inv = invocation(ctx)
    target, tokens = _target_and_tokens(inv, words or [])
    module = Module(target, target.name, None)
    files = scaffold(lang.lower(), module.name)
    steps = _steps(inv, module, tokens) if tokens else ()
    if inv.options.check:
        report_passed(inv, f": {' '.join(['init', *(step.name for step in steps)])}")
        return
    target.mkdir(parents=True, exist_ok=True)
    with locked(inv, target, "init") as held:
        _create(inv, target, files)
        if steps:
            with open_run(held.inv, module, " ".join(["init", *tokens])) as run:
                run_steps(run, steps)


def _target_and_tokens(inv: Invocation, words: list[str]) -> tuple[Path, list[str]]:
    if not words or _is_token(inv, words[0]):
        return inv.cwd, words
    if not words[0].strip():
        raise UsageError("the folder to initialize has an empty name", "leave it out to use the working directory")
    target = inv.cwd / words[0]
    nearest = next(path for path in (target, *target.parents) if _taken(path))
    if not nearest.is_dir():
        raise UsageError(f"{nearest} exists and is not a folder", "name a folder, or one that does not exist yet")
    return target.resolve(), words[1:]


def _is_token(inv: Invocation, word: str) -> bool:
    built_in = word.startswith("@") or word in OPERATIONS or word in BUILTIN_PIPELINES
    return built_in or catalog(inv, Module(inv.cwd, inv.cwd.name, None)).defines(word)


def _steps(inv: Invocation, module: Module, tokens: list[str]) -> tuple[Step, ...]:
    names = dict.fromkeys(step.name for step in catalog(inv, module).expand(tokens).steps)
    if refused := [name for name in names if name not in _MAY_FOLLOW]:
        hint = f"only {', '.join(_MAY_FOLLOW)} can; a folder with a token's name is written ./NAME"
        raise UsageError(f"{listed(refused)} cannot follow init", hint)
    return prepare(inv, module, tokens)


def _create(inv: Invocation, target: Path, files: dict[str, str]) -> None:
    kept = [name for name in files if _taken(target / name)]
    for name, text in files.items():
        if name not in kept:
            write_atomic(target / name, text)
        inv.note(f"init: {'kept' if name in kept else 'created'} {target / name}")
    if inv.json:
        inv.out_json({"root": target, "created": [name for name in files if name not in kept], "kept": kept})


def _taken(path: Path) -> bool:
    return path.is_symlink() or path.exists()
