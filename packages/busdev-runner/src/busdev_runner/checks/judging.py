"""The one judgement of a commit's checks, for flows, tasks, the queue and the driver."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from busdev_runner.checks.baseline import excused
from busdev_runner.checks.flakes import Repeats
from busdev_runner.checks.on_commit import CleanChecks, OnCommit
from busdev_runner.checks.result import CheckResult
from busdev_runner.checks.running import check_commands
from busdev_runner.events import CheckEnded, CheckFailed
from busdev_runner.ledger.reported_tests import keep_output
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace


@dataclass(frozen=True)
class Verdict:
    results: list[CheckResult]
    # After a failure, a sentence that names the files that the clean checkout lacked, if there are any.
    lacking: str = ""

    @property
    def passed(self) -> bool:
        """Whether nothing fails but what is in `known_failures`."""
        return not any(result.problem for result in self.results)

    @property
    def known_failures(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for result in self.results for name in result.known))

    @property
    def error(self) -> str:
        failed = listed(f"{result.command} ({result.problem})" for result in self.results if result.problem)
        return f"checks failed: {failed}" + (f"; {self.lacking}" if self.lacking else "")

    @property
    def output(self) -> str:
        return "\n\n".join(result.report() for result in self.results if result.problem)

    def record(self, workspace: Workspace) -> None:
        failing = {result.command: result.report() for result in self.results if result.problem}
        for command, report in failing.items():
            workspace.emit(CheckFailed(command, report))
        if run := workspace.outer:
            known = {name: _said_by(result, name) for result in self.results for name in result.known}
            keep_output(run.folder, "failing", failing)
            keep_output(run.folder, "known", known)


def _said_by(result: CheckResult, name: str) -> str:
    """A check with no report is known to fail as a whole."""
    return result.cases[name].message if name in result.cases else result.output


def judge(
    clean: CleanChecks, commit: str, commands: Sequence[str], start: str | None, *, echo: bool = False
) -> Verdict:
    """Run checks and proofs on exactly the files of a commit. With a `start`, a check is judged against that commit.

    A proof has to pass in any case: it is what the work was for.
    """
    checks = check_commands(clean.workspace)
    with clean.on(commit) as there:
        return Verdict([_judged(there, command, start if command in checks else None, echo) for command in commands])


def _judged(there: OnCommit, command: str, start: str | None, echo: bool) -> CheckResult:
    clean = there.clean
    kept = clean.kept(there.commit, command)
    if kept and (kept.is_own or not excused(clean, kept.result, start).problem):
        first = kept.result
    else:
        first = there.run(command, echo=echo, shown=False)
    result = excused(clean, first, start)
    repeats = Repeats(clean, there.commit, start, command)
    result = repeats.after_failure(result) if result.problem else repeats.after_pass(there, result)
    if result.known and not result.problem:
        clean.workspace.note(f"check {command}: {result.tally()}")
    else:
        clean.workspace.emit(CheckEnded(command, result.problem))
    return replace(result, command=command)
