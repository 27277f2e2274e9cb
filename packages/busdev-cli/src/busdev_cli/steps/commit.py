"""`commit`: exactly what is staged, submodules first. The agent only writes the message."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace

import busdev_gitops as gitops
from busdev_agentbridge import TEXT_ONLY_INSTRUCTION_BYTES, NoRuntime
from busdev_cli.errors import Failure
from busdev_cli.module import Module
from busdev_cli.steps.context import StepContext
from busdev_cli.text import listed, one_line
from busdev_prompts import parse_commit_answer

_PROMPT_LIMIT = 64_000
_SUBJECTS = 12


def run(step: StepContext) -> None:
    top, scope = step.module.repo, step.module.scope
    order = gitops.commit_order(top, scope)
    for repo in (top, *order):
        gitops.refuse_conflicts(repo)
    if not order:
        step.inv.note("commit: nothing is staged")
        if gitops.merge_message(top):
            step.inv.warn("a merge is still under way", "it changes no file; `git commit` concludes it")
        return
    if scope and (outside := [path for path in gitops.status(top).staged if not path.startswith(f"{scope}/")]):
        message = f"files outside {scope} are staged: {listed(outside)}"
        raise Failure(message, "commit them from the superproject, or unstage them")
    # A commit in a submodule moves its gitlink, which only the user may stage: what holds one must wait.
    innermost = [repo for repo in order if not any(repo.root in other.root.parents for other in order)]
    for repo in innermost:
        _commit(step, repo)
    if paths := [repo.root.relative_to(top.root).as_posix() for repo in innermost if repo.root != top.root]:
        message = f"committed in {listed(paths)}, which leaves an unstaged gitlink"
        raise Failure(message, "stage it with `git add` or `bus-dev stage`, then run `bus-dev commit` again")


def _commit(step: StepContext, repo: gitops.Repository) -> None:
    staged = gitops.index_fingerprint(repo)
    message = step.inv.options.message or gitops.merge_message(repo) or message_for(_inside(step, repo), repo)
    if gitops.index_fingerprint(repo) != staged:
        raise Failure("the index changed while the message was being written", "run `bus-dev commit` again")
    step.inv.cancel.check()
    announce(step, repo, gitops.commit(repo, message, stop=out_of_patience(step)))


def _inside(step: StepContext, repo: gitops.Repository) -> StepContext:
    """A submodule's message is written under its own name and AGENTS.md."""
    if repo.root == step.module.repo.root:
        return step
    run = replace(step.record.run, module=Module(repo.root, repo.root.name, repo))
    return replace(step, record=replace(step.record, run=run))


def out_of_patience(step: StepContext) -> Callable[[], bool]:
    """When to end a hook: on a signal, or at the step's timeout."""
    limit, started = step.record.settings().timeout(), time.monotonic()
    return lambda: step.inv.cancel() or (limit is not None and time.monotonic() - started > limit)


def announce(step: StepContext, repo: gitops.Repository, commit: gitops.Commit) -> None:
    top = step.module.repo.root
    where = "" if repo.root == top else f" in {repo.root.relative_to(top)}"
    if commit.output:
        step.inv.note(f"commit: the hooks said:\n{commit.output}")
    # With the raw stream, every line of standard output is JSON.
    say = step.inv.note if step.record.settings().value("output_format") == "ndjson" else step.inv.out
    say(f"committed {commit.id[:7]}{where}: {commit.subject}")


def message_for(step: StepContext, repo: gitops.Repository) -> str:
    """The message for what is staged: an agent's or, where there is none, one built by rules."""
    try:
        subjects = "\n".join(one_line(subject, 100) for subject in gitops.recent_subjects(repo, _SUBJECTS))
    except gitops.GitError as error:
        step.inv.note(f"commit: going on without recent subjects: {error}")
        subjects = ""
    room = _PROMPT_LIMIT - len(step.prompt("commit", reference=False, DIFF="-", RECENT_SUBJECTS=subjects).encode())
    if step.module.agents_path.is_file():
        room -= min(step.module.agents_path.stat().st_size, TEXT_ONLY_INSTRUCTION_BYTES)
    # The margin is for the fence round the diff, and the escapes of its hunk headers.
    diff = _staged_diff(repo, min(room - 2000, 58_000))
    try:
        answer = parse_commit_answer(
            step.ask(step.prompt("commit", reference=False, DIFF=diff, RECENT_SUBJECTS=subjects))
        )
    except NoRuntime as error:
        step.inv.note(f"commit: {error}, so the message is built from the diff by rules")
        return gitops.message_from_rules(repo)
    if not answer.message.strip():
        raise Failure("the agent gave no commit message, so nothing was committed", "run again, or pass -m TEXT")
    if answer.split_plan:
        step.inv.note(f"commit: this could be several commits, and is made as one:\n{answer.split_plan}")
    return answer.message


def _staged_diff(repo: gitops.Repository, room: int) -> str:
    """The staged changes in `room` bytes, even after a runtime's `@path` syntax has been escaped in them."""
    diff = gitops.describe_staged(repo, room)
    return diff if len(diff.encode()) + diff.count("@") <= room + 1000 else gitops.describe_staged(repo, room // 2)
