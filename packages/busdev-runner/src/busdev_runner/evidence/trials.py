"""A change taken apart into exam and code, and runs of their mixtures in clean checkouts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner.checks.baseline import baseline_of, excused
from busdev_runner.checks.on_commit import CleanChecks, OnCommit
from busdev_runner.checks.result import CheckResult
from busdev_toolchains.reports import Case

Overlay = Mapping[str, bytes | None]


@dataclass(frozen=True)
class Trials:
    clean: CleanChecks
    old: gitops.CommitFiles
    new: gitops.CommitFiles
    exam: tasks.Exam
    # Of each command whose tests are reported: its result with the change, and that of each such check at the start.
    now: Mapping[str, CheckResult]
    before: Mapping[str, CheckResult]

    def on(self, side: str, files: Overlay) -> AbstractContextManager[OnCommit]:
        """A checkout of the "start" or of the "change", with some files replaced."""
        code, other = (self.old, self.new) if side == "start" else (self.new, self.old)
        return self.clean.on(code.replacing(files, other))

    def holds(self, side: str, files: Overlay, commands: Sequence[str]) -> bool | None:
        """Whether nothing fails there that passed at the start. None if that cannot be told."""
        # A command that both passed and failed on one tree says nothing about any other tree.
        steady = [command for command in commands if not self._is_flaky(command)]
        outcomes = set()
        with self.on(side, files) as there:
            for command in steady:
                outcomes.add(self._holds(there, command, self._tests_in(side, files, command)))
                if False in outcomes:
                    return False
        return True if outcomes == {True} else None

    def _holds(self, there: OnCommit, command: str, only: Sequence[Case] | None) -> bool | None:
        if only is None:
            result = there.result(command)
            if result.exit_code == 0:  # Whatever its report says, whoever else runs the script sees a pass.
                return True
            # With no report, a known failure cannot be told from the failure that the trial looks for.
            if command in self.before or tasks.is_linter(command):
                result = excused(self.clean, result, self.old.commit)
            return None if result.exit_code is None else not result.problem
        if not only:
            return True
        result = there.repeat(command, only, "trial")
        if result.tests is None:
            return None if result.exit_code is None else not result.problem
        known = baseline_of(self.clean, self.old.commit, command).failing if command in self.before else {}
        return result.failing.keys() <= known.keys()

    def _tests_in(self, side: str, files: Overlay, command: str) -> list[Case] | None:
        """If only files of reported tests are replaced, then only those tests need to run. A linter has none."""
        results = [*self.now.values(), *self.before.values()]
        test_files = {case.file for result in results for case in result.cases.values()}
        if not files or not files.keys() <= test_files.intersection(self.exam.paths):
            return None
        source = (self.now if side == "start" else self.before).get(command)
        if source is None:
            return [] if tasks.is_linter(command) else None
        return [case for case in source.cases.values() if case.file in files]

    def _is_flaky(self, command: str) -> bool:
        kept = (self.clean.kept(end.commit, command) for end in (self.old, self.new))
        return any(one and one.result.is_flaky for one in kept)
