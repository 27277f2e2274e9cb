"""Hands a delivered branch to the project's `publish` script action, which may push it. We never do."""

import os
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import busdev_gitops as gitops
from busdev_runner import (
    Failure,
    StepResult,
    UsageError,
    Workspace,
    command,
    in_users_checkout,
    listed,
    one_line,
    plain,
    run_number,
    run_script,
)
from busdev_runner.contracts import refuse_commits
from busdev_runner.ledger import Ledger
from busdev_runner.settings import FILE
from busdev_workflows.changes import store
from busdev_workflows.changes.branches import footing_of
from busdev_workflows.changes.model import Change, Work
from busdev_workflows.changes.observe import refresh
from busdev_workflows.hints import refuse_agents

# Where nobody could answer a prompt for a password, or stop it.
_UNATTENDED_SECONDS = 600


def publish_delivered(workspace: Workspace, change: Change) -> None:
    """Run the script, if one is set. The work is delivered whatever comes of it, so a failure only warns."""
    if script := workspace.settings.publish:
        try:
            _run(workspace, script, change)
        except Exception as error:
            if workspace.cancel():
                raise
            failed = StepResult.of_error(error)
            workspace.warn(failed.error, failed.hint)


@command("publish", "bus-dev publish 12")
def publish(
    workspace: Workspace, run: Annotated[int | None, run_number("Default: the only one that waits.")] = None
) -> StepResult:
    """Run the script action that the `publish` setting names again, for a delivered branch."""
    refuse_agents(workspace, "publish")
    if not (script := workspace.settings.publish):
        hint = "`bus-dev adopt --forge github` (or gitlab) writes a script action for it"
        raise UsageError(f"`publish` is not set in {FILE}", hint)
    refresh(workspace)
    change = _waiting(Ledger.of(workspace.repo), run)
    _run(workspace, script, change)
    return StepResult(data={"run": change.id, "branch": change.branch})


def _waiting(ledger: Ledger, run: int | None) -> Change:
    waiting = [change for change in reversed(store.open_changes(ledger)) if change.has_waiting_branch]
    hint = f"name a run: {listed(f'{one.id} ({one.branch})' for one in waiting)}" if waiting else None
    if run is None and len(waiting) != 1:
        raise UsageError("several branches are waiting" if waiting else "no branch is waiting", hint)
    for change in waiting:
        if run in (None, change.id):
            return change
    raise UsageError(f"run {run} has no branch that is waiting", hint)


def _run(workspace: Workspace, script: str, change: Change) -> None:
    assert change.work
    work = change.work
    refusal = f"{change.branch} was not published"
    again = f"`bus-dev publish {change.id}`"
    if (base := footing_of(workspace, change)) is None:
        raise Failure(f"{refusal}: it was not made from a branch", f"set `base` in {FILE} for later runs")
    if commits := list(_new_submodule_commits(workspace.repo, work)):
        hint = f"push them from their submodules, then run {again}"
        raise Failure(f"{refusal}: it has new submodule commits: {listed(commits)}", hint)
    known = filter(None, [work.start, workspace.repo.commit_id(f"refs/heads/{base}")])
    refuse_commits(workspace, work.tip, list(known), refusal)
    with tempfile.TemporaryDirectory(prefix="bus-dev-", dir=workspace.env.get("TMPDIR") or None) as folder:
        body = Path(folder, "body.md")
        body.write_bytes(_body(work).encode(errors="replace"))
        given = in_users_checkout(workspace.with_host(workspace.host.with_results_as_progress())).with_env(
            BUS_DEV_BRANCH=change.branch,
            BUS_DEV_BASE=base,
            BUS_DEV_TITLE=one_line(work.title),
            BUS_DEV_BODY_FILE=str(body),
        )
        ended = run_script(given, script, timeout=None if workspace.host.interactive else _UNATTENDED_SECONDS)
    if ended.timed_out or ended.code:
        cause = "timed out" if ended.timed_out else f"exited with code {ended.code}"
        raise Failure(f"{refusal}: {shlex.quote(script)} {cause}", f"the branch stays; {again} tries again")
    workspace.note(f"published {change.branch}")


def _body(work: Work) -> str:
    evidence = ": ".join(filter(None, [work.evidence and f"**{work.evidence}**", work.evidence_summary]))
    parts = {"Summary": work.summary or work.title, "Evidence": evidence, "Findings": work.findings}
    return "\n".join(f"## {title}\n\n{plain(text).strip()}\n" for title, text in parts.items() if text.strip())


def _new_submodule_commits(repo: gitops.Repository, work: Work) -> Iterator[str]:
    """Those that the branch points to, and that no remote is known to have: nobody else could check it out."""
    options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
    fields = os.fsdecode(repo.git("diff-tree", *options, work.start, work.tip)).split("\0")
    for change, path in zip(fields[::2], fields[1::2], strict=False):
        _, mode, _, commit, _ = change.split()
        if mode == "160000":
            inner = next((one for one in gitops.submodules(repo) if one.root == repo.root / path), None)
            if not (inner and inner.line("for-each-ref", "--count=1", "--contains", commit, "refs/remotes")):
                yield f"{commit[:7]} in {path}"
