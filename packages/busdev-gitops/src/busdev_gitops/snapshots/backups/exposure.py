"""Noticing an ignored file's content under a name that Git does not ignore."""

from busdev_gitops.disk.store import blob_id
from busdev_gitops.snapshots.backups.backup import Backup, size_of
from busdev_gitops.snapshots.backups.kinds import is_secret
from busdev_gitops.snapshots.difference import Difference
from busdev_gitops.snapshots.snapshot import Snapshot, entry_at, locate

# Shorter contents are equal by chance.
_SHORTEST = 16


def exposed_files(earlier: Backup, later: Backup, now: Snapshot, difference: Difference) -> dict[str, str]:
    """Map each new file to the ignored file that it was moved from, or to the ignored secret that it is a copy of."""
    originals = {
        entry.id: path
        for path, entry in earlier.files.items()
        if size_of(entry) >= _SHORTEST and (path not in later.files or is_secret(path))
    }
    found = {}
    for path in (file.path for file in difference.files if originals and file.kind == "added"):
        if not (entry := entry_at(now, path)):
            continue
        content = entry.id
        # Backups name contents by SHA-1 in any repository.
        if len(content) != 40 and (data := now.read(path)) is not None:
            content = blob_id("sha1", len(data), [data])
        # What a commit holds is no secret, as when `.env` is still equal to `.env.example`.
        if content in originals and not _is_committed(now, path, entry.id):
            found[path] = originals[content]
    return found


def _is_committed(now: Snapshot, path: str, blob: str) -> bool:
    layer = locate(now, path).layer
    if blob in layer.committed.values():
        return True
    return blob.encode() in layer.index.data and any(
        record.id == blob and record.path != locate(now, path).name and record.path not in layer.uncommitted
        for record in layer.index
    )
