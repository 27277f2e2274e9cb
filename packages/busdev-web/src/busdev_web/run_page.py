"""What the page of one run shows."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from busdev_gitops import GitError
from busdev_runner import UsageError, Workspace
from busdev_runner.ledger import Spend, event_log
from busdev_runner.review import Finding
from busdev_runner.tasks import open_store
from busdev_web.actions import actions_of
from busdev_web.comparing import ChangedFile, Comparison
from busdev_web.output import piece_before
from busdev_web.patches import PAGE_ROWS, Patch, page_of
from busdev_web.site import Site
from busdev_workflows import inspecting
from busdev_workflows.changes import refresh, stack_of, view_of

_FILES_A_PAGE = 50
_STATES = 60
# The first few small files come with the page, and the browser asks for each other when it comes into view.
_FIRST_FILES = 3
_FIRST_BYTES = 64 * 1024
_LARGEST_FILE = 1024 * 1024
Placed = dict[str, list[Finding]]


class Shown(NamedTuple):
    file: ChangedFile
    patch: Patch | None
    findings: Sequence[Finding]

    @property
    def too_large(self) -> bool:
        return self.file.size > _LARGEST_FILE


def run_page(site: Site, run: int, *, action: str, source: str, first_file: int, before: int | None) -> dict[str, Any]:
    workspace = site.workspace()
    ledger = site.ledger
    actions = actions_of(site, run)  # Read first: one that has ended has left its mark on all that follows.
    refresh(workspace, run)
    view = view_of(ledger, ledger.run(run))
    choices = inspecting.choices_of(workspace, view)
    choice = _chosen(choices, source)
    overview = inspecting.overview_of(view, choices, choice)
    states = [state for state in ledger.states(run) if state.outcome != "skipped"] or ledger.steps(run)
    files: dict[str, Any] = {"files": []}
    if choice:
        findings = inspecting.placed_findings(workspace.repo, view, overview, choice)
        # A file in the user's checkout may go while it is read.
        with suppress(GitError):
            files = _files(workspace, _comparison(workspace, choice), findings, first_file)
    return {
        "view": view,
        "below": [view_of(ledger, ledger.run(other)) for other in stack_of(view) if other != run],
        "overview": overview,
        "history": inspecting.history_of(view),
        "patches": inspecting.patches_of(view),
        "documents": inspecting.under_review(workspace, view),
        "is_our_module": view.run.root == str(workspace.root),
        "pending": next((one for one in actions if one.pending), None),
        "outcome": next((one for one in actions if one.name == action and not one.pending), None),
        "states": states[-_STATES:],
        "earlier_states": len(states[:-_STATES]),
        "spend": Spend.of(ledger.attempts(run)),
        "output": piece_before(ledger.run_folder(run) / event_log.FILE, before),
        "following": before is None,
        "choices": choices,
        "choice": choice,
        **files,
    }


def file_page(site: Site, run: int, key: str, *, source: str, start: int) -> dict[str, Any]:
    workspace = site.workspace()
    view = view_of(site.ledger, site.ledger.run(run))
    choices = inspecting.choices_of(workspace, view)
    if (choice := _chosen(choices, source)) and source in ("", choice.name):
        comparison = _comparison(workspace, choice)
        overview = inspecting.overview_of(view, choices, choice)
        findings = inspecting.placed_findings(workspace.repo, view, overview, choice)
        for file in comparison.measured([file for file in comparison.files() if file.key == key]):
            shown = Shown(file, None, findings.get(file.path, ()))
            if not shown.too_large:
                shown = shown._replace(patch=page_of(comparison.patch(file), file.path, start))
            return {"view": view, "comparison": comparison, "choice": choice, "shown": shown}
    raise UsageError(f"that file is not among the changes of run {run}", "the run may have moved on: reload its page")


def _chosen(choices: list[inspecting.Choice], name: str) -> inspecting.Choice | None:
    return next((choice for choice in choices if choice.name == name), choices[0] if choices else None)


def _comparison(workspace: Workspace, choice: inspecting.Choice) -> Comparison:
    return Comparison(workspace.repo, choice.difference.before, choice.difference.after)


def _files(workspace: Workspace, comparison: Comparison, findings: Placed, first: int) -> dict[str, Any]:
    """The code comes before the task files, which only record it."""
    records = tuple(f"{workspace.in_repo(folder)}/" for folder in open_store(workspace).folders.values())
    files = sorted(comparison.files(), key=lambda file: file.path.startswith(records))
    shown = []
    rows = PAGE_ROWS
    for number, file in enumerate(comparison.measured(files[first : first + _FILES_A_PAGE])):
        patch = None
        if number < _FIRST_FILES and rows > 0 and file.size <= _FIRST_BYTES:
            patch = page_of(comparison.patch(file), file.path, limit=rows)
            rows = 0 if patch.left else rows - len(patch.rows)
        shown.append(Shown(file, patch, findings.get(file.path, ())))
    return {
        "comparison": comparison,
        "files": shown,
        "file_count": len(files),
        "first_file": first,
        "files_a_page": _FILES_A_PAGE,
    }
