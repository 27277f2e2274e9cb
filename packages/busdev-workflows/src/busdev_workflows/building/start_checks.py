"""The checks in a new worktree, before any agent is paid: a failure of the environment is not the code's."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import ExitStack

import busdev_flow as engine
import busdev_gitops as gitops
from busdev_prompts import last_part
from busdev_runner import Cause, Failure, Outage, Run, Workspace, listed
from busdev_runner.checks import (
    FAILING_AT,
    CheckResult,
    CleanChecks,
    Verdict,
    baseline_of,
    check_commands,
    check_names,
    in_background,
    known_failures_warning,
    may_overlap,
    run_checks,
    run_setup,
)
from busdev_runner.confinement import confines, how_to_turn_off
from busdev_runner.project import has_set_up, note_setup, script_files, setup_script
from busdev_runner.settings import FILE
from busdev_toolchains.reports import lacks_a_name
from busdev_workflows.building.adopting import name_what_is_missing
from busdev_workflows.building.start_causes import causes_of
from busdev_workflows.changes.model import Request
from busdev_workflows.flows.library import read_flow
from busdev_workflows.hints import command

_CHECKING = re.compile(r"@?(check|loop|task (run|verify))\b")
# How a program tells of what the sandbox has refused it.
_REFUSED = re.compile(
    r"read-only file system|permission denied|not permitted|connection refused|network is unreachable|name resolution"
    r"|\b(EROFS|EACCES|EPERM|ECONNREFUSED|ENETUNREACH|EAI_AGAIN)\b",
    re.IGNORECASE,
)
_REPORT_LIMIT = 3000
# The kind of fact that holds, by run, the causes for which it stopped before its first agent.
_STOPPED_FOR = "start-causes"


class EnvironmentFailure(Failure):
    """No agent could make the checks pass here."""


def check_start(home: Run, inner: Run, request: Request, stack: ExitStack) -> list[str]:
    """Get the baseline, if the flow will run the checks. Raises if no agent could pass them.

    Gives the guessed checks that are of no use here. `stack` lasts as long as the flow.
    """
    states = read_flow(inner.workspace, request.flow).states.values()
    will_check = has_check(inner.workspace, states) and any(state.agent for state in states)
    if not (request.tasks or will_check) or not check_names(inner.workspace):
        return []
    try:
        _require_scripts(home.workspace, inner.workspace)
        may_wait = request.adopt and may_overlap(inner.workspace)
        with inner.phase("before the change"):
            results = (may_wait and _beside_the_agent(home, inner, stack)) or _baseline(inner)
        gitops.note_untouched(inner.workspace.repo)
        failed = [result for result in results if result.problem]
        dropped = [result for result in failed if _is_wrong_guess(inner.workspace, result)]
        for result in dropped:
            home.note(f"the guessed check {result.command} is left out, since it fails on the code as it is")
            home.debug(result.report())
        if failed := [result for result in failed if result not in dropped]:
            _judge(home, inner, failed, str(inner.workspace.repo.head()))
        if request.adopt:
            name_what_is_missing(home, [result for result in results if result not in dropped])
    except Failure as error:
        if home.cancel() or error.code is not None:
            raise
        raise EnvironmentFailure(str(error), error.hint) from error
    return [result.command for result in dropped]


def _beside_the_agent(home: Run, inner: Run, stack: ExitStack) -> list[CheckResult]:
    """If the checks last passed in this environment, the agent need not wait. Gives those earlier results."""
    workspace = inner.workspace
    clean = CleanChecks(workspace)
    commands = check_commands(workspace)
    start = str(workspace.repo.head())
    if all(clean.kept(start, command) for command in commands):
        return []
    last = _last_baseline(workspace)
    earlier = [kept.result for command in commands if (kept := clean.results.get(last, [command]))]
    if len(earlier) < len(commands) or any(result.problem for result in earlier):
        return []

    def baseline(there: Workspace) -> list[CheckResult]:
        checks = CleanChecks(there)
        return [baseline_of(checks, start, command) for command in commands]

    wait = stack.enter_context(in_background(workspace, "the checks before the change", baseline))

    def judge() -> None:
        wait()
        results = _noted(CleanChecks(workspace), baseline(workspace), last)
        try:
            if failed := [result for result in results if result.problem]:
                _judge(home, inner, failed, start)
        except Failure as error:  # The agent's work is kept, and no `fix` is paid.
            raise Outage(str(error), error.hint) from error

    inner.waits.append(judge)
    stack.callback(inner.waits.clear)
    return earlier


def _last_baseline(workspace: Workspace) -> str:
    """What stands for the tree in the key of the latest baseline. Other dependencies are another environment."""
    return f"last baseline {sorted(gitops.manifest_digests(workspace.repo, workspace.scope).values())}"


def _noted(clean: CleanChecks, results: list[CheckResult], last: str) -> list[CheckResult]:
    for result in results:
        clean.results.put(last, [result.command], result)
    return results


def _baseline(run: Run) -> list[CheckResult]:
    """What is not known yet is run in the worktree, which is as clean as any checkout until an agent has been there."""
    workspace = run.workspace
    if gitops.uncommitted(workspace.repo):
        return _results(run)
    clean = CleanChecks(workspace)
    commands = check_commands(workspace)
    start = str(workspace.repo.head())
    kept = [clean.kept(start, command) for command in commands]
    if not all(one and (one.result.is_explained or not one.result.problem) for one in kept):
        results = _results(run)
        clean.keep(start, results)
        # What the checks and the installer wrote would be taken for the user's.
        gitops.discard_changes(workspace.repo)
        if any(result.exit_code is None for result in results):
            return results
    results = [baseline_of(clean, start, command) for command in commands]
    # After a set-up, the copies of the user's packages may not have been enough.
    is_typical = may_overlap(workspace) and not has_set_up(workspace)
    return _noted(clean, results, _last_baseline(workspace)) if is_typical else results


def _is_wrong_guess(workspace: Workspace, result: CheckResult) -> bool:
    if result.command not in workspace.guessed:
        return False
    return result.command != "test" or (result.tests is None and bool(result.why_blind) and bool(result.exit_code))


def has_check(workspace: Workspace, states: Iterable[engine.State]) -> bool:
    """Whether the line of a state runs the checks, or begins with the name of one."""
    names = check_names(workspace)
    return any(_CHECKING.match(state.run) or state.run.partition(" ")[0] in names for state in states if state.run)


def _require_scripts(home: Workspace, inner: Workspace) -> None:
    for name in check_names(inner):
        if script_files(home.root, name) and not script_files(inner.root, name):
            raise Failure(
                f"the check {name} is not on the base, so a worktree does not have it", "commit .bus/dev there"
            )


def _results(run: Run) -> list[CheckResult]:
    results, workspace = run_checks(run, echo=False), run.workspace
    if not any(map(_may_lack_a_package, results)) or has_set_up(workspace):
        return results
    # The user's own install may be older than the manifests.
    if (script := setup_script(workspace)) is None or run_setup(workspace, *script).problem:
        return results
    results = run_checks(run, echo=False)
    note_setup(workspace, cured=not any(result.problem for result in results))
    return results


def _may_lack_a_package(result: CheckResult) -> bool:
    if result.is_explained:
        return any(map(lacks_a_name, result.failing.values()))
    return bool(result.problem) and result.problem != "timed out"


def _judge(home: Run, inner: Run, failed: list[CheckResult], start: str) -> None:
    """Stop if the environment seems to be at fault. A person who continues the run says that the code is."""
    names = listed(result.command for result in failed)
    report = last_part("\n".join(result.report() for result in failed), _REPORT_LIMIT)
    # Where a runner has named what fails, the other tests can still judge the change.
    blind = [result for result in failed if result.why_blind or not result.is_explained]
    lacking = gitops.left_behind(home.workspace.repo, inner.workspace.repo)
    ended = [result for result in blind if result.exit_code is not None]
    causes = causes_of(inner.workspace, ended, lacking) if ended else []
    causes = causes or [_cause_of(inner.workspace, result) for result in blind if result.why_blind]
    message = "; ".join([f"the checks fail in a fresh worktree: {names}", *(cause.text for cause in causes)])
    hint = "; ".join(dict.fromkeys(cause.hint for cause in causes))
    # With nobody watching, every task would be charged with it in turn.
    if home.host.unattended:
        raise Failure(message, hint or _hint_without_cause(inner.workspace, failed))
    if causes and home.ledger.fact(_STOPPED_FOR, str(home.id)) != message:
        home.ledger.remember(_STOPPED_FOR, str(home.id), message)
        Verdict(failed).record(home.workspace)
        home.note(report)
        go_on = command(home.workspace, "flow", "continue", home.id)
        raise Failure(message, f"{hint}; if the code is at fault, `{go_on}` goes on")
    known = [name for result in failed for name in result.failing or [result.command]]
    home.warn_once(known_failures_warning(known)[0], _hint_without_cause(inner.workspace, failed))
    told = report if blind else listed(known, 50)
    home.ledger.remember(FAILING_AT, f"{home.id}/{start}", told)


def _cause_of(worktree: Workspace, result: CheckResult) -> Cause:
    if result.problem == "timed out":
        return Cause(f"{result.command} timed out", "allow more time with --timeout, or `bus-dev set timeout`")
    return Cause(f"{result.command}: {result.why_blind}", _hint_without_cause(worktree, [result]))


def _may_be_refused(result: CheckResult) -> bool:
    """A program that is missing may be one that the sandbox hides."""
    texts = [case.message for case in result.failing.values()] if result.is_explained else [result.output]
    return bool(result.causes or result.why_blind) or any(map(_REFUSED.search, texts))


def _hint_without_cause(worktree: Workspace, failed: list[CheckResult]) -> str:
    hint = f"if they pass for you, commit what they need, or set `worktree.copy` or `worktree.setup` in {FILE}"
    if confines(worktree) and any(map(_may_be_refused, failed)):
        hint += f"; if the sandbox is in their way, allow more under `sandbox`, or use {how_to_turn_off(worktree)}"
    return hint
