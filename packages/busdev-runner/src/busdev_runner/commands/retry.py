"""`retry`: runs steps until they pass, with a fallback and a growing delay between attempts."""

from __future__ import annotations

from collections.abc import Sequence

from busdev_runner.errors import Failure, NeedsConsent, Outage
from busdev_runner.running import run_steps, try_steps
from busdev_runner.text import plural
from busdev_runner.workspace import Run
from busdev_tokens import Step as Token


def retry(run: Run, steps: Sequence[Token], fallback: Sequence[Token], retries: int) -> None:
    """Fail with the code of the last attempt, or at once with that of a fallback that fails."""
    workspace, attempts = run.workspace, retries + 1
    for attempt in range(1, attempts + 1):
        workspace.note(f"retry: attempt {attempt} of {attempts}")
        failure = try_steps(run, steps)
        if failure.ok:
            return
        if failure.needs_consent:
            raise NeedsConsent
        if attempt == attempts:
            message = f"retry gave up after {plural(attempts, 'attempt')}: {failure.step} failed"
            kind = Outage if failure.status == "outage" else Failure
            raise kind(message, "fix it, or raise --attempts", code=failure.exit_code)
        workspace.note(f"retry: running the fallback: {' '.join(step.name for step in fallback)}")
        run_steps(run, fallback, failure)
        delay = 2 ** (attempt - 1)
        workspace.note(f"retry: waiting {delay}s before attempt {attempt + 1}")
        workspace.host.clock.sleep(delay, workspace.cancel)
