"""Merging two trees where `git merge-tree` cannot, and leaving a branch's conflicts in files for someone to resolve."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from busdev_gitops.index import private_index
from busdev_gitops.repository import Repository, failure, split_paths

_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


def merge_by_index(repo: Repository, base: str, ours: str, theirs: str) -> tuple[str, list[str]]:
    """Return a merged tree and its unresolved index entries, on Git before 2.38. It follows no renames."""
    with private_index(repo, copy=False) as (view, folder):
        view.git("read-tree", "-i", "-m", "--aggressive", base, ours, theirs)
        unmerged: dict[str, list[str]] = {}
        for entry in split_paths(view.git("ls-files", "--unmerged", "-z")):
            unmerged.setdefault(entry.partition("\t")[2], []).append(entry)
        unresolved, updates = [], []
        for path, entries in unmerged.items():
            modes, blobs, _ = zip(*(entry.partition("\t")[0].split(" ") for entry in entries), strict=True)
            updates.append(f"0 {'0' * len(blobs[0])}\t{path}\0")
            are_files = len(modes) == 3 and all(mode.startswith("100") for mode in modes)
            if are_files and (blob := _merge_file(repo, folder, blobs)):
                updates.append(f"{modes[2] if modes[0] == modes[1] else modes[1]} {blob}\t{path}\0")
            else:
                unresolved += entries
        view.git("update-index", "-z", "--index-info", stdin=os.fsencode("".join(updates)))
        return view.git("write-tree", "--missing-ok").decode().strip(), unresolved


def _merge_file(repo: Repository, folder: Path, blobs: Iterable[str]) -> str | None:
    base, ours, theirs = files = [folder / name for name in ("base", "ours", "theirs")]
    for path, blob in zip(files, blobs, strict=True):
        path.write_bytes(repo.git("cat-file", "blob", blob))
    merged = repo.run("merge-file", "--stdout", str(ours), str(base), str(theirs))
    return None if merged.returncode else repo.git("hash-object", "-w", "--stdin", stdin=merged.stdout).decode().strip()


def merge_into_files(worktree: Repository, branch: str) -> list[str]:
    """Put the changes of a branch or a commit into a clean worktree's files. Return the paths that conflict."""
    commit = worktree.commit_id(f"refs/heads/{branch}") or branch
    settings = ("-c", "rerere.enabled=false", "-c", f"branch.{worktree.branch()}.mergeoptions=")
    args = (*settings, "merge", "--squash", "--ff", "--no-verify-signatures", "--no-autostash", commit)
    result = worktree.run(*args)
    entries = split_paths(worktree.git("ls-files", "--unmerged", "-z"))
    if result.returncode and not entries:
        raise failure(worktree, args, result.stderr or result.stdout)
    # With no merge under way, the files can be edited, compared and committed like any others.
    worktree.git("reset", "--quiet")
    return sorted({entry.partition("\t")[2] for entry in entries})


def unresolved(worktree: Repository, paths: Iterable[str]) -> list[str]:
    """Return those of the paths that still have conflict markers."""
    return [path for path in paths if (file := worktree.root / path).is_file() and _MARKER.search(file.read_bytes())]
