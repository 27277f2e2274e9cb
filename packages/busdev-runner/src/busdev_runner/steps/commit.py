"""`commit`: exactly what is staged, submodules first. The agent only writes the message."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import replace

import busdev_gitops as gitops
from busdev_runner.checks.after_agents import guarding_users_files
from busdev_runner.contracts.secrets import HINT, held_back, is_held, named, warn_of_staged
from busdev_runner.contracts.uncovered import refuse_uncovered
from busdev_runner.contracts.users_files import require_consent
from busdev_runner.errors import CommitRefused, Failure
from busdev_runner.events import Committed, Output
from busdev_runner.runs.claim import Claim
from busdev_runner.step import Step, StepContext
from busdev_runner.steps.commit_checks import require_checks, warn_if_unchecked
from busdev_runner.text import listed


def run(step: StepContext) -> None:
    if step.run.claim:
        with gitops.cached_listings(step.workspace.repo):
            _commit_flows_files(step, step.run.claim)
        return
    top, scope = step.workspace.repo, step.workspace.scope
    order = gitops.commit_order(top, scope)
    for repo in (top, *order):
        gitops.refuse_conflicts(repo)
    if not order:
        step.note("commit: nothing is staged")
        if gitops.merge_message(top):
            step.warn("a merge is still under way", "it changes no file; `git commit` concludes it")
        return
    if scope and (outside := [path for path in gitops.status(top).staged if not path.startswith(f"{scope}/")]):
        message = f"files outside {scope} are staged: {listed(outside)}"
        raise Failure(message, "commit them from the superproject, or unstage them")
    # A commit in a submodule moves its gitlink, which only the user may stage: what holds one must wait.
    innermost = [repo for repo in order if not any(repo.root in other.root.parents for other in order)]
    # No index holds the superproject together with what is staged in a submodule.
    require_checks(step, staged=innermost == [top])
    for repo in innermost:
        _commit(step, repo)
    warn_if_unchecked(step)
    if paths := [repo.root.relative_to(top.root).as_posix() for repo in innermost if repo.root != top.root]:
        message = f"committed in {listed(paths)}, which leaves an unstaged gitlink"
        raise Failure(message, "stage it with `git add` or `bus-dev stage`, then run `bus-dev commit` again")


def _commit(step: StepContext, repo: gitops.Repository) -> None:
    from busdev_runner.steps.commit_message import message_for

    staged = gitops.index_fingerprint(repo)
    warn_of_staged(step, repo)
    message = step.workspace.options.message or gitops.merge_message(repo) or message_for(_inside(step, repo), repo)
    if gitops.index_fingerprint(repo) != staged:
        raise Failure("the index changed while the message was being written", "run `bus-dev commit` again")
    step.cancel.check()
    with guarding_users_files(step):
        _announce(step, repo, gitops.commit(repo, message, stop=hook_deadline(step), show=_show_hooks(step)))


def _commit_flows_files(step: StepContext, claim: Claim) -> None:
    """A flow commits only the files that it changed, and leaves the user's index alone."""
    from busdev_runner.steps.commit_message import message_of_flow, remember_refusal

    repo = step.workspace.repo
    refuse_uncovered(step.run)
    require_consent(step.workspace, claim)
    if not (ours := _committable(step, claim)):
        step.note("commit: the flow has changed nothing")
        return
    # A submodule's own path would take all that is in it; a path inside takes only the gitlink.
    paths = [f"{path}/.git" if os.path.lexists(repo.root / path / ".git") else path for path in ours]
    message = message_of_flow(step, ours)
    with guarding_users_files(step):
        try:
            commits = gitops.commit_paths(repo, paths, message, stop=hook_deadline(step), show=_show_hooks(step))
        except gitops.HookRefusedError as refusal:
            remember_refusal(step, refusal)
            raise CommitRefused(str(refusal), refusal.hint) from refusal
        remember_refusal(step, None)
        for made in commits:
            _announce(step, repo, made)
    if claim.foreign and (taken := sorted(set(claim.foreign) - step.workspace.uncommitted().keys())):
        hint = "`git reset --soft HEAD~` takes the commit back; with --worktree, no hook can reach your files"
        raise Failure(f"a hook added your uncommitted files to the commit: {listed(taken)}", hint)
    if claim.foreign:
        step.note(f"commit: left your own changes uncommitted: {listed(claim.foreign)}")


def _committable(step: StepContext, claim: Claim) -> list[str]:
    """The flow's files, less stray ones. Without a file that has a secret in it, the commit would not be the work."""
    held = [finding for finding in held_back(step) if any(is_held(path, [finding]) for path in claim.ours)]
    if any(finding.line for finding in held):
        raise Failure(f"nothing was committed, because an agent added {named(held)}", HINT)
    if held:
        step.warn(f"commit: left out, because an agent added them: {named(held)}", HINT)
    return sorted(path for path in claim.ours if not is_held(path, held))


def _inside(step: StepContext, repo: gitops.Repository) -> StepContext:
    """A submodule's message is written under its own name and AGENTS.md."""
    if repo.root == step.workspace.repo.root:
        return step
    return step.at(replace(step.workspace, root=repo.root, name=repo.root.name, repository=repo))


def hook_deadline(step: StepContext) -> Callable[[], bool]:
    """When to end a hook: on a signal, or at the step's timeout."""
    limit, started = step.settings().timeout(), time.monotonic()
    return lambda: step.cancel() or (limit is not None and time.monotonic() - started > limit)


def _show_hooks(step: StepContext) -> Callable[[str], None] | None:
    """A hook may ask a question, so a person sees what it prints at once."""
    return (lambda text: step.emit(Output(text, "stderr"))) if step.host.can_ask else None


def _announce(step: StepContext, repo: gitops.Repository, commit: gitops.Commit) -> None:
    top = step.workspace.repo.root
    if commit.output and not step.host.can_ask:
        step.note(f"commit: the hooks said:\n{commit.output}")
    submodule = "" if repo.root == top else str(repo.root.relative_to(top))
    if not submodule:
        step.run.ledger.remember("commit", f"{step.run.id}/{step.id:012}", commit.id)
    step.emit(Committed(commit.id, commit.subject, submodule, step.settings().value("output_format") != "ndjson"))


STEP = Step(run)
