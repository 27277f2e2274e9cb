"""Whether to confine, and who chose that. It loads quickly, since every agent and check asks.

Whoever starts a process that may run an agent's code calls `decide_confinement` or `record_unconfined`.
These two alone set a run's `confined`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from busdev_runner.errors import Outage
from busdev_runner.marks import SANDBOX
from busdev_runner.project.step_settings import Setting
from busdev_runner.settings.preferences import read_preferences
from busdev_runner.settings.project import FILE
from busdev_runner.settings.values import valid
from busdev_runner.workspace import Workspace

if TYPE_CHECKING:
    from busdev_sandbox import SandboxError

_PREFERENCE = "bus-dev.sandbox"


def sandbox_mode(workspace: Workspace) -> Setting:
    """The mode that holds, and its source. The person's choice wins over the project's, but lowers no `require`."""
    project = workspace.settings.sandbox.mode
    chosen = _persons_choice(workspace)
    if chosen and project != "require":
        return chosen
    if project:
        return Setting(FILE, project)
    return Setting("default", "auto")


def sandbox_wanted(workspace: Workspace) -> bool:
    """Whether the mode asks for a sandbox, even if none can be had. Inside one, no setting turns it off."""
    return sandbox_mode(workspace).value != "off" or _is_inside()


def sandbox_problem(workspace: Workspace) -> SandboxError | None:
    """Why no sandbox can be had here."""
    from busdev_sandbox import unavailable

    return None if _is_inside() else unavailable(workspace.env)


def confines(workspace: Workspace) -> bool:
    """Whether a process would be put in a new sandbox. It says and records nothing; `require` raises if it cannot."""
    mode = sandbox_mode(workspace)
    # What we start inside a sandbox is in it already.
    if mode.value == "off" or _is_inside():
        return False
    problem = sandbox_problem(workspace)
    if problem and mode.value == "require":
        raise Outage(f"{mode.source} requires a sandbox, but {problem}", problem.hint)
    return problem is None


def check_sandbox(workspace: Workspace) -> bool:
    """As `confines`, and it tells a person whose flag or variable cannot take effect."""
    chosen = _persons_choice(workspace)
    is_overruled = chosen is not None and chosen.value != sandbox_mode(workspace).value
    if chosen and is_overruled and chosen.source != _PREFERENCE and not _is_inside():
        workspace.warn_once(f"{FILE} requires the sandbox, so {chosen.source} cannot lower it to {chosen.value}")
    return confines(workspace)


def decide_confinement(workspace: Workspace) -> bool:
    """Whether to put the process that is about to start in a sandbox. The run's `confined` follows from this call."""
    confined = check_sandbox(workspace)
    if not confined and sandbox_wanted(workspace) and (problem := sandbox_problem(workspace)):
        _warn_of_no_sandbox(workspace, problem)
    workspace.host.on_launch(confined or _is_inside())
    return confined


def _warn_of_no_sandbox(workspace: Workspace, problem: SandboxError) -> None:
    """A person who has stored `auto` knows. The hint must not be `off`, which would also pass on their secrets."""
    if read_preferences(workspace.env).get(_PREFERENCE) != "auto":
        hint = f"{problem.hint}; `bus-dev set sandbox auto` silences this, and still withholds secret variables"
        workspace.warn_once(f"agents and checks run without a sandbox: {problem}", hint)


def record_unconfined(workspace: Workspace) -> None:
    """For work that bus-dev never puts in a sandbox: a script that a person types, or the calling agent's turn."""
    workspace.host.on_launch(_is_inside())


def how_to_turn_off(workspace: Workspace) -> str:
    """For a hint: the way to run unconfined that works here. It leaves the project alone where it can."""
    if workspace.settings.sandbox.mode == "require":
        return f"`sandbox: off` in {FILE}"
    return "`--sandbox off`"


def _persons_choice(workspace: Workspace) -> Setting | None:
    source = "--sandbox"
    value: object = workspace.options.sandbox
    if not value:
        source = SANDBOX
        value = workspace.env.get(SANDBOX, "").strip()
    if not value:
        source = _PREFERENCE
        value = read_preferences(workspace.env).get(_PREFERENCE)
    if value in (None, ""):
        return None
    return Setting(source, valid("sandbox", value, source))


def _is_inside() -> bool:
    from busdev_sandbox import is_inside

    return is_inside()
