"""`drive --until`: tick after tick, with several runs side by side, and a report at the end."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import busdev_lock as lock
from busdev_agentbridge import ProcessRef
from busdev_driver.dispatches import FAILURE_LIMIT, assignment_of, dispatches_of, why_it_failed
from busdev_driver.moments import end_of
from busdev_driver.notices import Notices
from busdev_driver.reports.gathering import report
from busdev_driver.reports.text import as_text
from busdev_driver.ticks import Shift, Ticked, require_may_dispatch, run_tick, waiting
from busdev_runner import UsageError, Workspace, listed, one_line
from busdev_runner.agents import spent_today
from busdev_runner.ledger import Ledger
from busdev_workflows.changes import Change, Stopped, store
from busdev_workflows.commands import MOST_JOBS

_POLL_SECONDS = 0.1
# Between ticks while someone else's lock or run is in the way.
_PATIENCE = timedelta(seconds=5)
# `idle` names no time, and must still end if a service never comes back.
_LONGEST_WAIT = timedelta(hours=24)

OnTick = Callable[[dict[str, object], float], object]


def drive_until(
    workspace: Workspace,
    worker: Sequence[str],
    until: str = "idle",
    *,
    jobs: int = 1,
    on_tick: OnTick = lambda _data, _seconds: None,
) -> str:
    """Tick until nothing is left, the budget is spent, or the time `until` (`07:00`, `8h`); give why it ended.

    It waits for the runs that it started. `on_tick` gets each tick's data and duration. `worker` is as for `tick`.
    """
    require_may_dispatch(workspace, worker)
    if not 1 <= jobs <= MOST_JOBS:
        raise UsageError(f"-j {jobs} is not between 1 and {MOST_JOBS}")
    started, ledger = workspace.now(), Ledger.of(workspace.repo)
    night = _Night(workspace, ledger, worker, jobs, end_of(until, started), on_tick)
    module = hashlib.sha256(os.fsencode(workspace.scope)).hexdigest()[:8]
    with lock.try_lock(ledger.folder / f"night-{module}.lock") as alone:
        if not alone:
            on_tick(waiting(ending := "another `drive --until` is at work"), 0)
            return ending
        ending = "it was interrupted"
        try:
            ending = night.work()
        except Exception as error:
            if workspace.cancel():
                if runs := listed(map(str, night.running)):
                    workspace.warn(f"these runs go on in the background: {runs}", "`bus-dev stop RUN` stops one")
                raise
            ending = f"it could not go on: {error}"
            night.wait_for_all()
            raise
        finally:
            if night.has_worked and not workspace.cancel():
                text = f"The driver has ended: {ending}.\n\n{as_text(report(workspace, started))}"
                Notices(workspace, ledger).send_report(text)
    return ending


@dataclass
class _Night:
    workspace: Workspace
    ledger: Ledger
    worker: Sequence[str]
    jobs: int
    deadline: datetime | None
    on_tick: OnTick
    has_worked: bool = False
    running: dict[int, tuple[Change, ProcessRef]] = field(default_factory=dict)
    # By task or feature: when an executor that it needs is back, and its runs in a row that came to nothing.
    resting: dict[str, datetime] = field(default_factory=dict)
    stalls: Counter[str] = field(default_factory=Counter)
    given_up: dict[str, str] = field(default_factory=dict)
    warned: set[str] = field(default_factory=set)
    last_progress: datetime | None = None
    last_wait: object = None
    # The cooldowns that the last tick saw.
    cooldown_ends: list[datetime] = field(default_factory=list)

    def work(self) -> str:
        self.last_progress = self.workspace.now()
        while self.deadline is None or self.workspace.now() < self.deadline:
            self._look_at_runs()
            if len(self.running) >= self.jobs:
                self._wait(self.deadline)
                continue
            ticked = self._tick()
            if ticked.dispatched:
                self.has_worked = True
                self.running[ticked.dispatched.id] = self._watch(ticked.dispatched)
            elif ticked.blocked:
                self._wait(self.workspace.now() + _PATIENCE)
            else:
                wake = self._next_chance(ticked)
                if wake is None and not self.running:
                    return _ending(ticked.data)
                if wake and not self.running:
                    self.workspace.note(f"sleeping until {wake:%Y-%m-%d %H:%M}, when a cooldown ends")
                self._wait(wake or self.deadline)
        self.wait_for_all()
        return "its time is up"

    def wait_for_all(self) -> None:
        self._look_at_runs()
        while self.running:
            self._wait(None)
            self._look_at_runs()

    def _tick(self) -> Ticked:
        # The settings are read anew, so that a budget can be changed in the night.
        self.workspace = self.workspace.with_settings(None)
        began, self.cooldown_ends = self.workspace.now(), self._cooldown_ends()
        self.resting = {name: end for name, end in self.resting.items() if end > began}
        holds = {name: f"{name} waits for a cooldown to end at {end:%H:%M}" for name, end in self.resting.items()}
        holds |= {
            name: f"run {run} is at work on it"
            for run, (one, _) in self.running.items()
            for name in assignment_of(one).subjects
        }
        shift = Shift(frozenset(self.running), holds, self.given_up, self.deadline, self.warned)
        ticked = run_tick(self.workspace, self.worker, shift=shift)
        wait = ticked.data.get("reason", "the lock") if ticked.data["action"] == "waiting" else None
        if wait is None or wait != self.last_wait:
            self.on_tick(ticked.data, (self.workspace.now() - began).total_seconds())
        self.last_wait = wait
        return ticked

    def _next_chance(self, ticked: Ticked) -> datetime | None:
        """When a cooldown ends that is worth waiting for."""
        if ticked.data["action"] == "quality_failing" or spent_today(self.workspace):
            return None
        ends = self.cooldown_ends if ticked.data["action"] == "waiting" else self.resting.values()
        limit = self.deadline or (self.last_progress or self.workspace.now()) + _LONGEST_WAIT
        return min((end for end in ends if end < limit), default=None)

    def _cooldown_ends(self) -> list[datetime]:
        """Only a person can fix a login, so its cooldown is not waited for."""
        ledger = self.ledger
        attempts = (attempt for run in reversed(ledger.runs(MOST_JOBS)) for attempt in ledger.attempts(run.id))
        causes = {attempt.executor: attempt.cause for attempt in attempts}
        return [end for name, end in ledger.cooldowns(self.workspace.now()).items() if causes.get(name) != "login"]

    def _watch(self, dispatch: Change) -> tuple[Change, ProcessRef]:
        row = self.ledger.run(dispatch.id)
        return dispatch, ProcessRef(row.pid, row.pid_started)

    def _look_at_runs(self) -> None:
        """Account for the runs that have ended, and take on any that an earlier night or tick has left at work."""
        for run, (dispatch, process) in list(self.running.items()):
            if not process.alive():
                with suppress(ChildProcessError):
                    os.waitpid(process.pid, os.WNOHANG)
                del self.running[run]
                self._account(dispatch)
        for dispatch in dispatches_of(self.workspace, self.ledger):
            if dispatch.worker and dispatch.worker.for_driver:
                self.has_worked = True
                self.running.setdefault(dispatch.id, self._watch(dispatch))

    def _account(self, dispatch: Change) -> None:
        """A run that ends through no fault of its task is never parked, and must not be started over and over."""
        ledger, run = self.ledger, dispatch.id
        state = ledger.run(run).state
        change = store.get(ledger, run)
        self.workspace.note(f"run {run} ended: {state}")
        met_outage = isinstance(change.state, Stopped) and change.state.cause == "outage"
        back = min(self._cooldown_ends(), default=None) if met_outage else None
        for name in assignment_of(dispatch).subjects:
            if state == "ok":
                self.last_progress, self.stalls[name] = self.workspace.now(), 0
            elif back:
                self.resting[name] = back
            else:
                self.stalls[name] += 1
                if self.stalls[name] >= FAILURE_LIMIT:
                    cause = one_line(why_it_failed(ledger, change))
                    self.given_up[name] = f"{FAILURE_LIMIT} runs of {name} came to nothing, the last because {cause}"

    def _wait(self, until: datetime | None) -> None:
        """Until then, or until a run ends."""
        workspace = self.workspace
        while all(process.alive() for _, process in self.running.values()):
            left = (until - workspace.now()).total_seconds() if until else _POLL_SECONDS
            if left <= 0:
                return
            workspace.host.clock.sleep(min(left, _POLL_SECONDS) if self.running else left, workspace.cancel)


def _ending(data: dict[str, object]) -> str:
    if data["action"] == "idle":
        return "nothing is left that it can do"
    return "the checks fail" if data["action"] == "quality_failing" else str(data["reason"])
