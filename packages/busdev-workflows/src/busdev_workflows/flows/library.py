"""The flows that a module can run: the built-in ones, and its own in `.bus/dev/flows`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

import busdev_flow as engine
from busdev_agentbridge import TIERS
from busdev_runner import StepResult, UsageError, Workspace, did_you_mean, exit_code, read_text
from busdev_runner.project import catalog, variables
from busdev_runner.settings import read_yaml
from busdev_workflows.flows.run_line import parse_line
from busdev_workflows.flows.states.prompting import check_prompt

FOLDER = ".bus/dev/flows"
_BUILTIN = Path(__file__).parent / "builtin"
_DEPTH_LIMIT = 8
_DECLARATIONS = ("takes_task", "changes_features", "session")
# Beside the module's variables, every flow has these.
OWN_VARIABLES = ("RUN", "FLOW_DIR")


def flow_files(workspace: Workspace, *, parts: bool = False) -> dict[str, Path]:
    """By name. `parts` are the small built-in flows that other flows and the driver run."""
    found = [*(_BUILTIN.glob("parts/*.yml") if parts else ()), *_BUILTIN.glob("*.yml")]
    found += (workspace.root / FOLDER).glob("*.yml") if workspace.is_module else ()
    return dict(sorted({path.stem: path for path in found}.items()))


def source_of(path: Path) -> str:
    return "builtin" if _BUILTIN in path.parents else f"{FOLDER}/{path.name}"


def find_flow(workspace: Workspace, name: str) -> Path:
    files = flow_files(replace(workspace, is_module=False) if name.startswith("@") else workspace, parts=True)
    path = files.get(name.removeprefix("@"))
    # A file that was meant to override a built-in flow may add a gate to it.
    if workspace.is_module and (path is None or _BUILTIN in path.parents):
        for file in (workspace.root / FOLDER).glob("*"):
            if file.name.lower() in (f"{name.lower()}.yml", f"{name.lower()}.yaml"):
                raise UsageError(f'{source_of(file)} is not read as the flow "{name}"', f"rename it to {name}.yml")
    if path is None:
        hint = did_you_mean(name, list(files), "`bus-dev flow list` shows them all")
        raise UsageError(f'there is no flow "{name}"', hint)
    if workspace.is_module and _BUILTIN not in path.parents and workspace.root not in path.resolve().parents:
        raise UsageError(f"{source_of(path)} is a link to outside the repository", "copy the file in")
    return path


def read_flow(workspace: Workspace, name: str) -> engine.Flow:
    path = find_flow(workspace, name)
    flow = _load(path, read_text(path))
    overridden = flow_files(replace(workspace, is_module=False), parts=True).get(name)
    if overridden in (None, path):
        return flow
    # It stands in for a built-in flow, so what that declares holds unless it says otherwise.
    builtin = read_flow(workspace, f"@{name}")
    unsaid = {key: getattr(builtin, key) for key in _DECLARATIONS if key not in flow.model_fields_set}
    return flow.model_copy(update={key: variable for key, variable in unsaid.items() if variable in flow.vars})


@lru_cache(maxsize=32)
def _load(path: Path, _text: str | None) -> engine.Flow:
    """A run asks for its flow many times. The text is here so that an edited file is read again."""
    return engine.load_flow(read_yaml(path, numbers=False), source_of(path))


def require_depth(outer_flows: int) -> None:
    if outer_flows > _DEPTH_LIMIT:
        raise UsageError(f"flows are nested past the limit of {_DEPTH_LIMIT}", "look for a flow that runs itself")


def valid_flow(workspace: Workspace, name: str, callers: tuple[str, ...] = ()) -> engine.Flow:
    """The flow, if nothing can be found wrong with it or with the flows that it names."""
    if name in callers:
        raise UsageError(f"flows run each other in a circle: {' -> '.join([*callers, name])}", "remove one call")
    require_depth(len(callers))
    flow = read_flow(workspace, name)
    known = [*variables(workspace), *OWN_VARIABLES]
    found = engine.problems(flow, known)
    known += [*flow.vars, *(save.var for state in flow.states.values() for save in state.save if save.var)]
    for label, state in flow.states.items() if not found else ():
        try:
            found += [f"state {label}: {text}" for text in _of_state(workspace, state, known, (*callers, name))]
        except Exception as error:
            if exit_code(error) is None:
                raise
            hint = getattr(error, "hint", None)
            found.append(f"state {label}: {error}" + (f" ({hint})" if hint else ""))
    if found:
        raise UsageError(
            f"flow {name} is not valid: {'; '.join(found)}", f"fix {source_of(find_flow(workspace, name))}"
        )
    return flow


def _of_state(workspace: Workspace, state: engine.State, known: list[str], callers: tuple[str, ...]) -> Iterator[str]:
    if state.tier and state.tier not in TIERS:
        yield f'"{state.tier}" is not one of the tiers {", ".join(TIERS)}'
    for save in state.save:
        if save.of and (len(save.of.split(maxsplit=1)) != 2 or save.of.split()[0] not in ("task", "feature")):
            yield '`of` should be "task ID" or "feature ID"'
    if state.agent:
        check_prompt(workspace, state.agent, known)
    if state.run:
        # Only the words before the first flag or variable can be judged now.
        call = parse_line(workspace, state.run)
        words = call.words if call else engine.words_of(state.run)
        words = list(takewhile(lambda word: not word.startswith("-") and "{{" not in word, words))
        tokens = catalog(workspace)
        cli = workspace.host.command_line
        are_tokens = (
            call.name == "tokens" if call else words and (tokens.defines(words[0]) or not (cli and cli.knows(words)))
        )
        if words and are_tokens:
            for step in tokens.expand(words).steps:
                if step.kind == "script":
                    tokens.script_command(step)
        elif call and call.name == "flow run" and words:
            valid_flow(workspace, words[0], callers)


def flow_problems(workspace: Workspace, names: Iterable[str]) -> dict[str, StepResult]:
    """What is wrong with each of these flows, if anything."""
    found = {}
    for name in names:
        try:
            valid_flow(workspace, name)
            found[name] = StepResult()
        except Exception as error:
            found[name] = StepResult.of_error(error)
    return found
