"""What a runtime needs for the work in one workspace."""

from __future__ import annotations

from collections.abc import Mapping

import busdev_agentbridge as bridge
import busdev_gitops as gitops
from busdev_runner.errors import Outage
from busdev_runner.workspace import Workspace


def users_checkout(workspace: Workspace) -> bridge.Checkout:
    if workspace.repository is None:
        return bridge.Checkout(workspace.root, workspace.root, workspace.root)
    source = gitops.prepared_from(workspace.repository)
    return bridge.Checkout(source.root, source.root / workspace.scope, workspace.root, source.ignores)


def runtime_needs(workspace: Workspace, runtime: str, env: Mapping[str, str]) -> bridge.Needs:
    return bridge.needs_of(runtime, env, users_checkout(workspace))


def refuse_obstacles(runtime: str, needs: bridge.Needs) -> None:
    """Raise if the runtime, as it is set up, cannot work in the sandbox."""
    for obstacle in needs.obstacles:
        raise Outage(f"{runtime} cannot work in the sandbox: {obstacle.problem}", f"run `{obstacle.remedy}`")
