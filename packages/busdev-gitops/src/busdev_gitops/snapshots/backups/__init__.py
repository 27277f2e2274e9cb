"""Private copies of the files that Git ignores. They are kept apart from snapshots, so no patch can hold one."""

from busdev_gitops.disk.flushing import flush
from busdev_gitops.snapshots.backups.backup import Backup, IgnoredChange, load_backup
from busdev_gitops.snapshots.backups.exposure import exposed_files
from busdev_gitops.snapshots.backups.kinds import Worth, is_database, is_secret, worth_of
from busdev_gitops.snapshots.backups.listing import MOST_ENTRIES
from busdev_gitops.snapshots.backups.making import LARGEST_TOTAL, back_up, back_up_again
from busdev_gitops.snapshots.backups.putting_back import put_back
from busdev_gitops.snapshots.displacing import displace, displaced_folder, unrecorded_obstacles

__all__ = [
    "LARGEST_TOTAL",
    "MOST_ENTRIES",
    "Backup",
    "IgnoredChange",
    "Worth",
    "back_up",
    "back_up_again",
    "displace",
    "displaced_folder",
    "exposed_files",
    "flush",
    "is_database",
    "is_secret",
    "load_backup",
    "put_back",
    "unrecorded_obstacles",
    "worth_of",
]
