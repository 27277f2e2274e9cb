"""A commit message built from the staged changes by rules."""

import posixpath
from collections.abc import Iterator, Sequence

from busdev_gitops.errors import GitError
from busdev_gitops.repository import Repository
from busdev_gitops.working_tree.diffs import FileDiff, printable, staged_files

_VERBS = {"added": "add", "changed": "update", "renamed": "rename", "deleted": "remove"}
_SUBJECT_WIDTH = 72
_MOST_LISTED = 50


def message_from_rules(repo: Repository) -> str:
    """Return an imperative subject that is as exact as fits, and a body that lists the files."""
    files = staged_files(repo)
    if not files:
        raise GitError(f"nothing is staged in {repo.root}", "stage the changes to commit")
    subject = next((text for text in _subjects(files) if len(text) <= _SUBJECT_WIDTH), f"update {_count(files)}")
    body = [f"- {file.summary()}" for file in files[:_MOST_LISTED]]
    if len(files) > _MOST_LISTED:
        body.append(f"- and {len(files) - _MOST_LISTED} more")
    return "\n".join([subject[0].upper() + subject[1:], "", *body, ""])


def _subjects(files: Sequence[FileDiff]) -> Iterator[str]:
    """Yield subjects from the most exact to the shortest."""
    groups = {verb: group for kind, verb in _VERBS.items() if (group := [file for file in files if file.kind == kind])}
    for wording in (_paths, _names, _place, _count):
        yield "; ".join(f"{verb} {wording(group)}" for verb, group in groups.items())


def _paths(files: Sequence[FileDiff]) -> str:
    return _join([" to ".join(map(printable, dict.fromkeys((file.source, file.path)))) for file in files])


def _names(files: Sequence[FileDiff]) -> str:
    names = [printable(posixpath.basename(file.path)) for file in files]
    return _join(names) if len(set(names)) == len(names) else _place(files)


def _place(files: Sequence[FileDiff]) -> str:
    if len(files) == 1:
        return _names(files)
    folder = posixpath.commonpath([posixpath.dirname(file.path) for file in files])
    return f"{_count(files)} in {printable(folder)}" if folder else _count(files)


def _count(files: Sequence[FileDiff]) -> str:
    return "1 file" if len(files) == 1 else f"{len(files)} files"


def _join(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else words[0]
