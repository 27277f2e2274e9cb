"""One tick: go down the waterfall, and dispatch at most one piece of work."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import busdev_gitops as gitops
import busdev_lock as lock
import busdev_tasks as tasks
from busdev_driver.boards import Site, is_sdlc, site_of
from busdev_driver.dispatches import Memory
from busdev_driver.notices import Notices
from busdev_driver.turns import with_next_in_turn
from busdev_runner import Failure, UsageError, Workspace, ignore, started_by_bus_dev
from busdev_runner.agents import spent_today
from busdev_runner.ledger import Ledger
from busdev_runner.project import StepSettings
from busdev_runner.settings import FILE, Settings
from busdev_workflows.changes import Change, refresh, store

if TYPE_CHECKING:
    from busdev_agentbridge import Executor

_STUCK_HOURS = 6


def tick_lock(ledger: Ledger) -> AbstractContextManager[bool]:
    """Whoever dispatches, settles or notifies holds it, so that none of these happens twice."""
    return lock.try_lock(ledger.folder / "tick.lock")


@contextmanager
def between_ticks(ledger: Ledger) -> Iterator[bool]:
    """Wait for the tick's lock, and hold it."""
    while True:
        with tick_lock(ledger) as alone:
            if alone:
                yield True
                return
        time.sleep(0.05)


class Shift(NamedTuple):
    """What a night knows, and a lone tick does not."""

    # Its own runs, beside which it may start another.
    running: frozenset[int]
    # Why a task or a feature must wait for now, and why one is given up for tonight.
    busy: Mapping[str, str]
    given_up: Mapping[str, str]
    deadline: datetime | None
    # The needs that it has warned of. Each tick adds to them.
    warned: set[str]


class Ticked(NamedTuple):
    data: dict[str, object]
    dispatched: Change | None = None
    # It waits for someone else's lock or run.
    blocked: bool = False


def tick(workspace: Workspace, worker: Sequence[str] = (), *, dry_run: bool = False) -> dict[str, object]:
    """Decide what is next, start it, and give the decision. A dry run changes nothing and tells nobody.

    `worker` is a command that, with a run's id added, calls `carry_out_dispatch` in a process of its own.
    """
    if not dry_run:
        require_may_dispatch(workspace, worker)
    return run_tick(workspace, worker, dry_run=dry_run).data


def require_may_dispatch(workspace: Workspace, worker: Sequence[str]) -> None:
    if started_by_bus_dev(workspace.env):
        raise Failure("an agent that bus-dev started may not start other agents", "use --dry-run to look")
    if not worker:
        raise UsageError("a tick needs a command that starts its worker", "give one, or ask for a dry run")


def run_tick(
    workspace: Workspace, worker: Sequence[str], *, dry_run: bool = False, shift: Shift | None = None
) -> Ticked:
    workspace, ledger = workspace.with_host(replace(workspace.host, unattended=True)), Ledger.of(workspace.repo)
    notices = Notices(workspace, ledger, muted=dry_run, warned=shift.warned if shift else set())
    with nullcontext(True) if dry_run else between_ticks(ledger) if shift else tick_lock(ledger) as alone:
        if not alone:
            return Ticked(waiting("another tick is in progress"), blocked=True)
        try:
            ticked = _Tick(workspace, workspace.settings, ledger, notices, dry_run, shift).carry_out(worker)
        except Exception as error:
            if not workspace.cancel():
                hint = getattr(error, "hint", None)
                notices.tell("error", [f"the driver cannot go on: {error}" + f"; {hint}" * bool(hint)])
            raise
        if ticked.data["action"] not in ("waiting", "quality_failing"):
            notices.tell("error", [])
        return ticked


def waiting(reason: str | None = None, lock_age_mins: int | None = None) -> dict[str, object]:
    return tasks.decide(tasks.Board([]), wait_reason=reason, lock_age_mins=lock_age_mins).data


@dataclass(frozen=True)
class _Tick:
    workspace: Workspace
    project: Settings
    ledger: Ledger
    notices: Notices
    dry_run: bool
    shift: Shift | None

    @cached_property
    def site(self) -> Site:
        return self._look()

    def carry_out(self, worker: Sequence[str]) -> Ticked:
        now, flight = self.workspace.now(), lock.read_flight(self.site.lock_path)
        if flight and not flight.expired(now) and not self._is_dead(flight):
            return Ticked(waiting(lock_age_mins=flight.age_minutes(now)), blocked=True)
        if reason := self._live_run():
            return Ticked(waiting(reason), blocked=True)
        if not self.dry_run:
            self._tidy_up(flight)
        if reason := spent_today(self.workspace) or self._cooling_down():
            return Ticked(waiting(reason))
        failed = self.site.failed_checks()
        # The checks may take long, and a person may have started something meanwhile.
        if reason := self._live_run():
            return Ticked(waiting(reason), blocked=True)
        if self.shift and self.shift.deadline and self.workspace.now() >= self.shift.deadline:
            return Ticked(waiting("its time is up"))
        self.notices.tell("checks", [self._about_failing(failed)] if failed else [])
        site = self._look()
        memory = Memory(self.workspace, self.ledger, site.digests())
        board = self._board(site, memory)
        decision = tasks.decide(board, failed_checks=failed)
        is_idle = decision.data["action"] == "idle" and not (self.shift and self.shift.busy)
        self.notices.tell_of_board(board, memory, idle=is_idle)
        if decision.data["action"] == "idle":
            return Ticked({**decision.data, "why": site.why_idle(board)})
        if not decision.card and not decision.milestone:
            return Ticked(decision.data)
        work = site.work(decision, board)
        if work.needs_agent:
            from busdev_runner.agents import require_counted

            require_counted(self.workspace, self.ledger, self._first_executor())
        if self.dry_run:
            return Ticked(decision.data)
        from busdev_driver.detaching import dispatch

        workspace, night = self._for_agents(), self.shift is not None
        started = dispatch(workspace, site, memory, decision, work, worker, self._is_dead, night=night)
        if isinstance(started, lock.Flight):
            return Ticked(waiting(lock_age_mins=started.age_minutes(self.workspace.now())), blocked=True)
        return Ticked(decision.data, started)

    def _about_failing(self, checks: list[str]) -> str:
        """The checks may pass for the user, whose checkout has files that a clean one lacks."""
        text = f"checks are failing: {', '.join(checks)}"
        if is_sdlc(self.workspace):
            return text
        ignored = (self.workspace.from_repo(path) for path in gitops.unseen_files(self.workspace.repo))
        if all(path.startswith(".bus") for path in ignored):
            return text
        return f"{text}; if they need a file that Git ignores, list that under `worktree.copy` in {FILE}"

    def _look(self) -> Site:
        return site_of(self.workspace, committed=self.shift is not None)

    def _board(self, site: Site, memory: Memory) -> tasks.Board:
        if (shift := self.shift) is None:
            return site.board(memory.holds())
        board = site.board({**shift.given_up, **shift.busy, **memory.holds()})
        cards = [replace(card, tell="never") if card.skipped in shift.busy.values() else card for card in board.cards]
        return with_next_in_turn(self.workspace, self.ledger, replace(board, cards=cards), site.priority)

    def _tidy_up(self, flight: lock.Flight | None) -> None:
        from busdev_runner.runs import recover

        # Drop the hint to undo: the driver removes this worktree and keeps a patch.
        recover(self.workspace.host.sending_to(ignore), self.workspace.env, self.ledger, self.workspace.repo.root)
        Memory(self.workspace, self.ledger, self._look().digests()).settle(self.workspace)
        refresh(self.workspace)
        if flight and not self._is_tonights(flight.extra.get("run")):
            lock.remove_flight(self.site.lock_path, flight)

    def _is_dead(self, flight: lock.Flight) -> bool:
        """A lock that names no run of ours counts for its two hours."""
        recorded = flight.extra.get("run")
        runs = self.ledger.runs(id=recorded) if isinstance(recorded, int) and 0 < recorded < 2**63 else []
        return bool(runs) and (runs[0].state != "running" or self._is_tonights(recorded))

    def _is_tonights(self, run: object) -> bool:
        """A night's runs share the lock, which names the newest."""
        return self.shift is not None and isinstance(run, int) and run in self.shift.running

    def _live_run(self) -> str | None:
        """A person's script, which may be a server, is no agent run."""
        ledger, long_ago = self.ledger, self.workspace.now().timestamp() - _STUCK_HOURS * 3600
        live = [
            run
            for run in ledger.runs(status="running")
            if run.state == "running" and (ledger.attempts(run.id) or store.find(ledger, run.id))
        ]
        stuck = [
            f"run {run.id} ({run.command}) has begun no step for {_STUCK_HOURS} hours, and the driver waits for it; "
            f"`kill {run.pid}` stops it"
            for run in live
            if max((step.started_at for step in ledger.steps(run.id)), default=run.started_at) < long_ago
        ]
        self.notices.tell("stuck", stuck)
        return None if all(self._is_tonights(run.id) for run in live) else "agent run in progress"

    def _for_agents(self) -> Workspace:
        return self.workspace.with_options(agent=self.site.runtime or self.workspace.options.agent)

    def _first_executor(self) -> Executor:
        from busdev_runner.agents import select

        workspace, needed = self._for_agents(), self.site.runtime
        first = select(workspace, StepSettings(workspace, "implement", builtin=True))[0]
        if needed not in (None, first.runtime):
            hint = "check BUS_AGENT_ENABLE and BUS_AGENT_DISABLE"
            raise Failure(f"this project's work needs {needed}, which is disabled", hint)
        return first

    def _cooling_down(self) -> str | None:
        """Why no executor can work, if each that a step could start on or pass to is in a cooldown."""
        if not (cooldowns := self.ledger.cooldowns(self.workspace.now())):
            return None
        import busdev_agentbridge as bridge
        from busdev_runner.agents import missing

        with suppress(bridge.AgentError):
            first = self._first_executor()
            able = [one for one in self.project.executors if self.site.runtime in (None, one.runtime)]
            if first.name in cooldowns and not bridge.next_executor(
                able, first, {*cooldowns, *missing(self.workspace, able)}
            ):
                return (
                    f"every executor is in a cooldown; {first.name} is back at {cooldowns[first.name]:%Y-%m-%d %H:%M}"
                )
        return None
