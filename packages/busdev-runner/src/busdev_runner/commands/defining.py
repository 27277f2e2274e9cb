"""Writing and removing the files of `.bus/dev`, under the lock."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from busdev_runner.commands.preflight import prepare
from busdev_runner.errors import Failure, UsageError, exit_code
from busdev_runner.project.definitions import catalog, variables
from busdev_runner.runs.locking import locked
from busdev_runner.workspace import Workspace
from busdev_tokens import SCRIPT_PLATFORMS, Catalog, validate_name

_PLATFORM_OF = {suffixes[0]: platform for platform, suffixes in SCRIPT_PLATFORMS.items() if len(suffixes) == 1}


@contextmanager
def changing(workspace: Workspace, name: str) -> Iterator[Catalog]:
    """The module's catalog, while no run can be reading it."""
    validate_name(name)
    with locked(workspace.host, workspace.env, workspace.repo, f"changing the definition of {name}"):
        yield catalog(workspace)


def report_written(workspace: Workspace, paths: Sequence[Path]) -> None:
    workspace.note(f"wrote {' and '.join(str(path.relative_to(workspace.root)) for path in paths)}")


def try_out(workspace: Workspace, name: str) -> None:
    """Warn if a new definition cannot run. It is no error: what it needs may come next, or be in other repositories."""
    try:
        if workspace.is_module:
            prepare(workspace, [name], only_check=True)
        else:
            catalog(workspace).expand([name])
    except Exception as error:
        if exit_code(error) is None:
            raise
        workspace.warn(f'"{name}" cannot run here yet: {error}', getattr(error, "hint", None))


def set_from_stdin(workspace: Workspace, name: str, suffixes: Sequence[str]) -> None:

    # Before the user types, and the lock only after, so that a slow typist holds up no run.
    catalog(workspace).check_free(name, suffixes[0])
    content = workspace.host.read_input().encode(errors="surrogateescape")
    with changing(workspace, name) as tokens:
        report_written(workspace, [tokens.write(name, suffix, content) for suffix in suffixes])
    if suffixes[0] in (".txt", ".sh"):
        try_out(workspace, name)


def unset(workspace: Workspace, name: str, suffixes: Sequence[str]) -> None:
    with changing(workspace, name) as tokens:
        for suffix in suffixes:
            file = f".bus/dev/{name}{suffix}"
            workspace.note(f"removed {file}" if tokens.remove(name, suffix) else f"there is no {file}")


def generate(workspace: Workspace, name: str, suffixes: Sequence[str], instruction: str) -> None:
    """An agent with no tools drafts each file; we write them once all are good, as a run that `undo` can take back."""
    from busdev_runner.agents.prompting import builtin_prompt
    from busdev_runner.agents.working import ask_agent
    from busdev_runner.step import open_step

    tokens = catalog(workspace)
    tokens.check_free(name, suffixes[0])
    if not instruction.strip():
        raise UsageError("the instruction is empty", "say what the action should do")
    kind = "action" if suffixes[0] == ".txt" else "script"
    with workspace.run(f"{kind} generate {name}") as run, open_step(run, "generate") as step:
        tokens.check_free(name, suffixes[0])  # We may have waited for the lock.
        files = "\n".join(sorted(path.name for path in workspace.root.iterdir() if not path.name.startswith("."))[:200])
        material = {"NAME": name, "INSTRUCTION": instruction, "FILES": files}
        drafts = {}
        for suffix in suffixes:
            prompt = builtin_prompt(
                step, f"generate-{kind}", reference=False, PLATFORM=_PLATFORM_OF.get(suffix), **material
            )
            drafts[suffix] = _usable(ask_agent(step, prompt), suffix, variables(step.workspace))
        step.watch(workspace.repo, workspace.scope)
        paths = [tokens.write(name, suffix, text.encode(errors="replace")) for suffix, text in drafts.items()]
        step.touched()
        report_written(workspace, paths)
        workspace.note("read it before you run it")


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
