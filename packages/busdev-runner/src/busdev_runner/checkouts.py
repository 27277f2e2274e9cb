"""Working in a checkout that bus-dev made: a worktree, or a clean one."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import busdev_gitops as gitops
from busdev_runner.checks import check_names
from busdev_runner.workspace import MODULE_ROOT, Workspace


def prepared_workspace(
    home: Workspace, checkout: gitops.Repository, *, copy: Sequence[str] = (), skip: Collection[str] = ()
) -> Workspace:
    """The module `home` in another checkout, which gets what the checks need from the user's, but for `skip`."""
    source, scope = replace(home.repo, env=home.env), home.scope
    copy = [*map(home.in_repo, home.settings.worktree.copy), *copy]
    gitops.prepare_checkout(source, checkout, copy=copy, skip=skip, scope=scope)
    root = checkout.root / scope
    env = {**gitops.checkout_environment(home.env, source, checkout, scope), MODULE_ROOT: str(root)}
    workspace = replace(
        home, root=root, cwd=root, repository=replace(checkout, env=env), env=env, origin=home.origin or home
    )
    # The settings are those of the origin, so that no limit or check is left behind.
    return workspace.with_settings(replace(home.settings, checks=check_names(home)))
