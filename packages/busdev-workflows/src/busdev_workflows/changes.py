"""`do`: one sentence to a verified branch."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Sequence

from busdev_runner.errors import Failure, UsageError
from busdev_runner.files import read_input
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.marks import LOCKS
from busdev_runner.recording import begin_run
from busdev_runner.result import StepResult
from busdev_runner.text import one_line
from busdev_runner.workspace import MODULE_ROOT, Workspace
from busdev_workflows.branches import base_branch, choose_branches, tip_of, warn_of_unseen
from busdev_workflows.deliveries import Delivery
from busdev_workflows.flow_call import FlowCall, FlowFlags
from busdev_workflows.hints import command
from busdev_workflows.issue_text import issue_text, title_of
from busdev_workflows.launch import start
from busdev_workflows.launches import Launch
from busdev_workflows.library import read_flow
from busdev_workflows.outcome import outcome_data, outcome_of
from busdev_workflows.preflight import prepared
from busdev_workflows.stopping import refuse_agents

TEXT_LIMIT = 32_000
_TAGS = ("refactor", "tests")


def do(
    workspace: Workspace,
    text: str,
    *,
    tags: Sequence[str] = (),
    accept: bool = False,
    detach: Sequence[str] = (),
    caller: FlowCall | None = None,
) -> StepResult:
    """Build, check and review a change in a worktree, and leave it on a branch; with `accept`, land it.

    `detach` is a command that, with the run's id added, continues it. With one, this returns once that has begun.
    """
    text = required_text(text, "the text")
    refuse_agents(workspace, "start other agents")
    launch = _launch(workspace, text, one_line(title_of(text), 72), tags)
    launch.accept = accept
    return _start(workspace, launch, detach, caller)


def change_on_branch(workspace: Workspace, delivery: Delivery, text: str, caller: FlowCall | None) -> StepResult:
    """A further commit on a delivered branch, as a run of its own."""
    launch = _launch(workspace, text, delivery.title, ())
    launch.target, launch.onto = delivery.branch, delivery.onto
    return _start(workspace, launch, (), caller)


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


def _launch(workspace: Workspace, text: str, title: str, tags: Sequence[str]) -> Launch:
    # The reviewer writes the commit's message, and may not.
    values = {"goal": text} | ({"message": title} if "message" in read_flow(workspace, "do").vars else {})
    if unknown := [tag for tag in tags if tag not in _TAGS]:
        raise UsageError(f'"{unknown[0]}" is not a tag of a change', f"use {' or '.join(_TAGS)}")
    if tags:
        values["tags"] = ",".join(tags)
    return Launch("do", values, FlowFlags(worktree=True), reapply=True, deliver="branch", adopt=True, title=title)


def _start(workspace: Workspace, launch: Launch, detach: Sequence[str], caller: FlowCall | None) -> StepResult:
    caller, title = caller or FlowCall(), f"do {launch.title}"
    if not workspace.repo.has_identity():
        raise Failure("git does not know who commits", "set user.name and user.email with `git config`")
    workspace = prepared(workspace, launch, caller)
    if tip_of(workspace, launch.onto or base_branch(workspace)) is None:
        raise Failure("this repository has no commit to start from", "make a first commit")
    if detach:
        return _detached(workspace, title, launch, detach)
    result = start(workspace, title, launch, caller)
    if not isinstance(result.data, dict):  # It is a part of another flow's run.
        return result
    return outcome_of(workspace, result.data["run"], result)


def _detached(workspace: Workspace, title: str, launch: Launch, program: Sequence[str]) -> StepResult:
    ledger = Ledger.of(workspace.repo)
    place = {"module": workspace.name, "root": workspace.root, "tree": workspace.repo.root}
    run = begin_run(ledger, workspace.now(), title, place, None)
    launch.options = workspace.options
    choose_branches(workspace, run, str(run), launch)
    warn_of_unseen(workspace)
    launch.save(ledger, str(run))
    ledger.update("runs", run, status="paused")
    continue_in_background(workspace, run, [*program, str(run)])
    follow = f"`{command(workspace, 'logs', run, '-f')}` follows it"
    return StepResult(text=f"run {run} works on {launch.branch}; {follow}", data=outcome_data(workspace, run))


def continue_in_background(workspace: Workspace, run: int, argv: Sequence[str]) -> None:
    """Start a process that outlives us and our terminal, and wait until it has taken the run."""
    ledger = Ledger.of(workspace.repo)
    log = ledger.run_folder(run) / "background.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    env = {name: value for name, value in workspace.env.items() if name != LOCKS} | {MODULE_ROOT: str(workspace.root)}
    with log.open("ab") as output:
        child = subprocess.Popen(
            argv,
            cwd=workspace.root,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    before = ledger.run(run).pid
    while child.poll() is None and ledger.run(run).pid == before:
        workspace.cancel.check()
        time.sleep(0.02)
    if ledger.run(run).pid == before:
        raise Failure(f"run {run} could not be started", f"{log} says why")
    child.returncode = 0  # Nobody waits for it, on purpose.
