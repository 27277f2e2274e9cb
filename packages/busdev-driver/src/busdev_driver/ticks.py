"""One tick: go down the waterfall, and dispatch at most one piece of work."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import busdev_lock as lock
import busdev_tasks as tasks
from busdev_driver.boards import Site, site_of
from busdev_driver.dispatches import Memory
from busdev_driver.notices import Notices
from busdev_runner.agents.budget import spent_today
from busdev_runner.errors import Failure, UsageError
from busdev_runner.host import ignore
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.marks import started_by_bus_dev
from busdev_runner.settings.project import Settings
from busdev_runner.step_settings import StepSettings
from busdev_runner.workspace import Workspace
from busdev_workflows.flow_call import FlowCall

if TYPE_CHECKING:
    from busdev_agentbridge import Executor

_STUCK_HOURS = 6


def tick_lock(ledger: Ledger) -> AbstractContextManager[bool]:
    """Whoever dispatches, settles or notifies holds it, so that none of these happens twice."""
    return lock.try_lock(ledger.folder / "tick.lock")


def tick(
    workspace: Workspace, worker: Sequence[str] = (), *, dry_run: bool = False, caller: FlowCall | None = None
) -> dict[str, object]:
    """Decide what is next, start it, and give the decision. A dry run changes nothing and tells nobody.

    `worker` is a command that, with a run's id added, calls `carry_out_dispatch` in a process of its own.
    """
    if not dry_run and started_by_bus_dev(workspace.env):
        raise Failure("an agent that bus-dev started may not start other agents", "use --dry-run to look")
    if not (dry_run or worker):
        raise UsageError("a tick needs a command that starts its worker", "give one, or ask for a dry run")
    workspace, ledger = workspace.with_host(replace(workspace.host, unattended=True)), Ledger.of(workspace.repo)
    notices = Notices(workspace, ledger, muted=dry_run)
    with nullcontext(True) if dry_run else tick_lock(ledger) as alone:
        if not alone:
            return _waiting("another tick is in progress")
        try:
            tick = _Tick(workspace, workspace.settings, ledger, site_of(workspace), notices, dry_run)
            data = tick.decide_and_dispatch(worker, caller or FlowCall())
        except Exception as error:
            if not workspace.cancel():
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
    workspace: Workspace
    project: Settings
    ledger: Ledger
    site: Site
    notices: Notices
    dry_run: bool

    def decide_and_dispatch(self, worker: Sequence[str], caller: FlowCall) -> dict[str, object]:
        now, flight = self.workspace.now(), lock.read_flight(self.site.lock_path)
        if flight and not flight.expired(now) and not self._is_dead(flight):
            return _waiting(lock_age_mins=flight.age_minutes(now))
        if reason := self._live_run():
            return _waiting(reason)
        if not self.dry_run:
            self._tidy_up(flight)
        if reason := spent_today(self.workspace) or self._cooling_down():
            return _waiting(reason)
        failed = self.site.failed_checks()
        # The checks may take long, and a person may have started something meanwhile.
        if reason := self._live_run():
            return _waiting(reason)
        self.notices.tell("checks", [f"checks are failing: {', '.join(failed)}"] if failed else [])
        memory = Memory(self.workspace, self.ledger, self.site.digests())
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
        from busdev_driver.detaching import dispatch

        if in_the_way := dispatch(self._for_agents(), self.site, memory, decision, work, worker, caller, self._is_dead):
            return _waiting(lock_age_mins=in_the_way.age_minutes(self.workspace.now()))
        return decision.data

    def _tidy_up(self, flight: lock.Flight | None) -> None:
        from busdev_runner.recovery import recover

        # Drop the hint to undo: the driver removes this worktree and keeps a patch.
        recover(self.workspace.host.sending_to(ignore), self.workspace.env, self.ledger, self.workspace.repo.root)
        Memory(self.workspace, self.ledger, site_of(self.workspace).digests()).settle(self.workspace)
        if flight:
            lock.remove_flight(self.site.lock_path, flight)

    def _is_dead(self, flight: lock.Flight) -> bool:
        """A lock that names no run of ours counts for its two hours."""
        recorded = flight.extra.get("run")
        runs = self.ledger.runs(id=recorded) if isinstance(recorded, int) and 0 < recorded < 2**63 else []
        return bool(runs) and runs[0].state != "running"

    def _live_run(self) -> str | None:
        """A person's script, which may be a server, is no agent run."""
        ledger, long_ago = self.ledger, self.workspace.now().timestamp() - _STUCK_HOURS * 3600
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

    def _for_agents(self) -> Workspace:
        return self.workspace.with_options(agent=self.site.runtime or self.workspace.options.agent)

    def _first_executor(self) -> Executor:
        from busdev_runner.agents.executors import select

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
        from busdev_runner.agents.executors import missing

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
