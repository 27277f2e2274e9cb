"""A run in one line."""

from __future__ import annotations

from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.records import RunRow, Spend
from busdev_runner.text import elapsed, listed, one_line, outcome_word, plural


def files_changed(ledger: Ledger, run: int) -> list[str]:
    return sorted({path for change in ledger.changes(run) for path in change.paths})


def run_outcome(ledger: Ledger, run: RunRow) -> str:
    """Running, done, failed, waiting, stopped or cancelled."""
    state = ledger.change_state(run.id)
    # The stored "cancelled" is for a signal.
    if run.state == "cancelled" or (run.state == "paused" and state == "stopped"):
        return "stopped"
    return "cancelled" if run.state == "failed" and state == "rejected" else outcome_word(run.state)


def summary(ledger: Ledger, run: RunRow, *, numbered: bool = True) -> str:
    """Its steps, time, files changed, tokens and cost."""
    steps, attempts = ledger.steps(run.id), ledger.attempts(run.id)
    names = listed(dict.fromkeys(step.name for step in steps), 8)
    parts = [f"{plural(len(steps), 'step')} ({names})" if steps else one_line(run.command, 60)]
    changes = ledger.changes(run.id)
    if any(change.files is None for change in changes):
        parts.append("changes not recorded yet")
    elif changes:
        parts.append(f"{plural(len(files_changed(ledger, run.id)), 'file')} changed")
    if attempts:
        parts.append(str(Spend.of(attempts)))
    word = run_outcome(ledger, run)
    took = f" {'in' if word == 'done' else 'after'} {elapsed(run.ended_at - run.started_at)}" if run.ended_at else ""
    return f"run {f'{run.id} ' if numbered else ''}{word}{took}: {', '.join(parts)}"
