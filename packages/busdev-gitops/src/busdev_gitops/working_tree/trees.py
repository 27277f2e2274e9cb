"""The listing of a commit. An id always names the same files, so the last few listings are kept."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from busdev_gitops.index import GITLINK
from busdev_gitops.loose_commits import tree_of_loose
from busdev_gitops.nesting import nested
from busdev_gitops.pathspecs import folders_of, selector
from busdev_gitops.repository import Repository, split_paths
from busdev_gitops.working_tree.fingerprints import digest_files


@dataclass(frozen=True)
class Tree:
    """Each entry is a mode, a type and an id, as `git ls-tree` prints them. It is shared, and never changed."""

    # By path, the files of submodules too.
    files: dict[str, str]
    # The submodules whose commits are not at hand.
    unread: dict[str, str] = field(default_factory=dict)
    # The submodules that were read. Each path ends in a slash.
    submodules: dict[str, Repository] = field(default_factory=dict)
    _fingerprints: dict[tuple[str, ...], str] = field(default_factory=dict)

    def submodule_of(self, path: str) -> Repository | None:
        """Return the innermost submodule that holds a file."""
        return next((self.submodules[folder] for folder in folders_of(path) if folder in self.submodules), None)

    def fingerprint(self, exclude: tuple[str, ...]) -> str:
        """Hash the entries, less the pathspecs in `exclude`."""
        if exclude not in self._fingerprints:
            entries = (self.files | self.unread).items()
            listed = ((path, entry[:6], entry.rpartition(" ")[2]) for path, entry in entries)
            self._fingerprints[exclude] = digest_files(listed, selector(exclude))
        return self._fingerprints[exclude]


@dataclass(frozen=True)
class _Object:
    """A tree or a commit, which is the same in every checkout of a repository."""

    common_dir: Path
    id: str
    repo: Repository = field(compare=False)


def read_tree(repo: Repository, commit_id: str) -> Tree:
    """Submodules are looked at each time, since their commits may have been fetched."""
    # A run's commit has the same tree as the one that was checked.
    own = _own_tree(_Object(repo.common_dir, tree_of_loose(repo.common_dir, commit_id) or commit_id, repo))
    if not own.unread:
        return own
    tree = Tree(dict(own.files))
    for path, entry in own.unread.items():
        pinned = entry.rpartition(" ")[2]
        child = nested(repo, path)
        if not (child and child.commit_id(pinned)):
            tree.unread[path] = entry
            continue
        inner = read_tree(child, pinned)
        tree.files.update((f"{path}/{name}", found) for name, found in inner.files.items())
        tree.unread.update((f"{path}/{name}", found) for name, found in inner.unread.items())
        tree.submodules.update((f"{path}/{name}", each) for name, each in {"": child, **inner.submodules}.items())
    return tree


@lru_cache(maxsize=4)
def _own_tree(tree: _Object) -> Tree:
    lines = (line.partition("\t") for line in split_paths(tree.repo.git("ls-tree", "-r", "-z", tree.id)))
    files = {path: entry for entry, _, path in lines}
    gitlinks = [path for path, entry in files.items() if entry.startswith(GITLINK)]
    return Tree(files, {path: files.pop(path) for path in gitlinks})
