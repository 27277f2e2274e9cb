"""`revise --feedback`: a revision made of what the project's script action `feedback` prints."""

from __future__ import annotations

from busdev_prompts import feedback_request
from busdev_runner import Failure, UsageError, Workspace, in_users_checkout
from busdev_runner.project import script_actions
from busdev_runner.settings import FILE
from busdev_workflows.changes.branches import footing_of
from busdev_workflows.changes.model import Change, Ready
from busdev_workflows.commands.choosing import meant_run, workspace_of
from busdev_workflows.hints import command, refuse_agents
from busdev_workflows.script_text import LIMIT_BYTES, printed_by

SCRIPT = "feedback"
# The script's exit code for a branch that has no open pull request.
_NO_PULL_REQUEST = 3


def feedback_revision(workspace: Workspace, run_id: int | None = None, words: str = "") -> tuple[int, str]:
    """The run that is meant, and the text for `revise`: the feedback as quoted data, then a person's own `words`."""
    refuse_agents(workspace, "revise a run")
    view = meant_run(workspace, run_id, "revise")
    change = view.change
    if change is None or not change.has_waiting_branch:
        hint = f"`{command(workspace, 'status')}` shows what there is"
        raise UsageError(f"run {view.run.id} has no branch that waits, so it has no pull request to update", hint)
    if view.question:
        hint = f"`{command(workspace, 'revise', change.id)} TEXT` answers it"
        raise UsageError(f"run {change.id} waits for your own answer to its agent", hint)
    there = in_users_checkout(workspace_of(workspace, view))
    text = f"{feedback_request(_read(there, change))}\n{words.strip()}".strip()
    # A comment stays open until a person resolves it.
    asked = (change.request.values.get("goal"), *change.request.revisions)
    if text in asked and isinstance(change.state, Ready) and not change.unfinished_answer:
        hint = f"to try again, say what is still wrong: `{command(workspace, 'revise', change.id)} --feedback TEXT`"
        raise Failure(f"{change.branch} has no new feedback since it was revised for it", hint)
    if not there.settings.publish:
        workspace.warn(f"`publish` is not set in {FILE}", f"push {change.branch} yourself after the revision")
    return change.id, text


def _read(workspace: Workspace, change: Change) -> str:
    if SCRIPT not in script_actions(workspace):
        hint = "`bus-dev adopt --forge github` (or gitlab) writes one"
        raise UsageError(f'--feedback needs a script action named "{SCRIPT}"', hint)
    given = workspace.with_env(BUS_DEV_BRANCH=change.branch, BUS_DEV_BASE=footing_of(workspace, change) or "")
    printed = printed_by(given, SCRIPT)
    if printed.code == _NO_PULL_REQUEST:
        hint = f"`{command(workspace, 'publish', change.id)}` opens one"
        if not workspace.settings.publish:
            hint = f"add `publish: open-pr` to {FILE}; then {hint}"
        raise Failure(f"{change.branch} has no open pull request", hint)
    if printed.failure:
        raise Failure(f"cannot read the feedback on {change.branch}: {printed.failure}", "check your login")
    if not printed.text:
        raise Failure(f"{change.branch} has no open review comment and no failed CI job")
    if printed.is_cut:
        hint = "resolve the comments that this revision settles, then run it again for the rest"
        workspace.warn(f"only the first {LIMIT_BYTES:,} bytes of the feedback are used", hint)
        return f"{printed.text}\n[cut here: the rest is not shown]"
    return printed.text
