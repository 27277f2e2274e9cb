"""Where a flow's checks run: in a clean checkout whenever its own could pass for files that no commit would hold."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import busdev_gitops as gitops
from busdev_runner.checks.on_commit import CleanChecks
from busdev_runner.checks.running import NO_CHECKS, CheckResult, check_names
from busdev_runner.ignored.freezing import frozen
from busdev_runner.settings.sparse import absent_rules, what_is_left_out
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace

_LARGEST_BORROWED, _MOST_BORROWED = 5 * 1024 * 1024, 200


@dataclass(frozen=True)
class GateResult:
    results: list[CheckResult]
    # After a failure, a sentence that names the files that the clean checkout lacked, if there are any.
    lacking: str = ""

    @property
    def passed(self) -> bool:
        return not self.failed

    @property
    def failed(self) -> str:
        """The commands that failed, each with why."""
        return listed(f"{result.command} ({result.problem})" for result in self.results if result.problem)

    @property
    def error(self) -> str:
        return f"checks failed: {self.failed}" + (f"; {self.lacking}" if self.lacking else "")

    def report(self) -> str:
        return "\n\n".join([*(result.report() for result in self.results if result.problem), self.error])


def commands_of(workspace: Workspace, proofs: Sequence[str] = ()) -> list[str]:
    """The checks, then the proofs that are not among them."""
    return list(dict.fromkeys([*map(shlex.quote, check_names(workspace)), *proofs]))


def check_commit(workspace: Workspace, commit: str, proofs: Sequence[str] = ()) -> GateResult:
    """Run the checks and the proofs on exactly the files of a commit."""
    if not check_names(workspace):
        workspace.warn(*NO_CHECKS)
    if gap := what_is_left_out(workspace.repo, commit):
        workspace.warn_once(gap, "after `git sparse-checkout disable` they run on everything")
    return GateResult(CleanChecks(workspace).results(commit, commands_of(workspace, proofs)))


def check_files(
    workspace: Workspace, commands: Sequence[str], in_place: Callable[[], list[CheckResult]], *, echo: bool = False
) -> GateResult:
    """Run commands on the files as they are now. In the user's checkout, `in_place` runs them first."""
    if workspace.origin:
        return _in_worktree(workspace, workspace.origin, commands, echo)
    if commands and absent_rules(workspace.repository, workspace.root):
        workspace.note("checking in a clean checkout, since .bus is outside this sparse one")
        return GateResult(CleanChecks(workspace).results(frozen(workspace.repo), commands, echo=echo))
    result, hidden = GateResult(in_place()), sorted(workspace.claim.hidden if workspace.claim else ())
    hidden = [path for path in hidden if (workspace.repo.root / path).exists()]
    if not result.passed or not result.results or not hidden:
        return result
    workspace.note(f"checking again in a clean checkout, since no commit would hold {listed(hidden)}")
    commit = frozen(workspace.repo)
    result = GateResult(CleanChecks(workspace).results(commit, commands, echo=echo))
    # The user's own ignored files may be all that it lacks.
    if not result.passed and (theirs := users_ignored_files(workspace, hidden)):
        result = GateResult(CleanChecks(workspace, theirs).results(commit, commands))
    return result if result.passed else GateResult(result.results, _lacking("the working tree", hidden))


def _in_worktree(workspace: Workspace, origin: Workspace, commands: Sequence[str], echo: bool) -> GateResult:
    if not commands:
        return GateResult([])
    result = GateResult(CleanChecks(workspace).results(frozen(workspace.repo), commands, echo=echo))
    if result.passed or not (unseen := gitops.written_unseen(workspace.repo, origin.repo)):
        return result
    return GateResult(result.results, _lacking("the worktree", unseen))


def _lacking(where: str, paths: Sequence[str]) -> str:
    why = "as Git ignores them or they are in a nested repository"
    return f"they ran in a clean checkout, and these files are only in {where}, {why}: {listed(paths, 20)}"


def users_ignored_files(workspace: Workspace, hidden: Sequence[str] = ()) -> tuple[str, ...]:
    """The small ones that a clean checkout can borrow, less those that agents have `hidden`."""
    root, unseen = workspace.repo.root, gitops.unseen_files(workspace.repo)
    agents = set(gitops.matching(unseen, [f":(literal){path}" for path in hidden]))
    files = (path for path in unseen if path not in agents and (root / path).is_file())
    small = (path for path in files if (root / path).stat().st_size <= _LARGEST_BORROWED)
    return tuple(sorted(small, key=lambda path: path.count("/"))[:_MOST_BORROWED])
