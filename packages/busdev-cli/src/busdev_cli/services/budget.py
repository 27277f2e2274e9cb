"""The daily budget."""

from __future__ import annotations

from datetime import datetime

from busdev_cli.errors import Failure
from busdev_cli.settings.project import FILE, Budget
from busdev_cli.state.ledger import Ledger
from busdev_cli.state.run import Run


class BudgetSpent(Failure):
    """No agent may start before tomorrow."""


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
    if reason := spent(run.project.budget, run.ledger, run.inv.clock.now()):
        raise BudgetSpent(reason, f"it starts afresh at midnight; `budget` is set in {FILE}")
