"""The rule that agents write task, feature and milestone files only through bus-dev's commands."""

from __future__ import annotations

from dataclasses import dataclass

import busdev_gitops as gitops
from busdev_gitops import Rule, Ruling
from busdev_runner.workspace import Workspace


@dataclass(frozen=True)
class TaskFiles(Rule):
    """A change stands if the journal explains it, and only then."""

    workspace: Workspace

    def judge(self, before: gitops.Snapshot, after: gitops.Snapshot, difference: gitops.Difference) -> Ruling:
        if not any(file.path.lower().endswith(".md") for file in difference.files):
            return Ruling()
        from busdev_runner.project.task_repository import exam_digest
        from busdev_runner.tasks.store import store_to_read

        workspace, store = self.workspace, store_to_read(self.workspace)
        prefix = f"{workspace.scope}/" if workspace.scope else ""
        paths = {file.path.removeprefix(prefix): file.path for file in difference.files if file.path.startswith(prefix)}
        files = {name: (before.read(path), after.read(path)) for name, path in paths.items() if store.kind_of(name)}
        earlier = {line for old, _ in files.values() for line in _verdict_lines(old)}
        rewritten = any(name == ".bus/dev.yml" or name.startswith(".bus/dev/") for name in paths)
        allowed: list[str] = []
        forbidden: list[str] = []
        for name, (old, new) in files.items():
            # A verdict from checks that the agent rewrote, if only for a while, is from an exam of its own choosing.
            added = _verdict_lines(new) - earlier
            own_exam = any(rewritten or exam_digest(workspace).encode() not in line for line in added)
            (allowed if store.explains(name, old, new) and not own_exam else forbidden).append(paths[name])
        return Ruling(
            allowed, forbidden, "agents change task and feature files with `bus-dev task` and `bus-dev feature`"
        )


def _verdict_lines(data: bytes | None) -> set[bytes]:
    return {line for line in (data or b"").splitlines() if line.startswith(b"verdict:")}
