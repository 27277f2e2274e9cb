"""The quality checks, as steps of a run."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from busdev_runner.checks.after_agents import guarding_users_files, needs_watching
from busdev_runner.checks.result import CheckResult
from busdev_runner.checks.running import NO_CHECKS, check_names, run_check
from busdev_runner.errors import Failure
from busdev_runner.project.definitions import catalog
from busdev_runner.result import StepResult
from busdev_runner.settings.sparse import require_on_disk
from busdev_runner.step import open_step
from busdev_runner.workspace import Run, Workspace


class _CheckFailed(Failure):
    """Marks the step as failed; the other checks still run."""


def validate_checks(workspace: Workspace) -> None:
    """Raise for a check that cannot run."""
    tokens = catalog(workspace)
    for name in check_names(workspace):
        require_on_disk(workspace.repository, workspace.root, name)
        tokens.script_command(tokens.script(name))


def run_checks(run: Run, *, echo: bool) -> list[CheckResult]:
    """Run every check. With none set up, warn and go on."""
    names = check_names(run.workspace)
    if not names:
        run.warn_once(*NO_CHECKS)
    return [_as_step(run, [name], echo) for name in names]


def recorded_check(
    workspace: Workspace, words: Sequence[str], *, echo: bool = False, shown: bool = True
) -> CheckResult:
    """Run a script action with its arguments; within a flow, as a step of its run."""
    if workspace.outer:
        return _as_step(workspace.outer.at(workspace), words, echo, shown=shown)
    return run_check(workspace, words[0], words[1:], echo=echo, shown=shown)


def watched_check(workspace: Workspace, words: Sequence[str]) -> CheckResult:
    """Run a check or a proof. In the user's checkout it is a step of a run, so that `undo` covers what it destroys."""
    # A build server may give a repository that cannot be written.
    if not needs_watching(workspace) or not os.access(workspace.repo.common_dir, os.W_OK):
        return run_check(workspace, words[0], words[1:], shown=True)
    if workspace.outer:
        return recorded_check(workspace, words)
    return _as_own_run(workspace, words)


def _as_own_run(workspace: Workspace, words: Sequence[str]) -> CheckResult:
    """The run is kept only if there is something to undo."""
    from busdev_runner.events import RunEnded
    from busdev_runner.ignored.records import ignored_paths
    from busdev_runner.ledger.pruning import delete_run

    on_event = workspace.host.on_event
    host = replace(workspace.host, on_event=lambda event: isinstance(event, RunEnded) or on_event(event))
    with workspace.with_host(host).run(shlex.join(words), lock=False) as run:
        result = _as_step(run, words, echo=False)
        run.results.append(StepResult("failed" if result.problem else "ok"))
    changes = run.ledger.changes(run.id)
    if not any(change.files is None or change.paths or ignored_paths(run.ledger, change) for change in changes):
        delete_run(run.ledger, run.id)
    return result


def _as_step(run: Run, words: Sequence[str], echo: bool, *, shown: bool = True) -> CheckResult:
    with suppress(_CheckFailed), open_step(run, words[0], builtin=False) as step, guarding_users_files(step):
        result = run_check(run.workspace, words[0], words[1:], echo=echo, shown=shown, on_start=step.started)
        if result.problem:
            raise _CheckFailed(result.problem)
    return result
