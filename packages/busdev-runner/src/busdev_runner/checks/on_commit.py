"""Running checks on exactly the files of a commit, in a checkout that no agent has touched."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, dataclass, field, replace
from functools import cache, cached_property

import busdev_gitops as gitops
from busdev_runner.checks.as_steps import recorded_check
from busdev_runner.checks.checkouts import prepared_workspace, tear_down
from busdev_runner.checks.passes import Known, Passes
from busdev_runner.checks.running import CheckResult, run_check, set_up
from busdev_runner.confinement.mode import confines
from busdev_runner.errors import Paused
from busdev_runner.events import CheckEnded
from busdev_runner.ignored.originals import use_originals
from busdev_runner.project.installing import SETUP, has_set_up, note_setup, script_files
from busdev_runner.project.task_repository import outside_verdict
from busdev_runner.workspace import Workspace


@dataclass(frozen=True)
class CleanChecks:
    """Each command is a script action with its arguments, quoted as in a shell."""

    workspace: Workspace
    # Ignored files of the user's checkout to bring, beside those that any checkout gets.
    borrowed: tuple[str, ...] = ()
    _fingerprints: dict[str, str] = field(default_factory=dict)

    def results(self, commit: str, commands: Sequence[str], *, echo: bool = False) -> list[CheckResult]:
        """The result of each. One that fails is run once more, and if it then passes it is recorded as flaky."""
        tree, lines = self.fingerprint(commit), [_words(command) for command in commands]
        known = [self._passes.get(tree, words) if words else None for words in lines]
        results = []
        with ExitStack() as stack:
            checkout = cache(lambda: stack.enter_context(self._checkout(commit)))
            for command, words, kept in zip(commands, lines, known, strict=True):
                if not words:
                    results.append(CheckResult(command, None, "cannot run: it is empty, or a quote is open", ""))
                elif kept and kept.outcome != "failed":
                    self.workspace.emit(CheckEnded(command, None, shown=True))
                    results.append(CheckResult(shlex.join(words), 0, None, kept.output))
                else:
                    results.append(recorded_check(checkout(), words, echo=echo))
                    self._keep(tree, words, results[-1])
        # In a new checkout, or what the first try left behind could make the second pass.
        if again := [place for place, result in enumerate(results) if result.exit_code]:
            with self._checkout(commit) as second:
                for place in again:
                    results[place] = self.run_again(second, commit, results[place])
        return results

    def holds(self, commit: str, commands: Sequence[str]) -> bool | None:
        """Whether all pass, quietly and at one try. None if that cannot be told."""
        tree = self.fingerprint(commit)
        known = [self._passes.get(tree, _words(command)) for command in commands]
        with ExitStack() as stack:
            checkout = cache(lambda: stack.enter_context(self._checkout(commit)))
            for place, words in enumerate(map(_words, commands)):
                if known[place] is None and not any(one and one.outcome == "failed" for one in known):
                    if not _is_set_up(checkout()):
                        return None
                    known[place] = self._keep(tree, words, run_check(checkout(), words[0], words[1:]))
        outcomes = {one.outcome if one else "unknown" for one in known}
        return False if "failed" in outcomes else True if outcomes <= {"passed"} else None

    def is_flaky(self, commit: str, command: str) -> bool:
        known = self._passes.get(self.fingerprint(commit), _words(command))
        return known is not None and known.outcome == "flaky"

    def keep(self, commit: str, results: Sequence[CheckResult]) -> None:
        """Record results from the workspace's own worktree, which was as clean a checkout of `commit`."""
        if not self._surroundings.predate(self.workspace.repo):
            return  # The worktree may have older copies than a clean checkout would get now.
        for result in results:
            self._keep(self.fingerprint(commit), _words(result.command), result)

    def fingerprint(self, commit: str) -> str:
        if commit not in self._fingerprints:
            files = gitops.CommitFiles(self.workspace.repo, commit)
            self._fingerprints[commit] = files.fingerprint(outside_verdict(self.workspace))
        return self._fingerprints[commit]

    def run_again(self, checkout: Workspace, commit: str, first: CheckResult) -> CheckResult:
        """Give a check that failed its second try, in a checkout of `commit`."""
        tree, words = self.fingerprint(commit), _words(first.command)
        second = run_check(checkout, words[0], words[1:])
        if second.problem:
            return first
        self.workspace.warn(f"{first.command} is flaky: it failed, then passed", "it counts as no evidence")
        if checkout is not self.workspace or self._surroundings.predate(checkout.repo):
            self._passes.put(tree, words, Known("flaky", second.output))
        return second

    def _keep(self, tree: str, words: list[str], result: CheckResult) -> Known | None:
        if result.exit_code is None:
            return None
        known = Known("failed" if result.problem else "passed", result.output)
        self._passes.put(tree, words, known)
        return known

    @property
    def _home(self) -> Workspace:
        return self.workspace.origin or self.workspace

    @property
    def _checking_home(self) -> Workspace:
        """The module that a clean checkout is prepared from, as a part of this run."""
        return replace(self._home, host=self.workspace.host, outer=self.workspace.outer)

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
    def _passes(self) -> Passes:
        home = self._checking_home
        setup = home.settings.worktree.setup
        # A set-up that the commit lacks is taken from the user's checkout.
        scripts = [path.read_bytes().hex() for path in script_files(home.root, setup or SETUP)]
        # What the sandbox refuses can decide a result.
        sandbox = astuple(home.settings.sandbox) if confines(home) else None
        return Passes(home, [setup, scripts, self._surroundings.digest, self._hidden, self._edited, sandbox])

    @contextmanager
    def _checkout(self, commit: str) -> Iterator[Workspace]:
        home = self._checking_home
        with gitops.clean_checkout(self.workspace.repo, commit, home=home.repo) as repo:
            checkout = prepared_workspace(home, repo, copy=self._copy, skip=self._hidden)
            if self._edited and (run := self.workspace.outer):
                use_originals(run.ledger, run.id, home.repo, repo, self._edited)
            try:
                yield checkout
            finally:
                if has_set_up(checkout):
                    tear_down(home, repo)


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
