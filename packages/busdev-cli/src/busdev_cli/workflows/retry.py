"""`retry`: runs steps until they pass, with a fallback and a growing delay between attempts."""

from __future__ import annotations

from collections.abc import Sequence

from busdev_cli.errors import Failure
from busdev_cli.runner import run_steps, try_steps
from busdev_cli.state.run import Run
from busdev_cli.text import plural
from busdev_tokens import Step


def retry(run: Run, steps: Sequence[Step], fallback: Sequence[Step], retries: int) -> None:
    """Fail with the code of the last attempt, or at once with that of a fallback that fails."""
    inv, attempts = run.inv, retries + 1
    for attempt in range(1, attempts + 1):
        inv.note(f"retry: attempt {attempt} of {attempts}")
        setback = try_steps(run, steps)
        if setback is None:
            return
        if attempt == attempts:
            message = f"retry gave up after {plural(attempts, 'attempt')}: {setback.step} failed"
            raise Failure(message, "mend it, or raise --attempts", code=setback.code)
        inv.note(f"retry: running the fallback: {' '.join(step.name for step in fallback)}")
        run_steps(run, fallback, setback)
        delay = 2 ** (attempt - 1)
        inv.note(f"retry: waiting {delay}s before attempt {attempt + 1}")
        inv.clock.sleep(delay, inv.cancel)
