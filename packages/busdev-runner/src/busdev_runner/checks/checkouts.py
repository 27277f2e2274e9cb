"""Working in a checkout that bus-dev made: a worktree, or a clean one."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import busdev_gitops as gitops
import busdev_toolchains
from busdev_runner.checks.lending import lend_checks
from busdev_runner.checks.running import check_names, run_setup
from busdev_runner.errors import exit_code
from busdev_runner.project.installing import forget_setup, module_with_script
from busdev_runner.workspace import MODULE_ROOT, Workspace


def prepared_workspace(home: Workspace, checkout: gitops.Repository) -> Workspace:
    """The module `home` in another checkout, which gets what the checks need from the user's."""
    copy_dependencies(home, checkout)
    return workspace_in(home, checkout)


def copy_dependencies(
    home: Workspace, checkout: gitops.Repository, *, copy: Sequence[str] = (), skip: Collection[str] = ()
) -> None:
    """Give a checkout what the checks need from the user's, but for `skip`."""
    copy = [*map(home.in_repo, home.settings.worktree.copy), *copy]
    gitops.prepare_checkout(replace(home.repo, env=home.env), checkout, copy=copy, skip=skip, scope=home.scope)
    lend_checks(home, checkout.root / home.scope)


def workspace_in(home: Workspace, checkout: gitops.Repository) -> Workspace:
    """The module `home` in a checkout that has its dependencies."""
    source = replace(home.repo, env=home.env)
    scope = home.scope
    root = checkout.root / scope
    env = {**gitops.checkout_environment(home.env, source, checkout, scope), MODULE_ROOT: str(root)}
    env |= busdev_toolchains.trust_variables(env, gitops.prepared_from(source).root, checkout.root)
    workspace = replace(
        home, root=root, cwd=root, repository=replace(checkout, env=env), env=env, origin=home.origin or home
    )
    # The settings are those of the origin, so that no limit or check is left behind.
    return workspace.with_settings(replace(home.settings, checks=check_names(home)))


def tear_down(home: Workspace, worktree: gitops.Repository | None) -> None:
    """Run `worktree.teardown` in a checkout that is about to be removed, if there is one. A failure only warns."""
    if worktree is None:
        return
    try:
        problem = _run_teardown(home.origin or home, worktree)
    except Exception as error:
        if exit_code(error) is None:
            raise
        problem = str(error)
    if problem:
        home.warn(f"the teardown of {worktree.root} failed: {problem}", "remove by hand what the set-up made")


def _run_teardown(home: Workspace, worktree: gitops.Repository) -> str | None:
    """Gives the reason for a failure."""
    name = home.settings.worktree.teardown
    if name is None:
        return None
    workspace = prepared_workspace(home, worktree)
    # The worktree may yet be kept, and worked in.
    forget_setup(workspace)
    result = run_setup(workspace, name, module_with_script(workspace, name) or workspace)
    return result.report() if result.problem else None
