"""Committing what is staged, with the user's hooks and signing."""

import os
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from busdev_gitops.disk.journal import abandoned, journalled
from busdev_gitops.disk.store import stamp_at
from busdev_gitops.disk.temporary import in_use
from busdev_gitops.errors import GitError, HookRefusedError, name_some
from busdev_gitops.index import index_fingerprint, private_index, update_entries
from busdev_gitops.nesting import deepest_first, nested
from busdev_gitops.pathspecs import folders_of
from busdev_gitops.repository import (
    Repository,
    Show,
    file_errors,
    join_paths,
    literal,
    relative_path,
    relative_paths,
    run_with_hooks,
    split_paths,
)
from busdev_gitops.working_tree.letter_case import former_spellings
from busdev_gitops.working_tree.status import refuse_conflicts, stageable

# What git printed, and the least that puts it right.
_CORRECTIONS = (
    ("failed to write commit object", "repair commit signing (see user.signingkey and gpg.format)"),
    ("user.signingkey", "repair commit signing (see user.signingkey and gpg.format)"),
    ("user.email", "set user.name and user.email with `git config`"),
    ("index.lock", "wait for the other git process to end"),
)
# Git's own failures, such as signing or a missing identity, exit with 128.
_HOOK_REFUSED = 1
_UNFINISHED = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


@dataclass(frozen=True)
class Commit:
    """A new commit, and what the hooks printed."""

    id: str
    subject: str
    output: str


def staged_paths(repo: Repository, scope: str = "") -> list[str]:
    """Return the paths under `scope` in which the index differs from HEAD."""
    options = ("--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules=none")
    return split_paths(repo.git("diff", *options, "--", literal(scope)))


def commit_order(repo: Repository, scope: str | Path = "") -> list[Repository]:
    """Return the repositories with staged changes under `scope`: submodules before what holds them."""
    scope = relative_path(repo, scope)
    return [each for prefix, each in deepest_first(repo, scope) if staged_paths(each, "" if prefix else scope)]


def commit(repo: Repository, message: str, *, stop: Callable[[], bool] = bool, show: Show = None) -> Commit:
    """Commit the index. If git refuses, the message stays in a file and the error says how to use it.

    `stop` is asked while hooks or signing take their time; once it is true, git is ended. `show` is given
    what they print, as it comes.
    """
    return _commit(repo, staged_paths(repo), message, "reuse the saved message: {command}", stop, show)


def merge_message(repo: Repository) -> str | None:
    """Return the message that git has prepared, if a merge is under way."""
    if not repo.commit_id("MERGE_HEAD"):
        return None
    saved = repo.git_dir / "MERGE_MSG"
    prepared = repo.git("stripspace", "--strip-comments", stdin=saved.read_bytes()) if saved.exists() else b""
    return prepared.decode(errors="replace") or "Merge"


def commit_paths(
    repo: Repository, paths: Iterable[str | Path], message: str, *, stop: Callable[[], bool] = bool, show: Show = None
) -> list[Commit]:
    """Commit only these files or folders, as they are now: submodules first, and with their gitlinks.

    Whatever else is staged stays staged. Paths that are already committed, or ignored, are skipped.
    """
    paths = relative_paths(repo, paths)
    chosen = {path.rstrip("/") for path in paths}
    above = {folder for path in chosen for folder in folders_of(path)}

    def is_chosen(path: str) -> bool:
        return path in chosen or any(folder[:-1] in chosen for folder in folders_of(path))

    made = []
    for prefix, each in deepest_first(repo):
        if prefix and prefix not in above and not is_chosen(prefix):
            continue
        found = stageable(each, "")
        gitlinks = {path for path, item in found.tracked.items() if item.submodule[0] == "S"}
        dirty = (*found.tracked, *found.conflicted, *found.untracked)
        names = {path for path in dirty if is_chosen(prefix + path) and not path.endswith("/")}
        names.update(path for path in gitlinks if f"{prefix}{path}/" in above)
        if not names:
            continue
        if found.conflicted:
            refuse_conflicts(each)
        plan = {"folder": prefix, "head": each.head(), "index": index_fingerprint(each), "names": sorted(names)}
        with journalled(repo, "commit", plan) as journal:
            try:
                new = _commit_only(each, names, message, stop, show)
            except GitError:
                journal.path.unlink()  # The caller is told, and decides what follows.
                raise
        made += [new] if new else []
    return made


def finish_committing(repo: Repository) -> bool:
    """Bring the index up to a commit of `commit_paths` that a kill cut off, unless it has changed since."""
    found = False
    # A hook of a commit under way may be what calls this.
    for journal in abandoned(repo, "commit", wait=False):
        plan = journal.data
        with suppress(GitError):
            each = nested(repo, plan["folder"]) if plan["folder"] else repo
            if not each or (head := each.head()) == plan["head"] or not head:
                continue
            if each.commit_id(f"{head}^") == plan["head"] and index_fingerprint(each) == plan["index"]:
                _match_index(each, plan["names"], head)
                found = True
    return found


@contextmanager
def staging_only(repo: Repository, paths: Collection[str | Path]) -> Iterator[Repository]:
    """Give a view of `repo` in which just these files are staged. The real index is left alone."""
    paths = relative_paths(repo, paths)
    with private_index(repo, copy=True) as (view, _):
        view.git("read-tree", *(("--reset", "HEAD") if repo.head() else ("--empty",)))
        if former := former_spellings(repo, paths):
            view.git("update-index", "--force-remove", "-z", "--stdin", stdin=join_paths(former))
        update_entries(view, set(paths) - former)
        yield view


def _commit_only(
    repo: Repository, names: set[str], message: str, stop: Callable[[], bool], show: Show
) -> Commit | None:
    if unfinished := [word for ref, word in _UNFINISHED.items() if repo.commit_id(ref)]:
        raise GitError(f"a {unfinished[0]} is under way in {repo.root}", f"finish or abort the {unfinished[0]}")
    made = None
    # As git's input, the descriptor holds the index's folder while git lives, and hooks do not inherit it.
    with staging_only(repo, names) as view, in_use(Path(view.env["GIT_INDEX_FILE"]).parent) as descriptor:
        if staged := staged_paths(view):
            made = _commit(view, staged, message, "try again; the message is saved in {file}", stop, show, descriptor)
    _match_index(repo, names, made.id if made else None)
    return made


def _match_index(repo: Repository, names: Collection[str], made: str | None) -> None:
    """Give the real index what HEAD has for these paths."""
    if made:  # A hook may have added files of its own.
        listed = ("diff-tree", "-r", "--root", "--name-only", "--no-commit-id", "-z", made)
        names = {*names, *split_paths(repo.git(*listed))}
    pathspecs = join_paths(map(literal, names))
    repo.git("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=pathspecs)


def _commit(
    repo: Repository,
    paths: Sequence[str],
    message: str,
    next_step: str,
    stop: Callable[[], bool],
    show: Show,
    stdin: int | None = None,
) -> Commit:
    if not message.strip():
        raise GitError("the commit message is empty", "give a message that says what changed")
    saved = repo.git_dir / "BUS_DEV_COMMIT_MSG"
    with file_errors(f"cannot save the commit message in {saved}"):
        saved.write_bytes(message.replace("\0", "").encode(errors="replace"))
    args = ("commit", "--cleanup=whitespace", "--file", str(saved))
    before, head = _stamps(repo, paths), repo.head()
    # Git writes this file after pre-commit has passed, for the hooks that read the message.
    draft = repo.git_dir / "COMMIT_EDITMSG"
    earlier_draft = stamp_at(draft)
    # With `diff.ignoreSubmodules=all`, git takes an index in which only a gitlink changed for an empty commit.
    line = ("-c", "diff.ignoreSubmodules=none", *args, "--quiet")
    code, output = run_with_hooks(repo, *line, stop=stop, show=show, stdin=stdin)
    if code and repo.head() == head:  # It may have been stopped in a post-commit hook.
        rewritten = [path for path, _ in sorted(_stamps(repo, paths) - before)]
        command = shlex.join(["git", "-C", str(repo.root), *args])
        what = "a hook or the signing was cut short, so git made no commit" if code < 0 else "git refused the commit"
        problem = f"{what} in {repo.root}" + (f":\n{output}" if output else ", and its hook printed nothing")
        hint = f"{_correction(output, rewritten)}, then {next_step.format(command=command, file=saved)}"
        if code != _HOOK_REFUSED or not paths:
            raise GitError(problem, hint)
        refused_message = message if stamp_at(draft) != earlier_draft else None
        raise HookRefusedError(problem, hint, output=output, commit_message=refused_message)
    saved.unlink(missing_ok=True)
    made = repo.git("log", "-1", "--no-show-signature", "--format=%H %s", "HEAD", "--").decode(errors="replace")
    made_id, _, subject = made.rstrip("\n").partition(" ")
    return Commit(made_id, subject, output)


def _correction(output: str, rewritten: Sequence[str]) -> str:
    if rewritten:
        return f"a hook rewrote {name_some(rewritten)}: review that and stage again"
    return next((advice for sign, advice in _CORRECTIONS if sign in output), "correct what is reported above")


def _stamps(repo: Repository, paths: Iterable[str]) -> set[tuple[str, tuple[int, int]]]:
    stats = ((path, (repo.root / path).lstat()) for path in paths if os.path.lexists(repo.root / path))
    return {(path, (stat.st_mtime_ns, stat.st_size)) for path, stat in stats}
