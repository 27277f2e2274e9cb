"""Server-sent events: a run's new output, and word that a page is out of date."""

from __future__ import annotations

import asyncio
import hashlib
import json
import time
from collections.abc import AsyncIterator

from starlette.concurrency import run_in_threadpool

from busdev_runner.ledger import event_log
from busdev_web.actions import actions_of
from busdev_web.board import files_version
from busdev_web.output import piece_after
from busdev_web.rendering import TEMPLATES
from busdev_web.site import Site

_POLL_SECONDS = 0.25
# A page is drawn again at most once in so many polls.
_POLLS_A_LOOK = 3
_EDIT_SECONDS = 2


def version_of(site: Site, run: int | None, *, with_tasks: bool) -> str:
    """It changes with the ledger, when a process ends without a word, and `with_tasks` with their files."""
    ledger = site.ledger
    running = {row.id: row.state for row in ledger.runs(status="running")}
    marks = (
        ledger.written_at(),
        running,
        # An agent's edits leave no mark, so the page of its run is drawn again every so often.
        time.time() // _EDIT_SECONDS if run and running.get(run) == "running" else None,
        files_version(site) if with_tasks else None,
        [action.pending for action in actions_of(site, run)] if run else [],
    )
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:16]


async def news(site: Site, version: str, run: int | None, place: int | None, *, with_tasks: bool) -> AsyncIterator[str]:
    """`version` is that of the page that asks, and `place` is where its output ends."""
    yield ": open\n\n"
    while not site.closing.is_set():
        if (now := await run_in_threadpool(version_of, site, run, with_tasks=with_tasks)) != version:
            version = now
            yield _event("changed", version=version)
        for _ in range(_POLLS_A_LOOK):
            if run and place is not None:
                piece = await run_in_threadpool(piece_after, site.ledger.run_folder(run) / event_log.FILE, place)
                if piece.end != place:
                    place = piece.end
                    yield _event("output", html=TEMPLATES.get_template("lines.html").render(output=piece), place=place)
            await asyncio.sleep(_POLL_SECONDS)


def _event(name: str, **data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"
