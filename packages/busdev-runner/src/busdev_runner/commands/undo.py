"""Returns the files that a run's agent steps changed to how they were."""

import glob
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

import busdev_gitops as gitops
from busdev_runner.checks.after_agents import HARMLESS
from busdev_runner.declaration import command, run_number, switch
from busdev_runner.errors import Failure
from busdev_runner.ignored.records import ignored_paths
from busdev_runner.ignored.undoing import paths_to_undo, undo_ignored
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.records import ChangeRow, RunRow
from busdev_runner.result import StepResult
from busdev_runner.runs.locking import locked
from busdev_runner.runs.recovery import LATE
from busdev_runner.runs.watch import Watch, saved_snapshot, staged_paths
from busdev_runner.step import StepContext, open_step
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace


@dataclass
class Undone:
    restored: list[str]
    # Those of them that the run had added.
    removed: list[str]
    # Left alone: changed again after the run.
    edited: list[str]
    # Too large to have a copy, or with something else in their place.
    lost: list[str]


def last_changing_run(ledger: Ledger, workspace: Workspace) -> RunRow:
    """The newest run that changed a file of this module, or that is over and may have."""
    for run in ledger.runs(root=workspace.root):
        # After an undo that left files alone or was cut short, `undo` means the same run, not that undo.
        if run.command.split()[:1] == ["undo"] and run.status != "ok":
            continue
        for change in ledger.changes(run.id):
            if ledger.fact(HARMLESS, str(change.id)):
                continue
            if _has_changes(ledger, change) or (change.files is None and run.state != "running"):
                return run
    raise Failure("no run has changed a file here", "`bus-dev runs` lists the runs")


def _paths(ledger: Ledger, change: ChangeRow) -> set[str]:
    return {*change.paths, *staged_paths(ledger, change)}


def _has_changes(ledger: Ledger, change: ChangeRow) -> bool:
    return bool(_paths(ledger, change) or ignored_paths(ledger, change))


@command("undo", "bus-dev undo", "bus-dev undo 12 --force")
def undo(
    workspace: Workspace,
    run_id: Annotated[int | None, run_number("Default: the latest that changed a file.", "[ID]")] = None,
    *,
    force: Annotated[bool, switch("Also files edited since, and those of a killed run.")] = False,
    only_ignored: Annotated[bool, switch("Only the files that Git ignores, such as .env.", "--ignored")] = False,
) -> StepResult:
    """Return the files that a run's agent steps changed to how they were. Commits stay. Undo can be undone."""
    named = Ledger.of(workspace.repo).run(run_id) if run_id else None
    with workspace.run(f"undo {run_id or ''}".strip(), read_settings=False) as run:
        result = StepResult()
        try:
            with open_step(run, "undo") as step:
                target = named or last_changing_run(run.ledger, workspace)
                run.note(f"undo: run {target.id} ({target.command})")
                undone = _undo(step, target, force=force, only_ignored=only_ignored)
                result = _result(target.id, undone)
                _require_all(step, target.id, undone, " --ignored" if only_ignored else "")
        except Failure as error:
            result = replace(StepResult.of_error(error), text=result.text, data=result.data)
        run.results.append(result)
    return result


def _result(run: int, undone: Undone) -> StepResult:
    removed = set(undone.removed)
    lines = [f"{'removed' if path in removed else 'restored'} {listed([path])}" for path in undone.restored]
    return StepResult(
        text="\n".join(lines or [f"nothing of run {run} was restored"]), data={"run": run, **asdict(undone)}
    )


def _require_all(step: StepContext, run: int, undone: Undone, flags: str) -> None:
    if undone.lost:
        message = f"over 50 MB, pruned, or with other files in their place, so not restored: {listed(undone.lost)}"
        if not undone.edited:
            raise Failure(message, f"if files are in the way, move them and run `bus-dev undo {run}{flags}`")
        step.warn(message)
    if undone.edited:
        message = f"edited since run {run}, so left alone: {listed(undone.edited, 100)}"
        raise Failure(message, f"`bus-dev undo {run}{flags} --force` overwrites them, and can be undone too")


def _undo(step: StepContext, target: RunRow, *, force: bool, only_ignored: bool) -> Undone:
    """`force` also takes back files that were edited since, and those of a killed run."""
    ledger = step.run.ledger
    gitops.repair_worktrees(step.workspace.repo)
    if any(change.files is None for change in ledger.changes(target.id)):
        raise Failure(f"the last changes of run {target.id} are not recorded yet", "let it end, or fix the repository")
    changes = [change for change in ledger.changes(target.id) if _has_changes(ledger, change)]
    seen_by_git = [] if only_ignored else [change for change in changes if _paths(ledger, change)]
    if seen_by_git and not (ledger.run_folder(target.id) / "snapshots").exists():
        hint = "only recent runs can be undone"
        if any(ignored_paths(ledger, change) for change in changes):
            hint += f"; `bus-dev undo {target.id} --ignored` still brings back the ignored files"
        raise Failure(f"the snapshots of run {target.id} were pruned", hint)
    late = ledger.facts(LATE)
    doubted = {path for one in changes if str(one.id) in late for path in ignored_paths(ledger, one)}
    unsure = sorted(doubted.union(*(_paths(ledger, one) for one in seen_by_git if str(one.id) in late)))
    if unsure and not force:
        message = f"run {target.id} was cut off, so these changes may be yours or its agent's: {listed(unsure, 100)}"
        flags = " --ignored" if only_ignored else ""
        raise Failure(message, f"`bus-dev undo {target.id}{flags} --force` takes them all back")
    result = Undone([], [], [], [])
    for tree in dict.fromkeys(change.tree for change in changes):
        repo = gitops.discover(Path(tree), step.workspace.env, "off") if Path(tree).is_dir() else None
        if repo is None:
            hint = f"`bus-dev reject {target.id}` drops its branch, or reverts what it has landed"
            raise Failure(f"run {target.id} worked in {tree}, which is gone", hint)
        with ExitStack() as stack:
            if repo.root != step.workspace.repo.root:
                stack.enter_context(locked(step.host, step.workspace.env, repo, "undo"))
            here = [change for change in changes if change.tree == tree]
            _undo_tree(step, repo, here, [change for change in here if change in seen_by_git], force, result)
    return result


def _undo_tree(
    step: StepContext,
    repo: gitops.Repository,
    changes: list[ChangeRow],
    seen_by_git: list[ChangeRow],
    force: bool,
    into: Undone,
) -> None:
    """Take back the ignored files of all the `changes`, and the other files of those that are `seen_by_git`."""
    ledger = step.run.ledger
    scopes = {change.scope for change in changes}
    scope = scopes.pop() if len(scopes) == 1 else ""
    # The files are named, since a rule may have come to ignore them.
    named = [glob.escape(path) for change in seen_by_git for path in change.paths]
    ignored = paths_to_undo(ledger, changes)
    with closing(Watch.begin(ledger, step.run.id, step.id, repo, scope, named, only_ignored=ignored)) as watch:
        _undo_files(ledger, watch, seen_by_git, force, into)
        undone = undo_ignored(ledger, watch.ignored, changes, ignored, force=force)
        watch.touched()
    into.restored = sorted({*into.restored, *undone.restored})
    into.edited = sorted({*into.edited, *undone.edited})
    into.lost = sorted({*into.lost, *undone.lost})
    for remark in watch.remarks:
        step.warn(remark.text, remark.hint)
    if undone.in_use:
        hint = f"to bring them back too, stop that program and run `bus-dev undo {changes[0].run} --ignored --force`"
        step.warn(f"another program is writing these ignored files, so they stay: {listed(undone.in_use)}", hint)


def _undo_files(ledger: Ledger, watch: Watch, changes: list[ChangeRow], force: bool, into: Undone) -> None:
    repo = watch.repo
    first = {path: change for change in reversed(changes) for path in change.paths}
    last = {path: change for change in changes for path in change.paths}
    recorded = {change: _paths(ledger, change) for change in changes}
    first_entry = {path: change for change in reversed(changes) for path in recorded[change]}
    last_entry = {path: change for change in changes for path in recorded[change]}
    edited: set[str] = set()
    restaged: set[str] = set()
    for change in () if force else changes:
        later = gitops.compare(saved_snapshot(ledger, repo, change, "after"), watch.before)
        edited.update(file.path for file in later.files if last.get(file.path) == change)
        restaged.update(path for path in later.staged if last_entry.get(path) == change)
    for change in reversed(changes):
        before = saved_snapshot(ledger, repo, change, "before")
        since = gitops.compare(before, watch.before)
        pending = {file.path for file in since.files if first.get(file.path) == change}
        refused = pending & edited
        # Left staged, the undone changes would go into the next commit. After a commit, the index follows that.
        differing = since.lost_staged if since.moves else since.staged
        entries = {path for path in differing if first_entry.get(path) == change} - refused
        kept = entries & restaged - pending
        lost = watch.restore(before, pending - refused, entries - kept)
        restored = (pending - refused | entries - kept) - set(lost)
        into.restored = sorted({*into.restored, *restored})
        into.removed += [file.path for file in since.files if file.kind == "added" and file.path in restored]
        into.edited = sorted({*into.edited, *refused, *kept.intersection(since.lost_staged)})
        into.lost = sorted({*into.lost, *lost})
