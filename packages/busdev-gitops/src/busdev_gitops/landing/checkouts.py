"""Moving a checkout to another commit under a journal. Git itself, once killed, leaves some files new and some old."""

import os
import time
from contextlib import suppress
from pathlib import Path

from busdev_gitops.commits.making import finish_committing
from busdev_gitops.disk.journal import Journal, abandoned, journalled
from busdev_gitops.disk.writing import remove_file
from busdev_gitops.errors import name_some
from busdev_gitops.index import GITLINK, Listing, Record, scratch, update_entries
from busdev_gitops.index_writing import remove_draft, set_entries
from busdev_gitops.landing.handing_over import finish_giving_way
from busdev_gitops.pathspecs import behind_symlink
from busdev_gitops.repository import Repository, capture, failure, file_errors, join_paths, split_paths
from busdev_gitops.snapshots.backups.putting_back import finish_putting_back
from busdev_gitops.snapshots.displacing import displace, displaced_folder
from busdev_gitops.snapshots.restoring import finish_restoring
from busdev_gitops.working_tree.autorun import finish_guarding

ABSENT = "000000"
# A lock is that of our killed git only if it was made this soon after the last trace of that git.
_SLACK_SECONDS = 2
_SETTLING_SECONDS = 0.3

# A path's mode and id, at the old commit and at the new one.
Versions = dict[str, tuple[tuple[str, str], tuple[str, str]]]


def finish_interrupted(repo: Repository) -> list[str]:
    """Deal with a restore, commit or landing that was killed in this tree, and say what was done. No ref moves."""
    done = []
    with file_errors(f"cannot finish what was interrupted in {repo.root}"):
        for planted in finish_guarding(repo):
            names = name_some([*planted.git_settings, *planted.files])
            done.append(f"took out hooks or settings that an interrupted step left: {names}; see {planted.copies}")
        restored = finish_restoring(repo)
        if finish_putting_back(repo) or restored:
            done.append(f"finished putting files back in {repo.root}, which had been interrupted")
        if finish_committing(repo):
            done.append(f"brought the index up to date with an interrupted commit in {repo.root}")
        for journal in abandoned(repo, "checkout"):
            if _take_back(repo, journal):
                done.append(f"took back the half-made changes of an interrupted landing in {repo.root}")
                if (folder := displaced_folder(repo, journal.token)).exists():
                    done.append(f"files that looked half-written were moved to {folder}, in case you cut them short")
        done += finish_giving_way(repo)
    return done


def move_checkout(repo: Repository, commit: str, *args: str) -> None:
    """Run the git command that takes HEAD, the index and the files to `commit`. If it fails, they are as before.

    Nothing uncommitted may be in the way.
    """
    plan = {"old": repo.head(), "new": commit, "branch": repo.branch()}
    with file_errors(f"cannot update the files in {repo.root}"), journalled(repo, "checkout", plan) as journal:
        # As git's input the journal stays locked while git lives, and hooks do not inherit it.
        result = capture(repo, *args, stdin=journal.file)
        failed = result.returncode and _take_back(repo, journal, killed=result.returncode < 0)
    if failed:
        raise failure(repo, args, result.stderr or b"it was interrupted, and nothing was changed")


def _take_back(repo: Repository, journal: Journal, *, killed: bool = True) -> bool:
    """Tell whether HEAD had not moved yet; then return to the old commit whatever git had changed."""
    old, new = journal.data["old"], journal.data["new"]
    versions = changed_versions(repo, old, new) if repo.commit_id(new) else {}
    remove_draft(repo.git_dir, journal.token)
    if killed:
        _remove_locks(repo, journal, versions)
    if repo.head() != old:
        return False
    index = Listing.read(repo)
    advanced = {path: found[:1] for path, (_, after) in versions.items() if _staged(found := index.find(path)) == after}
    records = [
        Record(found[0].flag if found else "H", *versions[path][0], "0", path)
        for path, found in advanced.items()
        if versions[path][0][0] != ABSENT
    ]
    if advanced:
        set_entries(repo, journal.token, advanced, records)
    whole, cut_short = _written(repo, versions, journal.path.stat().st_mtime)
    # Nothing tells a file that git began to write from one that the user has truncated since.
    displace(repo.root, cut_short, displaced_folder(repo, journal.token))
    for path in (*whole, *cut_short):
        remove_file(repo.root, path)
    files = [path for path, (before, _) in versions.items() if before[0] not in (ABSENT, GITLINK)]
    if missing := [path for path in files if not os.path.lexists(repo.root / path)]:
        # Without --force it leaves alone a path where something else is in the way.
        repo.git("checkout-index", "--quiet", "-z", "--stdin", stdin=join_paths(missing), check=False)
    return True


def changed_versions(repo: Repository, old: str, new: str) -> Versions:
    """Return the paths that differ between two commits."""
    versions = {}
    fields = split_paths(repo.git("diff-tree", "-r", "-z", "--ignore-submodules=none", old, new, "--"))
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = details[1:].split(" ")
        versions[path] = ((old_mode, old_id.strip("0") and old_id), (new_mode, new_id.strip("0") and new_id))
    return versions


def _staged(records: list[Record]) -> tuple[str, str]:
    return (records[0].mode, records[0].id) if records else (ABSENT, "")


def _written(repo: Repository, versions: Versions, began: float) -> tuple[list[str], list[str]]:
    """Return the files that git wrote whole, and those that look half-written. Any other is the user's."""
    root = repo.root
    there = [path for path in versions if (root / path).is_symlink() or (root / path).is_file()]
    # An older file is the user's, even if it looks cut short: `git status` may have been told to pass over it.
    there = [path for path in there if not behind_symlink(root, path) and _changed_at(root / path) >= began]
    with scratch(repo, copy=False) as (view, _):
        update_entries(view, there, "--info-only")
        now = Listing.read(view)
    whole = []
    cut_short = []
    for path in there:
        found = _staged(now.find(path))
        if found == versions[path][0]:
            continue
        if found[1] == versions[path][1][1]:
            whole.append(path)
        elif _is_cut_short(repo, path, versions):
            cut_short.append(path)
    return whole, cut_short


def _is_cut_short(repo: Repository, path: str, versions: Versions) -> bool:
    if (repo.root / path).is_symlink():
        return False
    data = (repo.root / path).read_bytes()
    blobs = (blob for mode, blob in versions[path] if mode.startswith("100"))
    return any(repo.git("cat-file", "--filters", f"--path={path}", blob).startswith(data) for blob in blobs)


def _remove_locks(repo: Repository, journal: Journal, versions: Versions) -> None:
    locks = [repo.git_dir / f"{name}.lock" for name in ("index", "HEAD", "ORIG_HEAD")]
    if branch := journal.data["branch"]:
        locks.append(repo.common_dir / "refs" / "heads" / f"{branch}.lock")
    if not (locks := [lock for lock in locks if lock.exists()]):
        return
    began = journal.path.stat().st_mtime
    last_trace = max([began, *(_changed_at(repo.root / path) for path in versions)])
    time.sleep(_SETTLING_SECONDS)  # An editor's `git status` has let go by then.
    for lock in locks:
        with suppress(FileNotFoundError):
            if began <= lock.stat().st_mtime <= min(last_trace + _SLACK_SECONDS, time.time() - _SETTLING_SECONDS):
                lock.unlink()


def _changed_at(path: Path) -> float:
    try:
        return path.lstat().st_ctime
    except OSError:
        return 0
