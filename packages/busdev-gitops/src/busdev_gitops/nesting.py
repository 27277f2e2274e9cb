"""Repositories inside a repository."""

import os
from collections.abc import Iterator

from busdev_gitops.errors import GitError
from busdev_gitops.index import read_gitlinks
from busdev_gitops.repository import Repository, discover, literal, split_paths


def declared_submodules(repo: Repository) -> list[str]:
    """Return the paths that `.gitmodules` names, in its order."""
    if not (repo.root / ".gitmodules").is_file():
        return []
    result = repo.run("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    if result.returncode > 1:
        reason = result.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise GitError(f"cannot read {repo.root / '.gitmodules'}: {reason}", "correct that line", usage=True)
    paths = (entry.partition("\n")[2].rstrip("/") for entry in split_paths(result.stdout))
    return list(dict.fromkeys(filter(None, paths)))


def submodules(repo: Repository) -> list[Repository]:
    """Return the initialised submodules directly in `repo`, by path."""
    return list(children(repo).values())


def children(repo: Repository, scope: str = "") -> dict[str, Repository]:
    """Map the path of each initialised submodule in `scope` to its repository."""
    paths = (record.path for record in read_gitlinks(repo, scope))
    return {path: child for path in paths if (child := nested(repo, path))}


def nested(repo: Repository, path: str) -> Repository | None:
    """Return the repository whose root is at `path`, if there is one."""
    root = repo.root / path
    if not os.path.lexists(root / ".git"):
        return None
    child = discover(root, repo.env, repo.hooks)
    return child if child and child.root == root else None


def gitlink_in(repo: Repository, commit: str, path: str) -> str | None:
    """Return the submodule commit that `commit` has at `path`."""
    fields = repo.git("ls-tree", "-z", commit, "--", literal(path)).split()
    return fields[2].decode() if fields[1:2] == [b"commit"] else None


def deepest_first(repo: Repository, scope: str = "", prefix: str = "") -> Iterator[tuple[str, Repository]]:
    """Yield `repo` and its submodules at any depth, each after its own, with the prefix of its paths."""
    for path, child in children(repo, scope).items():
        yield from deepest_first(child, "", f"{prefix}{path}/")
    yield prefix, repo
