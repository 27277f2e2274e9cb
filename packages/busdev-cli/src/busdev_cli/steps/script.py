"""A script action: the user's own script from `.bus/dev`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from busdev_cli.errors import Failure
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.definitions import catalog
from busdev_cli.settings.values import seconds

if TYPE_CHECKING:
    from busdev_cli.steps.context import StepContext


def validate(inv: Invocation, module: Module, name: str) -> None:
    tokens = catalog(inv, module)
    tokens.script_command(tokens.script(name))


def run(step: StepContext) -> None:
    from busdev_cli.services.scripts import run_script

    inv = step.inv
    if step.setback:
        log = step.record.file("streams", ".failure.log")
        log.write_bytes(step.setback.output.encode(errors="replace"))
        inv = inv.with_env(BUS_DEV_FAILURE_LOG=str(log))
    # A script may be a server or a long build: only a limit given for this very command binds it.
    timeout = seconds(inv.options.timeout or "0", "--timeout") or None
    result = run_script(inv, step.module, step.name, timeout=timeout, on_start=step.record.started)
    if result.timed_out:
        raise Failure(f"{step.name} timed out after {inv.options.timeout}", "allow more time with --timeout")
    if result.code:
        raise Failure(f"{step.name} exited with code {result.code}", code=result.code)
