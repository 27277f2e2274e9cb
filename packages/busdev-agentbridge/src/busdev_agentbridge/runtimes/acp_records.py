"""What two agents leave out of the Agent Client Protocol, but write to their own files."""

from __future__ import annotations

import contextlib
import glob
from typing import Protocol

from ..events import Usage
from ..logfile import LogFile
from ..session import Session
from ..setups.files import home_folder
from ..values import text, total

_OPENCODE_TOTALS = """
    SELECT SUM(tokens_input + tokens_cache_read + tokens_cache_write), SUM(tokens_output + tokens_reasoning),
        SUM(cost), SUM(tokens_cache_read)
    FROM session WHERE ?1 IN (id, parent_id)
"""


class Records(Protocol):
    """Made before the agent starts. Once it has `found` the session, it knows the usage better than the protocol."""

    found: bool

    def poll(self) -> None:
        """Bring the session up to date."""


class OpenCodeRecords:
    """OpenCode reports only its last request's tokens."""

    def __init__(self, session: Session) -> None:
        self.found = False
        self._session = session
        folder = home_folder(session.env, "XDG_DATA_HOME", ".local/share") / "opencode"
        self._database = session.outside(folder / (session.env.get("OPENCODE_DB") or "opencode.db"))
        self._before = self._totals(session.request.session) or Usage()

    def poll(self) -> None:
        if totals := self._totals(self._session.id):
            self.found, self._session.usage = True, totals.since(self._before)

    def _totals(self, session: str | None) -> Usage | None:
        import sqlite3

        if session is None:
            return None
        try:
            address = f"{self._database.absolute().as_uri()}?mode=ro"
            with contextlib.closing(sqlite3.connect(address, uri=True, timeout=0.1)) as database:
                read, written, cost, cached = database.execute(_OPENCODE_TOTALS, (session,)).fetchone()
        except sqlite3.Error:
            return None
        # A model with no price costs 0 there.
        return Usage(read, written, cost or None, cached) if read else None


class KimiRecords:
    """Kimi reports no tokens, and ends a failed turn as it does a good one."""

    def __init__(self, session: Session) -> None:
        self.found = False
        self._session = session
        self._folder = session.outside(home_folder(session.env, "KIMI_CODE_HOME", ".kimi-code") / "sessions")
        self._log: LogFile | None = None
        self._usage, self._error = Usage(), ""
        self._read(session.request.session)
        self._usage, self._error = Usage(), ""

    def poll(self) -> None:
        session = self._session
        self._read(session.id)
        if self._usage.input_tokens:
            self.found, session.usage = True, self._usage
        if self._error and session.finished:
            session.finish(self._error)

    def _read(self, session: str | None) -> None:
        if session is None:
            return
        self._log = self._log or LogFile(self._folder, f"*/{glob.escape(session)}/agents/main/wire.jsonl")
        for record in self._log.new_records(b'"usage.record"', b'"turn.ended"'):
            if record.get("type") == "turn.ended":
                self._error = text((record.get("error") or {}).get("message"))
            elif record.get("type") == "usage.record" and isinstance(usage := record.get("usage"), dict):
                read = total(usage, "inputOther", "inputCacheRead", "inputCacheCreation")
                self._usage += Usage(read, total(usage, "output"), cached_tokens=total(usage, "inputCacheRead"))
