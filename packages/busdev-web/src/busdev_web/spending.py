"""Spend by day and executor, as the figures of a chart."""

from __future__ import annotations

import math
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from busdev_driver import start_of
from busdev_runner.ledger import Total
from busdev_web.site import Site

_DAYS = 14


class Day(NamedTuple):
    date: date
    totals: list[Total]


def spend_page(site: Site, back: int, since: str) -> dict[str, Any]:
    """Of the module, as in `report`. `back` counts pages into the past, and `since` is what `report` takes."""
    now = site.opened.now()
    start = start_of(since, now)
    (in_span,) = site.ledger.totals([start.timestamp(), math.inf], site.opened.root)
    last = now.date() - timedelta(_DAYS * back)
    dates = [last + timedelta(number) for number in range(1 - _DAYS, 2)]
    spans = site.ledger.totals([datetime.combine(day, time()).timestamp() for day in dates], site.opened.root)
    days = list(map(Day, dates, spans))
    executors = defaultdict(list)
    for day in days:
        for total in day.totals:
            executors[total.executor].append(total)
    return {
        "days": days,
        "executors": [_sum(name, totals) for name, totals in sorted(executors.items())],
        "ticks": ticks_to(max(_sum("", day.totals).usd or 0 for day in days)),
        "in_all": _sum("", [total for day in days for total in day.totals]),
        "last_day": _sum("", days[-1].totals),
        "in_span": _sum("", in_span),
        "since": since,
        "start": start.timestamp(),
        "zone": f"{now:%Z (%z)}",
        "back": back,
    }


def ticks_to(highest: float) -> list[float]:
    """Round amounts for the axis, from 0 to the first that is not below `highest`."""
    highest = max(highest, 0.04)
    unit = 10.0 ** math.floor(math.log10(highest / 4))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 5 >= highest)
    return [step * number for number in range(math.ceil(highest / step) + 1)]


def _sum(executor: str, totals: list[Total]) -> Total:
    costs = [total.usd for total in totals if total.usd is not None]
    calls, unpriced = sum(total.calls for total in totals), sum(total.unpriced for total in totals)
    return Total(executor, calls, unpriced, sum(total.tokens for total in totals), sum(costs) if costs else None)
