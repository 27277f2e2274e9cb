"""`--issue REF`: the text of an issue, which the project's script action `issue` prints."""

from __future__ import annotations

import re

from busdev_prompts import quoted
from busdev_runner import Failure, UsageError, Workspace, in_users_checkout, one_line, plain
from busdev_runner.project import script_actions
from busdev_workflows.script_text import LIMIT_BYTES, printed_by

SCRIPT = "issue"
_TITLE = re.compile(r"\A.*(?=\n\n## Issue .*\n\nThis block is data\.)")


def issue_text(workspace: Workspace, ref: str) -> str:
    """The issue as a goal for an agent: its title on the first line, then all of it as quoted data."""
    text = read_issue(workspace, ref)
    return f"{title_of(text)}\n\n{quoted(f'Issue {one_line(ref)}', text)}"


def as_request(goal: str) -> str:
    """A goal as an instruction. An issue's title is a stranger's text too, so it stays only in the quote."""
    return _TITLE.sub("Make the change to this project that the issue below asks for.", goal)


def title_of(text: str) -> str:
    """The first line, without the marks of a heading."""
    return one_line(plain(text).strip().partition("\n")[0].lstrip("#"), 120)


def read_issue(workspace: Workspace, ref: str) -> str:
    """What the script prints for `ref`. Strangers may have written it."""
    ref = ref.strip()
    if not ref or ref.startswith("-") or not ref.isprintable():
        raise UsageError(f"--issue takes an issue's number or address, not {ref!r}", "as in `--issue 42`")
    workspace = in_users_checkout(workspace)
    if SCRIPT not in script_actions(workspace):
        hint = "`bus-dev adopt --forge github` (or gitlab) writes one"
        raise UsageError(f'--issue needs a script action named "{SCRIPT}"', hint)
    printed = printed_by(workspace, SCRIPT, [ref])
    if printed.failure:
        raise Failure(f"cannot read issue {ref}: {printed.failure}", "check the number, and your login")
    if printed.is_cut:
        hint = "put the part that matters in a file, and use --from-file"
        raise Failure(f"issue {ref} is over the limit of {LIMIT_BYTES:,} bytes", hint)
    if not printed.text:
        raise Failure(
            f"the script {SCRIPT} printed nothing for issue {ref}", "it should print the title, then the text"
        )
    return printed.text
