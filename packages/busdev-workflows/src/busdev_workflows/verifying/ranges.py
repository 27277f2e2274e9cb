"""Which two commits `verify` compares."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from busdev_gitops import CommitFiles, Repository
from busdev_runner import UsageError, Workspace, frozen, one_line
from busdev_workflows.verifying.base_checks import settings_in

_REMOTES = ("upstream", "origin")
_USUAL_BASES = ("main", "master", "trunk", "develop")


class Range(NamedTuple):
    start: str
    # With the uncommitted files, a commit that no ref holds, on top of `head`.
    end: str
    head: str
    words: str


def find_range(workspace: Workspace, given: str | None) -> Range:
    """`A..B` is B against where it left A. A name alone is the base of this branch and its uncommitted files."""
    repo = workspace.repo
    given = re.sub(r"^(.+)\^!$", r"\1^..\1", (given or "").strip())
    if ends := re.fullmatch(r"(.*?)\.{2,3}(.*)", given):
        base, name = ends[1] or "HEAD", ends[2] or "HEAD"
        head = _commit(repo, name)
        start = _fork_point(repo, head, [base])
        return Range(start, head, head, f"{_named(name, head)} against {_start_named(repo, base, start)}")
    if (checked_out := repo.head()) is None:
        raise UsageError("this repository has no commit to compare with", "make a first commit")
    branch = repo.branch()
    bases = [given] if given else _bases(workspace, branch)
    start = _fork_point(repo, checked_out, bases)
    # A merge that is not committed yet may have brought in more of the base.
    if (repo.git_dir / "MERGE_HEAD").exists():
        merged = _fork_point(repo, _commit(repo, "MERGE_HEAD"), bases)
        start = merged if repo.line("merge-base", start, merged) == start else start
    end = frozen(repo)
    work = (branch or "HEAD") + " and its uncommitted files" * (end != checked_out)
    return Range(start, end, checked_out, f"{work} against {_start_named(repo, bases[0], start)}")


def _bases(workspace: Workspace, branch: str | None) -> list[str]:
    """The base branch, here and on the remotes, since either may be behind. On it, what is not pushed is the work."""
    repo = workspace.repo
    listing = repo.git("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    refs = dict(line.split(" ") for line in os.fsdecode(listing).splitlines())

    def copies_of(name: str) -> list[str]:
        places = [f"refs/heads/{name}", *(f"refs/remotes/{remote}/{name}" for remote in _REMOTES)]
        return [place.split("/", 2)[2] for place in places if name and place in refs]

    defaults = (refs.get(f"refs/remotes/{remote}/HEAD", "").split("/", 3)[-1] for remote in _REMOTES)
    usual = next(filter(None, map(copies_of, [*defaults, *_USUAL_BASES])), [])
    named = workspace.settings.base
    # A branch cannot make itself the base.
    if usual and named == branch and settings_in(CommitFiles(repo, usual[0], workspace.scope)).base != named:
        named = None
    if found := copies_of(named) if named else usual:
        return [base for base in found if base != branch] or ["HEAD"]
    if not named and not repo.line("remote") and refs.keys() <= {f"refs/heads/{branch}"}:
        return ["HEAD"]
    why = f"the base branch {named} is not in this clone" if named else "no base branch is found in this clone"
    raise UsageError(why, _how_to_fetch(repo))


def _commit(repo: Repository, name: str) -> str:
    if commit := repo.commit_id(name):
        return commit
    if _is_shallow(repo):
        raise UsageError(f'this shallow clone has no commit "{one_line(name)}"', _how_to_fetch(repo))
    remote = next((f"{one}/{name}" for one in _REMOTES if repo.commit_id(f"{one}/{name}")), None)
    hint = f"did you mean {remote}?" if remote else "give a range such as main..topic; see `git branch -a`"
    raise UsageError(f'there is no commit "{one_line(name)}"', hint)


def _fork_point(repo: Repository, head: str, bases: Sequence[str]) -> str:
    if start := repo.line("merge-base", head, *(_commit(repo, base) for base in bases)):
        return start
    if _is_shallow(repo):
        raise UsageError(f"this shallow clone lacks the commit where the work left {bases[0]}", _how_to_fetch(repo))
    raise UsageError(f"the work shares no history with {bases[0]}", "name its base: `bus-dev verify BASE`")


def _is_shallow(repo: Repository) -> bool:
    return (repo.common_dir / "shallow").exists()


def _how_to_fetch(repo: Repository) -> str:
    remotes = (repo.line("remote") or "").split()
    if not remotes:
        return "name it: `bus-dev verify BASE`, or `bus-dev verify HEAD` for the uncommitted files alone"
    remote = next((name for name in _REMOTES if name in remotes), remotes[0])
    options = "--unshallow " * _is_shallow(repo)
    fetch = f"git fetch {options}{remote} '+refs/heads/*:refs/remotes/{remote}/*'"
    return f"run `{fetch}`, then `bus-dev verify {remote}/BASE` with the name of the base branch"


def _named(name: str, commit: str) -> str:
    return commit[:7] if commit.startswith(name) else one_line(name, 60)


def _start_named(repo: Repository, base: str, start: str) -> str:
    if start.startswith(base):
        return start[:7]
    shown = re.sub(r"\b([0-9a-f]{7})[0-9a-f]{33,}", r"\1", one_line(base))
    return f"{shown} ({start[:7]})" if repo.commit_id(base) == start else f"where it left {shown} ({start[:7]})"
