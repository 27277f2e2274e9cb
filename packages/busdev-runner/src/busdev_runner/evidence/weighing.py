"""The evidence for a change: the rules of `busdev_tasks`, with their trials run in clean checkouts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner.checks.baseline import baseline_of
from busdev_runner.checks.on_commit import CleanChecks
from busdev_runner.checks.packages import unrun_packages, with_touched_packages
from busdev_runner.checks.result import CheckResult
from busdev_runner.checks.running import check_commands
from busdev_runner.errors import Cancelled, Failure, message_of
from busdev_runner.evidence.dropping import doubts_by_name, newly_skipped
from busdev_runner.evidence.mutating import unnoticed_mutants
from busdev_runner.evidence.proving import Proof, find_proof
from busdev_runner.evidence.trials import Trials
from busdev_runner.evidence.uncollected import uncollected_tests
from busdev_runner.ignored.freezing import frozen
from busdev_runner.project.task_repository import TaskRepository, in_verdict, outside_verdict
from busdev_runner.settings.sparse import what_is_left_out
from busdev_runner.text import one_line
from busdev_runner.workspace import Workspace
from busdev_toolchains import settings_pattern, syntax


class Judgement(NamedTuple):
    evidence: tasks.Evidence
    # What only a person may allow, by a key that lasts. With any, the change is PARTIAL.
    doubts: dict[str, str]


def judge_change(
    workspace: Workspace, start: str, *, proofs: Sequence[str] = (), tags: Sequence[str] = ()
) -> Judgement:
    """Judge what has changed since the commit `start`, once the checks pass. With no proofs, the checks stand in."""
    with gitops.cached_listings(workspace.repo):
        evidence = weigh_change(workspace, start, proofs=proofs, tags=tags)
        changes = TaskRepository(workspace, outside_verdict(workspace)).changes(start)
    return Judgement(evidence, tasks.doubts_about(changes or tasks.Changes(), evidence))


def try_mutants(workspace: Workspace, start: str) -> tuple[int, list[syntax.Mutant]]:
    """How many faults were put in the lines that are new since `start`, and those that no test notices."""
    repo = workspace.repo
    old, new = (gitops.CommitFiles(repo, commit, workspace.scope) for commit in (start, frozen(repo)))
    with workspace.phase("trying mutants", announced=True):
        return unnoticed_mutants(_trials(with_touched_packages(workspace, old.commit, new.commit), old, new, ()))


def weigh_task(store: tasks.Store, workspace: Workspace, task: tasks.Document) -> tasks.Evidence:
    start = tasks.start_of(store, task)
    if task.fields.get("status") == "done":
        # What has changed since its start is now other people's work too.
        return _weigh(workspace, start, (), (), earlier=tasks.evidence_of(task) or "checked")
    tags = task.fields.get("tags_at_start")
    return weigh_change(workspace, start, proofs=tasks.proofs_of(task), tags=tags if isinstance(tags, list) else ())


def weigh_change(
    workspace: Workspace, start: str, *, proofs: Sequence[str] = (), tags: Sequence[str] = ()
) -> tasks.Evidence:
    """Within one run, asking again about the same files runs nothing."""
    home = workspace.origin or workspace
    with workspace.phase("working out the evidence", announced=True), gitops.cached_listings(home.repo):
        evidence = _weigh(workspace, start, proofs, tags)
    if workspace.origin and (gap := what_is_left_out(workspace.repo, "HEAD")):
        evidence = replace(evidence, summary=f"{evidence.summary}; {gap}")
    return tasks.requiring_proof(evidence, tags) if workspace.settings.prove == "require" else evidence


def _weigh(
    workspace: Workspace, start: str, proofs: Sequence[str], tags: Sequence[str], earlier: str = ""
) -> tasks.Evidence:
    repo = workspace.repo
    checks = check_commands(workspace)
    if not start or not repo.commit_id(start):
        return tasks.Evidence("checked", "there is no commit from before the change on which to run the proofs")
    try:
        old, new = (gitops.CommitFiles(repo, commit, workspace.scope) for commit in (start, frozen(repo)))
        if earlier:
            return tasks.weigh_evidence(_exam(workspace, old, new, ()), checks, proofs, None, earlier=earlier)
    except gitops.GitError as error:
        return _not_run(error)
    try:
        workspace = with_touched_packages(workspace, old.commit, new.commit)
        checks = check_commands(workspace)
        trials = _trials(workspace, old, new, proofs)
        by_name = _by_name(trials, proofs or checks, tags)
        trial = None if workspace.settings.prove == "off" else trials.holds
        evidence = tasks.weigh_evidence(trials.exam, checks, proofs, trial, tags=tags, by_name=by_name)
        return replace(evidence, doubts={**evidence.doubts, **_unrun(workspace, trials), **uncollected_tests(trials)})
    except (gitops.GitError, Failure) as error:
        if isinstance(error, Cancelled):
            raise
        unrun = tasks.weigh_evidence(_exam(workspace, old, new, ()), checks, proofs, None)
        return replace(unrun, summary=_not_run(error).summary)


def _unrun(workspace: Workspace, trials: Trials) -> dict[str, str]:
    """A proof in one package says nothing of another, whose tests never ran."""
    exam = trials.exam
    reported = {case.file for result in trials.now.values() for case in result.cases.values()}
    why = "which are new or cannot start without the change"
    return {
        f"unrun: {folder}": f"no check is known to run the tests of {folder or 'the top folder'}, {why}"
        for folder in unrun_packages(workspace, exam.new, (*exam.code, *exam.paths), reported)
    }


def _exam(
    workspace: Workspace, old: gitops.CommitFiles, new: gitops.CommitFiles, results: Iterable[CheckResult]
) -> tasks.Exam:
    changed = in_verdict(workspace, [workspace.in_repo(path) for path in old.differences(new)])
    collected = {case.file for result in results for case in result.cases.values() if not case.inline}
    return tasks.split_exam(
        old, new, map(workspace.from_repo, changed), collected=collected, settings=settings_pattern(), inline=syntax
    )


def _trials(workspace: Workspace, old: gitops.CommitFiles, new: gitops.CommitFiles, proofs: Sequence[str]) -> Trials:
    clean = CleanChecks(workspace)
    checks = check_commands(workspace)
    tests = [command for command in check_commands(workspace, proofs) if not tasks.is_linter(command)]
    if workspace.settings.prove == "off":  # The results that are at hand still show what was dropped.
        tests = [command for command in tests if clean.kept(old.commit, command) and clean.kept(new.commit, command)]
    results = {command: baseline_of(clean, old.commit, command) for command in tests if command in checks}
    before = {command: result for command, result in results.items() if result.tests}
    now = {}
    with clean.on(new.commit) as there:
        for command in tests:
            kept = clean.kept(new.commit, command)
            if kept or before:
                now[command] = kept.result if kept else there.result(command)
    # A check that has lost its report has dropped every test.
    now = {command: result for command, result in now.items() if result.tests or command in before}
    return Trials(clean, old, new, _exam(workspace, old, new, [*now.values(), *before.values()]), now, before)


def _by_name(trials: Trials, commands: Sequence[str], tags: Sequence[str]) -> tasks.ByName | None:
    if not trials.now:
        return None
    reported = tuple(command for command in commands if command in trials.now)
    exemption = tasks.needs_no_proof(trials.exam, tags)
    proof = Proof((), exemption or "")
    if not exemption and trials.clean.workspace.settings.prove != "off":
        try:
            proof = find_proof(trials, reported)
        except (gitops.GitError, Failure) as error:
            trials.clean.workspace.cancel.check()
            proof = Proof((), _not_run(error).summary)
    return tasks.ByName(reported, proof.tests, proof.summary, doubts_by_name(trials), newly_skipped(trials))


def _not_run(error: Exception) -> tasks.Evidence:
    return tasks.Evidence("checked", f"the proofs could not be run without the change: {one_line(message_of(error))}")
