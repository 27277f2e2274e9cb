"""Running checks on exactly the files of a commit, in a checkout that no agent has touched."""

from __future__ import annotations

import hashlib
import os
import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner.checks.checkouts import copy_dependencies, tear_down, workspace_in
from busdev_runner.checks.kept_results import Kept, KeptResults
from busdev_runner.checks.lending import lendable_digest
from busdev_runner.checks.result import CheckResult
from busdev_runner.checks.running import run_check, set_up
from busdev_runner.confinement.mode import confines
from busdev_runner.errors import Failure, Paused
from busdev_runner.project.installing import has_set_up, note_setup
from busdev_runner.project.task_repository import outside_verdict
from busdev_runner.workspace import Workspace
from busdev_toolchains.reports import Case

_EDITED_TIMEOUT = "2m"
# What a person is told of each kind of repeat.
_PURPOSES = {
    "proof": "without the change",
    "proof again": "without the change, again",
    "own": "with the change",
    "baseline": "before the change",
    "unreached": "before the change",
}


@dataclass(frozen=True)
class CleanChecks:
    """Each command is a script action with its arguments, quoted as in a shell."""

    workspace: Workspace
    # Ignored files of the user's checkout to bring, beside those that any checkout gets.
    borrowed: tuple[str, ...] = ()
    _fingerprints: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def on(self, commit: str) -> Iterator[OnCommit]:
        """The checkout is made only if something has to run."""
        with gitops.cached_listings(self._home.repo), ExitStack() as stack:
            yield OnCommit(self, commit, cache(lambda: stack.enter_context(self._checkout(commit))))

    def kept(self, commit: str, command: str) -> Kept | None:
        words = _words(command)
        return self.results.get(self.fingerprint(commit), words) if words else None

    def put(self, commit: str, result: CheckResult) -> None:
        self.results.put(self.fingerprint(commit), _words(result.command), result)

    def keep(self, commit: str, results: Sequence[CheckResult]) -> None:
        """Record results from the workspace's own worktree, which was as clean a checkout of `commit`."""
        if not self._surroundings.predate(self.workspace.repo):
            return  # The worktree may have older copies than a clean checkout would get now.
        for result in results:
            self.put(commit, result)

    def fingerprint(self, commit: str) -> str:
        if commit not in self._fingerprints:
            files = gitops.CommitFiles(self.workspace.repo, commit)
            self._fingerprints[commit] = files.fingerprint(outside_verdict(self.workspace))
        return self._fingerprints[commit]

    @property
    def _home(self) -> Workspace:
        return self.workspace.origin or self.workspace

    @property
    def _checking_home(self) -> Workspace:
        """The module that a clean checkout is prepared from, as a part of this run."""
        workspace = self.workspace
        return replace(self._home, host=workspace.host, outer=workspace.outer, guessed=workspace.guessed)

    @property
    def _hidden(self) -> list[str]:
        """What agents wrote into the user's own checkout, past git."""
        claim = None if self.workspace.origin else self.workspace.claim
        # A file that was ignored by name before they began is one that a build makes, and must be there.
        return sorted(claim.hidden - claim.ignored) if claim else []

    @property
    def _edited(self) -> list[str]:
        """The ignored files that agents wrote there. A checkout that needs one gets it as it was before the run."""
        claim = None if self.workspace.origin else self.workspace.claim
        return sorted(claim.hidden) if claim else []

    @cached_property
    def _copy(self) -> list[str]:
        # In place, script actions count even where git ignores them.
        rules = [] if self.workspace.origin else gitops.rule_globs(self._home.scope)
        return [*rules, *(f":(literal){path}" for path in self.borrowed)]

    @cached_property
    def _surroundings(self) -> gitops.Surroundings:
        home = self._home
        copy = [*map(home.in_repo, home.settings.worktree.copy), *self._copy]
        return gitops.surroundings(replace(home.repo, env=home.env), copy=copy, skip=self._hidden, scope=home.scope)

    @cached_property
    def results(self) -> KeptResults:
        home = self._checking_home
        # What the commit lacks of these is lent to its checkout.
        scripts = lendable_digest(home)
        # What the sandbox refuses can decide a result.
        sandbox = astuple(home.settings.sandbox) if confines(home) else None
        surroundings = [self._surroundings.digest, self._hidden, self._edited]
        return KeptResults(home, [home.settings.worktree.setup, scripts, *surroundings, sandbox])

    @contextmanager
    def _checkout(self, commit: str) -> Iterator[Workspace]:
        from busdev_runner.ignored.originals import use_originals

        home = self._checking_home
        with gitops.clean_checkout(self.workspace.repo, commit, home=home.repo) as repo:
            with home.phase("preparing a clean checkout"):
                copy_dependencies(home, repo, copy=self._copy, skip=self._hidden)
            if self._edited and (run := self.workspace.outer):
                use_originals(run.ledger, run.id, home.repo, repo, self._edited)
            with gitops.cached_listings(repo):
                checkout = workspace_in(home, repo)
                try:
                    yield checkout
                finally:
                    if has_set_up(checkout):
                        tear_down(home, repo)


@dataclass(frozen=True)
class OnCommit:
    """One clean checkout. Whatever passed there within a day, or failed for the present command, is not run again."""

    clean: CleanChecks
    commit: str
    checkout: Callable[[], Workspace]

    def run(self, command: str, *, echo: bool = False, shown: bool = True) -> CheckResult:
        """Run the whole check, as a step of the run."""
        from busdev_runner.checks.as_steps import recorded_check

        if not (words := _words(command)):
            return CheckResult(command, None, "cannot run: it is empty, or a quote is open", "")
        result = recorded_check(self.checkout(), words, echo=echo, shown=shown)
        self.clean.put(self.commit, result)
        return result

    def result(self, command: str) -> CheckResult:
        """Of the whole check, quietly."""
        return self.repeat(command, None, None)

    def repeat(
        self, command: str, only: Sequence[Case] | None, attempt: str | None, edit: tuple[str, bytes] | None = None
    ) -> CheckResult:
        """Of `only` some tests, quietly. `attempt` tells repeats apart. `edit` replaces a file for this run."""
        tree = self.clean.fingerprint(self.commit)
        words = _words(command)
        variant = attempt and [attempt, only and sorted(case.id for case in only), edit and _digest(edit)]
        kept = self.clean.results.get(tree, words, variant)
        # Only a pass that a landing needs again is taken from an earlier command.
        if kept and (kept.is_own or (attempt in (None, "own") and not kept.result.problem)):
            return kept.result
        checkout = self.checkout()
        if not _is_set_up(checkout):
            return CheckResult(command, None, "cannot run: the set-up failed", "")
        purpose = _PURPOSES.get(attempt or "", "in a clean checkout")
        with _edited(checkout, edit) as workspace, workspace.phase(purpose):
            result = run_check(workspace, words[0], words[1:], only=only)
        self.clean.results.put(tree, words, result, variant)
        return result


def _digest(edit: tuple[str, bytes]) -> list[str]:
    return [edit[0], hashlib.sha256(edit[1]).hexdigest()]


@contextmanager
def _edited(checkout: Workspace, edit: tuple[str, bytes] | None) -> Iterator[Workspace]:
    """Edited code may never end, so it gets a short time."""
    if edit is None:
        yield checkout
        return
    path = checkout.root / edit[0]
    if path.resolve() != path:  # A test may have left a link to anywhere.
        raise Failure(f"{edit[0]} is a link")
    original = path.read_bytes()
    _rewrite(path, edit[1])
    try:
        with gitops.uncached():
            yield checkout.with_options(timeout=_EDITED_TIMEOUT)
    finally:
        if path.resolve() == path:
            _rewrite(path, original)


def _rewrite(path: Path, content: bytes) -> None:
    """Python knows its compiled file by the source's size and second, so each version gets a later one."""
    later = max(time.time(), path.stat().st_mtime + 1)
    path.write_bytes(content)
    os.utime(path, (later, later))


def _is_set_up(checkout: Workspace) -> bool:
    """An installer that fails must not pass for a test that does."""
    try:
        result = set_up(checkout)
    except Paused:  # With no installer, the user's packages are the best that there is.
        note_setup(checkout)
        return True
    return result is None or not result.problem


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return []
