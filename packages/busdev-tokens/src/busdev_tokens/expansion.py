"""From tokens to steps: expand every pipeline, then merge repeats."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from busdev_tokens.builtin import BUILTIN_PIPELINES, OPERATIONS
from busdev_tokens.definitions import Definition, Definitions
from busdev_tokens.errors import TokenError
from busdev_tokens.names import validate_token
from busdev_tokens.pipelines import MAX_STEPS
from busdev_tokens.unknown import unknown_token

MAX_DEPTH = 32


@dataclass(frozen=True)
class Step:
    """One thing to run. `path` is the file of a prompt or script."""

    name: str
    kind: Literal["operation", "prompt", "script"]
    path: Path | None = None


@dataclass(frozen=True)
class Expansion:
    """The steps to run, and a note for each merge that could surprise the user."""

    steps: tuple[Step, ...]
    notes: tuple[str, ...]


class _Flat(NamedTuple):
    steps: Sequence[Step]
    depth: int = 0


class Expander:
    """Expands tokens, reading each definition once however often it is named."""

    def __init__(self, definitions: Definitions, commands: Collection[str] = ()) -> None:
        self._definitions = definitions
        self._commands = commands
        self._done: dict[Definition, _Flat] = {}
        self._line: list[str] = []

    def expand(self, tokens: Iterable[str]) -> Expansion:
        steps: list[Step] = []
        notes: list[str] = []
        typed: set[str] = set()
        previous = None
        total = 0
        self._line = list(tokens)
        for token in self._line:
            name = token.removeprefix("@")
            flat = self._token(token, ()).steps
            total += len(flat)
            _check_length(total, token)
            if name not in typed:
                steps += dict.fromkeys(flat)
                notes += [f'"{step}" is repeated in "{name}" and runs only the first time' for step in _apart(flat)]
            elif name != previous:
                notes.append(f'"{name}" is repeated and runs only the first time; a second command would run it again')
            if name in OPERATIONS:
                typed.add(name)
            previous = name
        if not steps:
            raise TokenError("there is no step to run", "name a step, or a pipeline that is not empty")
        return Expansion(tuple(steps), tuple(dict.fromkeys(notes)))

    def steps_of(self, definition: Definition) -> tuple[Step, ...]:
        """The normalized steps of one definition, which may have none."""
        return tuple(dict.fromkeys(self._definition(definition, ()).steps))

    def _token(self, token: str, trail: tuple[Definition, ...]) -> _Flat:
        if token.startswith("@"):
            validate_token(token)
        elif definition := self._definitions.resolve(token):
            return self._definition(definition, trail)
        name = token.removeprefix("@")
        if name in OPERATIONS:
            return _Flat([Step(name, "operation")])
        if name in BUILTIN_PIPELINES:
            return _Flat([Step(step, "operation") for step in BUILTIN_PIPELINES[name].steps])
        raise unknown_token(self._definitions, token, trail[-1].source if trail else None, self._commands, self._line)

    def _definition(self, definition: Definition, trail: tuple[Definition, ...]) -> _Flat:
        if definition in trail:
            raise _cycle([one.name for one in (*trail, definition)])
        if definition not in self._done:
            self._done[definition] = self._read(definition, trail)
        flat = self._done[definition]
        _check_depth(len(trail) + flat.depth, (*trail, definition)[0])
        return flat

    def _read(self, definition: Definition, trail: tuple[Definition, ...]) -> _Flat:
        if definition.kind == "prompt" or definition.kind == "script":
            self._definitions.folder.read(definition.file)  # refuses a link that escapes
            return _Flat([Step(definition.name, definition.kind, self._definitions.folder.path(definition.file))])
        trail = (*trail, definition)
        _check_depth(len(trail), trail[0])
        steps: list[Step] = []
        depth = 0
        for token in self._definitions.tokens(definition):
            flat = self._token(token, trail)
            steps += flat.steps
            depth = max(depth, flat.depth)
            _check_length(len(steps), trail[0].name)
        return _Flat(steps, depth + 1)


def _apart(steps: Sequence[Step]) -> list[str]:
    """The names that come again after another step: dropping those changes what happens."""
    seen: set[Step] = set()
    names = []
    for previous, step in zip((None, *steps), steps, strict=False):
        if step in seen and step != previous:
            names.append(step.name)
        seen.add(step)
    return names


def _check_length(length: int, token: str) -> None:
    if length > MAX_STEPS:
        raise TokenError(f'"{token}" takes the run over the limit of {MAX_STEPS:,} steps', "use fewer repeats")


def _check_depth(depth: int, top: Definition) -> None:
    if depth > MAX_DEPTH:
        raise TokenError(f'"{top.name}" nests pipelines deeper than the limit of {MAX_DEPTH}', "flatten some of them")


def _cycle(path: list[str]) -> TokenError:
    name = path[-1]
    hint = f'write "@{name}" for the built-in pipeline' if name in BUILTIN_PIPELINES else "remove one of these links"
    return TokenError(f"pipelines form a cycle: {' -> '.join(path)}", hint)
