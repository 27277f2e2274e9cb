"""The checks in a new worktree, before any agent is paid: a failure of the environment is not the code's."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

import busdev_flow as engine
import busdev_gitops as gitops
from busdev_runner.checking import run_checks
from busdev_runner.checks import FAILING_AT, CheckResult, check_names, run_check, run_setup
from busdev_runner.clean_checks import CleanChecks
from busdev_runner.confinement.mode import confines, sandbox_mode
from busdev_runner.errors import Failure
from busdev_runner.installing import IGNORED, has_set_up, note_setup, script_files, setup_script
from busdev_runner.ledger.ledger import NO_FAULT
from busdev_runner.settings.project import FILE
from busdev_runner.text import listed
from busdev_runner.workspace import Run, Workspace
from busdev_workflows import worktrees
from busdev_workflows.launches import Launch
from busdev_workflows.library import read_flow

_CHECKING = re.compile(r"@?(check|loop|task (run|verify))\b")
_REPORT_LIMIT = 3000


def check_start(home: Run, inner: Run, launch: Launch) -> list[CheckResult]:
    """Run them in the worktree of `inner`, if the flow will. Raises, and removes that, if no agent could pass them."""
    states = read_flow(inner.workspace, launch.flow).states.values()
    will_check = has_check(inner.workspace, states) and any(state.agent for state in states)
    if not (launch.tasks or will_check) or not check_names(inner.workspace):
        return []
    was_clean = not gitops.uncommitted(inner.workspace.repo)
    try:
        _require_scripts(home.workspace, inner.workspace)
        results = _results(inner)
        passes_at_home = _passes_at_home(home.workspace, inner.workspace, results)
        if was_clean:
            clean = CleanChecks(inner.workspace)
            clean.keep("HEAD", results)
            if passes_at_home is not False:  # Otherwise it has failed twice.
                results = [clean.run_again(inner.workspace, "HEAD", one) if one.exit_code else one for one in results]
            # What the checks and the installer wrote would be taken for the user's.
            gitops.discard_changes(inner.workspace.repo)
        gitops.note_untouched(inner.workspace.repo)
        if failed := [result for result in results if result.problem]:
            _judge(home, inner, failed, passes_at_home=bool(passes_at_home))
    except Failure as error:
        if not home.cancel() and error.code is None:
            home.ledger.remember(NO_FAULT, str(home.id), f"{error}; {error.hint}")
            # The next one is made with whatever the user changes meanwhile.
            worktrees.remove(home, home.workspace.repo, str(inner.workspace.repo.branch()))
        raise
    return results


def has_check(workspace: Workspace, states: Iterable[engine.State]) -> bool:
    """Whether the line of a state runs the checks, or begins with the name of one."""
    names = check_names(workspace)
    return any(_CHECKING.match(state.run) or state.run.partition(" ")[0] in names for state in states if state.run)


def _require_scripts(home: Workspace, inner: Workspace) -> None:
    for name in check_names(inner):
        for path in [] if script_files(inner.root, name) else script_files(home.root, name):
            if home.repo.ignores(path):
                raise Failure(*IGNORED)
            raise Failure(f"the check {name} is not committed, so a worktree does not have it", "commit .bus/dev")


def _results(run: Run) -> list[CheckResult]:
    results, workspace = run_checks(run, echo=False), run.workspace
    if not any(result.problem for result in results) or has_set_up(workspace):
        return results
    # The user's own install may be older than the manifests.
    if (script := setup_script(workspace)) is None or run_setup(workspace, *script).problem:
        return results
    results = run_checks(run, echo=False)
    note_setup(workspace, cured=not any(result.problem for result in results))
    return results


def _passes_at_home(user: Workspace, worktree: Workspace, results: list[CheckResult]) -> bool | None:
    """Whether those that failed pass in the user's checkout. None if none failed, or that has other files."""
    failed = [result.command for result in results if result.problem]
    if not failed or user.repo.head() != worktree.repo.head() or user.uncommitted():
        return None
    if not any(run_check(user, command).problem for command in failed):
        return True
    # No agent has touched the user's checkout, so `auto` may run its checks as the user would.
    if sandbox_mode(user).value == "auto" and confines(user):
        free = replace(user.with_options(sandbox="off"), outer=None)
        if not any(run_check(free, command).problem for command in failed):
            user.note("\n".join(result.report() for result in results if result.problem)[-_REPORT_LIMIT:])
            hint = f"allow what they need under `sandbox` in {FILE}, or set `sandbox: off`"
            raise Failure(f"the checks pass in your checkout, but fail in the sandbox: {listed(failed)}", hint)
    return False


def _judge(home: Run, inner: Run, failed: list[CheckResult], *, passes_at_home: bool) -> None:
    user, worktree = home.workspace, inner.workspace
    names, report = listed(result.command for result in failed), "\n".join(result.report() for result in failed)
    hint = f"commit what they need, or set `worktree.copy` or `worktree.setup` in {FILE}"
    if passes_at_home:
        lacking = [user.from_repo(path) for path in gitops.left_behind(user.repo, worktree.repo)]
        lacking.sort(key=lambda path: path.rstrip("/").rpartition("/")[2] not in report)
        home.note(report[-_REPORT_LIMIT:])
        cause = f", which lacks {listed(lacking)}" if lacking else ""
        raise Failure(f"the checks pass in your checkout, but fail in a fresh worktree{cause}: {names}", hint)
    # With nobody watching, every task would be charged with it in turn.
    if home.host.unattended:
        raise Failure(f"the checks fail in a fresh worktree: {names}", hint)
    home.warn(f"these checks already fail, and the agent is told so: {names}")
    home.ledger.remember(FAILING_AT, f"{home.id}/{worktree.repo.head()}", report[-_REPORT_LIMIT:])
