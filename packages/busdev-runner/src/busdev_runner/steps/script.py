"""A script action: the user's own script from `.bus/dev`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import nullcontext

from busdev_runner.errors import Failure
from busdev_runner.project.definitions import catalog
from busdev_runner.settings.project import FILE
from busdev_runner.settings.values import seconds
from busdev_runner.step import Step, StepContext
from busdev_runner.text import Tail
from busdev_runner.workspace import Workspace


def validate(workspace: Workspace, name: str) -> None:
    tokens = catalog(workspace)
    tokens.script_command(tokens.script(name))


def run(step: StepContext) -> None:
    from busdev_runner.checks.after_agents import guarding_users_files
    from busdev_runner.checks.running import check_names
    from busdev_runner.project.installing import keeping_hooks
    from busdev_runner.scripts import run_script, sandbox_for

    workspace = step.workspace
    if step.failure:
        log = step.file("streams", ".failure.log")
        log.write_bytes(step.failure.output.encode(errors="replace"))
        workspace = workspace.with_env(BUS_DEV_FAILURE_LOG=str(log))
    # A script may be a server or a long build: only a limit given for this very command binds it.
    timeout = seconds(workspace.options.timeout or "0", "--timeout") or None
    is_check = step.name in check_names(workspace)
    # Where bus-dev waits for a check's result, as in `retry`, a test runner must not find a terminal and keep watching.
    if workspace.host.stdout is None and workspace.host.can_ask and is_check:
        workspace = workspace.with_host(workspace.host.without_input())
    # A flow's script may run an agent's code. What a person types is that person's own business.
    sandbox = None
    tail = Tail()
    if workspace.outer:
        commits = not is_check and _names_any(workspace, step.name, ["git", "bus-dev"])
        sandbox = sandbox_for(workspace, step.name, commits=commits)
    if sandbox:
        host = workspace.host.copying_to(tail)
        workspace = workspace.with_host(host.without_input() if is_check else host)
    guard = guarding_users_files(step, put_back=is_check) if is_check or workspace.outer else nullcontext()
    with guard, keeping_hooks(workspace):
        result = run_script(workspace, step.name, timeout=timeout, on_start=step.started, sandbox=sandbox)
    if sandbox:
        sandbox.report_refusals(tail.text if result.code else "")
    if sandbox and result.code:
        sandbox.secrets.report_failure(step.name, tail.text)
    if result.timed_out:
        raise Failure(f"{step.name} timed out after {workspace.options.timeout}", "allow more time with --timeout")
    if result.code:
        hint = _sandbox_hint(workspace, step.name) if sandbox and not is_check else None
        raise Failure(f"{step.name} exited with code {result.code}", hint, code=result.code)


def _names_any(workspace: Workspace, name: str, programs: Iterable[str]) -> bool:
    """Whether the script's own text, which no agent can change, has one of these as a word."""
    path = catalog(workspace).script(name).path
    words = re.findall(r"[\w.-]+", path.read_text(encoding="utf-8", errors="replace")) if path else []
    return not set(words).isdisjoint(programs)


def _sandbox_hint(workspace: Workspace, name: str) -> str | None:
    """For a flow's script that failed. Not every refusal shows in its output."""
    from busdev_agentbridge import runtime_names
    from busdev_runner.confinement.mode import confines, how_to_turn_off

    if not confines(workspace):
        return None
    remedy = f"`allow_network` and `sandbox` in {FILE} give it more"
    if _names_any(workspace, name, ["bus-dev", *runtime_names()]):
        remedy = f"no agent has its login there, so give agents' steps a state of their own; {remedy}"
    return f"a flow's script runs in the sandbox: {remedy}; or use {how_to_turn_off(workspace)}"


STEP = Step(run, validate=validate)
