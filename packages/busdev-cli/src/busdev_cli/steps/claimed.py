"""`stage` and `commit` inside a flow, where they act on the flow's own files and leave the user's index alone."""

from __future__ import annotations

import os

import busdev_gitops as gitops
from busdev_agentbridge import NoRuntime, calling_agent
from busdev_cli.claim import Claim
from busdev_cli.errors import Failure
from busdev_cli.services.claims import require_consent
from busdev_cli.services.marks import started_by_bus_dev
from busdev_cli.services.tasks import open_store
from busdev_cli.steps.commit import announce, message_for, out_of_patience
from busdev_cli.steps.context import StepContext
from busdev_cli.steps.stage import tidy
from busdev_cli.text import listed


def stage(step: StepContext, claim: Claim) -> None:
    """Let the agent ignore or delete the new files that the flow made, if there are any that it has not judged."""
    module, env = step.module, step.inv.env
    claim.observe(module.uncommitted(), ours=True)
    store, status = open_store(step.inv, module), gitops.status(module.repo, module.scope)
    new = {path: module.from_repo(path) for path in status.untracked if path in claim.ours - claim.theirs}
    new = {path: name for path, name in new.items() if not store.kind_of(name) and not name.startswith(".bus/")}
    # An agent that worked inline has tidied up after itself, and must not start another.
    if new.keys() <= claim.tidied or (calling_agent(env) and not claim.dispatched) or started_by_bus_dev(env):
        return
    try:
        tidy(step, status, only=list(new))
    except NoRuntime as error:
        step.inv.note(f"stage: {error}, so every new file is kept")
    claim.observe(module.uncommitted(), ours=True)
    claim.tidied = claim.ours & new.keys()


def commit(step: StepContext, claim: Claim) -> None:
    repo = step.module.repo
    require_consent(step.module, claim)
    if not claim.ours:
        step.inv.note("commit: the flow has changed nothing")
        return
    # A submodule's own path would take all that is in it; a path inside takes only the gitlink.
    paths = [f"{path}/.git" if os.path.lexists(repo.root / path / ".git") else path for path in sorted(claim.ours)]
    message = step.inv.options.message or _message(step, sorted(claim.ours))
    for made in gitops.commit_paths(repo, paths, message, stop=out_of_patience(step)):
        announce(step, repo, made)
    if claim.foreign and (taken := sorted(set(claim.foreign) - step.module.uncommitted().keys())):
        hint = "`git reset --soft HEAD~` takes the commit back; with --worktree, no hook can reach your files"
        raise Failure(f"a hook added your uncommitted files to the commit: {listed(taken)}", hint)
    if claim.foreign:
        step.inv.note(f"commit: left your own changes uncommitted: {listed(claim.foreign)}")


def _message(step: StepContext, paths: list[str]) -> str:
    """Written as for `commit`, from an index of our own that holds just these paths."""
    repo = step.module.repo
    inner = [f"{child.root.relative_to(repo.root).as_posix()}/" for child in gitops.submodules(repo)]
    own = [path for path in paths if not path.startswith(tuple(inner))]
    if not own:
        return f"Update {listed(paths, 3)}"
    with gitops.staging_only(repo, own) as view:
        return message_for(step, view)
