"""`ask`."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import Attach, StepResult, Word, command, read_input
from busdev_runner.agents import read_attachments
from busdev_workflows.commands import ask as asking


@command("ask", 'bus-dev ask "Where are sizes rounded?"', "bus-dev ask - < question.md")
def ask(
    inv: Invocation,
    words: Annotated[list[str], Word("TEXT", "Your question; - is standard input.")],
    *,
    attach: Attach = None,
) -> StepResult:
    """Have an agent answer a question about the working tree as it is. It may change nothing."""
    workspace = inv.for_one_result(always=True)
    text = read_input(inv.host, inv.cwd, "-") if words == ["-"] else " ".join(words)
    return asking.ask(workspace, text, attach=read_attachments(inv.cwd, attach or ()))
