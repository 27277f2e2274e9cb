"""One tick: go down the waterfall, and dispatch at most one piece of work."""

from __future__ import annotations

from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import busdev_lock as lock
import busdev_tasks as tasks
from busdev_cli.errors import exit_code
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.budget import spent
from busdev_cli.settings.project import Project, read_project
from busdev_cli.settings.step import StepSettings
from busdev_cli.state.ledger import Ledger
from busdev_cli.workflows.drive.boards import Site, site_of
from busdev_cli.workflows.drive.dispatches import Memory
from busdev_cli.workflows.drive.notices import board_needs, notify

if TYPE_CHECKING:
    from collections.abc import Callable

    from busdev_agentbridge import Executor
    from busdev_cli.workflows.flows.library import Cli


def tick(inv: Invocation, module: Module, cli: Callable[[], Cli], *, dry_run: bool) -> dict[str, object]:
    """The `data` of the tick's answer. A dry run changes nothing and tells nobody."""
    inv, project, ledger = replace(inv, unattended=True), read_project(module.root), Ledger.of(module.repo)
    with nullcontext(True) if dry_run else lock.try_lock(ledger.folder / "tick.lock") as alone:
        if not alone:
            return tasks.decide(tasks.Board([]), wait_reason="another tick is in progress").data
        one = _Tick(inv, module, project, ledger, site_of(inv, module, project), dry_run)
        try:
            data = one.decide_and_dispatch(cli)
        except Exception as error:
            if exit_code(error) is not None and not inv.cancel():
                one.tell("error", [f"the driver cannot go on: {error}"])
            raise
        if data["action"] != "waiting":
            one.tell("error", [])
        return data


@dataclass(frozen=True)
class _Tick:
    inv: Invocation
    module: Module
    project: Project
    ledger: Ledger
    site: Site
    dry_run: bool

    def tell(self, topic: str, reasons: list[str]) -> None:
        if not self.dry_run:
            notify(self.inv, self.module, self.project, topic, reasons)

    def decide_and_dispatch(self, cli: Callable[[], Cli]) -> dict[str, object]:
        now, flight = self.inv.clock.now(), lock.read_flight(self.site.lock_path)
        counts = flight is not None and not flight.expired(now) and not self._is_dead(flight)
        if flight and counts:
            return tasks.decide(tasks.Board([]), lock_age_mins=flight.age_minutes(now)).data
        if self._a_run_is_live():
            return tasks.decide(tasks.Board([]), wait_reason="agent run in progress").data
        if not self.dry_run:
            self._tidy_up(flight)
        if reason := spent(self.project.budget, self.ledger, now) or self._resting():
            return tasks.decide(tasks.Board([]), wait_reason=reason).data
        failed = self.site.failed_checks()
        self.tell("checks", [f"checks are failing: {', '.join(failed)}"] if failed else [])
        memory = Memory(self.module, self.ledger, self.site.digests())
        board = self.site.board(memory.holds())
        self.tell("board", board_needs(board))
        decision = tasks.decide(board, failed_checks=failed)
        if not decision.card and not decision.milestone:
            return decision.data
        work = self.site.work(decision, board)
        if work.needs_agent:
            self._first_executor()
        if self.dry_run:
            return decision.data
        from busdev_cli.workflows.drive.detaching import dispatch

        if in_the_way := dispatch(self._for_agents(), self.site, memory, decision, work, cli(), self._is_dead):
            return tasks.decide(board, lock_age_mins=in_the_way.age_minutes(now)).data
        return decision.data

    def _tidy_up(self, flight: lock.Flight | None) -> None:
        from busdev_cli.services.recovery import recover

        recover(self.inv, self.ledger, self.module.repo.root)
        # A view of its own: the board is read after the checks, which may take long.
        Memory(self.module, self.ledger, site_of(self.inv, self.module, self.project).digests()).settle(self.inv)
        if flight:
            lock.remove_flight(self.site.lock_path, flight)

    def _is_dead(self, flight: lock.Flight) -> bool:
        """A lock that names no run of ours counts for its two hours."""
        recorded = flight.extra.get("run")
        runs = self.ledger.runs(id=recorded) if isinstance(recorded, int) else []
        return bool(runs) and runs[0].state != "running"

    def _a_run_is_live(self) -> bool:
        """A person's script, which may be a server, is no agent run."""
        ledger = self.ledger
        live = (run for run in ledger.runs(status="running") if run.state == "running")
        kinds = ("dispatch", "launch")
        return any(ledger.attempts(run.id) or any(ledger.fact(kind, str(run.id)) for kind in kinds) for run in live)

    def _for_agents(self) -> Invocation:
        return replace(self.inv, options=replace(self.inv.options, agent=self.site.runtime or self.inv.options.agent))

    def _first_executor(self) -> Executor:
        from busdev_cli.services.executors import select

        inv = self._for_agents()
        return select(inv, self.project, StepSettings(inv, self.module, "implement", builtin=True))[0]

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
                return f"every executor is resting; the first is back at {min(rests.values()):%Y-%m-%d %H:%M}"
        return None
