"""Whether to confine. It loads quickly, since every agent and check asks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from busdev_runner.errors import Outage
from busdev_runner.settings.project import FILE
from busdev_runner.workspace import Run, Workspace

if TYPE_CHECKING:
    from busdev_sandbox import SandboxError

# The kind of fact that holds, by run, whether all its agents and checks were confined.
CONFINED = "confined"


def sandbox_mode(workspace: Workspace) -> str:
    return workspace.settings.sandbox.mode or workspace.options.sandbox or "off"


def sandbox_problem(workspace: Workspace) -> SandboxError | None:
    """Why no sandbox can be had here."""
    from busdev_sandbox import is_inside, unavailable

    return None if is_inside() else unavailable(workspace.env)


def confines(workspace: Workspace) -> bool:
    """Whether a sandbox is wanted and can be had. If it cannot, `require` raises and `auto` says so, once."""
    if (mode := sandbox_mode(workspace)) == "off":
        return False
    from busdev_sandbox import is_inside

    # What we start inside a sandbox is in it already.
    if is_inside():
        return False
    if (problem := sandbox_problem(workspace)) is None:
        return True
    if mode == "require":
        raise Outage(f"{FILE} requires a sandbox, but {problem}", problem.hint)
    text = f"agents and checks run without a sandbox: {problem}"
    workspace.warn_once(text, f"{problem.hint}; or set `sandbox: off` in {FILE}")
    return False


def record_confinement(run: Run, confined: bool) -> None:
    if (earlier := run.ledger.fact(CONFINED, str(run.id))) is None or (earlier and not confined):
        run.ledger.remember(CONFINED, str(run.id), confined)
