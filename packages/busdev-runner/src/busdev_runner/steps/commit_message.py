"""The message of a commit: an agent's or, where there is none, one built by rules."""

from __future__ import annotations

import busdev_gitops as gitops
from busdev_agentbridge import TEXT_ONLY_INSTRUCTION_BYTES, NoRuntime
from busdev_prompts import commit_message_fault, last_part, parse_commit_answer, quoted
from busdev_runner.agents.prompting import builtin_prompt
from busdev_runner.agents.working import ask_agent
from busdev_runner.errors import Failure
from busdev_runner.step import StepContext
from busdev_runner.text import listed, one_line

_PROMPT_LIMIT = 64_000
_SUBJECTS = 12
_REFUSAL_LIMIT = 2000
# The kind of fact that holds, by run and working tree, what a hook said of the last message.
_REFUSAL = "refused-message"


def message_for(step: StepContext, repo: gitops.Repository, refusal: str = "") -> str:
    """The message for what is staged: an agent's or, where there is none, one built by rules."""
    try:
        subjects = "\n".join(one_line(subject, 100) for subject in gitops.recent_subjects(repo, _SUBJECTS))
    except gitops.GitError as error:
        step.note(f"commit: going on without recent subjects: {error}")
        subjects = ""
    room = _PROMPT_LIMIT - len(
        builtin_prompt(step, "commit", reference=False, DIFF="-", RECENT_SUBJECTS=subjects).encode()
    )
    room -= len(refusal.encode())
    if step.workspace.agents_path.is_file():
        room -= min(step.workspace.agents_path.stat().st_size, TEXT_ONLY_INSTRUCTION_BYTES)
    # The margin is for the fence round the diff, and the escapes of its hunk headers.
    diff = _staged_diff(repo, min(room - 2000, 58_000))
    prompt = builtin_prompt(step, "commit", reference=False, DIFF=diff, RECENT_SUBJECTS=subjects) + refusal
    try:
        answer = parse_commit_answer(ask_agent(step, prompt))
        if answer.message.strip() and (fault := commit_message_fault(answer.message)):
            step.note(f"commit: {fault}; asking again")
            answer = parse_commit_answer(ask_agent(step, f"{prompt}\nAn earlier answer was refused: {fault}.\n"))
            if fault := commit_message_fault(answer.message):
                step.note(f"commit: {fault}, so the message is built from the diff by rules")
                return _from_rules(repo)
    except NoRuntime as error:
        step.note(f"commit: {error}, so the message is built from the diff by rules")
        return _from_rules(repo)
    if not answer.message.strip():
        raise Failure("the agent gave no commit message, so nothing was committed", "run again, or pass -m TEXT")
    if answer.split_plan:
        step.note(f"commit: this could be several commits, and is made as one:\n{answer.split_plan}")
    return answer.message


def _from_rules(repo: gitops.Repository) -> str:
    return gitops.in_history_style(repo, gitops.message_from_rules(repo), gitops.status(repo).staged)


def _staged_diff(repo: gitops.Repository, room: int) -> str:
    """The staged changes in `room` bytes, even after a runtime's `@path` syntax has been escaped in them."""
    diff = gitops.describe_staged(repo, room)
    return diff if len(diff.encode()) + diff.count("@") <= room + 1000 else gitops.describe_staged(repo, room // 2)


def message_of_flow(step: StepContext, paths: list[str]) -> str:
    """The message that a flow gives, unless a hook refused the last one: an agent that fixes files cannot change it."""
    if refusal := step.run.ledger.fact(_REFUSAL, _refusal_key(step)):
        return _message_for_paths(step, paths, refusal)
    message = step.workspace.options.message or _message_for_paths(step, paths)
    return gitops.in_history_style(step.workspace.repo, message, paths)


def remember_refusal(step: StepContext, refusal: gitops.HookRefusedError | None) -> None:
    """Keep what a hook said of a message for the flow's next try. None means that the commit was made."""
    if refusal is None:
        step.run.ledger.forget(_REFUSAL, _refusal_key(step))
    elif refusal.commit_message:
        message = quoted("A Git hook refused this message", refusal.commit_message[:_REFUSAL_LIMIT])
        output = quoted("Write one that the hook accepts. The hook's output", last_part(refusal.output, _REFUSAL_LIMIT))
        step.run.ledger.remember(_REFUSAL, _refusal_key(step), f"\n{message}\n\n{output}\n")


def _refusal_key(step: StepContext) -> str:
    return f"{step.run.id}/{step.workspace.repo.root.name}"


def _message_for_paths(step: StepContext, paths: list[str], refusal: str = "") -> str:
    """Written as for `commit`, from an index of our own that holds just these paths."""
    repo = step.workspace.repo
    inner = [f"{child.root.relative_to(repo.root).as_posix()}/" for child in gitops.submodules(repo)]
    own = [path for path in paths if not path.startswith(tuple(inner))]
    if own:
        with gitops.staging_only(repo, own) as view:
            # They may differ only from the user's index, as when a kill came just after their commit.
            if gitops.status(view).staged:
                return message_for(step, view, refusal)
    return f"Update {listed(paths, 3)}"
