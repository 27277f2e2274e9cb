"""Commits as values: reading one's files, and making one that no ref holds. Submodules count as folders."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from busdev_gitops.environment import with_config
from busdev_gitops.index import GITLINK, REGULAR, private_index, update_entries
from busdev_gitops.nesting import children, declared_submodules, gitlink_in, nested
from busdev_gitops.pathspecs import selector
from busdev_gitops.ref_files import is_full_id
from busdev_gitops.repository import Repository, join_paths, split_paths, with_variables
from busdev_gitops.working_tree.fingerprints import digest_files, require_commit
from busdev_gitops.working_tree.status import report

# With a fixed author, the same files give the same commit, and git needs no identity.
_AUTHOR = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "bus-dev"), ("EMAIL", "bus-dev@localhost"))
}


class _File(NamedTuple):
    repo: Repository
    mode: str
    id: str


class CommitFiles(Mapping[str, bytes]):
    """The files of a commit under the folder `scope`, by their paths from there. Content is read when asked for."""

    def __init__(self, repo: Repository, commit: str, scope: str = "") -> None:
        self.repo, self.commit = repo, commit if is_full_id(commit) else require_commit(repo, commit)
        self._prefix = f"{scope}/" if scope else ""

    @cached_property
    def _all(self) -> dict[str, _File]:
        # A submodule's commit may be fetched at any time.
        has_submodules = f"{GITLINK} commit ".encode() in _tree(self.repo, self.commit)
        return dict(_listing(self.repo, self.commit, "")) if has_submodules else _plain_listing(self.repo, self.commit)

    @cached_property
    def _files(self) -> dict[str, _File]:
        inside = ((path, file) for path, file in self._all.items() if path.startswith(self._prefix))
        return {path.removeprefix(self._prefix): file for path, file in inside if file.mode != GITLINK}

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def __contains__(self, path: object) -> bool:
        return path in self._files

    def __getitem__(self, path: str) -> bytes:
        file = self._files[path]
        return _blob(file.repo, file.id)

    def fingerprint(self, exclude: Iterable[str] = ()) -> str:
        """Return what `tree_fingerprint` gives for the whole of a clean checkout of the commit."""
        return digest_files(((path, file.mode, file.id) for path, file in self._all.items()), selector(exclude))

    def differences(self, other: "CommitFiles") -> list[str]:
        """Return the paths at which the two differ, in content or in mode."""
        ours, theirs = self._files, other._files
        changed = (path for path, file in ours.items() if path in theirs and file[1:] != theirs[path][1:])
        return sorted({*changed, *(ours.keys() ^ theirs.keys())})

    def unread_submodules(self, other: "CommitFiles") -> list[str]:
        """Return the submodules that differ in the two, and whose files cannot be read in one of them."""
        sides = [
            {(path, file.id) for path, file in each._all.items() if file.mode == GITLINK} for each in (self, other)
        ]
        paths = {path for path, _ in sides[0] ^ sides[1] if path.startswith(self._prefix)}
        return sorted(path.removeprefix(self._prefix) for path in paths)

    def replacing(self, files: Mapping[str, bytes | None], modes: "CommitFiles") -> str:
        """Make a commit with these files written, or for None removed. A file's mode is that in `modes`, if any."""
        known = {**self._files, **modes._files}
        entries = {
            self._prefix + path: None if data is None else (known[path].mode if path in known else REGULAR, data)
            for path, data in files.items()
        }
        return _replace(self.repo, self.commit, entries)


def freeze(repo: Repository, *, staged: bool = False, leave: Collection[str] = ()) -> str:
    """Return a commit of the working tree, or of the index. It moves no ref; with nothing to commit it is HEAD.

    What `git add` would leave out is left out: ignored files, and the files of a nested repository. So are the
    untracked files in `leave`.
    """
    found = report(repo, "", "--ignore-submodules=dirty")
    declared = declared_submodules(repo)
    inner = {path: child for path, child in children(repo).items() if path in declared} if declared else {}
    unstaged = [path for path, item in found.tracked.items() if item.unstaged != "."]
    untracked = sorted(path for path in set(found.untracked).difference(leave) if not path.endswith("/"))
    if found.head and not (found.tracked or found.conflicted or untracked or inner):
        return found.head
    with private_index(repo, copy=True) as (view, _):
        view = with_variables(view, **with_config(view.env, "core.safecrlf", "false"))
        if not staged:
            update_entries(view, [*unstaged, *found.conflicted, *untracked])
            for path, child in inner.items():
                inside = [name.removeprefix(f"{path}/") for name in leave if name.startswith(f"{path}/")]
                view.git("update-index", "--add", "--cacheinfo", f"{GITLINK},{freeze(child, leave=inside)},{path}")
        return _commit_index(view, found.head)


@lru_cache(maxsize=4)
def _tree(repo: Repository, commit_id: str) -> bytes:
    """An id always names the same files, and one run asks about the same few commits many times."""
    return repo.git("ls-tree", "-r", "-z", commit_id)


@lru_cache(maxsize=4)
def _plain_listing(repo: Repository, commit_id: str) -> dict[str, _File]:
    return dict(_listing(repo, commit_id, ""))


@lru_cache(maxsize=32)
def _blob(repo: Repository, blob_id: str) -> bytes:
    return repo.git("cat-file", "blob", blob_id)


def _listing(repo: Repository, commit: str, prefix: str) -> Iterator[tuple[str, _File]]:
    for line in split_paths(_tree(repo, commit)):
        details, _, path = line.partition("\t")
        mode, _, blob = details.split(" ")
        if mode == GITLINK and (child := nested(repo, path)) and child.commit_id(blob):
            yield from _listing(child, blob, f"{prefix}{path}/")
        else:
            yield prefix + path, _File(repo, mode, blob)


def _replace(repo: Repository, commit: str, entries: Mapping[str, tuple[str, bytes] | None]) -> str:
    if not entries:
        return commit
    rest, lines = dict(entries), []
    for path, child in children(repo).items():
        inside = {name: entry for name, entry in entries.items() if name.startswith(f"{path}/")}
        if inside and (pinned := gitlink_in(repo, commit, path)):
            made = _replace(child, pinned, {name[len(path) + 1 :]: rest.pop(name) for name in inside})
            lines.append(f"{GITLINK} {made}\t{path}")
    blobs: dict[bytes, str] = {}
    # Removals first, as a file may take the place of a folder.
    for path, entry in sorted(rest.items(), key=lambda item: item[1] is not None):
        if entry is None:
            lines.append(f"0 {'0' * len(commit)}\t{path}")
            continue
        mode, data = entry
        if data not in blobs:
            blobs[data] = repo.git("hash-object", "-w", "--stdin", stdin=data).decode().strip()
        lines.append(f"{mode} {blobs[data]}\t{path}")
    with private_index(repo, copy=False) as (view, _):
        view.git("read-tree", commit)
        view.git("update-index", "-z", "--index-info", stdin=join_paths(lines))
        return _commit_index(view, commit)


def _commit_index(view: Repository, parent: str | None) -> str:
    tree = view.git("write-tree", "--missing-ok").decode().strip()
    commit = _commit_tree(view, tree, parent)
    if view.commit_id(commit) is None:  # It was made earlier, and has been pruned since.
        _commit_tree.cache_clear()
        return _commit_tree(view, tree, parent)
    return commit


@lru_cache(maxsize=8)
def _commit_tree(repo: Repository, tree: str, parent: str | None) -> str:
    date = "2000-01-01T00:00:00Z"
    if parent:
        parents_tree, date = _tree_and_date(repo, parent)
        if tree == parents_tree:
            return parent
    author = with_variables(repo, **_AUTHOR, GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)
    args = ("--no-gpg-sign", "-m", "Files to check", *(("-p", parent) if parent else ()))
    return author.git("commit-tree", *args, tree).decode().strip()


@lru_cache(maxsize=8)
def _tree_and_date(repo: Repository, commit_id: str) -> list[str]:
    return os.fsdecode(repo.git("log", "-1", "--no-show-signature", "--format=%T %cI", commit_id, "--")).split()
