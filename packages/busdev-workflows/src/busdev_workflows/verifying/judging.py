"""Puts anyone's work through the gate and the evidence of `do`, in a checkout of its own."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence

from msgspec import to_builtins
from msgspec.structs import replace

from busdev_gitops import CommitFiles
from busdev_runner import Run, StepResult, UsageError, Workspace, listed, one_line, plural
from busdev_runner.checks import CheckResult, CleanChecks, check_commit, is_test, why_unjudged
from busdev_runner.evidence import judge_change, try_mutants
from busdev_runner.ledger import Spend
from busdev_runner.settings import Settings
from busdev_workflows.verifying import base_checks
from busdev_workflows.verifying.formats import as_text
from busdev_workflows.verifying.model import Check, FailingTest, UnnoticedFault, Verification
from busdev_workflows.verifying.ranges import Range, find_range


def verify(
    workspace: Workspace,
    commits: str | None = None,
    *,
    review: bool = False,
    require: str | None = None,
    mutants: bool = False,
) -> StepResult:
    """Judge `commits`, such as "main..topic", or else this branch and its uncommitted files.

    No file, index or ref is changed. The result's `exit_code` is 1 if something regressed, and 3 if a person must look.
    """
    return result_of(judge_work(workspace, commits, review=review, require=require, mutants=mutants))


def result_of(found: Verification) -> StepResult:
    return StepResult("failed" if found.exit_code else "ok", as_text(found), to_builtins(found), code=found.exit_code)


def judge_work(
    workspace: Workspace, commits: str | None, *, review: bool, require: str | None, mutants: bool
) -> Verification:
    needs_proof = _needs_proof(require)
    work = find_range(workspace, commits)
    old, new = (CommitFiles(workspace.repo, commit, workspace.scope) for commit in (work.start, work.end))
    own = base_checks.own_rules(workspace)
    # A range holds commits alone, so whatever differs there is the change's.
    is_uncommitted = work.end != work.head
    left_out = {path for path in own if path not in old} if is_uncommitted else set()
    found = Verification("EMPTY", "", work.words, work.start, work.head, is_uncommitted, workspace.scope)
    rules = base_checks.changed_rules(old, new)
    doubts = tuple(_doubts_before_checks([path for path in rules if path not in left_out], old, new))
    if not (doubts or set(old.differences(new)) - left_out):
        return replace(found, verdict="FAIL" if needs_proof else "EMPTY", why=_why_empty(workspace, work, commits))
    settings = base_checks.base_settings(workspace, old, own)
    home = workspace.with_settings(_seeking_proof(settings) if needs_proof else settings)
    if review:
        from busdev_workflows.verifying.reviewing import require_reviewer

        require_reviewer(home)
    commit = new.replacing({path: old.get(path) for path in rules}, old)
    found = replace(found, doubts=doubts, notes=tuple(_notes(workspace, work, sorted(own.difference(old)))))
    with home.run(one_line(f"verify {commits or ''}", 80), lock=False, read_settings=False) as opened:
        run = opened.at(opened.workspace.with_settings(home.settings)).in_flow(None, None)
        checking = base_checks.with_base_checks(run.workspace, old, own)
        with CleanChecks(checking).on(commit) as there:
            inner = run.at(there.checkout()).in_flow(None, None)
            found = _judged(inner, work, commit, replace(found, run=run.id), review=review, mutants=mutants)
        found = _with_verdict(found, needs_proof)
        run.results.append(StepResult("failed" if found.verdict == "FAIL" else "ok"))
    return found


def _doubts_before_checks(edited_rules: list[str], old: CommitFiles, new: CommitFiles) -> Iterator[str]:
    if edited_rules:
        yield f"the change edits the checks, and was judged without those edits: {listed(edited_rules, 5)}"
    if moved := old.unread_submodules(new):
        hint = "`git submodule update --init --recursive` fetches them"
        yield f"the change moves submodules whose commits are not here: {listed(moved, 5)}; {hint}"


def _notes(workspace: Workspace, work: Range, own_rules: list[str]) -> Iterator[str]:
    if own_rules:
        yield f"these count, although no commit holds them: {listed(own_rules)}"
    if workspace.scope:
        whole = (CommitFiles(workspace.repo, commit) for commit in (work.start, work.end))
        outside = [path for path in CommitFiles.differences(*whole) if not path.startswith(f"{workspace.scope}/")]
        yield f"only {workspace.scope} was judged" + f", and not {listed(outside, 3)}" * bool(outside)


def _why_empty(workspace: Workspace, work: Range, commits: str | None) -> str:
    place = f" in {workspace.scope}" * bool(workspace.scope)
    why = f"there is nothing to verify{place}: no file differs in {work.words}"
    if commits and workspace.repo.commit_id(commits) not in (None, work.start):
        return f"{why}; to judge that branch itself, give the range HEAD..{one_line(commits)}"
    return why


def _seeking_proof(settings: Settings) -> Settings:
    return dataclasses.replace(settings, prove="warn") if settings.prove == "off" else settings


def _needs_proof(require: str | None) -> bool:
    level = (require or "checked").lower()
    if level not in ("checked", "proven"):
        raise UsageError(f'"{one_line(level)}" is not a level of evidence', "use `--require proven`")
    return level == "proven"


def _judged(run: Run, work: Range, commit: str, found: Verification, *, review: bool, mutants: bool) -> Verification:
    workspace = run.workspace
    gate = check_commit(workspace, commit, start=work.start)
    blind = dict(_unjudged(workspace, work.start, gate.results))
    checks = tuple(_as_check(result, is_blind=result.command in blind) for result in gate.results)
    known = tuple(name for name in gate.known_failures if name not in blind)
    found = replace(found, checks=checks, known_failures=known, doubts=(*found.doubts, *blind.values()))
    if blind or not gate.passed:
        return found
    evidence, doubts = judge_change(workspace, work.start)
    is_tested = any(is_test(result.command) for result in gate.results)
    untested = ["no test ran, so nothing shows that the change works"] if evidence.is_needed and not is_tested else []
    found = replace(
        found,
        evidence=evidence.level,
        evidence_summary=evidence.summary,
        proving_tests=evidence.proving_tests,
        doubts=(*found.doubts, *doubts.values(), *untested),
    )
    if mutants:
        count, unnoticed = try_mutants(workspace, work.start)
        faults = tuple(UnnoticedFault(one.path, one.line, one.description) for one in unnoticed)
        found = replace(found, mutants_run=count, unnoticed=faults)
    if review:
        from busdev_workflows.verifying import reviewing

        findings = tuple(reviewing.as_data(run, finding) for finding in reviewing.review(run, work))
        found = replace(found, findings=findings, cost_usd=Spend.of(run.ledger.attempts(run.id)).usd)
    return found


def _unjudged(workspace: Workspace, start: str, results: Sequence[CheckResult]) -> Iterator[tuple[str, str]]:
    for result in results:
        if why := why_unjudged(CleanChecks(workspace), result, start):
            yield result.command, f"{result.command} judges nothing, since with and without the change {why}"


def _as_check(result: CheckResult, *, is_blind: bool) -> Check:
    if is_blind:
        return Check(result.command, None, "no result", (), result.report())
    if not result.problem:
        return Check(result.command, None, result.tally(), (), "")
    failing = tuple(FailingTest(case.id, case.file, case.message) for case in result.regressions)
    tally = result.tally() if failing else f"failed ({result.problem})"
    return Check(result.command, result.problem, tally, failing, result.report())


def _with_verdict(found: Verification, needs_proof: bool) -> Verification:
    if failed := [check.command for check in found.checks if check.problem]:
        return replace(found, verdict="FAIL", why=f"the change breaks {listed(failed)}")
    if blocking := sum(finding["blocking"] for finding in found.findings):
        return replace(found, verdict="FAIL", why=f"the review has {plural(blocking, 'blocking finding')}")
    if needs_proof and found.evidence != "proven":
        return replace(found, verdict="FAIL", why="a proof is required, and no test proves the change")
    if found.doubts:
        return replace(found, verdict="PARTIAL", why="a person must look at the doubts")
    return replace(found, verdict="PASS", why="nothing regressed")
