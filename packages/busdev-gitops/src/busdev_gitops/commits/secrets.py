"""Finding what should not be in Git in a range of commits. One that a later commit removed is still in the history."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from busdev_gitops.disk.store import read_blobs
from busdev_gitops.repository import Repository, split_paths
from busdev_gitops.snapshots.scanning import LARGEST_SCANNED, Finding, by_name, new_in


class _Version(NamedTuple):
    path: str
    is_added: bool
    old: str
    new: str


def secrets_in_commits(
    repo: Repository, tip: str, known: Sequence[str], private: Callable[[list[str]], Collection[str]]
) -> list[Finding]:
    """Return what the commits have added that lead to `tip` and to none of `known`, and that no remote has.

    `private` is given the paths of the added files, and returns those that Git was meant to ignore.
    """
    versions = list(dict.fromkeys(_versions(repo, tip, known)))
    added = [version.path for version in versions if version.is_added]
    named = {path: Finding(path, None, "an ignored file", "name") for path in private(added)}
    named |= {path: finding for path in added if (finding := by_name(path))}
    findings = set(named.values())
    versions = [version for version in versions if version.path not in named]
    scanned = []
    for version, size in zip(versions, _sizes(repo, [version.new for version in versions]), strict=True):
        if size > LARGEST_SCANNED:
            findings.add(Finding(version.path, None, "too large to scan", "size"))
        else:
            scanned.append(version)
    for version, data in zip(scanned, read_blobs(repo, [version.new for version in scanned]), strict=True):
        findings.update(new_in(repo, version.path, data or b"", lambda: next(read_blobs(repo, [version.old]))))  # noqa: B023
    return sorted(findings, key=str)


def ignored_here(repo: Repository, paths: Sequence[str]) -> list[str]:
    """Return those of the paths at which the checkout has a file that Git ignores."""
    present = [path for path in paths if (repo.root / path).is_file()]
    if not present:
        return []
    names = b"".join(path.encode(errors="surrogateescape") + b"\0" for path in present)
    return split_paths(repo.git("check-ignore", "-z", "--stdin", stdin=names, check=False))


def _versions(repo: Repository, tip: str, known: Sequence[str]) -> Iterator[_Version]:
    """Of a merge, only the files that differ from every parent."""
    commits = repo.git("rev-list", tip, "--not", *known, "--remotes", "--")
    options = ("--stdin", "-r", "-c", "--root", "--raw", "-z", "--no-commit-id", "--no-abbrev", "--no-renames")
    fields = split_paths(repo.git("diff-tree", *options, stdin=commits))
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        # A mode for each parent and for the result, then as many ids, then a letter for each parent.
        *words, letters = details.lstrip(":").split(" ")
        modes = words[: len(letters) + 1]
        ids = words[len(letters) + 1 :]
        if modes[-1].startswith("100"):
            yield _Version(path, set(letters) == {"A"}, ids[0], ids[-1])


def _sizes(repo: Repository, blobs: Sequence[str]) -> list[int]:
    if not blobs:
        return []
    names = "".join(f"{blob}\n" for blob in blobs).encode()
    lines = repo.git("cat-file", "--batch-check=%(objectsize)", stdin=names).splitlines()
    return [int(line) if line.isdigit() else 0 for line in lines]
