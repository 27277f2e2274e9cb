"""The daily budget."""

from __future__ import annotations

from datetime import datetime

from busdev_runner.errors import Outage
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.settings.project import FILE, Budget
from busdev_runner.workspace import Run


def spent(budget: Budget, ledger: Ledger, now: datetime) -> str | None:
    """Which limit today's spend has reached, in words."""
    spend = ledger.spend_today(now)
    usd, tokens = spend.usd or 0, spend.tokens or 0
    if budget.usd_per_day is not None:
        # A cost comes only with the final event, so steps that time out would otherwise be free.
        unpriced = ledger.unpriced_today(now)
        if usd + unpriced >= budget.usd_per_day:
            more = f" and about ${unpriced:.4f} for unfinished steps" if unpriced else ""
            return f"the budget is spent: ${usd:.4f} today{more}, and usd_per_day is {budget.usd_per_day:g}"
    if budget.tokens_per_day is not None and tokens >= budget.tokens_per_day:
        return f"the budget is spent: {tokens:,} tokens today, and tokens_per_day is {budget.tokens_per_day:,.0f}"
    return None


def require_budget(run: Run) -> None:
    """Raise if an agent may not start."""
    if reason := spent(run.workspace.settings.budget, run.ledger, run.now()):
        raise Outage(reason, f"it starts afresh at midnight; `budget` is set in {FILE}")
