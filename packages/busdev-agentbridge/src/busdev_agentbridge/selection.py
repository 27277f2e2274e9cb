"""Find the installed runtimes, and choose one."""

from __future__ import annotations

import contextlib
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import AgentError, NoRuntime
from .registry import MAIN_RUNTIMES, check_name, loadable_runtimes, runtime_named, runtime_names
from .supervisor import supervise

_VERSION_TIMEOUT_SECONDS = 20
# `copilot` comes late, because it is also the name of an editor's installer and of a tool of AWS.
_SEARCH_ORDER = (*MAIN_RUNTIMES, "opencode", "qwen", "kimi", "copilot")


@dataclass(frozen=True)
class Selection:
    """The runtime to use, where that choice came from, and the choices that were skipped."""

    runtime: str
    source: str
    warnings: tuple[str, ...] = ()


def install_page(name: str) -> str:
    """Give the page that says how to install a runtime."""
    return runtime_named(name).install_page


def reports_cost(name: str) -> str:
    """Say when a runtime reports what a run has cost: "never", "live" or "at the end"."""
    return runtime_named(name).reports_cost


def tried_version(name: str) -> str | None:
    """Give the version of its program that a runtime was tried with."""
    return runtime_named(name).tried_version


def find_runtime(name: str, env: Mapping[str, str]) -> Path | None:
    """Look for a runtime's program on the PATH in `env`."""
    for executable in runtime_named(name).executables:
        found = shutil.which(executable, path=env.get("PATH", ""))
        # Other products install an `agent` too, and must not be handed a prompt.
        if found and (executable != "agent" or name in str(Path(found).resolve()).lower()):
            return Path(found).absolute()
    return None


def require_runtime(name: str, env: Mapping[str, str]) -> Path:
    """Find a runtime's program, or say where to get it."""
    if found := find_runtime(name, env):
        return found
    if not runtime_named(name).executables:
        raise AgentError(f"the {name} runtime has no program of its own", "name what starts the agent", usage=True)
    message = f"the {name} runtime is not installed: {runtime_named(name).executables[0]} is not on PATH"
    raise AgentError(message, f"install it from {install_page(name)}")


def runtime_version(name: str, env: Mapping[str, str]) -> str | None:
    """Ask a runtime for its version, which costs no tokens. None if it is missing or does not say."""
    printed = bytearray()
    with contextlib.suppress(AgentError):
        program = require_runtime(name, env)
        ended = supervise(
            [program, "--version"],
            cwd=program.parent,
            env=env,
            stdout=printed.extend,
            stderr=lambda _: None,
            timeout=_VERSION_TIMEOUT_SECONDS,
        )
        if ended.code == 0 and (version := re.search(rb"\d+\.\d[\w.+-]*", printed)):
            return version[0].decode()
    return None


def select_runtime(choices: Sequence[tuple[str, str]], env: Mapping[str, str]) -> Selection:
    """Take the first enabled one of `choices` (source, runtime), or else the first runtime found on PATH."""
    enabled, disabled = _listed("BUS_AGENT_ENABLE", env), _listed("BUS_AGENT_DISABLE", env)
    off = {name: "BUS_AGENT_ENABLE" for name in runtime_names() if enabled and name not in enabled}
    off |= dict.fromkeys(disabled, "BUS_AGENT_DISABLE")
    warnings: list[str] = []
    for source, name in choices:
        check_name(name, source)
        if name not in off:
            if runtime_named(name).executables:
                require_runtime(name, env)
            return Selection(name, source, tuple(warnings))
        warnings.append(f"{name} (from {source}) is disabled by {off[name]}; trying the next choice")
    for name in _candidates(_listed("BUS_AGENT_ORDER", env), enabled):
        if name not in off and find_runtime(name, env):
            return Selection(name, "first found on PATH", tuple(warnings))
    hint = "install one: " + ", ".join(f"{name} ({install_page(name)})" for name in MAIN_RUNTIMES)
    if held := [
        f"{name} (disabled by {off[name]})" for name in loadable_runtimes() if name in off and find_runtime(name, env)
    ]:
        raise NoRuntime("no enabled agent runtime was found on PATH", f"enable {' or '.join(held)}, or {hint}")
    raise NoRuntime("no agent runtime was found on PATH", hint)


def _candidates(first: Sequence[str], enabled: Sequence[str]) -> Iterator[str]:
    yield from (*first, *MAIN_RUNTIMES, *enabled, *_SEARCH_ORDER)
    # Those of other packages. A variant, such as `codex:local`, has to be asked for.
    yield from (name for name in loadable_runtimes() if ":" not in name)


def calling_agent(env: Mapping[str, str]) -> str | None:
    """Name the runtime whose shell has this environment, if any."""
    marks = {name: runtime.shell_marks[0] for name, runtime in loadable_runtimes().items() if runtime.shell_marks}
    return next((name for name, mark in marks.items() if env.get(mark)), None)


def calling_session(env: Mapping[str, str]) -> str | None:
    """Give the id of the session whose shell has this environment, if its runtime tells."""
    caller = calling_agent(env)
    return env.get(runtime_named(caller).session_variable or "") if caller else None


def _listed(variable: str, env: Mapping[str, str]) -> list[str]:
    names = env.get(variable, "").lower().replace(",", " ").split()
    for name in names:
        check_name(name, variable)
    return names
