"""All that has changed since a commit: committed, staged, unstaged and untracked, in submodules too."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from busdev_gitops.nesting import children, gitlink_in
from busdev_gitops.pathspecs import selector
from busdev_gitops.repository import Repository, literal, relative_path, stream_lines
from busdev_gitops.working_tree.diffs import PLAIN_DIFF, Staged, describe, staged_files
from busdev_gitops.working_tree.fingerprints import as_if_staged, require_commit

_HUNK = re.compile(rb"@@ \S+ \+(\d+)")
_LONGEST_LINE = 1 << 16


@dataclass(frozen=True)
class Changes:
    """`first_lines` has each added, changed or renamed file; `renamed` maps old paths, not in `deleted`, to new."""

    first_lines: Mapping[str, int]
    deleted: tuple[str, ...]
    renamed: Mapping[str, str]


def changes_since(
    repo: Repository,
    commit: str | None,
    exclude: Iterable[str] = (),
    scope: str | Path = "",
    *,
    on_line: Callable[[str, int, str], object] | None = None,
) -> Changes:
    """Compare the working tree with `commit` (None: with nothing), less the pathspecs in `exclude`.

    Each added line goes to `on_line` as path, number and text. None is kept: there may be millions.
    """
    scope = relative_path(repo, scope)
    with _compared(repo, commit, exclude, scope) as parts:
        files = [(part.prefix, file) for part in parts for file in part.files]
        present = {prefix + file.path: 1 for prefix, file in files if file.kind != "deleted"}
        first: dict[str, int] = {}
        for part in parts:
            for path, number, text in _hunk_lines(part, "" if part.prefix else scope):
                if path not in present:
                    continue
                if text is None:
                    first.setdefault(path, max(number, 1))
                elif on_line:
                    on_line(path, number, text)
    return Changes(
        first_lines=dict(sorted((present | first).items())),
        deleted=tuple(sorted(prefix + file.path for prefix, file in files if file.kind == "deleted")),
        renamed={prefix + file.source: prefix + file.path for prefix, file in files if file.kind == "renamed"},
    )


def describe_since(
    repo: Repository, commit: str | None, limit_bytes: int, exclude: Iterable[str] = (), scope: str | Path = ""
) -> str:
    """Describe the same changes as `describe_staged` does the staged ones."""
    scope = relative_path(repo, scope)
    with _compared(repo, commit, exclude, scope) as parts:
        return describe(parts, limit_bytes)


def patch_since(repo: Repository, commit: str) -> bytes:
    """Return the same changes as a patch for `git apply` at the root."""
    options = ("--cached", "--binary", "--no-renames", "--ignore-submodules=all", "--unified=3")
    with _compared(repo, commit, (), "") as parts:
        return b"".join(part.repo.git(*PLAIN_DIFF, *options, *part.labels, *part.base, "--") for part in parts)


@contextmanager
def _compared(repo: Repository, commit: str | None, exclude: Iterable[str], scope: str) -> Iterator[list[Staged]]:
    is_excluded = selector(exclude)
    parts = []
    with ExitStack() as views:
        for prefix, each, base in _bases(repo, commit and require_commit(repo, commit), scope, ""):
            within = "" if prefix else scope
            view = views.enter_context(as_if_staged(each, within))
            files = staged_files(view, "--ignore-submodules=all", base, "--", literal(within))
            kept = [
                file for file in files if not (is_excluded(prefix + file.path) and is_excluded(prefix + file.source))
            ]
            parts.append(Staged(view, kept, (base,), prefix))
        yield parts


def _bases(repo: Repository, commit: str | None, scope: str, prefix: str) -> Iterator[tuple[str, Repository, str]]:
    yield prefix, repo, commit or repo.git("hash-object", "-t", "tree", "--stdin").decode().strip()
    for path, child in children(repo, scope).items():
        pinned = commit and gitlink_in(repo, commit, path)
        yield from _bases(child, pinned and child.commit_id(pinned), "", f"{prefix}{path}/")


def _hunk_lines(part: Staged, scope: str) -> Iterator[tuple[str, int, str | None]]:
    """Yield the start of each hunk, with no text, and each added line."""
    options = ("--cached", "--unified=0", "--inter-hunk-context=0", "--ignore-submodules=all", *part.labels)
    path, number, in_header = "", 0, True
    for line in stream_lines(part.repo, *PLAIN_DIFF, *options, *part.base, "--", literal(scope), width=_LONGEST_LINE):
        if not in_header and line.startswith(b"+"):
            yield path, number, line[1:].rstrip(b"\r\n").decode(errors="replace")
            number += 1
        elif line.startswith(b"diff --git "):
            in_header = True
        elif hunk := _HUNK.match(line):
            number, in_header = int(hunk[1]), False
            yield path, number, None
        elif in_header and line.startswith(b"+++ "):
            path = _unquote(line[4:].rstrip(b"\t\n")).removeprefix("b/")


def _unquote(name: bytes) -> str:
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return os.fsdecode(name)
