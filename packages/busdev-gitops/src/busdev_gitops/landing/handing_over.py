"""Uncommitted work that is handed over: a commit of it, and how its files give way when that commit lands."""

import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from busdev_gitops.commits.replay import signing_options
from busdev_gitops.disk.flushing import flush
from busdev_gitops.disk.journal import Journal, abandoned, journalled
from busdev_gitops.disk.writing import remove_file, remove_folder
from busdev_gitops.environment import with_config
from busdev_gitops.errors import GitError
from busdev_gitops.index import GITLINK, Listing, Record, private_index, scratch, update_entries
from busdev_gitops.index_writing import remove_draft, set_entries
from busdev_gitops.pathspecs import behind_symlink
from busdev_gitops.repository import Repository, file_errors, is_ancestor, join_paths, with_variables
from busdev_gitops.snapshots.displacing import displace, displaced_folder, obstacle_to
from busdev_gitops.working_tree.status import report

_JOURNAL = "giving-way"
# A file's mode and id, or None where there is no file.
_Version = tuple[str, str] | None


def commit_of_files(repo: Repository, paths: Collection[str], message: str) -> str | None:
    """Return a commit after HEAD with these files as they are now, or None if that changes nothing.

    No ref moves, no hook runs, and the index stays as it is.
    """
    head = str(repo.head())
    with private_index(repo, copy=False) as (view, _):
        view = with_variables(view, **with_config(view.env, "core.safecrlf", "false"))
        _read_files(view, head, paths)
        tree = view.git("write-tree").decode().strip()
    if tree == repo.line("rev-parse", f"{head}^{{tree}}"):
        return None
    options = (*signing_options(repo), "-p", head)
    return repo.git("commit-tree", *options, tree, stdin=message.encode(errors="replace")).decode().strip()


def as_handed_over(repo: Repository, commit: str, paths: Collection[str]) -> set[str]:
    """Return those of the paths that are not as committed, and whose working files are just as `commit` has them."""
    found = report(repo, "", "--ignore-submodules=all")
    dirty = {*found.tracked, *found.untracked}.intersection(paths).difference(found.conflicted)
    handed = _committed(repo, commit, dirty)
    committed = _committed(repo, "HEAD", dirty)
    working = _working(repo, commit, dirty)
    index = Listing.read(repo)
    plain = (path for path in dirty if all(record.mode != GITLINK for record in index.find(path)))
    return {path for path in plain if working[path] == handed[path] != committed[path]}


@contextmanager
def giving_way(repo: Repository, paths: Collection[str], commit: str) -> Iterator[Path | None]:
    """Take these uncommitted files out of the way of a block that checks out `commit`, and give their new folder.

    Unless the block gets there, they come back, and so does what was staged; after a kill, by `finish_giving_way`.
    """
    if not paths:
        yield None
        return
    index = Listing.read(repo)
    tracked = report(repo, "", "--ignore-submodules=all").tracked
    plan = {
        "old": repo.head(),
        "new": commit,
        "staged": {path: index.find(path) for path in sorted(paths)},
        "intended": [path for path in paths if path in tracked and tracked[path].unstaged == "A"],
    }
    with file_errors(f"cannot move the handed-over files of {repo.root}"), journalled(repo, _JOURNAL, plan) as journal:
        folder = displaced_folder(repo, journal.token)
        try:
            _set_aside(repo, journal, folder)
            yield folder
        except (GitError, OSError):
            _settle(repo, journal)
            journal.path.unlink()
            raise
        _settle(repo, journal)


def finish_giving_way(repo: Repository) -> list[str]:
    """Deal with files that were giving way at a kill, and say what was done."""
    done = []
    for journal in abandoned(repo, _JOURNAL):
        remove_draft(repo.git_dir, journal.token)
        if not _settle(repo, journal):
            done.append(f"put back the handed-over files that an interrupted landing had moved in {repo.root}")
        if (folder := displaced_folder(repo, journal.token)).exists():
            done.append(f"copies of the files that you handed over are in {folder}")
    return done


def _set_aside(repo: Repository, journal: Journal, folder: Path) -> None:
    """The files are moved, not copied, so that even an edit made this very moment is kept."""
    old, staged = journal.data["old"], _staged_before(journal)
    committed = _committed(repo, old, staged)
    working = _working(repo, old, staged)
    displace(repo.root, [path for path in staged if working[path]], folder)
    for path, records in staged.items():
        if records and _version(records) not in (committed[path], working[path]):
            copy = folder / f"{path}~staged"
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(repo.git("cat-file", "blob", records[0].id))
            flush([copy])
    for path in filter(committed.get, staged):
        # An emptied folder may stand where a file is committed. Any other stays: a shell may be in it.
        with suppress(OSError):
            if not behind_symlink(repo.root, path):
                remove_folder(repo.root / path, with_files=False)
    records = [Record("H", *version, "0", path) for path, version in committed.items() if version]
    set_entries(repo, journal.token, staged, records)


def _settle(repo: Repository, journal: Journal) -> bool:
    """Tell whether the commit has landed. Whatever the user has done to a file meanwhile stays."""
    new = journal.data["new"]
    if not (repo.commit_id(new) and is_ancestor(repo, new, "HEAD")):
        _put_back(repo, journal)
        return False
    # Git has not written the files that the landing leaves as they were committed.
    if missing := [path for path in journal.data["staged"] if not os.path.lexists(repo.root / path)]:
        repo.git("checkout-index", "--quiet", "--index", "-z", "--stdin", stdin=join_paths(missing), check=False)
    return True


def _put_back(repo: Repository, journal: Journal) -> None:
    old, staged = journal.data["old"], _staged_before(journal)
    folder = displaced_folder(repo, journal.token)
    committed = _committed(repo, old, staged)
    working = _working(repo, old, staged)
    for path in staged:
        if working[path] and working[path] == committed[path]:
            remove_file(repo.root, path)
    for path in staged:
        target = repo.root / path
        if _is_file(folder, path) and not (os.path.lexists(target) or obstacle_to(repo.root, path)):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(folder / path, target)
    index = Listing.read(repo)
    reset = [
        path for path in staged if index.find(path) != staged[path] and _version(index.find(path)) == committed[path]
    ]
    if reset:
        intended = [path for path in reset if path in journal.data["intended"] and _is_file(repo.root, path)]
        records = [record for path in reset if path not in intended for record in staged[path]]
        set_entries(repo, journal.token, reset, records, intended)
    if folder.exists() and all(path.is_dir() and not path.is_symlink() for path in folder.rglob("*")):
        remove_folder(folder, with_files=False)


def _staged_before(journal: Journal) -> dict[str, list[Record]]:
    return {path: [Record(*fields) for fields in found] for path, found in journal.data["staged"].items()}


def _committed(repo: Repository, commit: str, paths: Collection[str]) -> Mapping[str, _Version]:
    with scratch(repo, copy=False) as (view, _):
        view.git("read-tree", commit)
        return _versions(view, paths)


def _working(repo: Repository, commit: str, paths: Collection[str]) -> Mapping[str, _Version]:
    """Where the file system has no modes, those of `commit` count."""
    with scratch(repo, copy=False) as (view, _):
        _read_files(view, commit, paths, "--info-only")
        return _versions(view, paths)


def _read_files(view: Repository, commit: str, paths: Collection[str], *options: str) -> None:
    view.git("read-tree", commit)
    files = {path for path in paths if _is_file(view.root, path)}
    view.git("update-index", "--force-remove", "-z", "--stdin", stdin=join_paths(set(paths) - files))
    update_entries(view, files, *options)


def _versions(view: Repository, paths: Collection[str]) -> Mapping[str, _Version]:
    index = Listing.read(view)
    return {path: _version(index.find(path)) for path in paths}


def _version(records: list[Record]) -> _Version:
    return (records[0].mode, records[0].id) if records else None


def _is_file(root: Path, path: str) -> bool:
    return ((root / path).is_symlink() or (root / path).is_file()) and not behind_symlink(root, path)
