"""The one place where a contract is enforced, after the agent has ended, however it ended."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import busdev_gitops as gitops
from busdev_gitops import Breach, Contract, breach_of
from busdev_runner.errors import Cancelled, Failure
from busdev_runner.project.installing import keeping_hooks
from busdev_runner.runs.watch import Watch, ref_warnings
from busdev_runner.step import StepContext
from busdev_runner.text import listed

_MOVES = {"committed": "made a commit", "rewritten": "rewrote history", "switched": "switched branch"}


class Violation(Failure):
    """A step broke its contract."""


def enforce_controls(step: StepContext, watch: Watch, policy: str | None = None) -> Violation | None:
    """No step may change Git's hooks or settings, which our own commands obey. Call it before `watch.look`."""
    # In a worktree of ours the shared hooks are back already, from a record that no step next door can have spoilt.
    kept = watch.repo.common_dir / "hooks" if gitops.is_prepared(watch.repo) else None
    if not (changed := [each for each in gitops.changed_controls(watch.before) if each.path.parent != kept]):
        return None
    names = [os.path.relpath(control.path, watch.repo.root) for control in changed]
    if (policy := violation_policy(step, names, policy)) == "keep":
        return None
    put_back = policy == "restore"
    for number, control in enumerate(changed, 1):
        copy = step.file("patches", f".{watch.id}.{number}.{control.path.name}")
        control.write_earlier(Path(f"{copy}.before"))
        if put_back:
            if control.path.is_symlink() or control.path.is_file():
                shutil.copy2(control.path, f"{copy}.after", follow_symlinks=False)
            # The snapshot may hold a `core.hooksPath` that an install next door had set for a moment.
            with keeping_hooks(step.workspace):
                control.put_back()
    outcome = "so they were put back" if put_back else "and they are still changed"
    message = f"{step.name} may not change Git's hooks or settings, {outcome}: {listed(names)}"
    hint = f"`bus-dev runs show {step.run.id}` names the copies that were saved"
    if put_back and all(control.added or control.is_set_up for control in changed):
        step.warn(message, hint)
        return None
    return Violation(message, hint)


def enforce(step: StepContext, watch: Watch, contract: Contract, policy: str | None = None) -> Violation | None:
    """Deal with what the step did outside its contract; give the error with which it must fail, if any."""
    after, difference = watch.look()
    breach = breach_of(contract, watch.before, after, difference, exempt=watch.theirs)
    if difference.vanished_ignored:
        text = f"{step.name}: ignored files vanished, and have no copy: {listed(difference.vanished_ignored)}"
        step.warn(text, "the project's build or install makes its output, caches and packages again")
    for text, way_back in ref_warnings(difference):
        step.warn(f"during {step.name} {text}", way_back)
    for move in difference.moves:
        if move not in breach.moves and contract.commits == "warn":
            step.warn(f"{step.name}: the agent {_moved(move)}, though it was told not to")
    if not breach:
        return None

    outside = sorted({*breach.added, *breach.damaged, *breach.staged})
    policy = violation_policy(step, outside, policy)
    if step.host.interactive:
        # The question may have waited for hours: the patch must hold what is there now, and later edits are the user's.
        watch.touched()
        watch.theirs |= {file.path for file in watch.look()[1].files} - {file.path for file in difference.files}
    if policy == "keep":
        watch.theirs.update(breach.added, breach.damaged)
        return _history_error(step, breach)
    if policy == "fail":
        advice = f"nothing was put back; `bus-dev runs diff {step.run.id}` shows the changes" + breach.advice
        message = f"{step.name} changed what it may not: {listed(outside)}"
        return _history_error(step, breach) or Violation(message, advice)

    hint, lost = None, []
    if paths := [*breach.added, *breach.damaged]:
        patch = step.file("patches", ".patch")
        lost = set_aside(watch, paths, patch, breach.staged)
        if any(path.endswith(".gitignore") for path in paths):
            # The rules that were just put back may show files that the agent's own rules hid.
            shown = breach_of(contract, watch.before, *watch.look(), exempt=watch.theirs).added
            blocked, lost = lost, set_aside(watch, [path for path in shown if path not in lost], patch)
            # One of those may have stood where a folder has to come back.
            lost += _put_back(watch, blocked) if blocked else []
            breach = replace(breach, added=sorted({*breach.added, *shown}))
        hint = f"`git -C {shlex.quote(str(watch.repo.root))} apply {shlex.quote(str(patch))}` brings the changes back"
        hint += breach.advice
    try:
        # A submodule that has just come back may show more.
        if waiting := breach_of(contract, watch.before, *watch.look(), exempt=watch.theirs).staged:
            watch.touched()
            gitops.restore_index(watch.before, waiting)
    except gitops.GitError as error:
        step.warn(f"{step.name} may not stage these files, and they are still staged: {listed(breach.staged)}")
        if lesser := _failure(step, replace(breach, staged=[]), contract, hint, lost):
            step.report_error(lesser)
        return Violation(str(error), error.hint)
    if added := [path for path in breach.added if path not in lost]:
        step.warn(f"{step.name} may not add these files, so they were set aside: {listed(added)}", hint)
    return _failure(step, breach, contract, hint, lost)


def set_aside(watch: Watch, paths: list[str], patch: Path, staged: Sequence[str] = ()) -> list[str]:
    """Add the changes to the patch, then take them back. Gives the files for which that was not possible."""
    with patch.open("ab") as file:
        file.write(gitops.make_patch(watch.before, watch.look()[0], paths))
    watch.keep(patch)
    return _put_back(watch, paths, staged)


def _put_back(watch: Watch, paths: list[str], staged: Sequence[str] = ()) -> list[str]:
    try:
        # Under one journal with the files, so that after a kill the next run finishes both.
        lost = watch.restore(watch.before, paths, staged)
    except gitops.GitError:
        lost = watch.restore(watch.before, paths)  # The caller tries the index again, and reports it.
    watch.put_back.update(set(paths) - set(lost))
    return lost


def _failure(
    step: StepContext, breach: Breach, contract: Contract, hint: str | None, lost: list[str]
) -> Violation | None:
    """The gravest part of a breach that was put back fails the step; the rest is a warning."""
    found = [_history_error(step, breach)]
    if lost:
        message = f"{step.name} may not change these files, and they could not be put back: {listed(lost)}"
        found.append(Violation(message, "a file over 50 MB has no copy, and is never overwritten"))
    if damaged := [path for path in breach.damaged if path not in lost]:
        message = f"{step.name} may not change these files, so they were put back: {listed(damaged)}"
        found.append(Violation(message, hint))
    if breach.staged:
        message = f"{step.name} may not stage these files, so the index was put back: {listed(breach.staged)}"
        if contract.may_stage:
            step.warn(message)
        else:
            found.append(Violation(message, "the `stage` step stages changes"))
    errors = [error for error in found if error]
    for lesser in errors[1:]:
        step.warn(str(lesser), lesser.hint)
    return errors[0] if errors else None


def violation_policy(step: StepContext, paths: list[str], policy: str | None) -> str:
    """What to do with these changes, which may be the user's own: "restore", "keep" or "fail"."""
    if (policy := policy or step.workspace.settings.on_violation or "ask") != "ask":
        return policy
    if not paths or not step.host.can_ask:
        return "restore"
    question = f"These changed during {step.name}, outside what it may change: {listed(paths, 100)}\n"
    question += "Put them back (a patch is saved), or keep them because they are yours?"
    try:
        step.cancel.check()
        return step.ask(question, ("restore", "keep")) or "restore"
    except Cancelled:
        return "fail"  # Nobody has said whose they are.


def _history_error(step: StepContext, breach: Breach) -> Violation | None:
    if not breach.moves:
        return None
    move = breach.moves[0]
    git = f"git -C {shlex.quote(move.repository)}" if move.repository else "git"
    if move.kind == "switched" and (move.old_branch or move.old):
        back = f"{git} switch {move.old_branch}" if move.old_branch else f"{git} switch --detach {move.old}"
    else:
        back = f"{git} reset --soft {move.old}" if move.old else f"{git} update-ref -d HEAD"
    message = f"during {step.name} the agent {'; '.join(map(_moved, breach.moves))}"
    return Violation(message, f"bus-dev moves no ref; `{back}` goes back")


def _moved(move: gitops.HeadMove) -> str:
    where = f" in {move.repository}" if move.repository else ""
    return f"{_MOVES[move.kind]}{where} (HEAD was {move.old or 'unborn'})"
