"""Which tests a reviewer may add. Its answer is an agent's text, so the path may be anything."""

from __future__ import annotations

from pathlib import PurePosixPath

import busdev_gitops as gitops
from busdev_runner.confinement.autorun import guard_for
from busdev_runner.review.model import FindingTest
from busdev_runner.workspace import Workspace

SIZE_LIMIT = 32_000
_PATH_LIMIT = 250


def refusal(workspace: Workspace, files: gitops.CommitFiles, test: FindingTest) -> str | None:
    """Why the test may not be added to these files, as the end of a sentence. None if it may."""
    if len(test.content.encode()) > SIZE_LIMIT:
        return f"it is over the limit of {SIZE_LIMIT:,} bytes"
    path = test.path
    if len(path.encode()) > _PATH_LIMIT:
        return f"its path is over the limit of {_PATH_LIMIT} bytes"
    # Some file systems ignore the case of letters.
    parts = path.lower().split("/")
    if path.startswith(("/", "~")) or ".." in parts:
        return f"{path!r} is outside the project"
    if not path.isprintable() or "\\" in path or ":" in path or "" in parts or "." in parts:
        return f"{path!r} is not a plain path to a file"
    if own := {".git", ".bus"}.intersection(parts):
        return f"{path} is in {min(own)}"
    taken = {name.lower() for name in files}
    if path.lower() in taken or any(name.startswith(f"{path.lower()}/") for name in taken):
        return f"{path} exists already"
    for folder in PurePosixPath(path).parents:
        if str(folder).lower() in taken:
            return f"{folder} is a link or a file, not a folder of the project"
    if workspace.repo.ignores(workspace.root / path):
        return f"Git ignores {path}"
    if guard_for(workspace).changed_between(files.commit, files.replacing({path: test.content.encode()}, files)):
        return f"{path} is a file that runs by itself"
    return None
