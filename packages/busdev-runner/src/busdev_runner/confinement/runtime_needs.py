"""What a runtime needs for the work in one workspace."""

from __future__ import annotations

from collections.abc import Mapping

import busdev_agentbridge as bridge
import busdev_gitops as gitops
from busdev_runner.workspace import Workspace


def users_checkout(workspace: Workspace) -> bridge.Checkout:
    if workspace.repository is None:
        return bridge.Checkout(workspace.root, workspace.root, workspace.root)
    source = gitops.prepared_from(workspace.repository)
    return bridge.Checkout(source.root, source.root / workspace.scope, workspace.root, source.ignores)


def runtime_needs(workspace: Workspace, runtime: str, env: Mapping[str, str]) -> bridge.Needs:
    return bridge.needs_of(runtime, env, users_checkout(workspace))
