"""All that a person needs to review a run, with the evidence of the very files that `accept` would land."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import busdev_gitops as gitops
from busdev_runner import Workspace
from busdev_runner.ledger import kept_output
from busdev_runner.review import Finding
from busdev_workflows.changes import events, model, store
from busdev_workflows.changes.model import Change, Work
from busdev_workflows.changes.view import View
from busdev_workflows.inspecting.difference import Difference, difference_of, in_worktree, remarks_on

_LABELS = {"branch": "What Accept lands", "landed": "What landed", "dropped": "What was dropped"}
_RECENT_SUCCESSIONS = 50


class Choice(NamedTuple):
    """One of the diffs that a run has."""

    name: str
    label: str
    difference: Difference


class Overview(NamedTuple):
    # The record of the work, if the diff is of exactly that work.
    work: Work | None
    summary: str
    remarks: list[str]
    findings: tuple[Finding, ...]
    # Each failed check's report by its command, and what each test said by its id.
    failing: dict[str, str]
    known: dict[str, str]
    proving: dict[str, str]


def choices_of(workspace: Workspace, view: View) -> list[Choice]:
    """The first is what `accept` would land or, while an agent works, what that has done so far."""
    choices: list[Choice] = []
    # A worktree may be removed at any moment. What was found before that is kept.
    with suppress(gitops.GitError, OSError):
        choices.extend(_choices(workspace, view, view.change) if view.change else ())
    if view.state == "building":
        choices.sort(key=lambda choice: choice.difference.source != "worktree")
    return choices


def _choices(workspace: Workspace, view: View, change: Change) -> Iterator[Choice]:
    main = difference_of(workspace, view)
    if main:
        yield Choice("main", _LABELS.get(main.source, "In its worktree"), main)
    if main and main.source == "branch":
        if news := _news(workspace.repo, view, change):
            yield news
        if unfinished := in_worktree(workspace, change):
            yield Choice("unfinished", f"With the unfinished {'repair' if change.repair else 'revision'}", unfinished)
    for part in store.of_run(view.ledger, change.id):
        if part.key != change.key and (found := in_worktree(workspace, part)):
            yield Choice(part.key, f"In {part.work_branch}", found)
    is_in_place = not (change.work_branch or change.has_ended) and view.run.tree == str(workspace.repo.root)
    if is_in_place and (head := workspace.repo.head()):
        yield Choice("checkout", "All that is uncommitted in your checkout", Difference("checkout", head, ""))


def _news(repo: gitops.Repository, view: View, change: Change) -> Choice | None:
    """What is new since the branch was last delivered, less what it has taken in from its base."""
    work = change.work
    assert work
    if work.before_repair and repo.commit_id(work.before_repair):
        return Choice("new", "The repair alone", Difference("branch", work.before_repair, work.tip))
    earlier = next((one for one in reversed(_deliveries(view, change)) if one.tip != work.tip), None)
    if earlier is None or not repo.commit_id(earlier.tip):
        return None
    seen = earlier.tip
    if earlier.start != work.start:
        try:
            seen = gitops.merged_tree(repo, earlier.start, earlier.tip, work.start)
        except gitops.ConflictError:
            return None
    return Choice("new", "Only what is new", Difference("branch", seen, work.tip))


def _deliveries(view: View, change: Change) -> list[Work]:
    """The oldest first. A branch of tasks is revised by a run of its own."""
    done = store.in_state(view.ledger, "done", _RECENT_SUCCESSIONS) if change.request.branch else []
    before = [one.work for one in done if one.work and one.state == model.Done(change.id)]
    history = store.events_of(view.ledger, change.key)
    return [*before, *(event.work for _, event in history if isinstance(event, events.Built))]


def overview_of(view: View, choices: list[Choice], chosen: Choice | None) -> Overview:
    """What goes with the `chosen` diff. One that shows only what is new is a part of the first."""
    shown = (choices[0] if chosen.name == "new" else chosen).difference if chosen else None
    work = view.work if shown and shown.has_evidence else None
    folder = view.ledger.run_folder(view.run.id)
    known, proving = (kept_output(folder, kind) for kind in ("known", "proving"))
    remarks = remarks_on(view, shown) if shown else []
    if work and work.evidence_is_stale:
        remarks.append("the branch has changed since it was checked, so `accept` works its evidence out again")
    if work and shown and shown.source == "branch" and shown.before != work.start:
        remarks.append("its base has moved since it was checked, so `accept` runs the checks again")
    return Overview(
        work,
        work.summary if work else (view.flow and view.flow.said) or "",
        remarks,
        view.delivered_findings if work else view.findings,
        _failing(view, work),
        {test: known.get(test, "") for test in work.known_failures} if work else known,
        {test: proving.get(test, "") for test in work.proving_tests} if work else {},
    )


def _failing(view: View, shown: Work | None) -> dict[str, str]:
    """What failed in a revision does not go with the work that was delivered before it."""
    if refusal := view.refusal:
        return {"at landing": refusal.output} if refusal.output else {}
    if shown or view.state in ("ready", "queued", "landed", "reverted"):
        return {}
    return kept_output(view.ledger.run_folder(view.run.id), "failing")


def placed_findings(repo: gitops.Repository, view: View, overview: Overview, shown: Choice) -> dict[str, list[Finding]]:
    """By path from the repository's root, those whose files are still as the reviewer saw them."""
    # A fix has moved the lines of one that is fixed, and an agent at work may have moved any.
    findings = [finding for finding in overview.findings if finding.file and finding.state != "fixed"]
    work = overview.work
    if not (findings and view.change) or view.state == "building" or (work and work.evidence_is_stale):
        return {}
    moved = set(Difference("branch", work.tip, shown.difference.after).files(repo)) if work else set()
    placed: dict[str, list[Finding]] = {}
    for finding in findings:
        if (path := f"{view.change.module}/{finding.file}".lstrip("/")) not in moved:
            placed.setdefault(path, []).append(finding)
    return placed
