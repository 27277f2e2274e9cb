"""Which faults in a change's new lines no test notices. Most real commits have some, so this decides nothing."""

from __future__ import annotations

from busdev_runner.checks.on_commit import OnCommit
from busdev_runner.evidence.trials import Trials
from busdev_toolchains.syntax import Mutant, mutants

MOST_MUTANTS = 30


def unnoticed_mutants(trials: Trials) -> tuple[int, list[Mutant]]:
    """How many mutants gave an answer, and those that no test noticed."""
    found = mutants(trials.old, trials.new, trials.exam.code, MOST_MUTANTS) if trials.now else []
    answers = []
    with trials.on("change", {}) as there:
        for number, mutant in enumerate(found, 1):
            with trials.clean.workspace.phase(f"mutant {number} of {len(found)}"):
                answers.append(_is_noticed(trials, there, mutant))
    unnoticed = [mutant for mutant, answer in zip(found, answers, strict=True) if answer is False]
    return len(answers) - answers.count(None), sorted(unnoticed)


def _is_noticed(trials: Trials, there: OnCommit, mutant: Mutant) -> bool | None:
    """None if it does not build, or never ends."""
    edit = (mutant.path, mutant.content)
    for command, unmutated in trials.now.items():
        own = [case for case in unmutated.passing.values() if case.file in trials.exam.paths]
        # The change's own tests are the likeliest to notice, and are quicker than all.
        for only in (own, None) if 0 < len(own) < len(unmutated.passing) else (None,):
            result = there.repeat(command, only, "mutant", edit)
            newly = [case for case in result.failing.values() if case.id not in unmutated.failing]
            if any(case.outcome == "failed" for case in newly):
                return True
            if newly or result.why_blind or result.tests is None:
                return None
    return False
