"""Setting up a worktree: its submodules, copies of ignored files, and an environment with no virtualenv active."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from busdev_gitops.index import read_gitlinks
from busdev_gitops.nesting import children, nested
from busdev_gitops.pathspecs import folders_of
from busdev_gitops.repository import Repository, failure, is_ancestor, split_paths

# Copying between two folders on this machine is no remote operation, whatever guard is up.
LOCAL = ("-c", "protocol.file.allow=always", "-c", "protocol.version=2")


def fill_submodules(source: Repository, worktree: Repository) -> None:
    """Check out in `worktree` each submodule that is initialised in `source`, from the objects there."""
    import shutil

    for record in read_gitlinks(worktree):
        if not (original := nested(source, record.path)):
            continue
        # A clone, not a linked worktree: in one of those, `git submodule update` would repoint the original.
        root, git_dir = worktree.root / record.path, worktree.git_dir / "modules" / record.path
        git_dir.parent.mkdir(parents=True, exist_ok=True)
        places = (f"--separate-git-dir={git_dir}", "--", str(original.common_dir), str(root))
        worktree.git(*LOCAL, "clone", "--quiet", "--no-checkout", *places)
        # The same remotes, identity, signing and hooks as the original.
        shutil.copyfile(original.common_dir / "config", git_dir / "config")
        worktree.git("config", "--file", str(git_dir / "config"), "core.worktree", str(root))
        clone = Repository(root, git_dir, git_dir, worktree.env, worktree.hooks)
        if not clone.line("config", "core.hooksPath"):
            clone.git("config", "core.hooksPath", str(original.common_dir / "hooks"))
        checkout = ("checkout", "--quiet", "--no-recurse-submodules", "--detach", record.id)
        result = clone.run(*checkout)
        # Git exits with the code of a post-checkout hook, which runs once the files and HEAD are in place.
        if result.returncode and not _is_checked_out(clone, record.id):
            raise failure(clone, checkout, result.stderr)
        fill_submodules(original, clone)


def _is_checked_out(clone: Repository, commit: str) -> bool:
    if clone.branch() or clone.head() != commit or not (clone.git_dir / "index").exists():
        return False
    return not clone.git("ls-files", "--deleted")


def copy_submodule_commits(source: Repository | None, target: Repository, keep: str | None = None) -> None:
    """Give the submodules of `target` the commits of those of `source`. The ref `keep` holds any that HEAD does not."""
    for path, child in (children(source) if source else {}).items():
        if (twin := nested(target, path)) and (head := child.head()):
            fetch_commit(twin, child, head)
            if keep:
                twin.git("update-ref", *(("-d", keep) if is_ancestor(twin, head, "HEAD") else (keep, head)))
            copy_submodule_commits(child, twin, keep)


def fetch_commit(target: Repository, source: Repository, commit: str) -> None:
    """Give `target` a commit of `source`, another clone on this machine."""
    if not target.commit_id(commit):
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")
        target.git(*LOCAL, "fetch", *options, str(source.git_dir), commit)


def copy_ignored(source: Repository, worktree: Repository, pathspecs: Sequence[str]) -> None:
    """Copy the ignored files that the pathspecs select, except those of a virtual environment."""
    import shutil

    if not pathspecs:
        return
    options = ("--others", "--ignored", "--exclude-standard", "-z")
    paths = split_paths(source.git("ls-files", *options, "--", *pathspecs, ":(exclude,glob)**/.bus-dev.lock*"))
    places = {place for path in paths for place in folders_of(path)}
    environments = {place for place in places if _is_environment(source.root / place)}
    for path in paths:
        original, copy = source.root / path, worktree.root / path
        if path.endswith("/") or os.path.lexists(copy) or _is_environment(original):
            continue
        if environments.isdisjoint(folders_of(path)):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(original, copy, follow_symlinks=False)


def leave_virtualenv(env: Mapping[str, str], repo: Repository) -> dict[str, str]:
    """Deactivate the active virtual environment and any in the main checkout: an editable install tests that code."""
    main, active = repo.main_root, env.get("VIRTUAL_ENV")

    def is_borrowed(folder: str) -> bool:
        home = Path(folder).parent.resolve()
        return bool(active and home == Path(active).resolve()) or (home.is_relative_to(main) and _is_environment(home))

    result = {name: value for name, value in env.items() if name not in ("VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT")}
    if "PATH" in env:
        result["PATH"] = os.pathsep.join(folder for folder in env["PATH"].split(os.pathsep) if not is_borrowed(folder))
    return result


def _is_environment(folder: Path) -> bool:
    return any(os.path.lexists(folder / sign) for sign in ("pyvenv.cfg", "conda-meta"))
