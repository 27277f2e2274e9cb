"""Lists of what can be run, which go on past a broken definition."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from busdev_tokens.builtin import BUILTIN_PIPELINES, OPERATIONS
from busdev_tokens.definitions import Definition, Definitions, disabled
from busdev_tokens.errors import TokenError
from busdev_tokens.expansion import Expander
from busdev_tokens.folder import FOLDER
from busdev_tokens.names import GRAMMAR, is_name, quoted
from busdev_tokens.scripts import SCRIPT_SUFFIXES


@dataclass(frozen=True)
class Entry:
    """A token that can be run. `source` is `builtin`, a path in the repository, or a preference key."""

    name: str
    type: Literal["operation", "pipeline", "action prompt", "action script"]
    source: str
    steps: tuple[str, ...]
    description: str


@dataclass(frozen=True)
class Listing:
    """The tokens, the definitions that are broken (`warnings`), and those that are skipped (`notes`)."""

    entries: tuple[Entry, ...]
    warnings: tuple[TokenError, ...]
    notes: tuple[TokenError, ...]


@dataclass(frozen=True)
class ScriptEntry:
    """A script action, its variants, and whether this platform's variant is there and may run."""

    name: str
    variants: tuple[str, ...]
    status: Literal["enabled", "disabled", "other-platform"]


def list_tokens(definitions: Definitions) -> Listing:
    """Built-ins first, then the user's definitions by name."""
    expander = Expander(definitions)
    entries: list[Entry] = []
    warnings: list[TokenError] = []
    notes: list[TokenError] = []
    overridden: set[str] = set()
    for name in definitions.names():
        notes += _passed_over(definitions, name)
        try:
            if definition := definitions.resolve(name):
                entries.append(_entry(definitions, expander, definition))
                overridden.add(name)
        except TokenError as error:
            overridden.add(name)
            warnings.append(TokenError(f'"{name}" cannot run: {error}', error.hint))
    builtin = [Entry(name, "operation", "builtin", (name,), text) for name, text in OPERATIONS.items()]
    builtin += [
        Entry(f"@{name}" if name in overridden else name, "pipeline", "builtin", pipeline.steps, pipeline.description)
        for name, pipeline in BUILTIN_PIPELINES.items()
    ]
    return Listing((*builtin, *entries), tuple(warnings), tuple(notes))


def list_scripts(definitions: Definitions) -> Iterator[ScriptEntry]:
    """Every script action by name, whether or not it can run here."""
    for name in definitions.stems(*SCRIPT_SUFFIXES):
        if is_name(name) and name not in OPERATIONS:
            script = definitions.script(name)
            if script is None:
                yield ScriptEntry(name, definitions.variants(name), "other-platform")
            else:
                yield ScriptEntry(
                    name, definitions.variants(name), "enabled" if definitions.enabled(script) else "disabled"
                )


def _entry(definitions: Definitions, expander: Expander, definition: Definition) -> Entry:
    name, source = definition.name, definition.source
    if definition.kind == "prompt":
        first_line = definitions.prompt(definition).strip().partition("\n")[0][:100]
        summary = "".join(char if char.isprintable() else " " for char in first_line)
        return Entry(name, "action prompt", source, (name,), summary.strip())
    if definition.kind == "script":
        definitions.command(definition)
        return Entry(name, "action script", source, (name,), f"variants: {' '.join(definitions.variants(name))}")
    return Entry(name, "pipeline", source, tuple(step.name for step in expander.steps_of(definition)), "")


def _passed_over(definitions: Definitions, name: str) -> Iterator[TokenError]:
    found = definitions.named(name)
    for definition in found:
        if name in OPERATIONS:
            yield TokenError(f'{definition.source} is ignored: "{name}" is a built-in operation', "rename it")
        elif not is_name(name):
            yield TokenError(f"{quoted(definition.source)} is ignored: its name is not valid", GRAMMAR)
        elif definition.kind == "script" and not definitions.enabled(definition):
            yield disabled(definition)
    if not found and is_name(name):
        source = f"{FOLDER}/{name}{definitions.variants(name)[0]}"
        yield TokenError(f"{source} is for another platform", f"`bus-dev script set {name}` adds one for this")
