"""The record of how a checkout was prepared, which is kept in its git directory."""

import json
from pathlib import Path
from typing import NamedTuple

from busdev_gitops.errors import GitError
from busdev_gitops.repository import Repository, file_errors
from busdev_gitops.store import write_atomically

_NAME = "bus-dev-prepared"
_VERSION = 1


class Prepared(NamedTuple):
    """The module's folder, the installs of each ecosystem, the manifests' digests that they are for, and a port."""

    scope: str
    installs: dict[str, list[str]]
    manifests: dict[str, str]
    port: int

    def save(self, checkout: Repository) -> None:
        """Write it."""
        data = {"scope": self.scope, "installs": self.installs, "manifests": self.manifests, "port": self.port}
        with file_errors(f"cannot write to {checkout.git_dir}"):
            write_atomically(checkout.git_dir / _NAME, json.dumps({"version": _VERSION, **data}).encode())


def load_prepared(checkout: Repository) -> Prepared | None:
    """Return the record, if the checkout was prepared."""
    return _read(checkout.git_dir / _NAME)


def ports_in_use(repo: Repository) -> set[int]:
    """Return the ports that the repository's worktrees were given."""
    return {record.port for path in repo.common_dir.glob(f"worktrees/*/{_NAME}") if (record := _read(path))}


def _read(path: Path) -> Prepared | None:
    try:
        data = json.loads(path.read_bytes())
        if data["version"] != _VERSION:
            raise GitError(f"{path} was written by a newer bus-dev", "upgrade bus-dev")
        return Prepared(data["scope"], data["installs"], data["manifests"], data["port"])
    except (OSError, ValueError, KeyError, TypeError):
        return None  # Preparing again makes a new one, and overwrites nothing else.
