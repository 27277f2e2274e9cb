"""`do`: one sentence to a verified branch."""

from __future__ import annotations

import time
from collections.abc import Sequence

from msgspec.structs import replace

from busdev_runner import Failure, StepResult, UsageError, Workspace, one_line, read_input
from busdev_runner.agents import Attachment, keep_attachments
from busdev_runner.checks import guessed_scripts
from busdev_runner.ledger import Ledger
from busdev_runner.runs import begin_run
from busdev_workflows.building.background import hand_over
from busdev_workflows.building.beginning import begin, parent_of
from busdev_workflows.building.begun_work import commit_begun_work, warn_of_left_out
from busdev_workflows.building.running import is_part, start
from busdev_workflows.changes import store
from busdev_workflows.changes.branches import base_branch, require_free_name, tip_of
from busdev_workflows.changes.model import Change, Request, Stopped
from busdev_workflows.changes.observe import refresh
from busdev_workflows.changes.outcome import outcome_data, outcome_of
from busdev_workflows.changes.view import view_of
from busdev_workflows.flow_call import FlowFlags
from busdev_workflows.flows.library import read_flow
from busdev_workflows.flows.preflight import prepared
from busdev_workflows.hints import command, refuse_agents
from busdev_workflows.tasks.issue_text import issue_text, title_of

TEXT_LIMIT = 32_000
_TAGS = ("refactor", "tests")


def do(
    workspace: Workspace,
    text: str,
    *,
    tags: Sequence[str] = (),
    accept: bool = False,
    on: int | None = None,
    branch: str | None = None,
    with_changes: bool = False,
    attach: Sequence[Attachment] = (),
    detach: Sequence[str] = (),
) -> StepResult:
    """Build, check and review a change in a worktree, and leave it on a branch; with `accept`, land it.

    `on` is a run whose waiting branch it builds on, and `branch` the name of its own.
    `with_changes`, the uncommitted work is its first commit. Every agent of the run can read what is in `attach`.
    `detach` is a command that, with the run's id added, continues it. With one, this returns once that has begun.
    """
    text = required_text(text, "the text")
    refuse_agents(workspace, "start other agents")
    refresh(workspace)
    if branch is not None:
        require_free_name(workspace, branch)
    request = _request(workspace, text, one_line(title_of(text), 72), tags)
    workspace, request = _checked(workspace, replace(request, accept=accept, on=on, branch=branch or ""))
    attached = {attachment.source for attachment in attach if attachment.source}
    if with_changes:
        parent = parent_of(workspace, request)
        footing = parent.branch if parent else base_branch(workspace)
        request = replace(request, handed=commit_begun_work(workspace, request.title, footing, attached))
    else:
        warn_of_left_out(workspace, "" if is_part(workspace) else text, attached)
    return _start(workspace, request, attach, detach)


def change_on_branch(workspace: Workspace, earlier: Change, text: str, attach: Sequence[Attachment] = ()) -> StepResult:
    """A further commit on a delivered branch, as a run of its own."""
    assert earlier.work
    request = _request(workspace, text, earlier.work.title, ())
    workspace, request = _checked(workspace, replace(request, branch=earlier.branch))
    warn_of_left_out(workspace)
    return _start(workspace, request, attach, ())


def wanted(workspace: Workspace, words: Sequence[str], from_file: str | None, issue: str | None) -> str:
    """The text of a change, from its one source."""
    if sum((bool(words), from_file is not None, issue is not None)) != 1:
        raise UsageError(
            "`do` takes one of a text, --from-file and --issue", 'for example `bus-dev do "Add a --dry-run flag"`'
        )
    if issue is not None:
        return issue_text(workspace, issue)
    path = "-" if list(words) == ["-"] else from_file
    return " ".join(words) if path is None else read_input(workspace.host, workspace.cwd, path)


def required_text(text: str, what: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    if not text:
        raise UsageError(f"{what} is empty", "say it in a sentence")
    if len(text.encode(errors="replace")) > TEXT_LIMIT:
        raise UsageError(
            f"{what} is over the limit of {TEXT_LIMIT:,} bytes", "commit long text as a file, and name that"
        )
    if "\0" in text:
        raise UsageError(f"{what} has a NUL character", "give text, not a binary file")
    return text.encode(errors="replace").decode()


def _request(workspace: Workspace, text: str, title: str, tags: Sequence[str]) -> Request:
    # The reviewer writes the commit's message, and may not.
    values = {"goal": text} | ({"message": title} if "message" in read_flow(workspace, "do").vars else {})
    if unknown := [tag for tag in tags if tag not in _TAGS]:
        raise UsageError(f'"{unknown[0]}" is not a tag of a change', f"use {' or '.join(_TAGS)}")
    if tags:
        values["tags"] = ",".join(tags)
    return Request(
        "do", values, FlowFlags(worktree=True), title, deliver="branch", adopt=True, guessed=guessed_scripts(workspace)
    )


def _checked(workspace: Workspace, request: Request) -> tuple[Workspace, Request]:
    if not workspace.repo.has_identity():
        raise Failure("git does not know who commits", "set user.name and user.email with `git config`")
    workspace, request = prepared(workspace, request)
    if parent_of(workspace, request) is None and tip_of(workspace, base_branch(workspace)) is None:
        raise Failure("this repository has no commit to start from", "make a first commit")
    return workspace, request


def _start(workspace: Workspace, request: Request, attach: Sequence[Attachment], detach: Sequence[str]) -> StepResult:
    title = f"do {request.title}"
    if detach:
        return _detached(workspace, title, request, attach, detach)
    result = start(workspace, title, request, attach)
    if is_part(workspace) or not isinstance(result.data, dict):
        return result
    run = result.data["run"]
    ledger = Ledger.of(workspace.repo)
    result = outcome_of(workspace, run, result)
    # A script that asked for a landing must not go on as if there had been one.
    if request.accept and result.ok and view_of(ledger, ledger.run(run)).status == "delivered":
        return StepResult("paused", text=result.text, data=result.data)
    return result


def _detached(
    workspace: Workspace, title: str, request: Request, attach: Sequence[Attachment], program: Sequence[str]
) -> StepResult:
    ledger = Ledger.of(workspace.repo)
    place = {"module": workspace.name, "root": workspace.root, "tree": workspace.repo.root}
    run = begin_run(ledger, workspace.now(), title, place, None)
    keep_attachments(ledger.run_folder(run), attach)
    change = begin(workspace, ledger, str(run), request, store.this_process(hands_over=True), apart=True)
    log = ledger.run_folder(run) / "background.log"
    hand_over(workspace, change, program, log)
    while (change := store.get(ledger, run)).worker and change.worker.hands_over:
        workspace.cancel.check()
        time.sleep(0.02)
    if change.state == Stopped("killed"):
        raise Failure(f"run {run} could not be started", f"{log} says why")
    follow = f"`{command(workspace, 'logs', run, '-f')}` follows it"
    data = outcome_data(view_of(ledger, ledger.run(run)))
    return StepResult(text=f"run {run} works on {change.branch}; {follow}", data=data)
