"""The flows that a module can run: the built-in ones, and its own in `.bus/dev/flows`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import busdev_flow as engine
from busdev_agentbridge import TIERS
from busdev_cli.errors import UsageError, did_you_mean, exit_code
from busdev_cli.invocation import Execute, Invocation
from busdev_cli.module import Module
from busdev_cli.services.definitions import catalog, variables
from busdev_cli.settings.yaml_file import read_yaml
from busdev_cli.workflows.flows.prompting import check_prompt

FOLDER = ".bus/dev/flows"
_BUILTIN = Path(__file__).parent / "builtin"
_DEPTH_LIMIT = 8
# Beside the module's variables, every flow has these.
OWN_VARIABLES = ("RUN", "FLOW_DIR")


class Cli(NamedTuple):
    """What flows need of the commands above them."""

    execute: Execute
    # Whether these words begin with a command. It raises for a subcommand that there is not.
    is_command: Callable[[list[str]], bool]


def flow_files(module: Module | None, *, parts: bool = False) -> dict[str, Path]:
    """By name. `parts` are the small built-in flows that other flows and the driver run."""
    found = [*(_BUILTIN.glob("parts/*.yml") if parts else ()), *_BUILTIN.glob("*.yml")]
    found += (module.root / FOLDER).glob("*.yml") if module else ()
    return dict(sorted({path.stem: path for path in found}.items()))


def source_of(path: Path) -> str:
    return "builtin" if _BUILTIN in path.parents else f"{FOLDER}/{path.name}"


def find_flow(module: Module | None, name: str) -> Path:
    files = flow_files(None if name.startswith("@") else module, parts=True)
    path = files.get(name.removeprefix("@"))
    # A file that was meant to override a built-in flow may add a gate to it.
    if module and (path is None or _BUILTIN in path.parents):
        for file in (module.root / FOLDER).glob("*"):
            if file.name.lower() in (f"{name.lower()}.yml", f"{name.lower()}.yaml"):
                raise UsageError(f'{source_of(file)} is not read as the flow "{name}"', f"rename it to {name}.yml")
    if path is None:
        hint = did_you_mean(name, list(files), "`bus-dev flow list` shows them all")
        raise UsageError(f'there is no flow "{name}"', hint)
    if module and _BUILTIN not in path.parents and module.root not in path.resolve().parents:
        raise UsageError(f"{source_of(path)} is a link to outside the repository", "copy the file in")
    return path


def read_flow(module: Module | None, name: str) -> engine.Flow:
    path = find_flow(module, name)
    return engine.load_flow(read_yaml(path, numbers=False), source_of(path))


def require_depth(outer_flows: int) -> None:
    if outer_flows > _DEPTH_LIMIT:
        raise UsageError(f"flows are nested past the limit of {_DEPTH_LIMIT}", "look for a flow that runs itself")


def valid_flow(inv: Invocation, module: Module, name: str, cli: Cli, callers: tuple[str, ...] = ()) -> engine.Flow:
    """The flow, if nothing can be found wrong with it or with the flows that it names."""
    if name in callers:
        raise UsageError(f"flows run each other in a circle: {' -> '.join([*callers, name])}", "remove one call")
    require_depth(len(callers))
    flow = read_flow(module, name)
    known = [*variables(inv, module), *OWN_VARIABLES]
    found = engine.problems(flow, known)
    known += [*flow.vars, *(save.var for state in flow.states.values() for save in state.save if save.var)]
    for label, state in flow.states.items() if not found else ():
        try:
            found += [f"state {label}: {text}" for text in _of_state(inv, module, state, known, cli, (*callers, name))]
        except Exception as error:
            if exit_code(error) is None:
                raise
            hint = getattr(error, "hint", None)
            found.append(f"state {label}: {error}" + (f" ({hint})" if hint else ""))
    if found:
        raise UsageError(f"flow {name} is not valid: {'; '.join(found)}", f"mend {source_of(find_flow(module, name))}")
    return flow


def _of_state(
    inv: Invocation, module: Module, state: engine.State, known: list[str], cli: Cli, callers: tuple[str, ...]
) -> Iterator[str]:
    if state.tier and state.tier not in TIERS:
        yield f'"{state.tier}" is not one of the tiers {", ".join(TIERS)}'
    for save in state.save:
        if save.of and (len(save.of.split(maxsplit=1)) != 2 or save.of.split()[0] not in ("task", "feature")):
            yield '`of` should be "task ID" or "feature ID"'
    if state.agent:
        check_prompt(inv, module, state.agent, known)
    if state.run:
        # Only the words before the first flag or variable can be judged now.
        words = engine.command_line(state.run, dict.fromkeys(known, "\0"))
        words = list(takewhile(lambda word: not word.startswith("-") and "\0" not in word, words))
        tokens = catalog(inv, module)
        if words and (tokens.defines(words[0]) or not cli.is_command(words)):
            for step in tokens.expand(words).steps:
                if step.kind == "script":
                    tokens.script_command(step)
        elif words[2:] and [words[0].removeprefix("@"), words[1]] == ["flow", "run"]:
            valid_flow(inv, module, words[2], cli, callers)
