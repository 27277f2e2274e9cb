"""Where a flow's checks run: in a clean checkout whenever its own could pass for files that no commit would hold."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import busdev_gitops as gitops
from busdev_runner.checks.baseline import excused
from busdev_runner.checks.judging import Verdict, judge
from busdev_runner.checks.on_commit import CleanChecks
from busdev_runner.checks.packages import with_touched_packages
from busdev_runner.checks.result import CheckResult
from busdev_runner.checks.running import check_commands, check_names, no_checks_warning
from busdev_runner.ignored.freezing import frozen
from busdev_runner.settings.sparse import absent_rules, what_is_left_out
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace

_LARGEST_BORROWED, _MOST_BORROWED = 5 * 1024 * 1024, 200


def check_commit(workspace: Workspace, commit: str, proofs: Sequence[str] = (), start: str | None = None) -> Verdict:
    """Run the checks and the proofs on exactly the files of a commit."""
    workspace = with_touched_packages(workspace, start, commit)
    if not check_names(workspace):
        workspace.warn(*no_checks_warning(workspace))
    if gap := what_is_left_out(workspace.repo, commit):
        workspace.warn_once(gap, "after `git sparse-checkout disable` they run on everything")
    verdict = judge(CleanChecks(workspace), commit, check_commands(workspace, proofs), start)
    verdict.record(workspace)
    return verdict


def check_files(
    workspace: Workspace,
    commands: Sequence[str],
    in_place: Callable[[], list[CheckResult]],
    start: str | None = None,
    *,
    echo: bool = False,
) -> Verdict:
    """Run commands on the files as they are now. In the user's checkout, `in_place` runs them first."""
    if workspace.origin:
        verdict = _in_worktree(workspace, workspace.origin, commands, start, echo)
    elif commands and absent_rules(workspace.repository, workspace.root):
        workspace.note("checking in a clean checkout, since .bus is outside this sparse one")
        verdict = judge(CleanChecks(workspace), frozen(workspace.repo), commands, start, echo=echo)
    else:
        clean = CleanChecks(workspace)
        verdict = Verdict([excused(clean, result, start) for result in in_place()])
        if verdict.passed and verdict.results:
            verdict = _without_hidden_files(clean, commands, start, echo) or verdict
    verdict.record(workspace)
    return verdict


def _without_hidden_files(clean: CleanChecks, commands: Sequence[str], start: str | None, echo: bool) -> Verdict | None:
    workspace = clean.workspace
    hidden = sorted(workspace.claim.hidden if workspace.claim else ())
    if not (hidden := [path for path in hidden if (workspace.repo.root / path).exists()]):
        return None
    workspace.note(f"checking again in a clean checkout, since no commit would hold {listed(hidden)}")
    commit = frozen(workspace.repo)
    verdict = judge(clean, commit, commands, start, echo=echo)
    # The user's own ignored files may be all that it lacks.
    if (verdict.known_failures or not verdict.passed) and (theirs := users_ignored_files(workspace, hidden)):
        verdict = judge(CleanChecks(workspace, theirs), commit, commands, start)
    return verdict if verdict.passed else Verdict(verdict.results, _lacking("the working tree", hidden))


def _in_worktree(
    workspace: Workspace, origin: Workspace, commands: Sequence[str], start: str | None, echo: bool
) -> Verdict:
    if not commands:
        return Verdict([])
    verdict = judge(CleanChecks(workspace), frozen(workspace.repo), commands, start, echo=echo)
    if verdict.passed or not (unseen := gitops.written_unseen(workspace.repo, origin.repo)):
        return verdict
    return Verdict(verdict.results, _lacking("the worktree", unseen))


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
