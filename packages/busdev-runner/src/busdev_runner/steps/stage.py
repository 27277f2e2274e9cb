"""`stage`: an agent ignores or deletes what does not belong in the repository; bus-dev stages the rest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import busdev_gitops as gitops
from busdev_gitops import ALL_BUT_OUR_RULES, Contract
from busdev_runner.contracts.secrets import HINT, held_back, named
from busdev_runner.contracts.uncovered import refuse_uncovered
from busdev_runner.marks import started_by_bus_dev
from busdev_runner.runs.claim import Claim
from busdev_runner.step import Step, StepContext
from busdev_runner.steps.ignoring import ignore_output
from busdev_runner.text import listed, plural

CONTRACT = Contract(may_change=(":(glob)**/.gitignore",), may_delete_untracked=ALL_BUT_OUR_RULES)
_MOST_LISTED = 300


def run(step: StepContext) -> None:
    refuse_uncovered(step.run)
    if step.run.claim:
        _tidy_flows_files(step, step.run.claim)
        return
    repo, scope = step.workspace.repo, step.workspace.scope
    gitops.refuse_conflicts(repo)
    status = gitops.status(repo, scope)
    if not status.unstaged and not status.untracked:
        step.note("stage: nothing to stage")
        return
    tidy(step, status)
    for watch in step.watches:
        watch.stages = True
    held = held_back(step)
    for warning in gitops.stage(repo, scope, leave=[finding.path for finding in held]):
        step.warn(warning)
    if held:
        step.warn(f"stage: not staged, because an agent added them: {named(held)}", HINT)
    step.note(f"stage: {plural(len(gitops.status(repo, scope).staged), 'file')} staged")


def _tidy_flows_files(step: StepContext, claim: Claim) -> None:
    """In a flow nothing is staged. Of the new files that it made, an agent judges those that no rule can, once."""
    from busdev_agentbridge import NoRuntime, calling_agent
    from busdev_runner.tasks.store import open_store

    workspace, env = step.workspace, step.workspace.env
    claim.observe(workspace.uncommitted(), ours=True)
    store, made = open_store(workspace), {path: workspace.from_repo(path) for path in claim.ours - claim.theirs}
    work = [path for path, name in made.items() if not store.kind_of(name) and not name.startswith(".bus/")]
    if not (unsettled := ignore_output(step.run, work)):
        return
    claim.observe(workspace.uncommitted(), ours=True)
    status = gitops.status(workspace.repo, workspace.scope)
    new = unsettled.intersection(status.untracked)
    # An agent that worked inline has tidied up after itself, and must not start another.
    if new <= claim.tidied or (calling_agent(env) and not claim.dispatched) or started_by_bus_dev(env):
        return
    try:
        tidy(step, status, only=sorted(new))
    except NoRuntime as error:
        step.note(f"stage: {error}, so every new file is kept")
    claim.observe(workspace.uncommitted(), ours=True)
    claim.tidied = claim.ours & new


def tidy(step: StepContext, status: gitops.Status, only: Sequence[str] | None = None) -> None:
    """Let the agent ignore stray files or delete untracked ones: any, or `only` these."""
    from busdev_runner.agents.prompting import builtin_prompt
    from busdev_runner.agents.working import run_agent

    repo, scope = step.workspace.repo, step.workspace.scope
    prefix = f"{scope}/" if scope else ""
    kinds = {"untracked": status.untracked, "changed": status.unstaged} if only is None else {"untracked": only}
    own = tuple(f":(literal){path.removeprefix(prefix)}" for path in only or ())
    deletable = CONTRACT.may_delete_untracked if only is None else own
    changes = [f"{kind}: {name}" for kind, paths in kinds.items() for name in _overview(paths, prefix)]
    prompt = builtin_prompt(step, "stage", reference=False, CHANGES="\n".join(changes))
    # Nothing is staged in a repository inside this one, so there is nothing to tidy there.
    inner = (*gitops.declared_submodules(repo), *(path for path in status.untracked if path.endswith("/")))
    fence = [f":(exclude,literal){path.removeprefix(prefix)}" for path in inner if path.startswith(prefix)]
    contract = Contract(
        may_change=(*CONTRACT.may_change, *fence), may_delete_untracked=deletable and (*deletable, *fence)
    )
    try:
        run_agent(step, prompt, contract)
    finally:
        for change in step.changes():
            if change.kind == "deleted":
                step.note(f"stage: deleted {listed([change.path])}")
    refuse_uncovered(step.run)


def _overview(paths: Sequence[str], prefix: str) -> list[str]:
    """Every name or, when they are too many (a dependency folder, say), their folders with a count each."""
    names = [path.removeprefix(prefix) for path in paths]
    counts: Counter[str] = Counter()
    for depth in (None, 3, 2, 1):
        counts = Counter(_shortened(name, depth) for name in names)
        if len(counts) <= _MOST_LISTED:
            break
    lines = [listed([name]) + (f" ({plural(count, 'file')})" if count > 1 else "") for name, count in counts.items()]
    rest = len(lines) - _MOST_LISTED
    return lines[:_MOST_LISTED] + ([f"and {rest:,} more; `git status` lists them"] if rest > 0 else [])


def _shortened(name: str, depth: int | None) -> str:
    parts = name.split("/")
    return "/".join(parts[:depth]) + "/" if depth and len(parts) > depth else name


STEP = Step(run, lambda _: CONTRACT)
