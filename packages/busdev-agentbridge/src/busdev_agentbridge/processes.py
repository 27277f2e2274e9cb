"""Find and end everything that a supervised program started."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

# Every supervised program inherits one word a supervisor here, which still finds it once it has daemonized.
MARKS = "BUSDEV_SUPERVISED"
TERM_GRACE_SECONDS = 3.0
_KILL_WAIT_SECONDS = 2.0
# Start times are derived from the boot time, which moves a little when the clock is corrected.
_CLOCK_SLACK_SECONDS = 1.5


@dataclass(frozen=True)
class ProcessRef:
    """Names a process in a way that can be stored, and that a later process with its pid does not match."""

    pid: int
    started: float

    @classmethod
    def of(cls, pid: int) -> ProcessRef:
        """Refer to a process; one that is already gone gives a reference that is not alive."""
        import psutil

        try:
            return cls(pid, psutil.Process(pid).create_time())
        except psutil.Error:
            return cls(pid, 0.0)

    def alive(self) -> bool:
        """Tell whether this very process still runs."""
        import psutil

        try:
            process = psutil.Process(self.pid)
            return abs(process.create_time() - self.started) < _CLOCK_SLACK_SECONDS and _running(process)
        except psutil.Error:
            return False

    def end(self) -> None:
        """End the process, its session and its descendants, or what is left of them."""
        if self.alive() or self._left_survivors():
            end_family(self.pid)

    def _left_survivors(self) -> bool:
        # The pid may since have gone to a stranger, running or not, whose session is not ours to end.
        import psutil

        if ProcessRef.of(self.pid).alive() or self.started < psutil.boot_time() - _CLOCK_SLACK_SECONDS:
            return False
        return any(_marks(process) for process in _family(self.pid, None))


def end_family(leader: int, mark: str | None = None, pause: Callable[[float], object] = time.sleep) -> None:
    """Send TERM, then KILL, to a leader's session, to whatever carries `mark`, and to their descendants."""
    import psutil

    family = _family(leader, mark)
    for send, wait_seconds in (
        (psutil.Process.terminate, TERM_GRACE_SECONDS),
        (psutil.Process.kill, _KILL_WAIT_SECONDS),
    ):
        deadline = time.monotonic() + wait_seconds
        signalled: set[psutil.Process] = set()
        while family and time.monotonic() < deadline:
            # Parents first: a shell whose command dies before it would go on to the next one.
            for process in sorted(family - signalled, key=lambda each: (each.pid != leader, each.pid)):
                with contextlib.suppress(psutil.Error):
                    send(process)
            signalled |= family
            pause(0.02)
            family = {process for process in family if _running(process)} | _family(leader, mark)


def _family(leader: int, mark: str | None) -> set[psutil.Process]:
    import psutil

    found: list[psutil.Process] = []
    others: list[psutil.Process] = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            is_ours = leader in (pid, os.getsid(pid)) or (mark and mark in _marks(process))
            (found if is_ours else others).append(process)
    # The usual case, in which nobody's parent has to be looked up: a process that has ended has no children.
    if not any(map(_running, found)):
        return set()
    children: dict[int, list[psutil.Process]] = {}
    for process in others:
        with contextlib.suppress(psutil.Error, OSError):
            children.setdefault(process.ppid(), []).append(process)
    for process in found:
        found.extend(children.pop(process.pid, ()))
    return {process for process in found if process.pid != os.getpid() and _running(process)}


def _marks(process: psutil.Process) -> list[str]:
    import psutil

    try:
        return process.environ().get(MARKS, "").split()
    except (psutil.Error, OSError):
        return []


def _running(process: psutil.Process) -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
