"""Quality checks and proofs: script actions whose result bus-dev trusts. One that cannot run has failed."""

from __future__ import annotations

import io
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from busdev_cli.errors import Cancelled, exit_code
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.progress import showing
from busdev_cli.settings.project import FILE, Project, read_project
from busdev_cli.settings.step import StepSettings
from busdev_cli.streams import Tail, writer
from busdev_cli.text import plain
from busdev_tokens import SCRIPT_SUFFIXES

if TYPE_CHECKING:
    from busdev_agentbridge import ProcessRef

DEFAULT_CHECKS = ("lint", "test")
UNATTENDED_SECONDS = 3600
NO_CHECKS = "no checks are set up", f"`bus-dev adopt` writes them, or name script actions under `checks` in {FILE}"


@dataclass(frozen=True)
class CheckResult:
    command: str
    # None if it did not run to its end.
    exit_code: int | None
    # Why it failed, in a few words; None if it passed.
    problem: str | None
    output: str

    def report(self) -> str:
        return f"$ {self.command}\n{self.output.rstrip()}\n({self.problem or 'passed'})"


def check_names(module: Module, project: Project) -> tuple[str, ...]:
    """The project's checks; by default, whichever of `lint` and `test` are script actions."""
    if project.checks is not None:
        return project.checks
    folder = module.root / ".bus" / "dev"
    return tuple(name for name in DEFAULT_CHECKS if any((folder / (name + end)).exists() for end in SCRIPT_SUFFIXES))


def project_of(inv: Invocation, module: Module) -> Project:
    """The module's settings. A flow's worktree has those of its origin, so that no limit or check is left behind."""
    if inv.within is None or inv.within.root != module.root or inv.within.session.origin == module.root:
        return read_project(module.root)
    session = inv.within.session
    if session.project is None:  # Read once, since the user goes on editing there.
        project = read_project(session.origin)
        session.project = replace(project, checks=check_names(replace(module, root=session.origin), project))
    return cast("Project", session.project)


def check_timeout(inv: Invocation, module: Module) -> float | None:
    """Unattended there is always one, as a check that hangs would hold every later tick."""
    limit = StepSettings(inv, module, None, builtin=False).timeout()
    return limit or (UNATTENDED_SECONDS if inv.unattended else None)


def run_check(
    inv: Invocation,
    module: Module,
    name: str,
    args: Sequence[str] = (),
    *,
    echo: bool = False,
    on_start: Callable[[ProcessRef], None] | None = None,
) -> CheckResult:
    """Run one, within the timeout, and keep the end of its output. With `echo` the output is shown too."""
    from busdev_cli.services.scripts import run_script

    command, tail = shlex.join([name, *args]), Tail()
    timeout = check_timeout(inv, module)
    with showing(inv, lambda: command) as shown:
        out, err = (tail.tee(shown.stdout), tail.tee(shown.stderr)) if echo else (writer(tail.add),) * 2
        try:
            quiet = replace(inv, stdin=io.StringIO(), stdout=out, stderr=err)
            result = run_script(quiet, module, name, args, timeout=timeout, end_leftovers=True, on_start=on_start)
        except Exception as error:
            if isinstance(error, Cancelled) or exit_code(error) is None:
                raise
            return CheckResult(command, None, f"cannot run: {error}", "")
    output = plain(tail.text).encode(errors="replace").decode()
    if result.timed_out:
        return CheckResult(command, None, "timed out", output)
    return CheckResult(command, result.code, f"exit {result.code}" if result.code else None, output)
