"""Each working agent holds a share of the budget, so that agents side by side are never promised more than is left.

A share is a part of what nobody holds. It grows as its agent uses it up, and ends with the attempt or the process.
"""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import busdev_agentbridge as bridge
from busdev_runner.agents.budget import Allowance, Limit
from busdev_runner.errors import Failure, Outage
from busdev_runner.marks import started_by_bus_dev

_KIND = "budget share v1"
_POLL_SECONDS = 0.5
# A share is this part of what is free, which leaves the rest for agents that start later.
_PART = 1 / 3
# An agent passes its share by a request or two. So it waits, rather than start with less than this amount, or on a
# small budget with less than this part of what is left.
_USEFUL = {"usd": 0.5, "tokens": 250_000}
_USEFUL_PART = 1 / 4
# An agent with no session would have to start over, so it asks for this many times the useful amount.
_WITHOUT_SESSION = 10
# A runtime is told its cap in these steps.
_STEPS_A_UNIT = {"usd": 10_000, "tokens": 1}

Amounts = dict[str, float]
Records = dict[str, Any]


class Share:
    """One attempt's part of each limit, in "usd" and in "tokens"."""

    def __init__(self, allowance: Allowance, earlier: bridge.Usage, *, has_session: bool) -> None:
        """`earlier` is what the attempts before this one have used for the same job."""
        self.amounts: Amounts = {}
        self._allowance = allowance
        self._earlier = _amounts(earlier)
        self._used = _amounts(bridge.Usage())
        self._has_session = has_session
        self._ledger = allowance.common_ledger
        # The keys sort in the order of asking.
        self._key = f"{time.time_ns():020}-{os.urandom(4).hex()}"

    @contextmanager
    def held(self) -> Iterator[None]:
        """Wait for a share, and hold it. Raises if the budget is spent."""
        if not self._allowance.limits():
            yield
            return
        try:
            self._wait()
            yield
        finally:
            with suppress(Failure):  # It ends with this process anyway.
                self._ledger.forget(_KIND, self._key)

    def use(self, usage: bridge.Usage) -> bool:
        """Note what the agent has used so far, once the ledger has it. Tell whether the share lets it go on."""
        self._used = _amounts(usage)
        if not self.amounts:
            return True
        with self._ledger.revising(_KIND) as records:
            others = self._others(records)
            limits = self._allowance.limits()
            for unit in self._used_up():
                offers = [self._offer(limit, others) for limit in limits if limit.unit == unit]
                self.amounts[unit] = self._used[unit] + min(offers, default=0)
            records[self._key] = self._record()
        return not self._used_up()

    def _used_up(self) -> list[str]:
        return [unit for unit, amount in self.amounts.items() if self._used[unit] >= amount]

    def _wait(self) -> None:
        run = self._allowance.run
        has_told = False
        while busy := self._take():
            held = f"what is left of {busy.key} is held by agents that are at work"
            # Its own agent may be the one that holds it.
            if started_by_bus_dev(run.workspace.env):
                raise Outage(held, "run this when they have ended")
            if not has_told:
                run.note(f"waiting, since {held}")
                has_told = True
            run.host.clock.sleep(_POLL_SECONDS, run.cancel)

    def _take(self) -> Limit | None:
        """Take a share of every limit, or else a place in the queue. Give the limit that has to be waited for."""
        with self._ledger.revising(_KIND) as records:
            others = self._others(records)
            limits = self._allowance.limits()
            if all(limit.left > 0 for limit in limits):
                queue = {record["awaits"] for key, record in others.items() if key < self._key}
                offers = [0 if limit.name in queue else self._offer(limit, others) for limit in limits]
                if 0 in offers:
                    busy = limits[offers.index(0)]
                    records[self._key] = self._record(awaits=busy.name)
                    return busy
                for limit, offer in zip(limits, offers, strict=True):
                    self.amounts[limit.unit] = min(offer, self.amounts.get(limit.unit, math.inf))
                records[self._key] = self._record()
                return None
        raise self._allowance.stop()

    def _offer(self, limit: Limit, others: Records) -> float:
        """How much more of a limit the agent can have. It is 0 if too little is free."""
        unit = limit.unit
        if limit.run is not None and not self._allowance.run.host.is_parallel:
            return max(limit.left, 0)
        held = sum(one["unused"].get(unit, 0) for one in others.values() if limit.counts(one["ledger"], one["run"]))
        free = limit.left - held
        useful = min(_USEFUL[unit], limit.left * _USEFUL_PART)
        if free <= 0 or free < useful:
            return 0
        # At least as much again as the job has used, so that a long one asks only a few times.
        wanted = max(free * _PART, useful, self._earlier[unit] + self._used[unit])
        if not self._has_session:
            wanted = max(wanted, _USEFUL[unit] * _WITHOUT_SESSION)
        if free - wanted < useful:
            wanted = free
        # Rounded down, but for the noise of floating point.
        steps = math.floor(round(wanted * _STEPS_A_UNIT[unit], 6))
        return steps / _STEPS_A_UNIT[unit] or wanted

    def _others(self, records: Records) -> Records:
        """The shares of other attempts. Those of dead processes are deleted from `records`."""
        for key, record in list(records.items()):
            if not bridge.ProcessRef(record["pid"], record["pid_started"]).alive():
                del records[key]
        return {key: record for key, record in records.items() if key != self._key}

    def _record(self, awaits: str | None = None) -> Mapping[str, object]:
        run = self._allowance.run
        process = bridge.ProcessRef.of(os.getpid())
        return {
            "pid": process.pid,
            "pid_started": process.started,
            "ledger": str(run.ledger.folder),
            "run": run.id,
            "unused": {unit: max(amount - self._used[unit], 0) for unit, amount in self.amounts.items()},
            "awaits": awaits,
        }


def _amounts(usage: bridge.Usage) -> Amounts:
    return {"usd": usage.cost_usd or 0, "tokens": usage.tokens}
