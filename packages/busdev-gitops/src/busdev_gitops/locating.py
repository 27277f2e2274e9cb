"""Finding a repository from its files alone, by git's rules, for commands that run no git."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from busdev_gitops.config_file import core_settings, is_true
from busdev_gitops.environment import clean_environment, config_entries, with_entries
from busdev_gitops.errors import GitError
from busdev_gitops.hooks.runner import Hooks
from busdev_gitops.repository import Repository, file_errors, with_variables


def locate(path: str | Path, env: Mapping[str, str], hooks: Hooks = "git") -> Repository | None:
    """Return what `discover` would, without running git. It does not check who owns the repository."""
    if not Path(path).is_dir():
        raise GitError(f"{path} is not a folder")
    with file_errors(f"cannot look for a repository at {path}"):
        for folder in _folders_to_search(Path(path).resolve(), env):
            marker = folder / ".git"
            if marker.is_file():
                git_dir = _linked_git_dir(marker)
                return _work_tree(folder, git_dir, env, hooks) if _is_git_dir(git_dir) else None
            if _is_git_dir(marker):
                return _work_tree(folder, marker.resolve() if marker.is_symlink() else marker, env, hooks)
            if _is_git_dir(folder):
                return None
    return None


def surely_accepted(repos: Sequence[Repository]) -> bool:
    """Tell, with one git process, that `discover` would refuse none of these. False means that it has to be asked."""
    try:
        for repo in repos:
            if any(path.stat().st_uid != os.geteuid() for path in (repo.root, repo.root / ".git", repo.git_dir)):
                return False
            if core_settings(repo.common_dir / "config").get("repositoryformatversion") != "0":
                return False
    except OSError:
        return False
    if not repos:
        return True
    # Git reads all their settings as it would one's, and fails on any that is wrong.
    files = [path for repo in repos for path in (f"{repo.common_dir}/config", f"{repo.git_dir}/config.worktree")]
    env = with_entries(repos[0].env, [*config_entries(repos[0].env), *(("include.path", path) for path in files)])
    return with_variables(repos[0], **env).run("rev-parse", "--git-dir").returncode == 0


def _folders_to_search(start: Path, env: Mapping[str, str]) -> Iterator[Path]:
    entries = env.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    ceilings = {Path(os.path.realpath(entry)) for entry in entries if Path(entry).is_absolute()}
    crosses_mounts = is_true(env.get("GIT_DISCOVERY_ACROSS_FILESYSTEM", ""))
    yield start
    for folder in start.parents:
        if folder in ceilings or not (crosses_mounts or folder.stat().st_dev == start.stat().st_dev):
            return
        yield folder


def _linked_git_dir(marker: Path) -> Path:
    text = _read_line(marker)
    if not text.startswith("gitdir: ") or "\0" in text:
        raise GitError(f'{marker} is a file that does not hold "gitdir: PATH"', "fix or remove it")
    return (marker.parent / text.removeprefix("gitdir: ")).resolve()


def _common_dir(git_dir: Path) -> Path:
    pointer = git_dir / "commondir"
    return (git_dir / _read_line(pointer)).resolve() if pointer.is_file() else git_dir


def _is_git_dir(folder: Path) -> bool:
    if not os.path.lexists(f"{folder}/HEAD"):
        return False
    common_dir = _common_dir(folder)
    return (common_dir / "objects").is_dir() and (common_dir / "refs").is_dir()


def _work_tree(folder: Path, git_dir: Path, env: Mapping[str, str], hooks: Hooks) -> Repository | None:
    common_dir = _common_dir(git_dir)
    # A linked worktree has no `config` of its own: core.bare and core.worktree there describe the main checkout.
    core = core_settings(git_dir / "config") | core_settings(git_dir / "config.worktree")
    if is_true(core.get("bare", "")):
        return None
    root = (git_dir / core["worktree"]).resolve() if "worktree" in core else folder
    return Repository(root, git_dir, common_dir, clean_environment(env), hooks)


def _read_line(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).rstrip("\r\n")
