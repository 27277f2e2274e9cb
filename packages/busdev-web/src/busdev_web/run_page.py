"""What the page of one run shows."""

from __future__ import annotations

from typing import Any, NamedTuple

from busdev_driver.reports import failure_data
from busdev_runner import UsageError, Workspace
from busdev_runner.ledger import Spend, event_log
from busdev_runner.tasks import open_store
from busdev_web.actions import actions_of
from busdev_web.comparing import ChangedFile, Comparison, comparisons_of
from busdev_web.output import piece_before
from busdev_web.patches import PAGE_ROWS, Patch, page_of
from busdev_web.site import Site
from busdev_workflows.changes import Done, View, refresh, view_of
from busdev_workflows.flows import stored_flow

_FILES_A_PAGE, _STATES = 50, 60
# The first few small files come with the page, and the browser asks for each other when it comes into view.
_FIRST_FILES, _FIRST_BYTES = 3, 64 * 1024
_LARGEST_FILE = 1024 * 1024


class Shown(NamedTuple):
    file: ChangedFile
    patch: Patch | None = None

    @property
    def too_large(self) -> bool:
        return self.file.size > _LARGEST_FILE


def run_page(site: Site, run: int, *, action: str, source: int, first_file: int, before: int | None) -> dict[str, Any]:
    workspace, ledger = site.workspace(), site.ledger
    actions = actions_of(site, run)  # Read first: one that has ended has left its mark on all that follows.
    refresh(workspace)
    view = view_of(ledger, ledger.run(run))
    comparisons = comparisons_of(workspace, view)
    states = ledger.states(run)
    ending = view.change.state if view.change else None
    comparison = comparisons[min(source, len(comparisons) - 1)] if comparisons else None
    visited = [state for state in states if state.outcome != "skipped"] or ledger.steps(run)
    # One that still takes an answer gives its reason beside the buttons.
    is_given_up = not view.answers and view.status != "rejected" and view.run.state in ("failed", "killed")
    return {
        "view": view,
        "failure": failure_data(view) if is_given_up else None,
        "stamp": view.stamp,
        "successor": isinstance(ending, Done) and ending.successor,
        "pending": next((one for one in actions if one.pending), None),
        "outcome": next((one for one in actions if one.name == action and not one.pending), None),
        "states": visited[-_STATES:],
        "earlier_states": len(visited[:-_STATES]),
        "spend": Spend.of(ledger.attempts(run)),
        "commits": view.commits,
        "output": piece_before(ledger.run_folder(run) / event_log.FILE, before),
        "following": before is None,
        "comparisons": comparisons,
        "comparison": comparison,
        "source": source,
        **_words(site, view),
        **(_files(workspace, comparison, first_file) if comparison else {"files": []}),
    }


def file_page(site: Site, run: int, key: str, *, source: int, start: int) -> dict[str, Any]:
    workspace = site.workspace()
    view = view_of(site.ledger, site.ledger.run(run))
    for comparison in comparisons_of(workspace, view)[source : source + 1]:
        for file in comparison.measured([file for file in comparison.files() if file.key == key]):
            patch = None if Shown(file).too_large else page_of(comparison.patch(file), file.path, start)
            return {"view": view, "comparison": comparison, "source": source, "shown": Shown(file, patch)}
    raise UsageError(f"that file is not among the changes of run {run}", "the run may have moved on: reload its page")


def _words(site: Site, view: View) -> dict[str, str]:
    """What the agent, the proofs and the reviewer said: as delivered or, before that, so far."""
    if (work := view.work) and view.status not in ("running", "waiting"):
        return {
            "summary": work.summary,
            "evidence": work.evidence,
            "why": work.evidence_summary,
            "findings": work.findings,
        }
    flow = stored_flow(site.ledger, view.flow.key) if view.flow else None
    values = flow.point.vars if flow else {}
    said = {key: values.get(key, "") for key in ("evidence", "why", "findings")}
    return {"summary": flow.said if flow else "", **said}


def _files(workspace: Workspace, comparison: Comparison, first: int) -> dict[str, Any]:
    """The code comes before the task files, which only record it."""
    records = tuple(f"{workspace.in_repo(folder)}/" for folder in open_store(workspace).folders.values())
    files, shown, rows = sorted(comparison.files(), key=lambda file: file.path.startswith(records)), [], PAGE_ROWS
    for number, file in enumerate(comparison.measured(files[first : first + _FILES_A_PAGE])):
        patch = None
        if number < _FIRST_FILES and rows > 0 and file.size <= _FIRST_BYTES:
            patch = page_of(comparison.patch(file), file.path, limit=rows)
            rows = 0 if patch.left else rows - len(patch.rows)
        shown.append(Shown(file, patch))
    return {"files": shown, "file_count": len(files), "first_file": first, "files_a_page": _FILES_A_PAGE}
