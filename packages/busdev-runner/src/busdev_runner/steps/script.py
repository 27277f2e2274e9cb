"""A script action: the user's own script from `.bus/dev`."""

from __future__ import annotations

from busdev_runner.definitions import catalog
from busdev_runner.errors import Failure
from busdev_runner.settings.values import seconds
from busdev_runner.step import Step, StepContext
from busdev_runner.text import Tail
from busdev_runner.workspace import Workspace


def validate(workspace: Workspace, name: str) -> None:
    tokens = catalog(workspace)
    tokens.script_command(tokens.script(name))


def run(step: StepContext) -> None:
    from busdev_runner.checks import check_names
    from busdev_runner.installing import keeping_hooks
    from busdev_runner.scripts import run_script, sandbox_for

    workspace = step.workspace
    if step.failure:
        log = step.file("streams", ".failure.log")
        log.write_bytes(step.failure.output.encode(errors="replace"))
        workspace = workspace.with_env(BUS_DEV_FAILURE_LOG=str(log))
    # A script may be a server or a long build: only a limit given for this very command binds it.
    timeout = seconds(workspace.options.timeout or "0", "--timeout") or None
    # Where bus-dev waits for a check's result, as in `retry`, a test runner must not find a terminal and keep watching.
    if workspace.host.stdout is None and workspace.host.can_ask and step.name in check_names(workspace):
        workspace = workspace.with_host(workspace.host.without_input())
    # A check that a flow names is run on an agent's work. What a person types is that person's own business.
    sandbox = sandbox_for(workspace, step.name) if workspace.outer and step.name in check_names(workspace) else None
    tail = Tail()
    if sandbox:
        workspace = workspace.with_host(workspace.host.copying_to(tail).without_input())
    with keeping_hooks(workspace):
        result = run_script(workspace, step.name, timeout=timeout, on_start=step.started, sandbox=sandbox)
    if sandbox:
        sandbox.report_refusals(tail.text if result.code else "")
    if result.timed_out:
        raise Failure(f"{step.name} timed out after {workspace.options.timeout}", "allow more time with --timeout")
    if result.code:
        raise Failure(f"{step.name} exited with code {result.code}", code=result.code)


STEP = Step(run, validate=validate)
