"""The record of how a checkout was prepared, which is kept in its git directory."""

import json
from pathlib import Path
from typing import NamedTuple

from busdev_gitops.disk.store import write_atomically
from busdev_gitops.environment import clean_environment
from busdev_gitops.errors import GitError
from busdev_gitops.pathspecs import behind_symlink
from busdev_gitops.places import Places, own_worktrees
from busdev_gitops.repository import Repository, discover, file_errors

_NAME = "bus-dev-prepared"
# Version 1 has an absolute path as `source`.
_VERSION = 2
# In a checkout's git directory: its set-up has run.
SET_UP = "bus-dev-set-up"
CHOOSING = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "GOWORK")


class Prepared(NamedTuple):
    """The module's folder, the installs of each ecosystem, the manifests' digests that they are for, and a port."""

    scope: str
    installs: dict[str, list[str]]
    manifests: dict[str, str]
    port: int
    # The user's checkout, as `Places` names it, and the user's values of the variables that choose what is copied.
    source: str
    variables: dict[str, str]

    def save(self, checkout: Repository) -> None:
        """Write it."""
        data = {"scope": self.scope, "installs": self.installs, "manifests": self.manifests, "port": self.port}
        data |= {"source": self.source, "variables": self.variables}
        with file_errors(f"cannot write to {checkout.git_dir}"):
            write_atomically(checkout.git_dir / _NAME, json.dumps({"version": _VERSION, **data}).encode())


def load_prepared(checkout: Repository) -> Prepared | None:
    """Return the record, if the checkout was prepared."""
    return _read(checkout.git_dir / _NAME)


def is_prepared(repo: Repository) -> bool:
    """Tell whether `prepare_checkout` has prepared this checkout."""
    return (repo.git_dir / _NAME).exists()


def prepared_from(repo: Repository) -> Repository:
    """Return the user's checkout: the one that `repo` was prepared from, or else `repo` itself."""
    if (record := load_prepared(repo)) is None:
        return repo
    source = Places(repo.common_dir).path_of(record.source)
    if not source.is_dir():
        return repo
    env = {name: value for name, value in repo.env.items() if name not in CHOOSING} | record.variables
    if source / ".git" == repo.common_dir:
        return Repository(source, repo.common_dir, repo.common_dir, clean_environment(env), repo.hooks)
    return discover(source, env, repo.hooks) or repo


def follow_move(checkout: Repository, *, has_moved: bool) -> None:
    """Fit the record to a repository that was moved or copied. `has_moved` tells that the checkout was too."""
    from busdev_gitops.disk.copying import remove_path

    if (record := load_prepared(checkout)) is None:
        return
    if has_moved:
        # Installs name the folder that they were made in, so checks would test the code there. They are made afresh.
        for folder in (folder for folders in record.installs.values() for folder in folders):
            is_inside = not Path(folder).is_absolute() and ".." not in Path(folder).parts
            if is_inside and not behind_symlink(checkout.root, folder):
                remove_path(checkout.root / folder)
        (checkout.git_dir / SET_UP).unlink(missing_ok=True)
        (checkout.git_dir / _NAME).unlink()
    elif Path(record.source).is_absolute() and Path(record.source) not in own_worktrees(checkout.common_dir):
        record._replace(source=".").save(checkout)


def ports_in_use(repo: Repository) -> set[int]:
    """Return the ports that the repository's worktrees were given."""
    return {record.port for path in repo.common_dir.glob(f"worktrees/*/{_NAME}") if (record := _read(path))}


def _read(path: Path) -> Prepared | None:
    try:
        data = json.loads(path.read_bytes())
        if data["version"] not in (1, _VERSION):
            raise GitError(f"{path} was written by a newer bus-dev", "upgrade bus-dev")
        return Prepared(*(data[key] for key in ("scope", "installs", "manifests", "port", "source", "variables")))
    except (OSError, ValueError, KeyError, TypeError):
        return None  # Preparing again makes a new one, and overwrites nothing else.
