"""Runs a script action. Scripts are the user's own: no contract, no remote guard."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Sequence
from typing import TextIO

import busdev_agentbridge as bridge
from busdev_cli.invocation import Invocation
from busdev_cli.module import MODULE_ROOT, Module
from busdev_cli.services.definitions import catalog, variables
from busdev_cli.settings.step import StepSettings
from busdev_cli.streams import descriptor, send


def run_script(
    inv: Invocation,
    module: Module,
    name: str,
    args: Sequence[str] = (),
    *,
    timeout: float | None = None,
    end_leftovers: bool = False,
    on_start: Callable[[bridge.ProcessRef], None] | None = None,
) -> bridge.Exit:
    """Run the script in the module's folder, on the invocation's streams."""
    tokens = catalog(inv, module)
    own = StepSettings(inv, module, name, builtin=False).environment()
    env = {**inv.env, **{key: setting.value for key, setting in own.items()}, **variables(inv, module)}
    result = bridge.supervise(
        [*tokens.script_command(tokens.script(name)), *args],
        cwd=module.root,
        env={**env, "PWD": str(module.root), MODULE_ROOT: str(module.root)},
        stdin=descriptor(inv.stdin),
        stdout=_sink(inv.stdout),
        stderr=_sink(inv.stderr),
        timeout=timeout,
        end_leftovers=end_leftovers,
        foreground=inv.interactive,
        cancelled=inv.cancel,
        on_start=on_start,
    )
    inv.cancel.check()
    return result


def _sink(stream: TextIO) -> int | Callable[[bytes], None]:
    if (inherited := descriptor(stream)) is not None:
        return inherited
    decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode
    return lambda data: send(stream, decode(data))
