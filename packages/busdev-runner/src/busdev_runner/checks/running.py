"""Quality checks and proofs: script actions whose result bus-dev trusts. One that cannot run has failed."""

from __future__ import annotations

import os
import re
import shlex
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from busdev_runner.checks.package_scripts import folder_of
from busdev_runner.checks.result import CheckResult
from busdev_runner.errors import Cancelled, Cause, Paused, exit_code
from busdev_runner.events import CheckEnded, CheckStarted
from busdev_runner.host import ignore
from busdev_runner.project.step_settings import StepSettings
from busdev_runner.settings.project import FILE
from busdev_runner.settings.sparse import absent_rules
from busdev_runner.text import TAIL_LIMIT, Tail, plain, plural
from busdev_runner.workspace import Workspace
from busdev_tokens import SCRIPT_SUFFIXES

if TYPE_CHECKING:
    from busdev_agentbridge import ProcessRef
    from busdev_toolchains.reports import Case, Collection

DEFAULT_CHECKS = ("lint", "test")
UNATTENDED_SECONDS = 3600
# A shell's exit code for a command that it cannot find.
_NOT_FOUND = 127
# Of a check that prints more, it cannot be told which lines are new.
_WHOLE_OUTPUT_LIMIT = 500_000
# The kind of fact that holds the report of the checks that failed before a run began, by run and commit.
FAILING_AT = "failing-at"
NO_CHECKS = "no checks are set up", f"`bus-dev adopt` writes them, or name script actions under `checks` in {FILE}"


def check_names(workspace: Workspace) -> tuple[str, ...]:
    """The project's checks; by default, whichever of `lint` and `test` are script actions."""
    if workspace.settings.checks is not None:
        return workspace.settings.checks
    absent = absent_rules(workspace.repository, workspace.root)

    def is_there(path: str) -> bool:
        return path in absent or (workspace.root / path).exists()

    return tuple(name for name in DEFAULT_CHECKS if any(is_there(f".bus/dev/{name}{end}") for end in SCRIPT_SUFFIXES))


def no_checks_warning(workspace: Workspace) -> tuple[str, str | None]:
    """Where the checks are guessed, `adopt` would find no more, and `do` has said how to add one."""
    return ("no check covers this change", None) if workspace.checks_packages else NO_CHECKS


def check_commands(workspace: Workspace, proofs: Sequence[str] = ()) -> list[str]:
    """The checks, then the proofs that are not among them, quoted as in a shell."""
    return list(dict.fromkeys([*map(shlex.quote, check_names(workspace)), *proofs]))


def check_timeout(workspace: Workspace) -> float | None:
    """Unattended there is always one, as a check that hangs would hold every later tick."""
    limit = StepSettings(workspace, None, builtin=False).timeout()
    return limit or (UNATTENDED_SECONDS if workspace.host.unattended else None)


def run_check(
    workspace: Workspace,
    name: str,
    args: Sequence[str] = (),
    *,
    echo: bool = False,
    shown: bool = False,
    on_start: Callable[[ProcessRef], None] | None = None,
    only: Sequence[Case] | None = None,
) -> CheckResult:
    """Run one within the timeout, with a report of its tests or of `only` some. `echo` shows its output.

    In a checkout that bus-dev made, the set-up runs first if it is due, and its failure is the check's.
    """
    if (setup := set_up(workspace, echo=echo)) and setup.problem:
        if workspace.outer and workspace.outer.claim:
            _pause_for_installer(setup)
        result = CheckResult(
            shlex.join([name, *args]), setup.exit_code, f"{setup.command}: {setup.problem}", setup.output
        )
        workspace.emit(CheckEnded(result.command, result.problem, shown))
        return result
    from busdev_toolchains.reports import Collection

    # A flow runs its checks again and again, so it shows only what fails, once that is judged.
    is_live = echo and not workspace.outer
    with tempfile.TemporaryDirectory(prefix=f"bus-dev-{os.getpid()}-reports-", ignore_cleanup_errors=True) as folder:
        selected = only and [case.as_reported() for case in only]
        root = workspace.root / _package(workspace, name)
        reports = Collection(Path(folder).resolve(), root, workspace.env, selected)
        result = _run(workspace, name, args, echo=is_live, shown=shown, on_start=on_start, reports=reports)
    if echo and not is_live and result.output.strip():
        workspace.debug(result.output.rstrip())
    return result


def _pause_for_installer(setup: CheckResult) -> None:
    """No agent can install a program that the set-up script calls. A file of the project that is missing has a path."""
    missing = re.search(rf"/{re.escape(setup.command)}\.\w+: .* ([^\s/]+): (command )?not found", setup.output)
    if missing and setup.exit_code == _NOT_FOUND:
        message = f"the dependencies cannot be installed, since {setup.command} does not find {missing[1]}"
        raise Paused(message, "install that program, then run `bus-dev flow continue`")


def set_up(workspace: Workspace, *, echo: bool = False) -> CheckResult | None:
    """Run the set-up of a checkout that bus-dev made, if it is due."""
    from busdev_runner.project.installing import due_setup, note_setup

    if (script := due_setup(workspace)) is None:
        return None
    if not (result := run_setup(workspace, *script, echo=echo)).problem:
        note_setup(workspace)
    return result


def run_setup(workspace: Workspace, name: str, defined_in: Workspace, *, echo: bool = False) -> CheckResult:
    workspace.note(f"running {name} in {workspace.repo.root.name}")
    return _run(workspace, name, (), echo=echo, shown=False, defined_in=defined_in, installs=True)


def _run(
    workspace: Workspace,
    name: str,
    args: Sequence[str],
    *,
    echo: bool,
    shown: bool,
    on_start: Callable[[ProcessRef], None] | None = None,
    defined_in: Workspace | None = None,
    installs: bool = False,
    reports: Collection | None = None,
) -> CheckResult:
    from busdev_runner.project.installing import keeping_hooks
    from busdev_runner.scripts import run_script, sandbox_for

    command = shlex.join([name, *args])
    tail = Tail(_WHOLE_OUTPUT_LIMIT)
    host = (workspace.host if echo else workspace.host.sending_to(ignore)).copying_to(tail).without_input()
    sandbox = sandbox_for(workspace, name, installs=installs)
    workspace.emit(CheckStarted(command))
    try:
        with keeping_hooks(workspace):
            ended = run_script(
                workspace.with_host(host),
                name,
                args,
                timeout=check_timeout(workspace),
                end_leftovers=True,
                on_start=on_start,
                defined_in=defined_in,
                sandbox=sandbox,
                reports=reports,
            )
    except Exception as error:
        if isinstance(error, Cancelled) or exit_code(error) is None:
            raise
        result = CheckResult(command, None, f"cannot run: {error}", "")
    else:
        problem = "timed out" if ended.timed_out else f"exit {ended.code}" if ended.code else None
        whole = plain(tail.text).encode(errors="replace").decode()
        output = whole[-TAIL_LIMIT:]
        if sandbox:
            output += sandbox.report_refusals(output if problem else "")
        causes = []
        if sandbox and problem:
            sandbox.secrets.report_failure(name, output)
            causes += sandbox.causes
            if any(variable in output for variable in sandbox.secrets.withheld):
                causes.append(Cause(*sandbox.secrets.advice(name)))
        result = CheckResult(command, None if ended.timed_out else ended.code, problem, output, tuple(causes))
        if problem and len(tail.text) < _WHOLE_OUTPUT_LIMIT:
            result = replace(
                result,
                whole_output=whole.replace(str(workspace.repo.root if workspace.repository else workspace.root), ""),
            )
        if reports:
            result = _with_tests(result, reports, _package(workspace, name), is_proof=bool(args))
    workspace.emit(CheckEnded(command, result.problem, shown))
    return result


def _package(workspace: Workspace, name: str) -> str:
    """The folder of a monorepo in which a guessed check runs."""
    return folder_of(workspace.guessed.get(name, ""))


def _with_tests(result: CheckResult, reports: Collection, package: str, *, is_proof: bool) -> CheckResult:
    from busdev_toolchains.reports import read_report

    report = read_report(reports)
    if report is None:
        return result
    result = replace(result, tests=report._replace(cases=tuple(case.in_package(package) for case in report.cases)))
    if result.exit_code and result.failing:
        return replace(result, problem=f"{plural(len(result.failing), 'test')} failed")
    # Most runners succeed when their arguments select no test, which would prove nothing.
    if is_proof and not (result.problem or result.passing or report.flaw):
        return replace(result, exit_code=1, problem="no test matches", output=f"{result.output}\nno test matches")
    return result
