"""Hands a delivered branch to the project's `publish` script action, which may push it. We never do."""

from __future__ import annotations

import os
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner.contracts.secrets import refuse_commits
from busdev_runner.errors import Failure, UsageError
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.marks import started_by_bus_dev
from busdev_runner.result import StepResult
from busdev_runner.scripts import in_users_checkout, run_script
from busdev_runner.settings.project import FILE
from busdev_runner.text import listed, one_line, plain
from busdev_runner.workspace import Workspace
from busdev_workflows.deliveries import Delivery, notice_landed, stored_deliveries, stored_delivery

# Where nobody could answer a prompt for a password, or stop it.
_UNATTENDED_SECONDS = 600


def publish_delivered(workspace: Workspace, delivery: Delivery) -> None:
    """Run the script, if one is set. The work is delivered whatever comes of it, so a failure only warns."""
    if script := workspace.settings.publish:
        try:
            _run(workspace, script, delivery)
        except Exception as error:
            if workspace.cancel():
                raise
            failed = StepResult.of_error(error)
            workspace.warn(failed.error, failed.hint)


def publish(workspace: Workspace, run: int | None = None) -> StepResult:
    """Run the script again for the branch of a run, or for the only one that waits."""
    if started_by_bus_dev(workspace.env):
        raise Failure("an agent that bus-dev started may not publish", "say so in your answer; a person decides")
    if not (script := workspace.settings.publish):
        hint = "`bus-dev adopt --forge github` (or gitlab) writes a script action for it"
        raise UsageError(f"`publish` is not set in {FILE}", hint)
    notice_landed(workspace)
    delivery = _waiting(Ledger.of(workspace.repo), run)
    _run(workspace, script, delivery)
    return StepResult(data={"run": delivery.run, "branch": delivery.branch})


def _waiting(ledger: Ledger, run: int | None) -> Delivery:
    waiting = stored_deliveries(ledger, "waiting")
    hint = f"name a run: {listed(f'{one.run} ({one.branch})' for one in waiting)}" if waiting else None
    if run is None and len(waiting) != 1:
        raise UsageError("several branches are waiting" if waiting else "no branch is waiting", hint)
    delivery = waiting[0] if run is None else stored_delivery(ledger, run)
    if delivery is None or delivery.status != "waiting":
        raise UsageError(f"run {run} has no branch that is waiting", hint)
    return delivery


def _run(workspace: Workspace, script: str, delivery: Delivery) -> None:
    refusal, again = f"{delivery.branch} was not published", f"`bus-dev publish {delivery.run}`"
    if not delivery.onto:
        raise Failure(f"{refusal}: it was not made from a branch", f"set `base` in {FILE} for later runs")
    if commits := list(_new_submodule_commits(workspace.repo, delivery)):
        hint = f"push them from their submodules, then run {again}"
        raise Failure(f"{refusal}: it has new submodule commits: {listed(commits)}", hint)
    known = filter(None, [delivery.base, workspace.repo.commit_id(f"refs/heads/{delivery.onto}")])
    refuse_commits(workspace, f"refs/heads/{delivery.branch}", list(known), refusal)
    with tempfile.TemporaryDirectory(prefix="bus-dev-", dir=workspace.env.get("TMPDIR") or None) as folder:
        body = Path(folder, "body.md")
        body.write_bytes(_body(delivery).encode(errors="replace"))
        given = in_users_checkout(workspace.with_host(workspace.host.with_results_as_progress())).with_env(
            BUS_DEV_BRANCH=delivery.branch,
            BUS_DEV_BASE=delivery.onto,
            BUS_DEV_TITLE=one_line(delivery.title),
            BUS_DEV_BODY_FILE=str(body),
        )
        ended = run_script(given, script, timeout=None if workspace.host.interactive else _UNATTENDED_SECONDS)
    if ended.timed_out or ended.code:
        cause = "timed out" if ended.timed_out else f"exited with code {ended.code}"
        raise Failure(f"{refusal}: {shlex.quote(script)} {cause}", f"the branch stays; {again} tries again")
    workspace.note(f"published {delivery.branch}")


def _body(delivery: Delivery) -> str:
    evidence = ": ".join(filter(None, [delivery.evidence and f"**{delivery.evidence}**", delivery.evidence_summary]))
    parts = {"Summary": delivery.summary or delivery.title, "Evidence": evidence, "Findings": delivery.findings}
    return "\n".join(f"## {title}\n\n{plain(text).strip()}\n" for title, text in parts.items() if text.strip())


def _new_submodule_commits(repo: gitops.Repository, delivery: Delivery) -> Iterator[str]:
    """Those that the branch points to, and that no remote is known to have: nobody else could check it out."""
    options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
    fields = os.fsdecode(repo.git("diff-tree", *options, delivery.base, f"refs/heads/{delivery.branch}")).split("\0")
    for change, path in zip(fields[::2], fields[1::2], strict=False):
        _, mode, _, commit, _ = change.split()
        if mode == "160000":
            inner = next((one for one in gitops.submodules(repo) if one.root == repo.root / path), None)
            if not (inner and inner.line("for-each-ref", "--count=1", "--contains", commit, "refs/remotes")):
                yield f"{commit[:7]} in {path}"
