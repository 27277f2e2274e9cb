"""Commits as values: reading one's files, and making one that no ref holds. Submodules count as folders."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache

from busdev_gitops.cache import cached
from busdev_gitops.disk.store import algorithm_of, blob_id
from busdev_gitops.environment import with_config
from busdev_gitops.index import GITLINK, REGULAR, private_index, update_entries
from busdev_gitops.nesting import children, declared_submodules, gitlink_in
from busdev_gitops.ref_files import is_full_id
from busdev_gitops.repository import Repository, join_paths, with_variables
from busdev_gitops.working_tree.fingerprints import require_commit
from busdev_gitops.working_tree.status import stageable
from busdev_gitops.working_tree.trees import Tree, read_tree

# With a fixed author, the same files give the same commit, and git needs no identity.
_AUTHOR = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "bus-dev"), ("EMAIL", "bus-dev@localhost"))
}
_MADE: deque[tuple[object, str]] = deque(maxlen=8)


class CommitFiles(Mapping[str, bytes]):
    """The files of a commit under the folder `scope`, by their paths from there. Content is read when asked for."""

    def __init__(self, repo: Repository, commit: str, scope: str = "") -> None:
        self.repo = repo
        self.commit = commit if is_full_id(commit) else require_commit(repo, commit)
        self._prefix = f"{scope}/" if scope else ""

    @cached_property
    def _tree(self) -> Tree:
        return read_tree(self.repo, self.commit)

    @cached_property
    def _files(self) -> Mapping[str, str]:
        if not self._prefix:
            return self._tree.files
        inside = ((path, entry) for path, entry in self._tree.files.items() if path.startswith(self._prefix))
        return {path.removeprefix(self._prefix): entry for path, entry in inside}

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def __contains__(self, path: object) -> bool:
        return path in self._files

    def __getitem__(self, path: str) -> bytes:
        blob = self._files[path].rpartition(" ")[2]
        return _blob(self._tree.submodule_of(self._prefix + path) or self.repo, blob)

    def fingerprint(self, exclude: Iterable[str] = ()) -> str:
        """Return what `tree_fingerprint` gives for the whole of a clean checkout of the commit."""
        return self._tree.fingerprint(tuple(exclude))

    def differences(self, other: "CommitFiles") -> list[str]:
        """Return the paths at which the two differ, in content or in mode."""
        return sorted({path for path, _ in self._files.items() ^ other._files.items()})

    def empty_submodules(self) -> list[str]:
        """Return the submodules whose files cannot be read."""
        return [path.removeprefix(self._prefix) for path in self._tree.unread if path.startswith(self._prefix)]

    def unread_submodules(self, other: "CommitFiles") -> list[str]:
        """Return the submodules that differ in the two, and whose files cannot be read in one of them."""
        paths = {path for path, _ in self._tree.unread.items() ^ other._tree.unread.items()}
        return sorted(path.removeprefix(self._prefix) for path in paths if path.startswith(self._prefix))

    def replacing(self, files: Mapping[str, bytes | None], modes: "CommitFiles") -> str:
        """Make a commit with these files written, or for None removed. A file's mode is that in `modes`, if any."""
        known = {**self._files, **modes._files}
        entries = {
            self._prefix + path: None if data is None else (known.get(path, REGULAR).partition(" ")[0], data)
            for path, data in files.items()
        }
        if self._tree.submodules or modes._tree.submodules:
            return _replace(self.repo, self.commit, entries, ())
        stored = {known[path].rpartition(" ")[2] for path in files if path in known}
        key = (self.commit, tuple(entries.items()))
        return _made_once(self.repo, key, lambda: _replace(self.repo, self.commit, entries, stored))


def freeze(repo: Repository, *, staged: bool = False, leave: Collection[str] = ()) -> str:
    """Return a commit of the working tree, or of the index. It moves no ref; with nothing to commit it is HEAD.

    What `git add` would leave out is left out: ignored files, and the files of a nested repository. So are the
    untracked files in `leave`.
    """
    key = ("freeze", staged, frozenset(leave), repo.env.get("GIT_INDEX_FILE"))
    return cached(repo.root, key, lambda: _freeze(repo, staged, leave))


def _freeze(repo: Repository, staged: bool, leave: Collection[str]) -> str:
    found = stageable(repo, "")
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


@lru_cache(maxsize=32)
def _blob(repo: Repository, blob: str) -> bytes:
    return repo.git("cat-file", "blob", blob)


def _replace(
    repo: Repository, commit: str, entries: Mapping[str, tuple[str, bytes] | None], stored: Collection[str]
) -> str:
    """The repository is known to have the blobs in `stored`."""
    if not entries:
        return commit
    rest = dict(entries)
    lines = []
    for path, child in children(repo).items():
        inside = {name: entry for name, entry in entries.items() if name.startswith(f"{path}/")}
        if inside and (pinned := gitlink_in(repo, commit, path)):
            made = _replace(child, pinned, {name[len(path) + 1 :]: rest.pop(name) for name in inside}, ())
            lines.append(f"{GITLINK} {made}\t{path}")
    # Removals first, as a file may take the place of a folder.
    for path, entry in sorted(rest.items(), key=lambda item: item[1] is not None):
        if entry is None:
            lines.append(f"0 {'0' * len(commit)}\t{path}")
            continue
        mode, data = entry
        blob = blob_id(algorithm_of(commit), len(data), [data])
        if blob not in stored:
            repo.git("hash-object", "-w", "--stdin", stdin=data)
            stored = {*stored, blob}
        lines.append(f"{mode} {blob}\t{path}")
    with private_index(repo, copy=False) as (view, _):
        view.git("read-tree", commit)
        view.git("update-index", "-z", "--index-info", stdin=join_paths(lines))
        return _commit_index(view, commit)


def _commit_index(view: Repository, parent: str | None) -> str:
    tree = view.git("write-tree", "--missing-ok").decode().strip()
    return _made_once(view, (tree, parent), lambda: _commit_tree(view, tree, parent))


def _made_once(repo: Repository, key: object, make: Callable[[], str]) -> str:
    """A run asks for the same few commits again and again. One may have been pruned since it was made."""
    for earlier, commit in _MADE.copy():
        if earlier == (repo.common_dir, key) and repo.commit_id(commit):
            return commit
    commit = make()
    _MADE.append(((repo.common_dir, key), commit))
    return commit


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
