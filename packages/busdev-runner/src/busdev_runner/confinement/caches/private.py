"""The caches of one confined process: which folders are replaced, and what is shown of the user's."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner.confinement import home
from busdev_runner.confinement.caches import hard_links, known, store
from busdev_runner.confinement.caches.seeding import seed
from busdev_runner.workspace import Workspace
from busdev_sandbox import Policy, original_path
from busdev_toolchains import Downloads


class PrivateCaches:
    """No cache inside `left_alone` is replaced: it is the working tree's, or the user has a rule for it."""

    def __init__(
        self,
        workspace: Workspace,
        env: Mapping[str, str],
        manifests: Mapping[str, Sequence[str]],
        left_alone: Collection[Path],
    ) -> None:
        repo = workspace.repository
        top = repo.root if repo else workspace.root
        self._workspace = workspace
        self._left_alone = {*left_alone, *(path.resolve() for path in left_alone)}
        self._homes = [path.resolve() for path in home.homes(env)]
        self._folder = store.folder_for(repo.common_dir if repo else top, workspace.env).resolve()
        self._projects = {top, workspace.root, *((top / path).parent for paths in manifests.values() for path in paths)}

        self._files = list(filter(self._can_replace, known.cache_locks(env)))
        folders = list(filter(self._can_replace, known.cache_folders(env)))
        real_folders = {path.resolve() for path in folders}
        outermost = [path for path in (*folders, *self._files) if real_folders.isdisjoint(path.resolve().parents)]
        self._replaced = {path: self._folder / store.name_for(path.resolve()) for path in outermost}

        ecosystems = [name for name, paths in manifests.items() if paths]
        downloads = known.downloads(env, ecosystems, sorted(self._projects))
        self._downloads = [one for one in downloads if self._shows(one.folder)]
        self._originals = [one.folder for one in self._downloads]
        self.variables = {
            one.parent_variable: original_path(one.folder.resolve().parent)
            for one in self._downloads
            if one.parent_variable
        }

    def added_to(self, policy: Policy) -> Policy:
        """Make the caches ready. If they cannot be made, the policy gets none, and the user's stay unwritable."""
        store.prune_daily(self._folder.parent)
        try:
            with store.in_use(self._folder):
                self._make_folders()
                for downloads in self._downloads:
                    self._seed(downloads)
        except OSError as error:
            text = f"the sandbox has no caches: cannot write to {self._folder.parent} ({error.strerror})"
            self._workspace.warn_once(text, "set XDG_CACHE_HOME to a folder that you can write to")
            self._replaced = {}
        read = [*policy.read, *self._separate_installs()]
        originals = [*self._originals, *policy.originals]
        return replace(policy, read=read, replaced={**self._replaced, **policy.replaced}, originals=originals)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with ExitStack() as stack:
            if self._replaced:
                stack.enter_context(store.in_use(self._folder))
            yield

    def _make_folders(self) -> None:
        for path, own in self._replaced.items():
            if path in self._files:
                own.touch()
                continue
            own.mkdir(exist_ok=True)
            # A mount needs a folder to lie on, which bubblewrap can make only where the home is hidden.
            if path.parent.resolve() not in self._homes:
                with suppress(OSError):
                    path.mkdir(exist_ok=True)

    def _seed(self, downloads: Downloads) -> None:
        if found := self._place_of(downloads.folder):
            seed(*found, downloads, self._folder / f"{store.name_for(downloads.folder)}.links")

    def _separate_installs(self) -> list[Path]:
        """Gives those that still share files with a cache, and so have to be read-only."""
        repo = self._workspace.repository
        if repo and gitops.is_prepared(repo):
            return []  # They are copies.
        shared = []
        for install in hard_links.installs_in(self._projects):
            try:
                if count := hard_links.separate(install, self._folder / f"{store.name_for(install)}.separate"):
                    self._workspace.note(
                        f"replaced {count:,} hard links in {install} with copies, to protect the cache"
                    )
            except OSError as error:
                text = f"{install} is read-only in the sandbox: cannot replace its hard links ({error.strerror})"
                self._workspace.warn_once(text)
                shared.append(install)
        return shared

    def _place_of(self, folder: Path) -> tuple[Path, Path] | None:
        """The sandbox's folder that stands for `folder`, and the relative path within it."""
        for path, own in self._replaced.items():
            for outer, inner in ((path, folder), (path.resolve(), folder.resolve())):
                if inner.is_relative_to(outer):
                    return own, inner.relative_to(outer)
        return None

    def _shows(self, folder: Path) -> bool:
        return os.access(folder, os.X_OK) and not self._is_left_alone(folder) and self._place_of(folder) is not None

    def _is_left_alone(self, path: Path) -> bool:
        """By its name too: in the working tree an agent can have made it a link to anywhere."""
        real = path.resolve()
        return not self._left_alone.isdisjoint([path, *path.parents, real, *real.parents])

    def _can_replace(self, path: Path) -> bool:
        real = path.resolve()
        return not (self._is_left_alone(path) or any(folder.is_relative_to(real) for folder in self._homes))
