"""In a large repository, the untouched files of a removed checkout are kept, so that the next need not write them."""

import hashlib
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from busdev_gitops.disk.writing import open_folders, remove_folder
from busdev_gitops.errors import GitError
from busdev_gitops.repository import Repository

# The size of the index of about 5,000 files. With fewer, a checkout takes a moment.
LARGE_INDEX = 400_000
_MOST_SPARES = 3
_CONVERSIONS = r"^(core\.(autocrlf|eol|symlinks|attributesfile)|filter\..*)$"
_EXACT = ("-c", "core.checkStat=default", "-c", "core.trustCtime=true", "-c", "core.ignoreStat=false")
_RESET = (*_EXACT, "-c", "core.splitIndex=false", "reset", "--quiet", "--hard", "--no-recurse-submodules")


def keeps_spares(repo: Repository) -> bool:
    index = repo.common_dir / "index"
    can_see_users = Path("/proc/self/cwd").exists()
    return can_see_users and index.exists() and index.stat().st_size >= LARGE_INDEX


def fill_from_spare(worktree: Repository) -> None:
    """Fill a worktree that has no files yet. Git writes only those that a spare lacks, or has in another version."""
    shelf = _shelf(worktree)
    try:
        _take_spare(worktree, shelf)
    except (OSError, GitError):
        _empty(worktree)
    worktree.git(*_RESET)
    # No agent can write this copy, and its own time tells which files have been touched since.
    with suppress(OSError):
        shelf.mkdir(parents=True, exist_ok=True)
        shutil.copy2(worktree.git_dir / "index", shelf / f"{worktree.git_dir.name}.index")


def keep_as_spare(repo: Repository, root: Path, admin: Path) -> None:
    """Move away what can be used again of a checkout that is being removed. The caller removes what is left."""
    for index in _shelves(repo).glob("*/*.index"):
        if index.stem != admin.name:
            continue
        with suppress(OSError):
            slots = [index.with_name(str(number)) for number in range(_MOST_SPARES)]
            if slot := next((slot for slot in slots if not slot.exists()), None):
                _remove_touched(root, index.stat().st_ctime_ns)
                # This folder is removed with the checkout's listing, so a kill leaves no half-made spare.
                spare = root.rename(admin / "spare")
                index.replace(spare / ".git")
                if not _is_in_use(spare):
                    spare.rename(slot)
        index.unlink(missing_ok=True)


def _is_in_use(folder: Path) -> bool:
    """A shell or a watcher inside it would travel with it, and could write into another run's checkout."""
    inside = f"{folder.resolve()}/"
    for process in Path("/proc").glob("[0-9]*"):
        # Another user's process cannot be looked at, and one that has ended holds nothing.
        with suppress(OSError):
            for link in (process / "cwd", *(process / "fd").iterdir()):
                with suppress(OSError):
                    if f"{link.readlink()}/".startswith(inside):
                        return True
    return False


def _shelves(repo: Repository) -> Path:
    return repo.common_dir / "busdev-store" / "spare-checkouts-v1"


def _shelf(worktree: Repository) -> Path:
    """The spares that were written under today's settings for line ends and filters. Any others are removed."""
    settings = ascii(worktree.settings().like(_CONVERSIONS)).encode()
    attributes = worktree.common_dir / "info/attributes"
    settings += attributes.read_bytes() if attributes.exists() else b""
    shelf = _shelves(worktree) / hashlib.sha256(settings).hexdigest()[:16]
    for other in _shelves(worktree).glob("*"):
        if other != shelf:
            shutil.rmtree(other, ignore_errors=True)
    return shelf


def _take_spare(worktree: Repository, shelf: Path) -> None:
    spare = worktree.git_dir / "spare"
    for slot in shelf.glob("[0-9]"):
        # Another run may have been quicker.
        with suppress(FileNotFoundError):
            slot.rename(spare)
            break
    else:
        return
    (spare / ".git").rename(worktree.git_dir / "index")
    for entry in list(spare.iterdir()):
        entry.rename(worktree.root / entry.name)
    spare.rmdir()
    if worktree.git("diff-index", "--cached", "--name-only", "HEAD", "--", ":(glob)**/.gitattributes"):
        _empty(worktree)
    else:
        # A folder that was renamed has files that look untouched.
        worktree.git("clean", "-ffdxq")


def _empty(worktree: Repository) -> None:
    (worktree.git_dir / "index").unlink(missing_ok=True)
    for entry in list(worktree.root.iterdir()):
        if entry.is_dir() and not entry.is_symlink():
            remove_folder(entry, with_files=True)
        elif entry.name != ".git":
            entry.unlink()


def _remove_touched(root: Path, written_at: int) -> None:
    """A program can set a file's modification time, but not the time of its last change."""
    open_folders(root)
    # Folders get the permissions of a new one.
    probe = root / f".bus-dev-{os.urandom(8).hex()}"
    probe.mkdir()
    usual = stat.S_IMODE(probe.stat().st_mode)
    folders = [root]
    for folder in folders:
        with os.scandir(folder) as listing:
            items = list(listing)
        for item in items:
            found = item.stat(follow_symlinks=False)
            if stat.S_ISDIR(found.st_mode):
                folders.append(Path(item.path))
            elif found.st_ctime_ns >= written_at and (folder, item.name) != (root, ".git"):
                Path(item.path).unlink()
    for folder in reversed(folders[1:]):
        if any(folder.iterdir()):
            folder.chmod(usual)
        else:
            folder.rmdir()
