"""Keeps what agents added and should not be committed (secrets, installed dependencies) out of the index."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import busdev_gitops as gitops
from busdev_runner.errors import Failure
from busdev_runner.step import StepContext
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace

if TYPE_CHECKING:
    from busdev_runner.contracts.enforcement import Violation
    from busdev_runner.runs.watch import Watch

_ALLOW = "name them in `allow_secrets` in .bus/dev.yml"
HINT = "remove or ignore them; to commit one all the same, `git add` it or name it in `allow_secrets` in .bus/dev.yml"


def unstage_secrets(step: StepContext, watch: Watch) -> None:
    """Once its agent has ended, so that whatever is staged later is known to be the user's choice."""
    if not (findings := _not_allowed(step.workspace, watch.note_secrets())):
        return
    difference = watch.look()[1]
    staged = [path for path in difference.staged if is_held(path, findings)]
    if staged and difference.moves:
        # Where the index matches the agent's commit it has to stay so, and `commit_violations` speaks.
        differing = os.fsdecode(watch.repo.git("diff", "--cached", "--name-only", "-z")).split("\0")
        if not (staged := [path for path in staged if path in differing]):
            return
    if staged:
        gitops.restore_index(watch.before, staged)
        watch.touched()
    step.warn(f"{step.name}: the agent added what bus-dev will not stage: {named(findings)}", HINT)


def commit_violations(step: StepContext, watch: Watch) -> Iterator[Violation]:
    """The agent's own commits are not rewritten, but nothing may go on to push them."""
    from busdev_runner.contracts.enforcement import Violation

    difference = watch.look()[1]
    for move in difference.moves:
        repo = gitops.discover(watch.repo.root / move.repository, watch.repo.env, "off")
        if repo is None or move.new is None or move.kind == "switched":
            continue
        prefix = f"{move.repository}/".lstrip("/")
        uncovered = {path.removeprefix(prefix) for path in difference.uncovered}
        found = gitops.secrets_in_commits(repo, move.new, [move.old] if move.old else [], uncovered.intersection)
        if findings := _not_allowed(step.workspace, found, prefix):
            git = shlex.join(["git", "-C", str(repo.root)])
            back = f"{git} reset {move.old}" if move.old else f"{git} update-ref -d HEAD && {git} reset"
            hint = f"do not push; `{back}` takes the commits back and keeps the files. If they belong in Git, {_ALLOW}"
            yield Violation(f"{step.name}: the agent committed {named(findings)}", hint)


def refused_in(workspace: Workspace, tip: str, known: Sequence[str]) -> list[gitops.Finding]:
    """What the commits up to `tip`, apart from the `known`, hold and may not."""
    repo = workspace.repo
    return _not_allowed(workspace, gitops.secrets_in_commits(repo, tip, known, partial(gitops.ignored_here, repo)))


def refuse_commits(workspace: Workspace, tip: str, known: Sequence[str], refusal: str) -> None:
    """Raise if the commits up to `tip`, apart from the `known`, may not leave bus-dev's hands. Whoever made them."""
    if findings := refused_in(workspace, tip, known):
        hint = (
            "a later commit cannot take them out of the history, so `bus-dev reject` the change or rewrite its commits."
            f" If they belong in Git, {_ALLOW}, and try again"
        )
        raise Failure(f"{refusal}, because its commits hold {named(findings)}", hint)


def held_back(step: StepContext) -> list[gitops.Finding]:
    """What agents added, and is still in the working files and not in the index."""
    from busdev_runner.runs.watch import SECRETS

    ledger, repo = step.run.ledger, step.workspace.repo
    if not (known := ledger.fact(SECRETS, ledger.name_of(repo.root))):
        return []
    findings = gitops.remaining_secrets(repo, known)
    if not findings:
        ledger.forget(SECRETS, ledger.name_of(repo.root))
    inside = f"{step.workspace.scope}/".lstrip("/")
    return _not_allowed(step.workspace, (finding for finding in findings if finding.path.startswith(inside)))


def warn_of_staged(step: StepContext, repo: gitops.Repository) -> None:
    """What the user staged is committed."""
    prefix = "/".join([*repo.root.relative_to(step.workspace.repo.root).parts, ""])
    if findings := _not_allowed(step.workspace, gitops.staged_secrets(repo), prefix):
        step.warn(f"this commit holds what may not belong in Git: {named(findings)}", "look before you push")


def is_held(path: str, findings: Iterable[gitops.Finding]) -> bool:
    return any(path == one.path or (one.path.endswith("/") and path.startswith(one.path)) for one in findings)


def named(findings: Iterable[gitops.Finding]) -> str:
    return listed([str(finding) for finding in findings], 20)


def _not_allowed(workspace: Workspace, findings: Iterable[gitops.Finding], prefix: str = "") -> list[gitops.Finding]:
    return [
        finding
        for finding in findings
        if not gitops.matching([workspace.from_repo(prefix + finding.path)], workspace.settings.allow_secrets)
    ]
