"""Reads what a script action fetches from a forge. Strangers may have written it."""

from collections.abc import Sequence
from dataclasses import dataclass

from busdev_runner import Workspace, plain, run_script
from busdev_runner.events import Event, Output

# Under the room that a prompt has for a goal or a revision, so that the quote is never cut open.
LIMIT_BYTES = 30_000
_SECONDS = 120


@dataclass(frozen=True)
class Printed:
    """Plain text of at most `LIMIT_BYTES`. `failure` says how the script failed, if it did."""

    text: str
    is_cut: bool
    code: int | None
    failure: str


def printed_by(workspace: Workspace, script: str, args: Sequence[str] = ()) -> Printed:
    """Run the script with no input. Its standard error is shown."""
    printed = bytearray()

    def keep(event: Event) -> None:
        if not isinstance(event, Output) or event.stream != "stdout":
            workspace.emit(event)
        elif len(printed) <= LIMIT_BYTES:
            printed.extend(event.text.encode(errors="replace"))

    quiet = workspace.with_host(workspace.host.sending_to(keep).without_input())
    ended = run_script(quiet, script, args, timeout=_SECONDS, end_leftovers=True)
    failure = ""
    if ended.timed_out:
        failure = f"the script {script} timed out after {_SECONDS}s"
    elif ended.code:
        failure = f"the script {script} exited with code {ended.code}"
    text = plain(printed[:LIMIT_BYTES].decode("utf-8-sig", errors="ignore")).strip()
    return Printed(text, len(printed) > LIMIT_BYTES, ended.code, failure)
