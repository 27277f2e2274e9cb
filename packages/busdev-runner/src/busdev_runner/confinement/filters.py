"""Git's filters inside the sandbox. Even `git diff` makes them write, so they get throwaway copies of their state."""

from __future__ import annotations

import os
import shlex
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner.confinement import home
from busdev_runner.workspace import Workspace
from busdev_sandbox import original_path

# For one file or folder of state. Past the first limit a file is a link to the read-only original, and past the second
# it is left out: a store of Git LFS can be huge, and cleaning needs none of it.
_MOST_COPIED_BYTES = 8_000_000
_MOST_FILES = 5_000


class FilterState:
    """For one process, in a repository and its submodules. What `is_left_alone` has a rule of its own."""

    def __init__(self, workspace: Workspace, is_left_alone: Callable[[Path], bool], *, stages: bool) -> None:
        repo = workspace.repository
        temporary = Path(workspace.env.get("TMPDIR") or tempfile.gettempdir()).absolute()
        self._folder = temporary / f"bus-dev-{os.getpid()}-filters-{os.urandom(8).hex()}"
        self._stages = stages
        self._with_copies: list[gitops.Repository] = []
        self._links: dict[Path, Path] = {}
        # As in a policy.
        self.replaced: dict[Path, Path] = {}
        self.programs: list[Path] = []
        for each in _with_submodules(repo) if repo else ():
            commands, state = gitops.find_filters(each)
            self.programs += [path for command in commands for path in _programs(command, each.env)]
            links = filter(Path.is_symlink, (each.git_dir / path.name for path in state))
            self._links |= {link: link.readlink() for link in links}
            # An earlier process may have left a link to anywhere.
            if copied := [path for path in state if path.resolve() == path and not is_left_alone(path)]:
                self._with_copies.append(each)
                self.replaced |= {path: self._folder / os.urandom(6).hex() for path in copied}

    @property
    def originals(self) -> list[Path]:
        return [path for path in self.replaced if path.is_dir()]

    @contextmanager
    def in_use(self) -> Iterator[None]:
        try:
            if self.replaced:
                self._folder.mkdir(mode=0o700)
            for path, copy in self.replaced.items():
                _imitate(path, copy)
            yield
        finally:
            self._restore_links()
            if self.replaced:
                gitops.remove_temporary(self._folder)

    def catch_up(self) -> None:
        """What a filter stored when the process staged a file is gone, so have it store that again."""
        for repo in self._with_copies if self._stages else ():
            gitops.refilter_staged(repo)

    def _restore_links(self) -> None:
        """Outside, a filter would follow what the process has put in place of a worktree's link."""
        for link, target in self._links.items():
            if link.parent.is_dir() and not (link.is_symlink() and link.readlink() == target):
                gitops.remove_path(link)
                link.symlink_to(target)


def _with_submodules(repo: gitops.Repository) -> Iterator[gitops.Repository]:
    yield repo
    for submodule in gitops.submodules(repo) if (repo.root / ".gitmodules").exists() else ():
        # One whose Git folder is in the tree has settings that an agent may have written.
        if submodule.common_dir.is_relative_to(repo.git_dir / "modules"):
            yield from _with_submodules(submodule)


def _programs(command: str, env: Mapping[str, str]) -> Iterator[Path]:
    """Those that a command line names by their path, as `nbstripout --install` names its Python."""
    with suppress(ValueError):  # Git says what is wrong with the line.
        for word in shlex.split(command):
            path = home.expanded(word, Path(), env)
            if path.is_absolute() and os.access(path, os.X_OK) and path.is_file():
                yield path


def _imitate(original: Path, copy: Path) -> None:
    if not original.is_dir():
        _copy_file(str(original), None, copy)
        return
    copy.mkdir()
    bytes_left = _MOST_COPIED_BYTES
    files_left = _MOST_FILES
    for parent, _, names, descriptor in os.fwalk(original):
        folder = copy / Path(parent).relative_to(original)
        folder.mkdir(exist_ok=True)
        for name in names:
            with suppress(OSError):  # The user's Git may be at work there.
                found = os.lstat(name, dir_fd=descriptor)
                if stat.S_ISREG(found.st_mode) and found.st_size <= bytes_left:
                    bytes_left -= found.st_size
                    _copy_file(name, descriptor, folder / name)
                else:
                    (folder / name).symlink_to(original_path(f"{parent}/{name}"))
        files_left -= len(names)
        if files_left <= 0:
            return


def _copy_file(name: str, folder: int | None, copy: Path) -> None:
    """A link is not followed. If the original is gone, the copy is empty."""
    with copy.open("wb") as target, suppress(OSError):
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        with os.fdopen(descriptor, "rb") as source:
            shutil.copyfileobj(source, target)
            copy.chmod(os.fstat(descriptor).st_mode & 0o777)
