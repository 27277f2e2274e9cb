"""Files that a commit would leave out: ignored or excluded ones, and those of nested repositories."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from busdev_gitops.index import Listing
from busdev_gitops.nesting import children, declared_submodules
from busdev_gitops.repository import Repository, file_errors, split_paths
from busdev_gitops.working_tree.ignored_files import is_tool_cache

# An install is no cache, but a clean checkout has a copy of the user's, so it hides nothing. Nor do lent checks.
_NOT_WORK = re.compile(r"(?:^|/)(?:node_modules|\.gradle|[^/]*\.egg-info|\.bus/(?:memory|dev|\.gitignore))(?:/|$)")
# A folder with one of these files is a cache or an installed environment, whatever its name.
_CACHE_SIGNS = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta")
_UNTOUCHED = "bus-dev-untouched"
_BUILD_OUTPUT = re.compile(r"(?:^|/)(?:build|dist|target|out|coverage|\.next)/|\.(?:o|a|so|class)$")


def unseen_files(repo: Repository, since_ns: int = 0) -> list[str]:
    """Return those that were written at or after this time, in submodules too. Tool caches never count.

    A nested repository is named once, with a slash.
    """
    return sorted(set(_unseen(repo, since_ns, "")))


def note_untouched(worktree: Repository) -> None:
    """Note that no agent has worked in this worktree so far: what is there now is not worth saving."""
    if not (worktree.git_dir / _UNTOUCHED).exists():
        (worktree.git_dir / _UNTOUCHED).touch()


def written_unseen(worktree: Repository, home: Repository, *, build_output: bool = True) -> list[str]:
    """Return the unseen files that were written in a worktree, and that the checkout `home` does not have as well."""
    import filecmp

    def is_a_copy(path: str) -> bool:
        ours, theirs = worktree.root / path, home.root / path
        return ours.is_file() and theirs.is_file() and filecmp.cmp(ours, theirs, shallow=False)

    note = worktree.git_dir / _UNTOUCHED
    paths = unseen_files(worktree, note.stat().st_mtime_ns if note.exists() else 0)
    return [path for path in paths if (build_output or not _BUILD_OUTPUT.search(path)) and not is_a_copy(path)]


def save_files(repo: Repository, paths: Iterable[str], folder: str | Path) -> None:
    """Copy files, and folders that end in a slash, to the same paths under `folder`."""
    import shutil

    with file_errors(f"cannot save files of {repo.root} in {folder}"):
        for path in paths:
            original, copy = repo.root / path, Path(folder, path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path.endswith("/"):
                shutil.rmtree(copy, ignore_errors=True)
                shutil.copytree(original, copy, symlinks=True)
            elif original.is_symlink() or original.is_file():
                copy.unlink(missing_ok=True)
                shutil.copy2(original, copy, follow_symlinks=False)


def _unseen(repo: Repository, since_ns: int, prefix: str) -> Iterator[str]:
    options = ("--ignored=matching", "--untracked-files=all", "--ignore-submodules=all", "--no-renames")
    lines = split_paths(repo.git("status", "--porcelain", "-z", *options))
    paths = [line[3:] for line in lines if line.startswith("!! ") or (line.startswith("?? ") and line.endswith("/"))]
    paths += [record.path for record in Listing.read(repo).unwatched()]
    inner = children(repo)
    declared = declared_submodules(repo) if inner else []
    for path, child in inner.items():
        if path in declared:
            yield from _unseen(child, since_ns, f"{prefix}{path}/")
        else:
            paths.append(path)
    for path in paths:
        yield from (prefix + name for name in _written(repo.root, path.rstrip("/"), since_ns))


def _written(root: Path, top: str, since_ns: int) -> Iterator[str]:
    # The folder that a cache's own .gitignore hides is reported by its contents, so look above too.
    if any(_is_cache(root / folder) for folder in Path(top).parents[:-1]):
        return
    waiting = [(top, "")]
    while waiting:
        path, repository = waiting.pop()
        place = root / path
        if is_tool_cache(path) or _NOT_WORK.search(path) or not os.path.lexists(place):
            continue
        if place.is_symlink() or not place.is_dir():
            if place.lstat().st_ctime_ns >= since_ns:
                yield repository or path
        elif not _is_cache(place) and os.access(place, os.R_OK | os.X_OK):
            repository = repository or (f"{path}/" if os.path.lexists(place / ".git") else "")
            waiting += [(f"{path}/{child.name}", repository) for child in place.iterdir() if child.name != ".git"]


def _is_cache(folder: Path) -> bool:
    return any(os.path.lexists(folder / sign) for sign in _CACHE_SIGNS)
