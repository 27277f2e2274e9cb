"""Writing and removing the files of `.bus/dev`, under the lock."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from busdev_cli.errors import Failure, UsageError, exit_code
from busdev_cli.files import SIZE_LIMIT
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module, require_module
from busdev_cli.preflight import prepare
from busdev_cli.services.definitions import catalog
from busdev_cli.services.locking import locked
from busdev_tokens import SCRIPT_PLATFORMS, Catalog, validate_name

_PLATFORM_OF = {suffixes[0]: platform for platform, suffixes in SCRIPT_PLATFORMS.items() if len(suffixes) == 1}


@contextmanager
def changing(inv: Invocation, module: Module, name: str) -> Iterator[Catalog]:
    """The module's catalog, while no run can be reading it."""
    validate_name(name)
    with locked(inv, module.repo, f"changing the definition of {name}"):
        yield catalog(inv, module)


def report_written(inv: Invocation, module: Module, paths: Sequence[Path]) -> None:
    inv.note(f"wrote {' and '.join(str(path.relative_to(module.root)) for path in paths)}")


def try_out(inv: Invocation, module: Module | None, name: str) -> None:
    """Warn if a new definition cannot run. It is no error: what it needs may come next, or be in other repositories."""
    try:
        if module:
            prepare(replace(inv, options=replace(inv.options, check=True)), module, [name])
        else:
            catalog(inv, None).expand([name])
    except Exception as error:
        if exit_code(error) is None:
            raise
        inv.warn(f'"{name}" cannot run here yet: {error}', getattr(error, "hint", None))


def read_stdin(inv: Invocation) -> str:
    """The content of a definition, or enough of it to be refused as too large."""
    if inv.stdin.isatty():
        inv.note("reading standard input; end it with Ctrl-D")
    with inv.cancel.at_once():
        return inv.stdin.read(SIZE_LIMIT + 1)


def set_from_stdin(inv: Invocation, name: str, suffixes: Sequence[str]) -> None:
    module = require_module(inv)
    # Before the user types, and the lock only after, so that a slow typist holds up no run.
    catalog(inv, module).check_free(name, suffixes[0])
    content = read_stdin(inv).encode(errors="surrogateescape")
    with changing(inv, module, name) as tokens:
        report_written(inv, module, [tokens.write(name, suffix, content) for suffix in suffixes])
    if suffixes[0] in (".txt", ".sh"):
        try_out(inv, module, name)


def unset(inv: Invocation, name: str, suffixes: Sequence[str]) -> None:
    with changing(inv, require_module(inv), name) as tokens:
        for suffix in suffixes:
            file = f".bus/dev/{name}{suffix}"
            inv.note(f"removed {file}" if tokens.remove(name, suffix) else f"there is no {file}")


def generate(inv: Invocation, name: str, suffixes: Sequence[str], instruction: str) -> None:
    """An agent with no tools drafts each file; we write them once all are good, as a run that `undo` can take back."""
    from busdev_cli.runner import open_run, open_step

    module = require_module(inv)
    tokens = catalog(inv, module)
    tokens.check_free(name, suffixes[0])
    if not instruction.strip():
        raise UsageError("the instruction is empty", "say what the action should do")
    kind = "action" if suffixes[0] == ".txt" else "script"
    with open_run(inv, module, f"{kind} generate {name}") as run, open_step(run, "generate") as step:
        tokens.check_free(name, suffixes[0])  # We may have waited for the lock.
        files = "\n".join(sorted(path.name for path in module.root.iterdir() if not path.name.startswith("."))[:200])
        material = {"NAME": name, "INSTRUCTION": instruction, "FILES": files}
        drafts = {}
        for suffix in suffixes:
            prompt = step.prompt(f"generate-{kind}", reference=False, PLATFORM=_PLATFORM_OF.get(suffix), **material)
            drafts[suffix] = _usable(step.ask(prompt), suffix, step.variables())
        step.watch(module.repo, module.scope)
        paths = [tokens.write(name, suffix, text.encode(errors="replace")) for suffix, text in drafts.items()]
        step.touched()
        report_written(inv, module, paths)
        inv.note("read it before you run it")


def _usable(answer: str, suffix: str, variables: Mapping[str, str]) -> str:
    from busdev_prompts import PromptError, render, unfence

    hint = "nothing was written; `bus-dev runs show` names the agent's full output"
    if not (text := unfence(answer)):
        raise Failure("the agent's answer is empty", hint)
    if suffix == ".txt":
        try:
            render(text, variables, source="the agent's answer")
        except PromptError as error:
            raise Failure(str(error), hint) from None
    return text
