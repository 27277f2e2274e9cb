"""Starts a flow or a batch as a run, and goes on with one that stopped."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from busdev_cli.errors import PAUSED, Failure, exit_code
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.runner import open_run
from busdev_cli.state.ledger import Ledger
from busdev_cli.state.run import Run
from busdev_cli.text import listed, one_line
from busdev_cli.within import FlowFlags, Reply, Session, Within
from busdev_cli.workflows.flows import worktrees
from busdev_cli.workflows.flows.batch import Batch
from busdev_cli.workflows.flows.landing import in_worktree
from busdev_cli.workflows.flows.library import Cli, require_depth
from busdev_cli.workflows.flows.machine import cancel_flow, run_flow
from busdev_cli.workflows.flows.progress import FlowRun, stored_flows

_VERSION = 1


@dataclass
class Launch:
    """What a run was asked to do: one flow or, with `tasks`, the task flow for each."""

    flow: str
    values: dict[str, str]
    flags: FlowFlags
    tasks: list[str] = field(default_factory=list)
    workers: int = 1
    keep_going: bool = False
    # If the user's branch moves, apply the commits anew and verify again; otherwise the worktree is kept.
    reapply: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    branch: str = ""
    onto: str | None = None
    # The commit from which its worktree was made, and the last one that was found good there.
    base: str | None = None
    verified: str | None = None
    # How often its commits were applied anew, and how often verified again.
    landings: int = 0
    rechecks: int = 0
    # Its exit code, once it has ended; a pause is no end.
    ended: int | None = None

    @classmethod
    def load(cls, data: dict[str, Any]) -> Launch:
        if data.pop("version") != _VERSION:
            raise Failure("the run was started by a newer bus-dev", "upgrade bus-dev")
        data["flags"] = FlowFlags(**data["flags"] | {"approved": tuple(data["flags"]["approved"])})
        return cls(**data)

    def save(self, ledger: Ledger, key: str) -> None:
        ledger.remember("launch", key, {**asdict(self), "version": _VERSION})


def kept_options(inv: Invocation) -> dict[str, Any]:
    """The global flags that hold when a run is continued."""
    return {name: getattr(inv.options, name) for name in ("agent", "model", "timeout", "wait")}


def start(inv: Invocation, module: Module, title: str, launch: Launch, cli: Cli) -> tuple[int, int]:
    """Run it; give the run's id and exit code. Started from a flow, it is part of that flow's run."""
    outer = inv.within
    if outer and outer.root == module.root:
        require_depth(outer.key.count("/") // 2)  # Each flow adds its own part to the key, and its state's.
        with open_run(inv, module, title) as run:
            stored = run.ledger.fact("launch", outer.key)
            return run.id, _carry_out(run, outer, Launch.load(stored) if stored else launch, cli)
    launch.options = kept_options(inv)
    return _as_run(replace(inv, within=None), module, title, launch, cli, None, None)


def resume(inv: Invocation, module: Module, run_id: int, launch: Launch, reply: Reply | None, cli: Cli) -> int:
    """Go on with a run that paused, was killed or failed. Flags that are given again win."""
    kept = {name: getattr(inv.options, name) or value for name, value in launch.options.items()}
    inv = replace(inv, options=replace(inv.options, **kept))
    return _as_run(inv, module, f"flow continue {run_id}", launch, cli, run_id, reply)[1]


def _as_run(
    inv: Invocation, module: Module, title: str, launch: Launch, cli: Cli, run_id: int | None, reply: Reply | None
) -> tuple[int, int]:
    # With JSON the result alone is on standard output.
    inv = replace(inv, stdout=inv.stderr) if inv.json else inv
    with open_run(inv, module, title, resume=run_id, lock=not launch.flags.worktree) as run:
        session = Session(run.id, module.root, reply, retry=bool(launch.ended), exhausted=run.shared.exhausted)
        launch.ended = None
        run.ledger.forget_stop(run.id)
        within, code = Within(session, module.root, str(run.id), FlowFlags()), 1
        try:
            cancel = reply is not None and reply.answer == "cancel"
            code = _cancel(run, within, launch) if cancel else _carry_out(run, within, launch, cli)
        except Exception as error:
            if inv.cancel() or (code := exit_code(error) or 0) == 0:
                raise
            inv.error(error)
            run.ledger.remember("error", str(run.id), one_line(str(error)))
        finally:
            if code:
                worktrees.leave_kept(run, resumable=not session.cancelled)
            if inv.cancel() or session.outage:
                inv.note(f"`bus-dev flow continue {run.id}` goes on from here")
        run.shared.exit_code, run.shared.paused = code, launch.ended is None
        if session.outage:
            run.ledger.remember("outage", str(run.id), session.outage)
        return run.id, code


def _cancel(run: Run, within: Within, launch: Launch) -> int:
    for progress in reversed(stored_flows(run.ledger, run.id)):
        if not progress.point.ended:
            cancel_flow(FlowRun(run, replace(within, flags=launch.flags), progress))
    within.session.cancelled.add(within.key)
    launch.ended = 1
    launch.save(run.ledger, within.key)
    return 1


def _carry_out(run: Run, outer: Within, launch: Launch, cli: Cli) -> int:
    within, session = replace(outer, flags=inherited(outer.flags, launch.flags)), outer.session
    apart = launch.flags.worktree and not outer.flags.worktree
    if not launch.branch:
        launch.branch = "-".join([f"bus-dev/run-{run.id}", *(part[:3] for part in outer.key.split("/")[2::2])])
        launch.onto = run.module.repo.branch()
        if apart and not run.inv.unattended and (dirty := sorted(run.module.uncommitted())):
            run.inv.warn(f"the worktree starts from the last commit, without your changes to {listed(dirty)}")
    launch.save(run.ledger, outer.key)
    code = 1
    try:
        code = in_worktree(run, within, launch, cli, _work) if apart else _work(run, within, launch, cli)
    finally:
        if code == 0 or not (session.paused_below(outer.key) or session.outage or run.inv.cancel()):
            launch.ended = code
        launch.save(run.ledger, outer.key)
    return 1 if session.outage and code == PAUSED else code


def inherited(outer: FlowFlags, own: FlowFlags) -> FlowFlags:
    switches = {n: getattr(outer, n) or getattr(own, n) for n in ("auto", "approve_taste", "record", "worktree")}
    return FlowFlags(**switches, approved=(*outer.approved, *own.approved), agents={**outer.agents, **own.agents})


def _work(run: Run, within: Within, launch: Launch, cli: Cli) -> int:
    if launch.tasks:
        batch = Batch(run, within, launch.values, cli, launch.branch)
        return batch.carry_out(launch.tasks, launch.workers, launch.keep_going)
    return run_flow(run, replace(within, key=f"{within.key}/flow"), launch.flow, launch.values, cli)
