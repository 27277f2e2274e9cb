"""Who takes over when a quota runs out."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from .errors import AgentError
from .events import Prices
from .request import Outcome

TIERS = ("cheap", "standard", "capable-1", "capable-2", "capable-3")
_DEFAULT_COOLDOWN = timedelta(minutes=30)
# A reset is stated to the minute, so one that seems to have just passed may still be ahead.
_SHORTEST_COOLDOWN = timedelta(minutes=1)


@dataclass(frozen=True)
class Executor:
    """A runtime and a model under a name, ranked by one of `TIERS`."""

    name: str
    runtime: str
    model: str | None = None
    tier: str = "standard"
    # The name of what starts it, for a runtime that has no program of its own.
    script: str | None = None
    prices: Prices | None = None


def lowest_executor(executors: Sequence[Executor], tier: str, unavailable: Collection[str]) -> Executor | None:
    """Choose the lowest available executor of at least `tier`; among equals, the first listed."""
    able = [each for each in executors if each.name not in unavailable and _rank(each.tier) >= _rank(tier)]
    return min(able, key=lambda executor: _rank(executor.tier), default=None)


def next_executor(executors: Sequence[Executor], failed: Executor, unavailable: Collection[str]) -> Executor | None:
    """Choose who goes on after `failed`: another executor of the same tier, or else of the next one up."""
    return lowest_executor(executors, failed.tier, {*unavailable, failed.name})


def rest_until(outcome: Outcome, now: datetime) -> datetime:
    """Return when an exhausted executor's cooldown ends: at its stated reset, or else in 30 minutes."""
    if outcome.resets_at is None or outcome.resets_at < now - _SHORTEST_COOLDOWN:
        return now + _DEFAULT_COOLDOWN
    return outcome.resets_at if outcome.resets_at > now else now + _SHORTEST_COOLDOWN


def _rank(tier: str) -> int:
    if tier not in TIERS:
        raise AgentError(f'"{tier}" is not a tier', f"the tiers are {', '.join(TIERS)}", usage=True)
    return TIERS.index(tier)
