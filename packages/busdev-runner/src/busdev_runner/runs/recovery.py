"""Cleans up after a bus-dev that was killed outright, or that could not look at the tree after a step."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner.errors import Failure
from busdev_runner.events import Detail, Warned
from busdev_runner.host import Host
from busdev_runner.ignored.records import ignored_paths, record_uncovered
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.records import ChangeRow, RunRow
from busdev_runner.runs.watch import Watch, ref_warnings, staged_paths
from busdev_runner.text import listed

# The kind of fact that marks a change as recorded late, when the user may have added to it.
LATE = "late"
_DRAFTS = f":(glob)**/.*.{'[0-9a-f]' * 8}.tmp"


def revive_records(host: Host, ledger: Ledger) -> None:
    """If an agent deleted the folder of records, put back what can be, and say what cannot."""
    if ledger.spare.revive_files():
        text = f"{ledger.folder} was deleted during a step; the ledger, the snapshots and set-aside patches are back"
        host.on_event(Warned(text, "the prompts, output and diffs of earlier steps are gone; `undo` works as before"))


def recover(host: Host, env: Mapping[str, str], ledger: Ledger, tree: Path) -> None:
    """End what killed runs left running in `tree`, finish their work on it, and record what they left changed."""
    repo = gitops.locate(tree, env, "off")
    for run in ledger.runs(status="running", tree=tree):
        if run.state != "killed":
            continue
        from busdev_agentbridge import ProcessRef

        now = host.clock.now().timestamp()
        for step in ledger.steps(run.id):
            if step.outcome is None:
                if step.pid and step.pid_started:
                    ProcessRef(step.pid, step.pid_started).end()
                ledger.update("steps", step.id, outcome="killed", ended_at=now)
        for state in (one for one in ledger.states(run.id) if one.outcome is None):
            ledger.update("states", state.id, outcome="killed", ended_at=now)
        if repo:
            _remove_litter(run, repo)
        ledger.update("runs", run.id, status="killed", ended_at=now, bytes=1)
    revive_records(host, ledger)
    for done in gitops.finish_interrupted(repo) if repo else ():
        host.on_event(Warned(done))
    for number in sorted({change.run for change in ledger.unclosed(tree) if _close(host, env, ledger, change)}):
        run = ledger.run(number)
        changes = ledger.changes(run.id)
        if any(change.paths or staged_paths(ledger, change) or ignored_paths(ledger, change) for change in changes):
            hint = f"`bus-dev runs diff {run.id}` shows them; `bus-dev undo {run.id} --force` takes them back"
            how = "was killed" if run.status == "killed" else "was cut off"
            host.on_event(Warned(f"run {run.id} ({run.command}) {how}, and left changes", hint))


def _remove_litter(run: RunRow, repo: gitops.Repository) -> None:
    """A killed run's temporary folders, and the drafts of files that it was writing."""
    import psutil

    if not psutil.pid_exists(run.pid):
        for folder in Path(repo.env.get("TMPDIR") or tempfile.gettempdir()).glob(f"bus-dev-{run.pid}-*"):
            gitops.remove_temporary(folder)
    drafts = repo.git("ls-files", "-z", "--others", "--exclude-standard", "--", _DRAFTS, check=False)
    for draft in (repo.root / os.fsdecode(name) for name in drafts.split(b"\0")[:-1]):
        if draft.lstat().st_mtime >= run.started_at - 1:
            draft.unlink()


def _close(host: Host, env: Mapping[str, str], ledger: Ledger, change: ChangeRow) -> bool:
    try:
        repo = gitops.discover(Path(change.tree), env, "off")
        watch = Watch.resume(ledger, repo, change) if repo else None
    except gitops.GitError as error:
        host.on_event(Detail(f"run {change.run} left no snapshot of {change.tree}: {error}"))
        watch = None
    if watch is None:
        # It was killed while it saved the first snapshot, before any agent ran, or the tree is gone.
        ledger.update("changes", change.id, files="[]")
        ledger.spare.release(change.id)
        return False
    ledger.remember(LATE, str(change.id), True)
    try:
        with closing(watch):
            difference = watch.look()[1]
            for text, hint in ref_warnings(difference):
                host.on_event(Warned(f"since run {change.run} began, {text}", hint))
            if difference.uncovered:
                record_uncovered(ledger, watch.repo.root, difference.uncovered)
                text = f"Git stopped ignoring these files: {listed(difference.uncovered)}"
                host.on_event(Warned(f"since run {change.run} began, {text}"))
            watch.note_secrets()
    except (Failure, gitops.GitError, OSError) as error:
        host.on_event(Warned(str(error), getattr(error, "hint", None)))  # The next run tries again.
        return False
    if paths := [one.path for one in watch.ignored_changes]:
        host.on_event(Warned(f"since run {change.run} began, ignored files were changed or deleted: {listed(paths)}"))
    return True
