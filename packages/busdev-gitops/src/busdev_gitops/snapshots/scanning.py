"""Finding what should not be committed among the things that were added: secrets, and installed dependencies.

The rules are Kingfisher's. It only scans here: its checking of credentials with their providers is never called.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from busdev_gitops.disk.store import read_blobs
from busdev_gitops.repository import Repository, literal, relative_paths, split_paths
from busdev_gitops.snapshots.snapshot import Snapshot, contents, entry_at

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_DEPENDENCIES = re.compile(r"(?:.*?/)??node_modules(?:/|\Z)", re.DOTALL)
_ENVIRONMENT = re.compile(
    r"(?:.*/)?\.env(?!.*\.(?:example|sample|template|dist|defaults)\Z)(?:\.[^/]+)?\Z", re.I | re.S
)
# Loading the rules takes half a second, so text that has nothing like a key or a URL's password is not scanned.
_CANDIDATE = re.compile(rb"[A-Za-z0-9]{16}|[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-|\d[\w+/-]{19}|://[^\s/:@]*:[^\s/@]+@")
# A digest or a commit id on its own is no reason to load them either, unless the text speaks of keys.
_DIGEST = re.compile(rb"(?<![\w-])[0-9a-f]{16,}\b")
_KEY_WORD = re.compile(rb"(?i)key|token|secret|passw|auth|cred|api")
_KEY_STORES = (".jks", ".kdbx", ".keystore", ".p12", ".pfx")
LARGEST_SCANNED = 50 * 1024 * 1024


@dataclass(frozen=True)
class Finding:
    """It never holds the secret. A `path` that ends in a slash is a folder; `line` is None for a whole file."""

    path: str
    line: int | None
    kind: str
    # Tells this finding from others in the same file.
    key: str

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''} ({self.kind})"


def added_secrets(before: Snapshot, after: Snapshot, paths: Iterable[str | Path]) -> list[Finding]:
    """Return what these files have in `after` and had not in `before`."""
    root = after.repo.root
    names = [path for path in relative_paths(after.repo, paths) if entry_at(after, path)]
    found = {path: by_name(path) for path in names if not entry_at(before, path)}
    findings = set(filter(None, found.values()))
    for path, _, data in contents(
        after, (path for path in names if not found.get(path) and not _is_large(root / path))
    ):
        findings.update(new_in(after.repo, path, data, lambda: before.read(path)))  # noqa: B023 (it is called at once)
    return sorted(findings, key=str)


def staged_secrets(repo: Repository) -> list[Finding]:
    """Return what the index has and HEAD has not."""
    fields = split_paths(
        repo.git("diff", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames", "--diff-filter=AMT")
    )
    findings, blobs = set(), {}
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, old, new, letter = details.split(" ")
        if letter == "A" and (named := by_name(path)):
            findings.add(named)
        elif mode.startswith("100") and not _is_large(repo.root / path):
            blobs[path] = old, new
    for path, data in zip(blobs, read_blobs(repo, [new for _, new in blobs.values()]), strict=True):
        findings.update(new_in(repo, path, data or b"", lambda: next(read_blobs(repo, blobs[path][:1]))))  # noqa: B023
    return sorted(findings, key=str)


def remaining_secrets(repo: Repository, keys: Mapping[str, Iterable[str]]) -> list[Finding]:
    """Return those of the earlier findings, given as keys by path, that the working files have and the index lacks."""
    findings = []
    for path, wanted in keys.items():
        file, wanted = repo.root / path, set(wanted)
        if (named := by_name(path)) and named.key in wanted:
            if os.path.lexists(file) and not repo.git("ls-files", "--", literal(path)):
                findings.append(named)
        elif file.is_file() and not file.is_symlink():
            staged = repo.git("cat-file", "blob", f":0:{path}", check=False)
            wanted -= {found.key for found in _scan(repo, path, staged)}
            findings += [found for found in _scan(repo, path, file.read_bytes()) if found.key in wanted]
    return sorted(set(findings), key=str)


def _is_large(file: Path) -> bool:
    return file.is_file() and file.stat().st_size > LARGEST_SCANNED


def _is_suspect(line: bytes) -> bool:
    return bool(_CANDIDATE.search(line) and (_KEY_WORD.search(line) or _CANDIDATE.search(_DIGEST.sub(b"", line))))


def by_name(path: str) -> Finding | None:
    """Return what the name alone says of a new file."""
    if path.lower().endswith(_KEY_STORES):
        return Finding(path, None, "a key store", "name")
    if found := _DEPENDENCIES.match(path):
        return Finding(found[0], None, "installed dependencies", "name")
    return Finding(path, None, "an environment file", "name") if _ENVIRONMENT.match(path) else None


def new_in(repo: Repository, path: str, data: bytes, earlier: Callable[[], bytes | None]) -> list[Finding]:
    """Return what `data` has and the `earlier` version of the file had not."""
    if not _CANDIDATE.search(data):
        return []
    old = earlier() or b""
    added = set(data.splitlines()).difference(old.splitlines())
    if not any(map(_is_suspect, added)) or not (found := list(_scan(repo, path, data))):
        return []
    known = {finding.key for finding in _scan(repo, path, old)}
    return [finding for finding in found if finding.key not in known]


def _scan(repo: Repository, path: str, data: bytes) -> Iterator[Finding]:
    import hashlib

    if not _CANDIDATE.search(data):
        return
    for found in _scanner(_cache_folder(repo)).scan(data):
        if found.visible:
            rule = found.rule_id.rpartition(".")[2]
            key = hashlib.sha256(found.secret.encode(errors="replace")).hexdigest()[:8]
            yield Finding(path, found.to_dict()["location"]["line"], rule, key)


def _cache_folder(repo: Repository) -> Path:
    """Where the compiled rules are kept: compiling them takes several seconds."""
    home = repo.env.get("HOME")
    base = repo.env.get("XDG_CACHE_HOME") or (home and f"{home}/.cache") or repo.common_dir
    return Path(base, "bus-dev", "secret-rules")


_loaded: list["Scanner"] = []


def _scanner(cache_folder: Path) -> "Scanner":
    if not _loaded:
        from kingfisher_sdk import Rules, Scanner

        _loaded.append(Scanner(Rules(cache_dir=cache_folder)))
    return _loaded[0]
