"""What the inbox and the list of runs show, a page at a time."""

from __future__ import annotations

from itertools import islice
from typing import Any

from busdev_driver import has_worked
from busdev_driver.reports import obstacles_of
from busdev_web.actions import actions_of
from busdev_web.site import Site
from busdev_workflows.changes import View, inbox, store
from busdev_workflows.inspecting import STATES, search_runs

_INBOX = 12
_LANDED = 5
_RUNS = 30


def inbox_page(site: Site, skip: int, run: int | None, action: str) -> dict[str, Any]:
    """`run` and `action` name an answer that was given here."""
    workspace = site.workspace()
    ledger = site.ledger
    answered = next((one for one in actions_of(site, run) if one.name == action), None) if run else None
    entries = list(islice(inbox(workspace), skip, skip + _INBOX + 1))
    shown = entries[:_INBOX]
    held, stops = obstacles_of(workspace) if has_worked(ledger) and not skip else ([], [])
    return {
        "answered": answered,
        "answered_run": run,
        "obstacles": [*held, *stops][:_INBOX],
        "more_obstacles": len([*held, *stops][_INBOX:]),
        "running": [one for one in shown if one.status == "running" and one.state != "queued"],
        "queued": sorted((one for one in shown if one.state == "queued"), key=lambda one: one.place_in_queue),
        "waiting": [one for one in shown if one.status != "running"],
        "more": skip + _INBOX if entries[_INBOX:] else None,
        "landed": [View(ledger, ledger.run(change.id), change) for change in store.last_landed(ledger, _LANDED)],
        "has_runs": bool(ledger.runs(1)),
        "scope": workspace.scope,
        "spend": ledger.spend_today(workspace.now()),
    }


def runs_page(site: Site, text: str, state: str, before: int | None) -> dict[str, Any]:
    views = list(islice(search_runs(site.ledger, text, state, before, _RUNS + 1), _RUNS + 1))
    older = views[_RUNS - 1].run.id if views[_RUNS:] else None
    return {"views": views[:_RUNS], "older": older, "text": text, "state": state, "states": STATES}
