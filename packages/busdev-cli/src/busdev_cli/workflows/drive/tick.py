"""One tick: go down the waterfall, and dispatch at most one piece of work."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import busdev_lock as lock
import busdev_tasks as tasks
from busdev_cli.errors import Failure
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.budget import spent
from busdev_cli.settings.project import Project, read_project
from busdev_cli.settings.step import StepSettings
from busdev_cli.state.ledger import Ledger
from busdev_cli.workflows.drive.boards import Site, site_of
from busdev_cli.workflows.drive.dispatches import Memory
from busdev_cli.workflows.drive.notices import Notices

if TYPE_CHECKING:
    from collections.abc import Callable

    from busdev_agentbridge import Executor
    from busdev_cli.workflows.flows.library import Cli

_STUCK_HOURS = 6


def tick_lock(ledger: Ledger) -> AbstractContextManager[bool]:
    """Whoever dispatches, settles or notifies holds it, so that none of these happens twice."""
    return lock.try_lock(ledger.folder / "tick.lock")


def tick(inv: Invocation, module: Module, cli: Callable[[], Cli], *, dry_run: bool) -> dict[str, object]:
    """The `data` of the tick's answer. A dry run changes nothing and tells nobody."""
    inv, ledger = replace(inv, unattended=True), Ledger.of(module.repo)
    notices = Notices(inv, module, ledger, muted=dry_run)
    with nullcontext(True) if dry_run else tick_lock(ledger) as alone:
        if not alone:
            return _waiting("another tick is in progress")
        try:
            project = read_project(module.root)
            site = site_of(inv, module, project)
            data = _Tick(inv, module, project, ledger, site, notices, dry_run).decide_and_dispatch(cli)
        except Exception as error:
            if not inv.cancel():
                hint = getattr(error, "hint", None)
                notices.tell("error", [f"the driver cannot go on: {error}" + f"; {hint}" * bool(hint)])
            raise
        if data["action"] not in ("waiting", "quality_failing"):
            notices.tell("error", [])
        return data


def _waiting(reason: str | None = None, lock_age_mins: int | None = None) -> dict[str, object]:
    return tasks.decide(tasks.Board([]), wait_reason=reason, lock_age_mins=lock_age_mins).data


@dataclass(frozen=True)
class _Tick:
    inv: Invocation
    module: Module
    project: Project
    ledger: Ledger
    site: Site
    notices: Notices
    dry_run: bool

    def decide_and_dispatch(self, cli: Callable[[], Cli]) -> dict[str, object]:
        now, flight = self.inv.clock.now(), lock.read_flight(self.site.lock_path)
        if flight and not flight.expired(now) and not self._is_dead(flight):
            return _waiting(lock_age_mins=flight.age_minutes(now))
        if reason := self._live_run():
            return _waiting(reason)
        if not self.dry_run:
            self._tidy_up(flight)
        if reason := spent(self.project.budget, self.ledger, now) or self._resting():
            return _waiting(reason)
        failed = self.site.failed_checks()
        # The checks may take long, and a person may have started something meanwhile.
        if reason := self._live_run():
            return _waiting(reason)
        self.notices.tell("checks", [f"checks are failing: {', '.join(failed)}"] if failed else [])
        memory = Memory(self.module, self.ledger, self.site.digests())
        board = self.site.board(memory.holds())
        decision = tasks.decide(board, failed_checks=failed)
        self.notices.tell_of_board(board, memory, idle=decision.data["action"] == "idle")
        if not decision.card and not decision.milestone:
            return decision.data
        work = self.site.work(decision, board)
        if work.needs_agent:
            self._first_executor()
        if self.dry_run:
            return decision.data
        from busdev_cli.workflows.drive.detaching import dispatch

        if in_the_way := dispatch(self._for_agents(), self.site, memory, decision, work, cli(), self._is_dead):
            return _waiting(lock_age_mins=in_the_way.age_minutes(self.inv.clock.now()))
        return decision.data

    def _tidy_up(self, flight: lock.Flight | None) -> None:
        from busdev_cli.services.recovery import recover

        # Its advice is for a tree that stays; ours becomes a patch.
        recover(replace(self.inv, options=replace(self.inv.options, quiet=True)), self.ledger, self.module.repo.root)
        Memory(self.module, self.ledger, site_of(self.inv, self.module, self.project).digests()).settle(self.inv)
        if flight:
            lock.remove_flight(self.site.lock_path, flight)

    def _is_dead(self, flight: lock.Flight) -> bool:
        """A lock that names no run of ours counts for its two hours."""
        recorded = flight.extra.get("run")
        runs = self.ledger.runs(id=recorded) if isinstance(recorded, int) and 0 < recorded < 2**63 else []
        return bool(runs) and runs[0].state != "running"

    def _live_run(self) -> str | None:
        """A person's script, which may be a server, is no agent run."""
        ledger, long_ago = self.ledger, self.inv.clock.now().timestamp() - _STUCK_HOURS * 3600
        live = [
            run
            for run in ledger.runs(status="running")
            if run.state == "running"
            and (ledger.attempts(run.id) or any(ledger.fact(kind, str(run.id)) for kind in ("dispatch", "launch")))
        ]
        stuck = [
            f"run {run.id} ({run.command}) has begun no step for {_STUCK_HOURS} hours, and the driver waits for it; "
            f"`kill {run.pid}` stops it"
            for run in live
            if max((step.started_at for step in ledger.steps(run.id)), default=run.started_at) < long_ago
        ]
        self.notices.tell("stuck", stuck)
        return "agent run in progress" if live else None

    def _for_agents(self) -> Invocation:
        return replace(self.inv, options=replace(self.inv.options, agent=self.site.runtime or self.inv.options.agent))

    def _first_executor(self) -> Executor:
        from busdev_cli.services.executors import select

        inv, needed = self._for_agents(), self.site.runtime
        first = select(inv, self.project, StepSettings(inv, self.module, "implement", builtin=True))[0]
        if needed not in (None, first.runtime):
            hint = "check BUS_AGENT_ENABLE and BUS_AGENT_DISABLE"
            raise Failure(f"this project's work needs {needed}, which is disabled", hint)
        return first

    def _resting(self) -> str | None:
        """Why no executor can work, if each that a step could start on or pass to rests."""
        if not (rests := self.ledger.rests(self.inv.clock.now())):
            return None
        import busdev_agentbridge as bridge
        from busdev_cli.services.executors import missing

        with suppress(bridge.AgentError):
            first = self._first_executor()
            able = [one for one in self.project.executors if self.site.runtime in (None, one.runtime)]
            if first.name in rests and not bridge.next_executor(able, first, {*rests, *missing(self.inv, able)}):
                return f"every executor is resting; {first.name} is back at {rests[first.name]:%Y-%m-%d %H:%M}"
        return None
