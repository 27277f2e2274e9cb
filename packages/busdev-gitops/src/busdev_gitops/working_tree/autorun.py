"""Keeping a process from leaving anything in a working tree that another program would run unasked.

That is an autorun file, such as a hook or `.envrc`, or a setting of a repository inside the tree.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from busdev_gitops.disk.journal import abandoned, journalled
from busdev_gitops.index import index_stamp
from busdev_gitops.nesting import deepest_first
from busdev_gitops.planted.names import autorun_root, may_be_autorun, named_by_settings, served_folder
from busdev_gitops.planted.removal import replace_file
from busdev_gitops.planted.repositories import copies_folder, disarm, open_surveys, records_folder
from busdev_gitops.planted.survey import Place, Survey, take_survey
from busdev_gitops.repository import Repository, file_errors, join_paths, read_config, split_paths
from busdev_gitops.working_tree.commit_files import CommitFiles

_JOURNAL = "survey"
_LINK = "120000"


@dataclass
class Planted:
    """What was taken out or put back. Paths are from the root of the tree, and `copies` has what was there."""

    files: list[str] = field(default_factory=list)
    git_settings: list[str] = field(default_factory=list)
    copies: Path | None = None


class AutorunGuard:
    """For one working tree. The paths in `allowed` may change, and those in `also` count as autorun files."""

    def __init__(self, repo: Repository, *, allowed: Collection[str] = (), also: Collection[str] = ()) -> None:
        self._repo = repo
        self._allowed = sorted(allowed)
        self._also = also
        self._named = tuple(sorted({*_named_paths(repo), *also}))
        self._survey: Survey | None = None

    def existing(self, *, tracked: bool = True) -> list[str]:
        """Return the autorun files and folders that are there now and may not change, for a sandbox to lock."""
        roots = _guarded(self._repo, self._before().autorun, self._named, self._allowed)
        if tracked or not roots:
            return roots
        entries = self._index_entries()
        return [root for root in roots if not any(_is_within(path, [root]) for path in entries)]

    def changed_between(self, old: str, new: str) -> list[str]:
        """Return the autorun files in which two commits differ, allowed or not."""
        paths = CommitFiles(self._repo, old).differences(CommitFiles(self._repo, new))
        return [path for path in paths if autorun_root(path, self._named, is_link=True)]

    def allows(self, path: str) -> bool:
        """Tell whether this autorun file may change."""
        return _is_within(path, self._allowed)

    @contextmanager
    def watching(self, planted: Planted, *, locked: Collection[str] | None, stages: bool) -> Iterator[None]:
        """Afterwards take out what was planted, however the block ends, and note that in `planted`.

        A sandbox keeps the paths in `locked` read-only, so a change there is the user's. None means no sandbox.
        If the process `stages`, the index entries of autorun files are put back too.
        """
        repo = self._repo
        before = self._before()
        self._survey = None
        stamp = index_stamp(repo)
        entries = self._index_entries() if stages else {}
        rules = {"named": self._named, "allowed": self._allowed, "locked": None if locked is None else list(locked)}
        with file_errors(f"cannot write to {repo.common_dir}"):
            records_folder(_place(repo)).mkdir(mode=0o700, parents=True, exist_ok=True)
        with ExitStack() as stack:
            journal = stack.enter_context(journalled(_records(repo), _JOURNAL, {"survey": before.encode(), **rules}))
            try:
                yield
            finally:
                _clean(repo, before, rules, journal.token, planted, with_files=True)
                if stages and (not stamp or "GIT_INDEX_FILE" in repo.env or stamp != index_stamp(repo)):
                    planted.files = sorted({*planted.files, *self._restore_index(entries)})
                stack.close()

    def _before(self) -> Survey:
        if self._survey is None:
            place = _place(self._repo)
            # A new survey might take for the user's what a process next door has just planted.
            self._survey = next((survey for _, survey in open_surveys(place)), None)
            if self._survey is None:
                self._survey = take_survey(place, self._named)
            self._survey.add_autorun(place.root, set(self._also) - self._survey.autorun.keys())
        return self._survey

    def _index_entries(self) -> dict[str, str]:
        lines = split_paths(self._repo.git("ls-files", "--stage", "-z", check=False))
        entries = {path: details for details, _, path in (line.partition("\t") for line in lines)}
        return {
            path: details
            for path, details in entries.items()
            if may_be_autorun(path, self._named)
            and autorun_root(path, self._named, is_link=details.startswith(_LINK))
            and not self.allows(path)
        }

    def _restore_index(self, before: dict[str, str]) -> list[str]:
        """A file that is staged as it is in the tree has only been added, as by `git add -A`."""
        repo = self._repo
        now = self._index_entries()
        changed = sorted({path for path, _ in before.items() ^ now.items()})
        if not changed:
            return []
        names = [f":(literal){path}" for path in changed]
        unlike = set(split_paths(repo.git("diff-files", "--name-only", "-z", "--", *names, check=False)))
        wrong = [path for path in changed if path in unlike or (path not in now and os.path.lexists(repo.root / path))]
        lines = [f"{before.get(path) or '0 ' + now[path].split()[1]}\t{path}" for path in wrong]
        if lines:
            repo.git("update-index", "-z", "--index-info", stdin=join_paths(lines))
        return wrong


def finish_guarding(repo: Repository) -> Iterator[Planted]:
    """Take out what a process planted before its run was killed."""
    for journal in abandoned(_records(repo), _JOURNAL, wait=False):
        planted = Planted()
        # With no sandbox, nothing tells the agent's edit of a file from one that the user has made since.
        with_files = journal.data["locked"] is not None
        _clean(repo, Survey.decode(journal.data["survey"]), journal.data, journal.token, planted, with_files=with_files)
        if planted.files or planted.git_settings:
            yield planted


def _clean(
    repo: Repository, before: Survey, rules: dict[str, Any], token: str, planted: Planted, *, with_files: bool
) -> None:
    place = _place(repo)
    copies = copies_folder(place, token)
    with file_errors(f"cannot check the hooks and settings in {repo.root}"):
        # What a link led to is watched even if the link has gone.
        now = take_survey(place, [*rules["named"], *before.autorun], before)
        disarm(place, before, now, copies / "git", partial(read_config, repo))
        if with_files:
            planted.files = _restore_files(repo, before, now, rules, copies / "files")
        kept = (path for path in (copies / "git").rglob("*") if path.is_symlink() or path.is_file())
        planted.git_settings = sorted(str(path.relative_to(copies / "git")) for path in kept)
    planted.copies = copies if copies.exists() else None


def _restore_files(repo: Repository, before: Survey, now: Survey, rules: dict[str, Any], copies: Path) -> list[str]:
    roots = sorted(
        root for root in {*before.autorun, *now.autorun} if before.autorun.get(root) != now.autorun.get(root)
    )
    old = {}
    new = {}
    for root in _guarded(repo, roots, rules["named"], rules["allowed"]):
        was_link = root in before.autorun.get(root, {}) and stat.S_ISLNK(before.autorun[root][root].mode)
        # A lock holds for what a link leads to, and goes with its folder if that is renamed.
        was_locked = _is_within(root, rules["locked"] or ()) and not was_link
        if was_locked and _inode((repo.root / root).parent) == before.holders.get(root):
            continue
        if (repo.root / served_folder(root)).is_dir():
            old.update(before.autorun.get(root, {}))
            new.update(now.autorun.get(root, {}))
    changed = [path for path in {*old, *new} if old.get(path) != new.get(path)]
    changed = [path for path in changed if not _is_within(path, rules["allowed"])]
    # What is new goes first: it may be a link that stands where a folder has to come back.
    for path in sorted(changed, key=lambda path: (path in old, path)):
        if path not in old and not new[path].content:
            # An agent's own sandbox leaves such placeholders.
            (repo.root / path).unlink(missing_ok=True)
            changed.remove(path)
        else:
            replace_file(repo.root, path, old.get(path), copies)
    return sorted(changed)


def _guarded(repo: Repository, roots: Collection[str], named: Collection[str], allowed: Collection[str]) -> list[str]:
    """Nobody works in an ignored folder, and builds and installs fill those with other projects' files."""
    roots = [root for root in roots if not _is_within(root, allowed)]
    folders = {served_folder(root) for root in roots if root not in named} - {""}
    ignored: Collection[str] = ()
    if folders:
        args = ("check-ignore", "--no-index", "-z", "--stdin")
        answer = repo.git(*args, stdin=join_paths(f"./{folder[:-1]}" for folder in folders), check=False)
        ignored = {f"{path.removeprefix('./')}/" for path in split_paths(answer)}
    return [root for root in roots if root in named or served_folder(root) not in ignored]


def _named_paths(repo: Repository) -> Iterator[str]:
    repositories = [each for _, each in deepest_first(repo)] if (repo.root / ".gitmodules").exists() else [repo]
    for each in repositories:
        for path in named_by_settings(each.settings(), each.root, each.common_dir, each.env):
            for form in map(Path, {os.path.normpath(path), os.path.realpath(path)}):
                if each.root in form.parents and ".git" not in form.relative_to(repo.root).parts:
                    yield str(form.relative_to(repo.root))


def _is_within(path: str, places: Collection[str]) -> bool:
    return any(path == place or path.startswith(f"{place}/") for place in places)


def _inode(path: Path) -> int | None:
    return path.stat().st_ino if path.exists() else None


def _place(repo: Repository) -> Place:
    return Place(repo.root, repo.git_dir, repo.common_dir)


def _records(repo: Repository) -> Repository:
    """The repository as the journal is to see it: an agent that may stage could forge one in the git directory."""
    return replace(repo, git_dir=records_folder(_place(repo)))
