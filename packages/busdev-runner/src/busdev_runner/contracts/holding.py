"""All that is done about a step's contracts once its agent has ended."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import busdev_gitops as gitops
from busdev_gitops import Contract, Rule
from busdev_runner.contracts.enforcement import Violation, enforce, enforce_controls
from busdev_runner.contracts.ignored_files import protect_ignored, withdraw_exposed
from busdev_runner.contracts.secrets import commit_violations, unstage_secrets
from busdev_runner.contracts.task_files import TaskFiles
from busdev_runner.contracts.uncovered import UncoveredFiles
from busdev_runner.contracts.users_files import keep_users_files
from busdev_runner.runs.recovery import revive_records
from busdev_runner.runs.watch import Watch
from busdev_runner.step import StepContext


@gitops.uncached()
def hold_to(step: StepContext, held: Sequence[tuple[Watch | None, Contract]], policy: str | None = None) -> bool:
    """Enforce each contract on its working tree, or raise. Tells whether the agent changed anything."""
    step.touched()
    revive_records(step.host, step.run.ledger)
    held = [(watch, _with_standing_rules(step, watch, contract)) for watch, contract in held]
    watched = [(watch, contract) for watch, contract in held if watch]
    for watch, _ in watched:
        watch.require_copies()
    found = [enforce_controls(step, watch, policy) for watch, _ in watched]
    for watch, contract in watched:
        # With "fail" the turn was that of a calling agent, during which a person may have committed.
        if contract.commits == "forbid" and policy != "fail" and gitops.is_prepared(watch.repo):
            _absorb_moves(step, watch)
        withdraw_exposed(step, watch)
    worked = any(difference.files or difference.moves for _, difference in (watch.look() for watch, _ in watched))
    found += [enforce(step, watch, contract, policy) for watch, contract in watched]
    for watch, contract in watched:
        keep_users_files(step, watch, put_back=policy != "fail")
        protect_ignored(step, watch, contract, policy)
        unstage_secrets(step, watch)
        found += commit_violations(step, watch)
    for tree, contract in held:
        found += _finish_rules(step, tree, contract)
    violations = [violation for violation in found if violation]
    for lesser in violations[1:]:
        step.report_error(lesser)
    if violations:
        raise violations[0]
    return worked


def _absorb_moves(step: StepContext, watch: Watch) -> None:
    """In a worktree of ours, an agent's commits and branches become uncommitted work on the run's own branch."""
    changed, remarks = gitops.absorb_moves(watch.before, *watch.look())
    if changed:
        watch.touched()
        step.note(f"{step.name}: the agent committed or switched branch; its files count as uncommitted work")
    for remark in remarks:
        step.warn(f"during {step.name} the agent {remark.text}", remark.hint)


def _with_standing_rules(step: StepContext, watch: Watch | None, contract: Contract) -> Contract:
    """Some rules hold for every step, whatever its own contract says."""
    if watch is None:
        return contract
    rules: list[Rule] = [UncoveredFiles(step.run.ledger, watch.repo.root)]
    if watch.repo.root == step.workspace.repo.root:
        rules.append(TaskFiles(step.workspace))
    return replace(contract, rules=[*rules, *contract.rules])


def _finish_rules(step: StepContext, watch: Watch | None, contract: Contract) -> Iterator[Violation]:
    difference = watch.look()[1] if watch else None
    for remark in (remark for rule in contract.rules for remark in rule.finish(difference)):
        step.touched()
        if remark.fatal:
            yield Violation(f"{step.name} {remark.text}", remark.hint)
        else:
            step.warn(f"{step.name} {remark.text}", remark.hint)
