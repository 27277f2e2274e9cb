"""The files beside a commit's own that can decide a check: what a checkout is given, and what is installed."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from busdev_gitops.disk.stamping import Stamp
from busdev_gitops.repository import Repository, split_paths
from busdev_gitops.working_tree.ecosystems import Checkouts, ecosystems
from busdev_gitops.working_tree.ignored_files import is_tool_cache, needed
from busdev_gitops.working_tree.sparse import left_out
from busdev_gitops.worktrees.preparing import BUILD_CACHES
from busdev_gitops.worktrees.record import prepared_from

# Where packages are installed for the programs in a `bin`, from the folder above it.
_PACKAGES = ("lib*/python*/*-packages", "lib/node_modules", "lib/ruby/gems/*/specifications", "conda-meta")
# What pyenv, rbenv, asdf and mise choose among, from the folder above their `shims`.
_BEHIND_SHIMS = ("versions/*", "installs/*/*")
# A user's own packages, which need no folder on PATH.
_USER_PACKAGES = (".local/lib/python*/site-packages", "Library/Python/*/lib/python/site-packages")
# What decides the version that a shim starts.
_USER_CHOICES = (
    ".*env/version",
    ".tool-versions",
    ".config/mise/config.toml",
    ".rustup/settings.toml",
    ".rustup/toolchains/*/bin",
    ".volta/tools/user/platform.json",
)
_SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH")


class Surroundings(NamedTuple):
    """A value that changes when one of the files does, and the time of the last change."""

    digest: str
    newest_ns: int

    def predate(self, checkout: Repository) -> bool:
        """Tell whether all of them were as they are now when a linked worktree was made."""
        return self.newest_ns < (checkout.root / ".git").stat().st_mtime_ns


def surroundings(
    source: Repository, *, copy: Sequence[str] = (), skip: Collection[str] = (), scope: str = ""
) -> Surroundings:
    """Stamp what `prepare_checkout` would copy with these arguments, and the programs and packages of `source.env`."""
    source = prepared_from(source)
    stamp = Stamp(source.root)
    wanted = needed(source, skip)
    for path in [*wanted.paths, *_selected(source, copy)]:
        if not is_tool_cache(path):
            stamp.add_tree(source.root / path, BUILD_CACHES)
    checkouts = Checkouts(source.root, source.root, scope, source.env)
    for name, ecosystem in ecosystems().items():
        installs = [folder for folder, owner in wanted.installs.items() if owner == name]
        for used in ecosystem.also_used(checkouts, installs):
            if not source.root.is_relative_to(used):
                stamp.add_tree(used, BUILD_CACHES)
    _add_installed(stamp, source.env)
    for path in left_out(source, "HEAD"):
        stamp.add_name(path)
    return Surroundings(stamp.digest, stamp.newest_ns)


def _selected(source: Repository, pathspecs: Sequence[str]) -> list[str]:
    if not pathspecs:
        return []
    listed = split_paths(source.git("ls-files", "--others", "--ignored", "--exclude-standard", "-z", "--", *pathspecs))
    return [path for path in listed if not path.endswith("/")]


def _add_installed(stamp: Stamp, env: Mapping[str, str]) -> None:
    folders = _folders_in(env, "PATH")
    prefixes = [folder.parent for folder in folders]
    homes = _folders_in(env, "HOME")
    for folder in folders:
        stamp.add_entries(folder)
    searched = [folder for name in _SEARCH_PATHS for folder in _folders_in(env, name) if stamp.is_outside(folder)]
    for folder in [*_below(prefixes, _PACKAGES), *_below(homes, _USER_PACKAGES), *searched]:
        stamp.add_tree(folder)
    # There can be dozens of these, so only installing, upgrading and removing a package is seen in them.
    managed = _below((folder.parent for folder in folders if folder.name == "shims"), _BEHIND_SHIMS)
    for path in [*_below([*managed, *_linked_prefixes(folders)], ("bin", *_PACKAGES)), *_below(homes, _USER_CHOICES)]:
        stamp.add_entries(path)


def _linked_prefixes(folders: Iterable[Path]) -> list[Path]:
    """The virtual environments that programs are linked from, as pipx and `uv tool` install them."""
    found = set()
    for folder in folders:
        if os.access(folder, os.R_OK | os.X_OK):
            with os.scandir(folder) as entries:
                found |= {Path(os.path.realpath(entry.path)).parent.parent for entry in entries if entry.is_symlink()}
    return sorted(prefix for prefix in found if os.path.lexists(prefix / "pyvenv.cfg"))


def _folders_in(env: Mapping[str, str], name: str) -> list[Path]:
    """Each once, in order. A relative one lies in the checkout."""
    named = [folder for folder in env.get(name, "").split(os.pathsep) if folder.startswith("/")]
    real = dict.fromkeys(map(os.path.realpath, named))
    return [Path(folder) for folder in real if os.path.isdir(folder)]  # noqa: PTH112


def _below(folders: Iterable[Path], globs: Sequence[str]) -> list[Path]:
    return [path for folder in folders for glob in globs for path in sorted(folder.glob(glob))]
