"""The report for people: as plain text, and as Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from busdev_runner import one_line, plural
from busdev_runner.ledger import Spend

Data = dict[str, Any]
_WIDTH = 400


class _Item(NamedTuple):
    text: str
    details: tuple[str, ...] = ()


def as_text(report: Data) -> str:
    lines = [one_line(_title(report))]
    for heading, items in _sections(report):
        lines += ["", f"{heading}:"]
        for item in items:
            lines += [f"  {one_line(item.text, _WIDTH)}", *(f"    {one_line(line, _WIDTH)}" for line in item.details)]
    return "\n".join(lines)


def as_markdown(report: Data) -> str:
    lines = [f"# {_escaped(_title(report))}"]
    for heading, items in _sections(report):
        lines += ["", f"## {heading}", ""]
        for item in items:
            lines += [f"- {_escaped(item.text)}", *(f"  - {_escaped(line)}" for line in item.details)]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    """Titles and findings are people's and agents' words, and must not become links, images or HTML."""
    return re.sub(r"[\\`*_\[\]<>&|~]|^[#+-]|(?<=^\d)[.)]", r"\\\g<0>", one_line(text, _WIDTH))


def _title(report: Data) -> str:
    since = f"{report['module']} since {datetime.fromisoformat(report['since']):%Y-%m-%d %H:%M}"
    # A review or a change of status lands too, so the number of runs alone would overstate a night.
    built = {task for one in report["landed"] for task in one["tasks"]}
    counts = {
        "landed" + f" ({plural(len(built), 'task')})" * bool(built): len(report["landed"]),
        "on a branch": len(report["waiting"]),
        "for you": len(report["needs_person"]),
        "failed": len(report["failed"]),
    }
    return f"{since}: {', '.join(f'{count} {what}' for what, count in counts.items() if count) or 'nothing to report'}"


def _sections(report: Data) -> Iterator[tuple[str, list[_Item]]]:
    sections = {
        "Needs you": [_Item(_run(one, one["why"]), tuple(one["commands"])) for one in report["needs_person"]],
        "What stops the driver": [_Item(reason) for reason in report["driver"]],
        "Waits on a branch": [_work(one, f"on {one['branch']}") for one in report["waiting"]],
        "Landed": [_work(one, f"on {one['onto']}" if one["onto"] else "") for one in report["landed"]],
        "Still running": [_Item(_run(one, one["state"])) for one in report["running"]],
        "Failed": [
            _Item(_run(one, one["why"]), tuple(f"patch: {path}" for path in one["patches"])) for one in report["failed"]
        ],
        "Cost": _cost(report["cost"]),
    }
    return ((heading, items) for heading, items in sections.items() if items)


def _run(one: Data, more: str) -> str:
    return f"run {one['run']}, {one_line(one['title'], 80)}" + f": {more}" * bool(more)


def _work(one: Data, where: str) -> _Item:
    commits = tuple(f"{commit['id'][:7]} {commit['subject']}" for commit in one["commits"])
    return _Item(_run(one, ", ".join(filter(None, [where, one["evidence"]]))), commits)


def _cost(cost: Data) -> list[_Item]:
    if not cost["total"]["calls"]:
        return []
    groups = {
        "by feature": [
            (f"{one['feature']} {one['name']}" if one["feature"] else "no feature", one) for one in cost["by_feature"]
        ],
        "by executor": [(one["executor"], one) for one in cost["by_executor"]],
        "by verified task, failed attempts included": [
            (f"{one['task']} {one['name']}", one) for one in cost["by_task"]
        ],
    }
    lists = (
        _Item(title, tuple(f"{name}: {_spent(one)}" for name, one in rows)) for title, rows in groups.items() if rows
    )
    return [_Item(f"in all: {_spent(cost['total'])}"), *lists]


def _spent(one: Data) -> str:
    return f"{plural(one['calls'], 'agent call')}, {Spend(one['tokens'], one['cost_usd'], tuple(one['uncounted']))}"
