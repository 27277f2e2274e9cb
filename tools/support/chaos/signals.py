"""Which signal a round sends, and when."""

import signal
import time
from collections.abc import Callable
from dataclasses import dataclass

_MOMENTS = {
    "undo": "restore restore after index time event event",
    "commit": "commit commit after event",
    "flow": "time agent after restore commit commit event event",
    "task": "time agent after restore commit event event",
    "land": "landing landing landing commit after time worktree clean-up event event",
    "work": "time agent after event",
}
_USUAL_MOMENTS = "time agent after restore restore index event event"
# About how long a command takes, and how many events it has after its agent.
_SECONDS = {"flow": 0.4, "task": 0.8, "land": 1.2}
_EVENTS = {"flow": 400, "task": 700, "land": 1200, "undo": 200, "commit": 40, "work": 60}


@dataclass
class Kill:
    """Sent `delay` after `trigger` turns true; or just before the event of that number, from when `counts` does."""

    signal: signal.Signals
    group: bool
    moment: str
    trigger: Callable[[], object] | None
    delay: float
    event: int | None
    counts: Callable[[], object]

    def __str__(self):
        return f"{self.signal.name}{'-group' * self.group}@{self.moment}"


def choose_kill(world, chance, scenario):
    if chance.random() < (0.3 if scenario in ("plan", "work", "loop", "e2e", "flow", "task") else 0):
        return None
    seen = {}
    seconds, calls = chance.random() * _SECONDS.get(scenario, 0.12), chance.randint(1, 45)
    calls = calls * 3 if scenario in ("task", "land") else calls if scenario == "flow" else calls // 3

    def agent_is_over():
        return scenario in ("undo", "commit") or (world.top / "agent/ended").exists()

    def late():
        return time.monotonic() - seen.setdefault("start", time.monotonic()) > seconds

    def restoring():
        if not agent_is_over():
            return False
        now = [path.exists() and path.stat().st_mtime_ns for path in (world.repo / "bulk", world.repo / "src")]
        return seen.setdefault("times", now) != now

    def after_agent():
        if not agent_is_over():
            return False
        now = world.calls().count("\n")
        return now - seen.setdefault("calls", now) >= calls

    def removed_a_checkout():
        now = set(world.repo.glob(".git/worktrees/*"))
        before, seen["checkouts"] = seen.get("checkouts", now), now
        return bool(before - now)

    def started(*commands):
        return lambda: any(command in world.calls() for command in commands)

    triggers = {
        "time": late,
        "agent": (world.top / "agent/began").exists,
        "after": after_agent,
        "restore": restoring,
        "index": started("update-index --force-remove"),
        "commit": started("commit --", "commit -F", "commit -q"),
        "landing": started("merge --ff-only"),
        "worktree": started("worktree add"),
        "clean-up": removed_a_checkout,
        "event": None,
    }
    moment = chance.choice(_MOMENTS.get(scenario, _USUAL_MOMENTS).split())
    number = chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
    group, delay = chance.random() < 0.5, chance.random() * 0.008
    event = int(chance.random() ** 2 * _EVENTS.get(scenario, 150)) if moment == "event" else None
    return Kill(number, group, moment, triggers[moment], delay, event, agent_is_over)
