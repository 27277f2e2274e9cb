"""Taking a snapshot. It writes only into the store: no ref, no stash, no object of the repository's."""

import glob
import os
from collections.abc import Callable, Collection, Iterator
from functools import cache
from pathlib import Path

from busdev_gitops.controls import keep_controls
from busdev_gitops.conversions import Converted, converted_files
from busdev_gitops.index import Listing
from busdev_gitops.nesting import nested
from busdev_gitops.repository import Repository, file_errors, relative_path
from busdev_gitops.snapshot import Layer, Snapshot
from busdev_gitops.store import LARGEST_COPY, Entry, Store, read_blobs
from busdev_gitops.working import Report, report


def take_snapshot(
    repo: Repository,
    store: str | Path,
    scope: str | Path = "",
    since: Snapshot | None = None,
    also: Collection[str] = (),
) -> Snapshot:
    """Record the state under `scope`, and the files that the globs in `also` match even if they are ignored.

    With `since`, a file stays ignored or watched as it was then.
    """
    scope = relative_path(repo, scope)
    kept = Store(Path(store))
    with file_errors(f"cannot take a snapshot of {repo.root} in {store}"):
        taken = kept.open()
        return Snapshot(repo, kept, scope, taken, dict(_layers(repo.root, repo, "", scope, kept, since, also)))


def _layers(
    top: Path, repo: Repository, prefix: str, scope: str, store: Store, since: Snapshot | None, also: Collection[str]
) -> Iterator[tuple[str, Layer]]:
    earlier = since.layers.get(prefix) if since else None
    found = report(repo, scope, "--ignore-submodules=all", "--ignored=matching")
    index = Listing.read(repo, scope)
    is_folder = _folder_test(repo.root)
    uncommitted = {*found.tracked, *found.conflicted, *found.untracked}
    unwatched = {
        record.path: record.id
        for record in index.unwatched()
        if record.flag not in "Ss" or is_folder(record.path.rpartition("/")[0])
    }
    if earlier:
        converted = Converted({*earlier.files, *earlier.index.differences(index)}, set(earlier.smudged))
    else:
        converted = converted_files(repo, scope)
    wanted = uncommitted | unwatched.keys() | converted.copy
    # What was ignored may be a secret: it is not copied because .gitignore has changed.
    still_ignored = {path for path in wanted if earlier and earlier.hides(path)}
    names = {pattern.removeprefix(glob.escape(prefix)) for pattern in also if pattern.startswith(glob.escape(prefix))}
    globs = {name for name in names if glob.escape(name) != name}.union(earlier.globs if earlier else ())
    matches = (path.relative_to(repo.root).as_posix() for pattern in globs for path in repo.root.glob(pattern))
    wanted = (wanted - still_ignored).union(names - globs, matches)

    algorithm = _algorithm(repo, found)
    files: dict[str, Entry | None] = dict.fromkeys(path for path in wanted if not path.endswith("/"))
    for path in files:
        if is_folder(path.rpartition("/")[0]):
            known = earlier.files.get(path) if earlier else None
            files[path] = store.keep(repo.root / path, algorithm, known, since.taken if since else 0)
    staged = (item for path, item in found.tracked.items() if path in wanted and item.staged in "AMT")
    _keep_blobs(repo, {item.blob for item in staged if item.submodule[0] == "N"}, store, algorithm)
    uncommitted.update(path for path, blob in unwatched.items() if (entry := files.get(path)) and entry.id != blob)

    yield (
        prefix,
        Layer(
            git_dir=os.path.relpath(repo.git_dir, top),
            head=found.head,
            branch=found.branch,
            index=index,
            files=files,
            uncommitted=frozenset(uncommitted),
            ignored=frozenset(still_ignored.union(found.ignored)),
            globs=frozenset(globs),
            intended=frozenset(path for path, item in found.tracked.items() if item.unstaged == "A"),
            smudged=frozenset(converted.smudged),
            controls=keep_controls(repo, store),
        ),
    )
    for path, child in _inner_repositories(repo, index, wanted):
        yield from _layers(top, child, f"{prefix}{path}/", "", store, since, also)


def _inner_repositories(repo: Repository, index: Listing, wanted: set[str]) -> Iterator[tuple[str, Repository]]:
    gitlinks = {record.path for record in index.gitlinks()}
    for path in sorted(gitlinks.union(path[:-1] for path in wanted if path.endswith("/"))):
        child = nested(repo, path)
        # A linked worktree is someone else's place of work.
        if child and (path in gitlinks or child.git_dir == child.common_dir):
            yield path, child


def _folder_test(root: Path) -> Callable[[str], bool]:
    """Return a test for a folder that is reached through no symlink."""

    @cache
    def is_folder(path: str) -> bool:
        return not path or (
            is_folder(path.rpartition("/")[0]) and (root / path).is_dir() and not (root / path).is_symlink()
        )

    return is_folder


def _algorithm(repo: Repository, found: Report) -> str:
    if found.head:
        return "sha1" if len(found.head) == 40 else "sha256"
    return repo.git("rev-parse", "--show-object-format").decode().strip()


def _keep_blobs(repo: Repository, staged: set[str], store: Store, algorithm: str) -> None:
    """Copy the blobs that only the index holds on to, since `git gc` drops them once it lets go."""
    for data in read_blobs(repo, [blob for blob in staged if not store.path(blob).exists()]):
        if data is not None and len(data) <= LARGEST_COPY:
            store.add(data, algorithm)
