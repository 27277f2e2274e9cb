"""What a working tree holds beside its commits, in submodules too."""

from collections.abc import Iterator
from pathlib import Path

from busdev_gitops.disk.store import LARGEST_COPY
from busdev_gitops.nesting import declared_submodules, deepest_first, gitlink_in, nested
from busdev_gitops.repository import Repository, relative_path, split_paths
from busdev_gitops.working_tree.listings import listing
from busdev_gitops.working_tree.status import status


def uncommitted(repo: Repository, scope: str | Path = "") -> dict[str, str]:
    """Map each path that is not as committed to a digest, which changes when what is there does."""
    scope = relative_path(repo, scope)
    return dict(_walk(repo, scope, ""))


def ignored(repo: Repository) -> set[str]:
    """Return the paths that git ignores. A folder ends in a slash, and stands for all that is in it."""
    options = ("--ignored=matching", "--untracked-files=normal", "--ignore-submodules=all", "--no-renames")
    return {
        prefix + line[3:]
        for prefix, each in deepest_first(repo)
        for line in split_paths(listing(each, "status", "--porcelain", "-z", *options))
        if line.startswith("!! ")
    }


def _walk(repo: Repository, scope: str, prefix: str) -> Iterator[tuple[str, str]]:
    found = status(repo, scope)
    for path in found.dirty:
        if (child := nested(repo, path)) is None:
            yield prefix + path, _digest(repo.root / path)
        elif not path.endswith("/") and _is_submodule(repo, path):
            if path in found.staged or path in found.unstaged:
                yield prefix + path, f"gitlink:{child.head()}"
            yield from _walk(child, "", f"{prefix}{path}/")


def _is_submodule(repo: Repository, path: str) -> bool:
    """A nested repository does not become one, with its work ours to commit, because `git add -A` took it in."""
    return path in declared_submodules(repo) or bool(repo.head() and gitlink_in(repo, "HEAD", path))


def _digest(path: Path) -> str:
    import hashlib

    if path.is_symlink():
        return f"link:{path.readlink()}"
    if not path.is_file():
        return "gone"
    stat = path.stat()
    if stat.st_size > LARGEST_COPY:
        return f"{stat.st_size}:{stat.st_mtime_ns}"
    with path.open("rb") as file:
        return f"{stat.st_mode & 0o100}:{hashlib.file_digest(file, 'sha256').hexdigest()[:24]}"
