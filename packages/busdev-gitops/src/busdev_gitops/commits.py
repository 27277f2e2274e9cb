"""Committing what is staged, with the user's hooks and signing."""

import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from busdev_gitops.errors import GitError, name_some
from busdev_gitops.nesting import deepest_first
from busdev_gitops.repository import Repository, file_errors, literal, split_paths

# What git printed, and the least that puts it right.
_CORRECTIONS = (
    ("failed to write commit object", "repair commit signing (see user.signingkey and gpg.format)"),
    ("user.signingkey", "repair commit signing (see user.signingkey and gpg.format)"),
    ("user.email", "set user.name and user.email with `git config`"),
    ("index.lock", "wait for the other git process to end"),
)


@dataclass(frozen=True)
class Commit:
    """A new commit, and what git and the hooks printed."""

    id: str
    subject: str
    output: str


def staged_paths(repo: Repository, scope: str = "") -> list[str]:
    """Return the paths under `scope` in which the index differs from HEAD."""
    options = ("--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules=none")
    return split_paths(repo.git("diff", *options, "--", literal(scope)))


def commit_order(repo: Repository, scope: str = "") -> list[Repository]:
    """Return the repositories with staged changes under `scope`: submodules before what holds them."""
    return [each for prefix, each in deepest_first(repo, scope) if staged_paths(each, "" if prefix else scope)]


def commit(repo: Repository, message: str) -> Commit:
    """Commit the index. If git refuses, the message stays in a file and the error says how to use it."""
    return run_commit(repo, message, staged_paths(repo))


def run_commit(repo: Repository, message: str, paths: Sequence[str], *options: str) -> Commit:
    """Run `git commit` once, watching `paths` for a hook that rewrites them."""
    if not message.strip():
        raise GitError("the commit message is empty", "give a message that says what changed")
    saved = repo.git_dir / "BUS_DEV_COMMIT_MSG"
    with file_errors(f"cannot save the commit message in {saved}"):
        saved.write_bytes(message.replace("\0", "").encode(errors="replace"))
    args = ("commit", "--cleanup=whitespace", "--file", str(saved), *options)
    before = _stamps(repo, paths)
    result = repo.run(*args)
    output = (result.stderr + result.stdout).decode(errors="replace").rstrip()
    if result.returncode:
        rewritten = [path for path, _ in sorted(_stamps(repo, paths) - before)]
        raise GitError(
            f"git refused the commit in {repo.root}" + (f":\n{output}" if output else ", and its hook printed nothing"),
            f"{_correction(output, rewritten)}, then reuse the saved message: "
            + shlex.join(["git", "-C", str(repo.root), *args]),
        )
    saved.unlink(missing_ok=True)
    made = repo.git("log", "-1", "--no-show-signature", "--format=%H %s", "HEAD", "--").decode(errors="replace")
    commit_id, _, subject = made.rstrip("\n").partition(" ")
    return Commit(commit_id, subject, output)


def _correction(output: str, rewritten: Sequence[str]) -> str:
    if rewritten:
        return f"a hook rewrote {name_some(rewritten)}: review that and stage again"
    return next((advice for sign, advice in _CORRECTIONS if sign in output), "correct what is reported above")


def _stamps(repo: Repository, paths: Iterable[str]) -> set[tuple[str, tuple[int, int]]]:
    stats = ((path, (repo.root / path).lstat()) for path in paths if os.path.lexists(repo.root / path))
    return {(path, (stat.st_mtime_ns, stat.st_size)) for path, stat in stats}
