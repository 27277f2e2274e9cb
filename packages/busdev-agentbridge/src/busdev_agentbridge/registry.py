"""The runtimes that installed packages register. `--help` imports this, so it loads almost nothing."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import sys

from .errors import AgentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .session import Runtime

_GROUP = "[busdev.runtimes]"
# These are listed first, looked for first, and suggested when none is installed.
MAIN_RUNTIMES = ("claude", "codex", "cursor", "gemini")


@functools.cache
def _entry_points() -> dict[str, str]:
    # Importing importlib.metadata alone would nearly double the time of `bus-dev --help`.
    found: dict[str, str] = {}
    for folder in sys.path:
        with contextlib.suppress(OSError):
            for name in sorted(os.listdir(folder or ".")):
                if name.endswith((".dist-info", ".egg-info")):
                    found = _declared(os.path.join(folder, name, "entry_points.txt")) | found
    return found


def _declared(path: str) -> dict[str, str]:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            section = file.read().partition(_GROUP)[2].partition("\n[")[0]
    except OSError:
        return {}
    pairs = (line.partition("=") for line in section.splitlines())
    return {name.strip().lower(): target.strip() for name, equals, target in pairs if equals}


def runtime_names() -> tuple[str, ...]:
    """List the registered runtimes, the main ones and their variants first."""
    return tuple(sorted(_entry_points(), key=lambda name: (name.partition(":")[0] not in MAIN_RUNTIMES, name)))


def check_name(name: str, source: str | None = None) -> None:
    """An unknown name is a usage error that names its source."""
    if name in _entry_points():
        return
    import difflib

    names = runtime_names()
    guess = "".join(f'did you mean "{near}"? ' for near in difflib.get_close_matches(name.lower(), names, n=1))
    origin = f" (from {source})" if source else ""
    hint = f"{guess}the runtimes are {', '.join(names)}" if names else "none is registered: install bus-dev again"
    raise AgentError(f'"{name}"{origin} is not an agent runtime', hint, usage=True)


def runtime_named(name: str) -> Runtime:
    """Load a runtime."""
    from .session import Runtime

    check_name(name)
    module, _, attribute = _entry_points()[name].partition(":")
    hint = f"upgrade or uninstall the package that holds {module}"
    try:
        runtime = getattr(importlib.import_module(module), attribute)
    except Exception as error:  # Someone else's code, which may raise anything.
        raise AgentError(f"cannot load the {name} runtime: {type(error).__name__}: {error}", hint) from error
    if isinstance(runtime, type) or not isinstance(runtime, Runtime):
        raise AgentError(f"cannot load the {name} runtime: {attribute} is not an instance of Runtime", hint)
    return runtime


def loadable_runtimes() -> dict[str, Runtime]:
    """Load every runtime. A broken one stops only those who ask for it by name."""
    loaded = {}
    for name in runtime_names():
        with contextlib.suppress(AgentError):
            loaded[name] = runtime_named(name)
    return loaded
