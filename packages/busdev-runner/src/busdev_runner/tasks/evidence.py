"""The evidence for a change: the rules of `busdev_tasks`, with their trials run in clean checkouts."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner.checks.on_commit import CleanChecks
from busdev_runner.checks.running import check_names
from busdev_runner.errors import Cancelled, Failure, message_of
from busdev_runner.ignored.freezing import frozen
from busdev_runner.project.task_repository import TaskRepository, in_verdict, outside_verdict
from busdev_runner.settings.sparse import what_is_left_out
from busdev_runner.text import one_line
from busdev_runner.workspace import Workspace


class Judgement(NamedTuple):
    evidence: tasks.Evidence
    # What only a person may allow, by a key that lasts. With any, the change is PARTIAL.
    doubts: dict[str, str]


def judge_change(
    workspace: Workspace, start: str, *, proofs: Sequence[str] = (), tags: Sequence[str] = ()
) -> Judgement:
    """Judge what has changed since the commit `start`, once the checks pass. With no proofs, the checks stand in."""
    evidence = weigh_change(workspace, start, proofs=proofs, tags=tags)
    changes = TaskRepository(workspace, outside_verdict(workspace)).changes(start)
    return Judgement(evidence, tasks.doubts_about(changes or tasks.Changes(), evidence))


def weigh_task(store: tasks.Store, workspace: Workspace, task: tasks.Document) -> tasks.Evidence:
    start = tasks.start_of(store, task)
    if task.fields.get("status") == "done":
        # What has changed since its start is now other people's work too.
        return _weigh(workspace, start, (), earlier=tasks.evidence_of(task) or "checked")
    tags = task.fields.get("tags_at_start")
    return weigh_change(workspace, start, proofs=tasks.proofs_of(task), tags=tags if isinstance(tags, list) else ())


def weigh_change(
    workspace: Workspace, start: str, *, proofs: Sequence[str] = (), tags: Sequence[str] = ()
) -> tasks.Evidence:
    """Within one run, asking again about the same files runs nothing."""
    evidence = _weigh(workspace, start, proofs)
    if workspace.origin and (gap := what_is_left_out(workspace.repo, "HEAD")):
        evidence = replace(evidence, summary=f"{evidence.summary}; {gap}")
    return tasks.requiring_proof(evidence, tags) if workspace.settings.prove == "require" else evidence


def _weigh(workspace: Workspace, start: str, proofs: Sequence[str], earlier: str = "") -> tasks.Evidence:
    repo, checks = workspace.repo, [shlex.quote(name) for name in check_names(workspace)]
    if not start or not repo.commit_id(start):
        return tasks.Evidence("checked", "there is no commit from before the change on which to run the proofs")
    try:
        old, new = (gitops.CommitFiles(repo, commit, workspace.scope) for commit in (start, frozen(repo)))
        changed = in_verdict(workspace, [workspace.in_repo(path) for path in old.differences(new)])
        exam = tasks.split_exam(old, new, map(workspace.from_repo, changed))
    except gitops.GitError as error:
        return _not_run(error)
    clean = CleanChecks(workspace)

    def trial(side: str, files: Mapping[str, bytes | None], commands: Sequence[str]) -> bool | None:
        commit = old.replacing(files, new) if side == "start" else new.replacing(files, old)
        # A command that both passed and failed on one tree says nothing about any other tree.
        steady = [one for one in commands if not any(clean.is_flaky(end.commit, one) for end in (old, new))]
        return clean.holds(commit, steady) if steady else None

    if earlier or workspace.settings.prove == "off":
        return tasks.weigh_evidence(exam, checks, proofs, None, earlier=earlier)
    try:
        return tasks.weigh_evidence(exam, checks, proofs, trial)
    except (gitops.GitError, Failure) as error:
        if isinstance(error, Cancelled):
            raise
        return replace(tasks.weigh_evidence(exam, checks, proofs, None), summary=_not_run(error).summary)


def _not_run(error: Exception) -> tasks.Evidence:
    return tasks.Evidence("checked", f"the proofs could not be run without the change: {one_line(message_of(error))}")
