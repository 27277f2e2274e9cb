"""Runs a script action. Scripts are the user's own: no contract, no remote guard."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Sequence
from typing import Literal

import busdev_agentbridge as bridge
from busdev_runner.definitions import catalog, variables
from busdev_runner.events import Output
from busdev_runner.host import Host
from busdev_runner.step_settings import StepSettings
from busdev_runner.workspace import MODULE_ROOT, Workspace


def run_script(
    workspace: Workspace,
    name: str,
    args: Sequence[str] = (),
    *,
    timeout: float | None = None,
    end_leftovers: bool = False,
    on_start: Callable[[bridge.ProcessRef], None] | None = None,
    defined_in: Workspace | None = None,
) -> bridge.Exit:
    """Run the script in the module's folder, on the host's streams. It may be `defined_in` another checkout."""
    tokens, host = catalog(defined_in or workspace), workspace.host
    result = bridge.supervise(
        [*tokens.script_command(tokens.script(name)), *args],
        cwd=workspace.root,
        env=script_environment(workspace, name),
        stdin=host.stdin,
        stdout=_as_events(host, "stdout") if host.stdout is None else host.stdout,
        stderr=_as_events(host, "stderr") if host.stderr is None else host.stderr,
        timeout=timeout,
        end_leftovers=end_leftovers,
        foreground=workspace.host.interactive,
        cancelled=workspace.cancel,
        on_start=on_start,
    )
    workspace.cancel.check()
    return result


def script_environment(workspace: Workspace, name: str) -> dict[str, str]:
    """All the variables that the script action `name` gets."""
    own = {key: setting.value for key, setting in StepSettings(workspace, name, builtin=False).environment().items()}
    return {
        **workspace.env,
        **own,
        **variables(workspace),
        "PWD": str(workspace.root),
        MODULE_ROOT: str(workspace.root),
    }


def _as_events(host: Host, stream: Literal["stdout", "stderr"]) -> Callable[[bytes], None]:
    decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode

    def send(data: bytes) -> None:
        host.on_event(Output(decode(data), stream))

    return send
