"""A limit in dollars cannot hold an agent that reports no cost."""

from __future__ import annotations

import math

import busdev_agentbridge as bridge
from busdev_runner.agents.budget import budgets
from busdev_runner.errors import Outage
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.settings.project import FILE
from busdev_runner.workspace import Workspace


def require_counted(workspace: Workspace, ledger: Ledger, executor: bridge.Executor) -> None:
    """Before a step: warn a person of a limit that would not hold. With nobody to read that, raise."""
    problem = _problem(workspace, ledger, executor)
    if problem is None or _reports_cost(ledger, executor):
        return
    if workspace.host.unattended:
        raise Outage(*problem)
    workspace.warn_once(*problem)


def warn_if_uncounted(workspace: Workspace, ledger: Ledger, executor: bridge.Executor) -> None:
    """After a step that reported no cost."""
    if problem := _problem(workspace, ledger, executor):
        workspace.warn_once(*problem)


def _problem(workspace: Workspace, ledger: Ledger, executor: bridge.Executor) -> tuple[str, str] | None:
    """A message and its hint, if there is a limit in dollars for which none in tokens stands in."""
    amounts = (item for budget in budgets(workspace, ledger) for item in vars(budget).items())
    limited = {key for key, most in amounts if most is not None and math.isfinite(most)}
    spans = [span for span in ("day", "run") if f"usd_per_{span}" in limited and f"tokens_per_{span}" not in limited]
    if not spans:
        return None
    dollars = " and ".join(f"usd_per_{span}" for span in spans)
    tokens = " and ".join(f"tokens_per_{span}" for span in spans)
    message = f"{executor.name} reports no cost, so {dollars} cannot limit what it spends"
    return message, f"set {tokens} under `budget` in {FILE}, or give it `prices` under `executors` there"


def _reports_cost(ledger: Ledger, executor: bridge.Executor) -> bool:
    if executor.prices:
        return True
    if bridge.reports_cost(executor.runtime) == "never":
        return False
    # Whether it does can depend on its model, so the last time decides.
    last = ledger.last_finished_attempt(executor.name, executor.runtime)
    return last is None or last.cost_usd is not None
