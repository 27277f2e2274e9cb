"""Taking a snapshot. It writes only into the store: no ref, no stash, no object of the repository's."""

import glob
import os
import stat
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from busdev_gitops.cache import uncached
from busdev_gitops.disk.store import LARGEST_COPY, Entry, Store, algorithm_of, read_blobs
from busdev_gitops.index import Listing, index_stamp, with_full_index
from busdev_gitops.nesting import nested
from busdev_gitops.pathspecs import folders_of
from busdev_gitops.repository import Repository, file_errors, relative_path
from busdev_gitops.snapshots.controls import keep_controls
from busdev_gitops.snapshots.git_folders import keep_git_folder
from busdev_gitops.snapshots.layer import Layer
from busdev_gitops.snapshots.object_links import link_objects
from busdev_gitops.snapshots.refs import read_refs
from busdev_gitops.snapshots.sharing import SharedStore
from busdev_gitops.snapshots.snapshot import Snapshot, latest_snapshot
from busdev_gitops.working_tree.conversions import (
    Converted,
    conversion_rules,
    converted_files,
    has_attributes,
    rewritten_files,
)
from busdev_gitops.working_tree.permissions import file_permissions, folder_permissions, is_settled, touched_files
from busdev_gitops.working_tree.status import Report, report

_T = TypeVar("_T")


@dataclass(frozen=True)
class _Capture:
    top: Path
    scope: str
    store: Store
    taken: int
    since: Snapshot | None
    # A file whose stat data is as in this snapshot is not read again.
    known: Snapshot | None
    also: Collection[str]


def take_snapshot(
    repo: Repository,
    store: str | Path,
    scope: str | Path = "",
    since: Snapshot | None = None,
    also: Collection[str] = (),
    *,
    shared: SharedStore | None = None,
) -> Snapshot:
    """Record the state under `scope`, and the files that the globs in `also` match even if they are ignored.

    With `since`, a file stays ignored or watched as it was then. With `shared`, the contents are kept there.
    """
    scope = relative_path(repo, scope)
    kept = Store(Path(store), shared.folder if shared else None)
    with uncached(), file_errors(f"cannot take a snapshot of {repo.root} in {store}"):
        taken = kept.open()
        capture = _Capture(repo.root, scope, kept, taken, since, since or latest_snapshot(repo, kept, scope), also)
        snapshot = Snapshot(repo, kept, scope, taken, dict(_layers(capture, repo, "", scope)))
        kept.finish_adding()
        return snapshot


def _layers(capture: _Capture, repo: Repository, prefix: str, scope: str) -> Iterator[tuple[str, Layer]]:
    store, since = capture.store, capture.since
    earlier = since.layers.get(prefix) if since else None
    stamp, repo = index_stamp(repo), with_full_index(repo)
    with _meanwhile(lambda: report(repo, scope, "--ignore-submodules=all", "--ignored=matching")) as status:
        known = capture.known.layers.get(prefix) if capture.known and capture.known.scope == capture.scope else None
        same_index = known if known and stamp and stamp == known.index_stamp else None
        index = same_index.index if same_index else Listing.read(repo, scope)
        refs, stashes = read_refs(repo)
        if since and earlier:
            rewritten = set() if same_index else rewritten_files(repo, scope, since.taken) - earlier.smudged
            converted = Converted({*earlier.files, *earlier.index.differences(index), *rewritten}, {*earlier.smudged})
            rules, settled = earlier.conversion_rules, bool(same_index and same_index.permissions_settled)
            usual, permissions, folders = _permissions(repo, earlier, [])
        else:
            rules, settled = conversion_rules(repo), is_settled(repo, capture.taken)
            converted = _known_conversions(same_index, rules) or converted_files(repo, scope)
            basis = same_index if same_index and same_index.permissions_settled else None
            names = touched_files(repo, scope) if basis else index.checked_out()
            usual, permissions, folders = _permissions(repo, basis, names)
        found = status()
    is_folder = _folder_test(repo.root)
    uncommitted = {*found.tracked, *found.conflicted, *found.untracked}
    # Neither the index nor the rules tell of these, so what was found before is not used, nor this later.
    if not earlier and has_attributes((*uncommitted, *found.ignored)):
        converted, rules = converted_files(repo, scope) if same_index else converted, ""
    unwatched = {
        record.path: record.id
        for record in index.unwatched()
        if record.flag not in "Ss" or is_folder(record.path.rpartition("/")[0])
    }
    wanted = uncommitted | unwatched.keys() | converted.copy
    # What was ignored may be a secret: it is not copied because .gitignore has changed.
    still_ignored = {path for path in wanted if earlier.hides(path)} if earlier else set()
    globs, named = _asked_for(capture, repo, prefix, earlier)
    self_hidden = _hidden_by_new_rules(repo, earlier, found.ignored) if earlier else set()
    wanted = (wanted - still_ignored) | named | self_hidden

    algorithm = _algorithm(repo, found)
    files = _keep_files(capture, repo, prefix, wanted, algorithm, is_folder)
    staged = {path: item for path, item in found.tracked.items() if item.staged in "AMT" and item.submodule[0] == "N"}
    _keep_blobs(repo, {item.blob for path, item in staged.items() if path in wanted}, store, algorithm)
    hidden_edits = {path for path, blob in unwatched.items() if (entry := files.get(path)) and entry.id != blob}
    only_staged = {path for path, item in staged.items() if item.unstaged != "." or path in hidden_edits}
    folders.update(path.rpartition("/")[0] for path, entry in files.items() if entry)

    yield (
        prefix,
        Layer(
            git_dir=os.path.relpath(repo.git_dir, capture.top),
            head=found.head,
            branch=found.branch,
            index=index,
            files=files,
            uncommitted=frozenset(uncommitted | hidden_edits | self_hidden),
            ignored=frozenset(still_ignored.union(found.ignored)),
            globs=frozenset(globs),
            intended=frozenset(path for path, item in found.tracked.items() if item.unstaged == "A"),
            smudged=frozenset(converted.smudged),
            controls=keep_controls(repo, store),
            index_stamp=stamp,
            converted=(same_index.converted if same_index else None) if earlier else frozenset(converted.copy),
            conversion_rules=rules,
            only_staged=frozenset(only_staged),
            committed={path: item.committed for path, item in found.tracked.items()},
            usual_permissions=usual,
            permissions=permissions,
            permissions_settled=settled,
            folders=folder_permissions(repo.root, folders),
            refs=refs,
            stashes=stashes,
            git_files={} if since else _keep_history(capture, repo, prefix),
        ),
    )
    for path, child in _inner_repositories(repo, index, wanted | _watched_repositories(since, prefix)):
        yield from _layers(capture, child, f"{prefix}{path}/", "")


def _hidden_by_new_rules(repo: Repository, earlier: Layer, ignored: list[str]) -> set[str]:
    """Return each new .gitignore that ignores itself, with the new files that it hides. Git would show none of them."""
    new = [path for path in ignored if path not in earlier.ignored and not path.endswith("/")]
    rules = [path for path in new if path.rpartition("/")[2] == ".gitignore" and not earlier.hides(path)]
    if not rules:
        return set()
    from busdev_gitops.snapshots.backups.kinds import is_remade_folder

    # Caches, virtual environments and bus-dev's own notes hide themselves in this way.
    folders = tuple(
        rule.removesuffix(".gitignore")
        for rule in rules
        if not any(is_remade_folder(repo.root, folder[:-1]) for folder in folders_of(rule))
    )
    return {path for path in new if path.startswith(folders) and not earlier.hides(path)}


def _permissions(
    repo: Repository, basis: Layer | None, names: list[bytes]
) -> tuple[int | None, dict[str, int], set[str]]:
    """Look at these files and at the unusual ones of `basis`. Give `file_permissions`, and the folders to look at."""
    folders = set(map(os.fsdecode, {name.rpartition(b"/")[0] for name in names}))
    if basis is None:
        return *file_permissions(repo.root, names), folders
    names = [*map(os.fsencode, basis.permissions), *names]
    return *file_permissions(repo.root, names, basis.usual_permissions), folders.union(basis.folders)


def _known_conversions(same_index: Layer | None, rules: str) -> Converted | None:
    """While the index and the rules stay the same, the files that git calls unchanged are as they were."""
    if same_index and same_index.converted is not None and same_index.conversion_rules == rules:
        return Converted(set(same_index.converted), set(same_index.smudged))
    return None


@contextmanager
def _meanwhile(work: Callable[[], _T]) -> Iterator[Callable[[], _T]]:
    """Do `work` in a thread, and give a function that waits for its result."""
    results: list[_T] = []
    errors: list[Exception] = []

    def attempt() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)

    def result() -> _T:
        thread.join()
        if errors:
            raise errors[0]
        return results[0]

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    yield result


def _asked_for(capture: _Capture, repo: Repository, prefix: str, earlier: Layer | None) -> tuple[set[str], set[str]]:
    """Return the globs of `also` that belong to this repository, and the paths that it names or matches."""
    start = glob.escape(prefix)
    names = {pattern.removeprefix(start) for pattern in capture.also if pattern.startswith(start)} - {"", ".git"}
    globs = {name for name in names if glob.escape(name) != name}.union(earlier.globs if earlier else ())
    matches = (path.relative_to(repo.root).as_posix() for pattern in globs for path in repo.root.glob(pattern))
    return globs, {name.removesuffix(".git") if name.endswith("/.git") else name for name in (*names - globs, *matches)}


def _keep_files(
    capture: _Capture, repo: Repository, prefix: str, wanted: set[str], algorithm: str, is_folder: Callable[[str], bool]
) -> dict[str, Entry | None]:
    store, known, root = capture.store, capture.known, f"{repo.root}/"
    before = known.layers[prefix].files if known and prefix in known.layers else {}
    held = bool(known and store.generation and known.store.generation == store.generation)
    time = known.taken if known else 0
    return {
        path: store.keep(root + path, algorithm, before.get(path), time, held)
        if is_folder(path.rpartition("/")[0])
        else None
        # In the order of the earlier table and of the folders, which is much kinder to every cache.
        for path in sorted(wanted)
        if not path.endswith("/")
    }


def _keep_history(capture: _Capture, repo: Repository, prefix: str) -> dict[str, Entry | None]:
    """Keep a nested git directory whole. Of any other, only the objects can be lost with the working files."""
    known, store = capture.known, capture.store
    if prefix and repo.git_dir == repo.root / ".git":
        earlier = known.layers[prefix].git_files if known and prefix in known.layers else {}
        return keep_git_folder(repo.git_dir, store, earlier, known.taken if known else 0)
    if store.shared:
        link_objects(store.shared, repo.common_dir, capture.taken)
    return {}


def _watched_repositories(since: Snapshot | None, prefix: str) -> set[str]:
    """Return those directly in this repository that were watched before, though a rule may hide them now."""
    layers = since.layers if since else {}
    outer = {inner: next((up for up in folders_of(inner[:-1]) if up in layers), "") for inner in layers if inner}
    return {inner.removeprefix(prefix) for inner, holder in outer.items() if holder == prefix}


def _inner_repositories(repo: Repository, index: Listing, wanted: set[str]) -> Iterator[tuple[str, Repository]]:
    gitlinks = {record.path for record in index.gitlinks()}
    for path in sorted(gitlinks.union(path[:-1] for path in wanted if path.endswith("/"))):
        child = nested(repo, path)
        # A linked worktree is someone else's place of work.
        if child and (path in gitlinks or child.git_dir == child.common_dir):
            yield path, child


def _folder_test(root: Path) -> Callable[[str], bool]:
    """Return a test for a folder that is reached through no symlink."""
    answers = {"": True}

    def is_folder(path: str) -> bool:
        unknown, above = [], path
        while above not in answers:
            unknown.append(above)
            above = above.rpartition("/")[0]
        for folder in reversed(unknown):
            try:
                answers[folder] = answers[above] and stat.S_ISDIR(os.lstat(f"{root}/{folder}").st_mode)
            except (FileNotFoundError, NotADirectoryError):
                answers[folder] = False
            above = folder
        return answers[path]

    return is_folder


def _algorithm(repo: Repository, found: Report) -> str:
    if found.head:
        return algorithm_of(found.head)
    return repo.git("rev-parse", "--show-object-format").decode().strip()


def _keep_blobs(repo: Repository, staged: set[str], store: Store, algorithm: str) -> None:
    """Copy the blobs that only the index holds on to, since `git gc` drops them once it lets go."""
    for data in read_blobs(repo, [blob for blob in staged if not store.has(blob)]):
        if data is not None and len(data) <= LARGEST_COPY:
            store.add(data, algorithm)
