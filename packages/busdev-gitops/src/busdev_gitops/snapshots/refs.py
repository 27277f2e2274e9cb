"""Branches, tags and stashes: reading them, and naming those that were lost."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from busdev_gitops.repository import Repository, is_ancestor, split_paths
from busdev_gitops.snapshots.layer import Layer

_STASH, _BRANCHES, _TAGS = "refs/stash", "refs/heads/", "refs/tags/"


@dataclass(frozen=True)
class LostRef:
    """A branch, tag or stash that no longer holds the commit `old`. `command`, run at the top root, brings it back."""

    repository: str
    description: str
    ref: str
    old: str
    command: str


def read_refs(repo: Repository) -> tuple[dict[str, str], dict[str, str]]:
    """Return the ids of branches and tags by name, and the messages of stashes by id."""
    refs = repo.refs("refs/heads", "refs/tags", _STASH)
    if _STASH not in refs:
        return refs, {}
    entries = repo.git("log", "-z", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", _STASH, "--")
    return refs, dict(entry.split(" ", 1) for entry in split_paths(entries))


def lost_refs(repo: Repository, folder: str, old: Layer, new: Layer) -> Iterator[LostRef]:
    """A branch that gained commits has lost none, and one that stayed checked out is a move of HEAD."""
    git = ["git", "-C", folder] if folder else ["git"]
    for ref, was in sorted(old.refs.items() - new.refs.items()):
        now, is_branch = new.refs.get(ref), ref.startswith(_BRANCHES)
        name = ref.removeprefix(_BRANCHES if is_branch else _TAGS)
        if ref == _STASH:
            continue
        if is_branch and (old.branch == new.branch == name or (now and is_ancestor(repo, was, now))):
            continue
        what = f"the {'branch' if is_branch else 'tag'} {name} was {'moved' if now else 'deleted'}"
        back = ["branch" if is_branch else "tag", *(["--force"] if now else []), name, was]
        yield LostRef(folder, what, ref, was, shlex.join([*git, *back]))
    for was in sorted(old.stashes.keys() - new.stashes.keys()):
        command = shlex.join([*git, "stash", "store", "-m", old.stashes[was], was])
        if new.refs.get(_STASH) == was:
            # Its log has expired, and git writes no entry for a ref that does not move.
            command = f"{shlex.join([*git, 'update-ref', '-d', _STASH, was])}; {command}"
        yield LostRef(folder, f'the stash "{old.stashes[was]}" was dropped', _STASH, was, command)
