"""The checks in a new worktree, before any agent is paid: a failure of the environment is not the code's."""

from __future__ import annotations

import re
from collections.abc import Iterable

import busdev_flow as engine
import busdev_gitops as gitops
from busdev_runner import Failure, Run, Workspace, listed
from busdev_runner.checks import FAILING_AT, CheckResult, CleanChecks, check_names, run_checks, run_setup
from busdev_runner.confinement import confines, how_to_turn_off
from busdev_runner.project import IGNORED, has_set_up, note_setup, script_files, setup_script
from busdev_runner.settings import FILE
from busdev_workflows.building.start_causes import causes_of
from busdev_workflows.changes.model import Request
from busdev_workflows.flows.library import read_flow
from busdev_workflows.hints import command

_CHECKING = re.compile(r"@?(check|loop|task (run|verify))\b")
_REPORT_LIMIT = 3000
# The kind of fact that holds, by run, the causes for which it stopped before its first agent.
_STOPPED_FOR = "start-causes"


class EnvironmentFailure(Failure):
    """No agent could make the checks pass here."""


def check_start(home: Run, inner: Run, request: Request) -> list[CheckResult]:
    """Run them in the worktree of `inner`, if the flow will. Raises if no agent could pass them."""
    states = read_flow(inner.workspace, request.flow).states.values()
    will_check = has_check(inner.workspace, states) and any(state.agent for state in states)
    if not (request.tasks or will_check) or not check_names(inner.workspace):
        return []
    was_clean = not gitops.uncommitted(inner.workspace.repo)
    lacking = gitops.left_behind(home.workspace.repo, inner.workspace.repo)
    try:
        _require_scripts(home.workspace, inner.workspace)
        results = _results(inner)
        if was_clean:
            clean = CleanChecks(inner.workspace)
            clean.keep("HEAD", results)
            results = [clean.run_again(inner.workspace, "HEAD", one) if one.exit_code else one for one in results]
            # What the checks and the installer wrote would be taken for the user's.
            gitops.discard_changes(inner.workspace.repo)
        gitops.note_untouched(inner.workspace.repo)
        if failed := [result for result in results if result.problem]:
            _judge(home, inner, failed, lacking)
    except Failure as error:
        if home.cancel() or error.code is not None:
            raise
        raise EnvironmentFailure(str(error), error.hint) from error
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


def _judge(home: Run, inner: Run, failed: list[CheckResult], lacking: list[str]) -> None:
    """Stop if the environment seems to be at fault. A person who continues the run says that the code is."""
    names = listed(result.command for result in failed)
    report = "\n".join(result.report() for result in failed)[-_REPORT_LIMIT:]
    causes = causes_of(inner.workspace, failed, lacking)
    message = "; ".join([f"the checks fail in a fresh worktree: {names}", *(cause.text for cause in causes)])
    hint = "; ".join(dict.fromkeys(cause.hint for cause in causes))
    # With nobody watching, every task would be charged with it in turn.
    if home.host.unattended:
        raise Failure(message, hint or _hint_without_cause(inner.workspace))
    if causes and home.ledger.fact(_STOPPED_FOR, str(home.id)) != message:
        home.ledger.remember(_STOPPED_FOR, str(home.id), message)
        home.note(report)
        go_on = command(home.workspace, "flow", "continue", home.id)
        raise Failure(message, f"{hint}; if the code is at fault, `{go_on}` goes on")
    home.warn(f"these checks already fail, and the agent is told so: {names}", _hint_without_cause(inner.workspace))
    home.ledger.remember(FAILING_AT, f"{home.id}/{inner.workspace.repo.head()}", report)


def _hint_without_cause(worktree: Workspace) -> str:
    hint = f"if they pass for you, commit what they need, or set `worktree.copy` or `worktree.setup` in {FILE}"
    if confines(worktree):
        hint += f"; if the sandbox is in their way, allow more under `sandbox`, or use {how_to_turn_off(worktree)}"
    return hint
