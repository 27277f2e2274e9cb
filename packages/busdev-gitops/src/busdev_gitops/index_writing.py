"""Setting index entries all at once or not at all, in a way that leaves no lock that cannot be told from git's."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from busdev_gitops.errors import GitError
from busdev_gitops.index import Listing, Record, with_full_index
from busdev_gitops.repository import Repository, file_errors, join_paths, literal, split_paths, with_variables


def set_entries(
    repo: Repository, token: str, names: Collection[str], records: Sequence[Record], intended: Collection[str] = ()
) -> None:
    """Replace the entries of `names` with `records`, and add `intended` with --intent-to-add."""
    with _draft(repo, token) as view:
        if with_full_index(repo) is not repo:
            records = [*records, *_folded_files(view, set(names))]
        view.git("update-index", "--force-remove", "-z", "--stdin", stdin=join_paths(names))
        if lines := [f"{record.mode} {record.id} {record.stage}\t{record.path}" for record in records]:
            view.git("update-index", "-z", "--index-info", stdin=join_paths(lines))
        for option, flags in (("--skip-worktree", "Ss"), ("--assume-unchanged", "hs")):
            if flagged := [record.path for record in records if record.flag in flags]:
                view.git("update-index", option, "-z", "--stdin", stdin=join_paths(flagged))
        if intended:
            view.git("add", "--intent-to-add", "--force", "--sparse", "--", *map(literal, intended))


def _folded_files(view: Repository, but: Collection[str]) -> list[Record]:
    """Return the files of each folder that stands in their place: git cannot read a split index that has one."""
    folders = tuple(path for path in split_paths(view.git("ls-files", "-z")) if path.endswith("/"))
    return [record for record in Listing.read(view) if record.path.startswith(folders) and record.path not in but]


def remove_draft(git_dir: Path, token: str) -> None:
    """Remove what `set_entries` has in the git directory while it works."""
    lock, draft = git_dir / "index.lock", git_dir / f"busdev-index-{token}"
    with suppress(FileNotFoundError, NotADirectoryError):
        if lock.stat().st_size == len(token) and lock.read_bytes() == token.encode():
            lock.unlink()
    for suffix in ("", ".lock", ".owner"):
        with suppress(FileNotFoundError, NotADirectoryError):
            draft.with_suffix(suffix).unlink()


@contextmanager
def _draft(repo: Repository, token: str) -> Iterator[Repository]:
    """Hold git's lock on the index, and give a view on a copy, which then takes its place."""
    import shutil

    index, draft = repo.git_dir / "index", repo.git_dir / f"busdev-index-{token}"
    with file_errors(f"cannot update {index}"):
        try:
            _lock(index.with_suffix(".lock"), draft.with_suffix(".owner"), token)
            if index.exists():
                shutil.copy2(index, draft)
            yield with_variables(with_full_index(repo), GIT_INDEX_FILE=str(draft))
            if draft.exists():
                draft.replace(index)
        finally:
            remove_draft(repo.git_dir, token)


def _lock(lock: Path, owner: Path, token: str) -> None:
    owner.write_text(token)
    try:
        try:
            # A link has its content from the first moment, so the lock is never there without the token.
            lock.hardlink_to(owner)
        except PermissionError:
            with lock.open("x") as file:
                file.write(token)
    except FileExistsError:
        hint = "wait for the other git process to end; if there is none, delete that file"
        raise GitError(f"the index is locked by {lock}", hint) from None
