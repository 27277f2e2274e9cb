"""Telling when a checkout's manifests are no longer those for which its dependencies were installed."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from busdev_gitops.repository import Repository, file_errors, split_paths
from busdev_gitops.working_tree.listings import listing
from busdev_gitops.worktrees.record import load_prepared

# The manifests in there are data, not part of the project's own install.
_SAMPLES = re.compile(r"(^|/)(__fixtures__|fixtures?|node_modules|templates?|testdata|tests?|third_party|vendor)/")
_SET_UP = "bus-dev-set-up-v1"


class Manifest(NamedTuple):
    """A manifest that differs. If `installed`, the checkout has a copy of dependencies that is now out of date."""

    path: str
    installed: bool


def changed_manifests(checkout: Repository) -> list[Manifest]:
    """Return the manifests of a prepared checkout's module that call for its dependencies to be installed again."""
    if (record := load_prepared(checkout)) is None:
        return []
    now, changed = manifest_digests(checkout, record.scope), []
    for key in sorted({key for key, _ in now.items() ^ record.manifests.items()}):
        ecosystem, _, path = key.partition(":")
        homes = [Path(folder).parent for folder in record.installs.get(ecosystem, [])]
        changed.append(Manifest(path, any(Path(path).is_relative_to(home) for home in homes)))
    return changed


def note_set_up(checkout: Repository, *, cured: bool = False) -> None:
    """Record that the dependencies now fit the manifests. `cured` says that the copied ones never did."""
    if (record := load_prepared(checkout)) is None:
        return
    now = manifest_digests(checkout, record.scope)
    # If these manifests land, the user's checkout will have them without their dependencies.
    with file_errors(f"cannot write to {checkout.common_dir}"):
        for key, digest in now.items():
            if cured or record.manifests.get(key) != digest:
                (checkout.common_dir / _SET_UP).mkdir(exist_ok=True)
                (checkout.common_dir / _SET_UP / digest).touch()
    record._replace(manifests=now).save(checkout)


def installed_for(source: Repository, scope: str, installs: Iterable[Path]) -> dict[str, str]:
    """Return the digests of the user's manifests, less those that only a worktree is known to have installed."""
    places = [place for folder in installs for place in (folder, *folder.glob("lib/*/site-packages"))]
    last_install = max((place.stat().st_mtime_ns for place in places), default=0)

    def is_behind(digest: str) -> bool:
        note = source.common_dir / _SET_UP / digest
        return note.exists() and note.stat().st_mtime_ns > last_install

    return {key: digest for key, digest in manifest_digests(source, scope).items() if not is_behind(digest)}


def manifest_digests(repo: Repository, scope: str) -> dict[str, str]:
    """Map `ecosystem:path`, for each manifest in or above `scope`, to a digest of what it declares."""
    import hashlib

    from busdev_gitops.working_tree.ecosystems import ecosystems

    digests = {}
    for name, paths in find_manifests(repo).items():
        for path in map(Path, paths):
            if path.is_relative_to(scope) or Path(scope).is_relative_to(path.parent):
                with file_errors(f"cannot read {repo.root / path}"):
                    text = (repo.root / path).read_text(encoding="utf-8-sig", errors="replace")
                content: object = text
                with suppress(ValueError, RecursionError):
                    content = ecosystems()[name].declared(path.name, text)
                declared = json.dumps([str(path), content], sort_keys=True, default=str)
                digests[f"{name}:{path.as_posix()}"] = hashlib.sha256(declared.encode()).hexdigest()[:24]
    return digests


def find_manifests(repo: Repository) -> dict[str, list[str]]:
    """Return each ecosystem's manifests, committed or not, but for ignored ones."""
    from busdev_gitops.working_tree.ecosystems import ecosystems

    # Git matches an ending far faster than a glob. What this selects in excess is dropped below.
    pathspecs = [f"*{name.lstrip('*')}" for ecosystem in ecosystems().values() for name in ecosystem.MANIFESTS]
    if not pathspecs:
        return {name: [] for name in ecosystems()}
    listed = split_paths(
        listing(repo, "ls-files", "--cached", "--others", "--exclude-standard", "-z", "--", *pathspecs)
    )
    paths = sorted({path for path in listed if not _SAMPLES.search(path) and (repo.root / path).is_file()})
    return {
        name: [path for path in paths if any(map(Path(path).match, ecosystem.MANIFESTS))]
        for name, ecosystem in ecosystems().items()
    }
