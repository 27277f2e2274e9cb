"""A Git hook that one of bus-dev's own commands fires. It may run an agent's code, so it is confined like a check."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner.confinement import home
from busdev_runner.confinement.mode import decide_confinement, how_to_turn_off, sandbox_wanted
from busdev_runner.confinement.variables import script_filter
from busdev_runner.text import one_line
from busdev_runner.workspace import Workspace

# The name under which `allow_network` and `set env-for` know all hooks.
_STEP = "commit"
_POST_CHECKOUT = "post-checkout"
_OUTPUT_LIMIT = 400
# These commonly install dependencies, and nobody expects them to touch local data.
_AFTER_CHECKOUT = (_POST_CHECKOUT, "post-merge")
# lint-staged stashes and resets, and many hooks stage what they have formatted.
_CONTRACT = gitops.Contract(may_change=gitops.ALL_BUT_OUR_RULES, may_stage=True, commits="allow")


@contextmanager
def launch_hook(workspace: Workspace, hook: gitops.Hook) -> Iterator[gitops.HookLaunch]:
    installs = hook.name in _AFTER_CHECKOUT
    if not decide_confinement(workspace):
        env = hook.env
        if sandbox_wanted(workspace):
            env = script_filter(workspace, _STEP, confined=False, installs=installs).apply(env)
        # Only a post-checkout hook is watched: any other is left to Git, which acts on its result.
        on_checkout = partial(_warn_of_checkout_hook, workspace, None) if hook.name == _POST_CHECKOUT else None
        yield gitops.HookLaunch(hook.argv, env, on_checkout)
        return
    from busdev_runner.confinement.confined import Confined
    from busdev_runner.confinement.policies import Purpose

    there = _workspace_at(workspace, hook.cwd)
    label = f"the {hook.name} hook"
    purpose = Purpose(
        _STEP,
        _STEP in workspace.settings.allow_network,
        _CONTRACT,
        installs=installs,
        private_index=_private_index(there, hook),
        read=_programs(there, hook),
        hook=label,
        keeps_ignored=installs,
    )
    if purpose.private_index and hook.cwd == there.repo.root:
        # What the hook stages is checked there.
        env = {**there.repo.env, "GIT_INDEX_FILE": str(purpose.private_index)}
        there = replace(there, repository=replace(there.repo, env=env))
    sandbox = Confined(there, hook.env, purpose)

    def on_end(code: int, output: str) -> None:
        refused = sandbox.report_refusals(output if code else "")
        if code:
            sandbox.secrets.report_failure(label, output)
        hint = f"if the sandbox is the cause, {how_to_turn_off(workspace)} runs it unconfined"
        if hook.name == _POST_CHECKOUT:
            _warn_of_checkout_hook(workspace, hint, code, output)
        elif code and not refused:
            workspace.warn_once(f"{label} failed in the sandbox", hint)

    with sandbox.launch(hook.argv_inside, hook.env) as launch:
        yield gitops.HookLaunch(launch.argv, launch.env, on_end, lend_terminal=workspace.host.can_ask)


def _warn_of_checkout_hook(workspace: Workspace, hint: str | None, code: int, output: str) -> None:
    """The files are checked out by then, so the work goes on."""
    if code == 0 or workspace.cancel():
        return
    said = one_line(output[-_OUTPUT_LIMIT:], _OUTPUT_LIMIT) or "it printed nothing"
    text = f"the {_POST_CHECKOUT} hook failed with exit code {code}, and bus-dev goes on without it: {said}"
    usual_cause = "a new checkout has no ignored files, such as node_modules, when the hook runs"
    workspace.warn_once(text, f"{usual_cause}; {hint}" if hint else usual_cause)


def _workspace_at(workspace: Workspace, folder: Path) -> Workspace:
    """The same module in the checkout where the hook runs, such as a new worktree, under the same settings."""
    if folder.is_relative_to(workspace.repo.root) or (repo := gitops.locate(folder, workspace.env, "off")) is None:
        return workspace
    root = repo.root / workspace.scope
    return replace(workspace, root=root if root.is_dir() else repo.root, repository=repo)


def _private_index(workspace: Workspace, hook: gitops.Hook) -> Path | None:
    index = hook.cwd / hook.env.get("GIT_INDEX_FILE", "index")
    if index.is_relative_to(workspace.repo.root) or index.is_relative_to(workspace.repo.common_dir):
        return None
    return index


def _programs(workspace: Workspace, hook: gitops.Hook) -> list[Path]:
    """The hook may lie in the hidden home, and need the files beside it."""
    config = home.folder_of(hook.env, "XDG_CONFIG_HOME", ".config")
    found = [config / "husky", home.home_of(hook.env) / ".huskyrc", *hook.needs]
    if hook.file is None:
        return found
    real = hook.file.resolve()
    if real.is_relative_to(workspace.repo.root):
        return found
    # These hold much more than hooks.
    crowded = [*home.private(hook.env), workspace.repo.main_root]
    if not any(folder.is_relative_to(real.parent) for folder in crowded):
        found.append(real.parent)
    return [*found, hook.file]
