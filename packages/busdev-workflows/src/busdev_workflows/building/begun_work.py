"""The user's uncommitted work: handed over as a change's first commit, or left out of its worktree."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner import Failure, Run, UsageError, Workspace, listed, one_line
from busdev_runner.checks import FAILING_AT
from busdev_runner.contracts import is_held, refused_in
from busdev_runner.settings import FILE
from busdev_runner.steps import sort_new_files


def left_out(workspace: Workspace) -> list[str]:
    """The uncommitted files, less the new ones in `.bus/dev`, which a worktree is lent."""

    def is_lent(path: str) -> bool:
        repo = workspace.repo
        return workspace.from_repo(path).startswith(".bus/dev/") and repo.committed(repo.root / path) is None

    return sorted(path for path in workspace.uncommitted() if not is_lent(path))


def warn_of_left_out(workspace: Workspace, text: str = "", attached: Collection[Path] = ()) -> None:
    """Name the uncommitted files that a worktree lacks. Refuse a `text` that is about one of them."""
    root = workspace.repo.root
    dirty = left_out(workspace)
    named = [path for path in dirty if root / path not in attached and _names(workspace, text, path)]
    if named:
        raise UsageError(
            f"the request names {listed(named)}, whose uncommitted changes the agent would not see",
            "add --with-changes to hand your work over, or commit or stash it",
        )
    if dirty and not workspace.host.unattended:
        workspace.warn(f"the worktree starts from the last commit, without your changes to {listed(dirty)}")


def _names(workspace: Workspace, text: str, path: str) -> bool:
    """Whether the text has the path, or an end of it that is not the path of another file."""
    file = workspace.repo.root / path
    for mention in _mentions(text, file.name):
        places = [Path(os.path.normpath(at / mention)) for at in (workspace.cwd, workspace.root, workspace.repo.root)]
        if file in places:
            return True
        if path.endswith((f"/{mention}", f" {mention}")) and not any(map(os.path.isfile, places)):
            return True
    return False


def _mentions(text: str, name: str) -> Iterator[str]:
    if name not in text:
        return
    for found in re.finditer(rf"(?<![\w./-])(?:[\w./-]*/)?{re.escape(name)}(?![\w/-]|\.\w)", text):
        # A plain word, such as "notes", is a file's name only in backticks.
        is_word = found[0].isalpha() and found[0].islower()
        if not is_word or text.startswith("`", found.end()):
            yield found[0]


def commit_begun_work(workspace: Workspace, title: str, footing: str | None, attached: Collection[Path]) -> str:
    """A commit, on no branch yet, of the uncommitted files; empty if there are none. The checkout is only read."""
    repo = workspace.repo
    if footing != repo.branch():
        here = repo.branch() or "a detached HEAD"
        raise UsageError(
            f"your changes are on {here}, but this change builds on {footing}",
            f"take them there with `git switch {footing}`, or leave --with-changes out",
        )
    gitops.refuse_conflicts(repo)
    paths = _work_among(workspace, left_out(workspace), attached)
    message = gitops.in_history_style(repo, one_line(f"Begin: {title}", 72), paths)
    commit = gitops.commit_of_files(repo, paths, message)
    if commit and (findings := refused_in(workspace, commit, [f"{commit}^"])):
        hint = f"if they belong in Git, name them in `allow_secrets` in {FILE}"
        workspace.warn(f"these files are not handed over: {listed(map(str, findings), 20)}", hint)
        paths = [path for path in paths if not is_held(path, findings)]
        commit = gitops.commit_of_files(repo, paths, message)
    workspace.note(f"handing over your changes to {listed(paths)}" if commit else "there are no changes to hand over")
    return commit or ""


def _work_among(workspace: Workspace, paths: list[str], attached: Collection[Path]) -> list[str]:
    """Without what is in submodules, and without new files that are attachments or build output."""
    repo = workspace.repo
    tracked = os.fsdecode(repo.git("ls-tree", "-r", "-z", "--name-only", "HEAD")).split("\0")
    untracked = gitops.status(repo, workspace.scope).untracked
    inside = {path for path in paths if _is_in_submodule(repo, path)}
    output = sort_new_files(repo.root, set(untracked).intersection(paths), tracked).output
    if inside:
        workspace.warn(f"changes in submodules are not handed over: {listed(sorted(inside))}")
    if output:
        workspace.note(f"build output is not handed over: {listed(sorted(output))}")
    new_attachments = {path for path in paths if repo.root / path in attached}.difference(tracked)
    left = {*inside, *output, *new_attachments}
    return [path for path in paths if path not in left]


def _is_in_submodule(repo: gitops.Repository, path: str) -> bool:
    return any(os.path.lexists(repo.root / folder / ".git") for folder in (Path(path), *Path(path).parents[:-1]))


def take_in_begun_work(run: Run, commit: str) -> str:
    """Gives its commit there. `run` is in a new worktree that has its baseline, so the work is judged with the rest."""
    repo = run.workspace.repo
    start = str(repo.head())
    again = "your checkout still has that work: reject this run, and start it again"
    if (parent := repo.commit_id(f"{commit}^")) is None:
        raise Failure("Git no longer has the commit of the work that you handed over", again)
    try:
        first = gitops.linear_commit(repo, parent, commit, [commit], start)
        gitops.move_worktree(repo, gitops.freeze(repo), first)
    except gitops.ConflictError as error:
        raise Failure(
            f"the work that you handed over conflicts with newer commits in {listed(error.paths)}", again
        ) from None
    if failing := run.ledger.fact(FAILING_AT, f"{run.id}/{start}"):
        run.ledger.remember(FAILING_AT, f"{run.id}/{first}", failing)
    return first
