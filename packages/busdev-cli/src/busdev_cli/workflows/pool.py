"""The one pool behind every -j: jobs in order, side by side where they may be."""

from __future__ import annotations

import io
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

from busdev_cli.invocation import Invocation
from busdev_cli.progress import showing
from busdev_cli.streams import Lines
from busdev_cli.text import one_line


@dataclass(frozen=True)
class Job:
    name: str
    run: Callable[[Invocation], int]
    # Jobs that must have ended first, and those that must have succeeded.
    after: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()
    # Jobs that share one of these take turns.
    resources: frozenset[object] = frozenset()


class Result(NamedTuple):
    name: str
    # None if it was never started.
    code: int | None
    seconds: float


def run_pool(inv: Invocation, jobs: Sequence[Job], *, workers: int, keep_going: bool) -> list[Result]:
    """After a failure no job starts, unless `keep_going`; those under way finish."""
    done: dict[str, Result] = {}
    running: dict[Future[Result], Job] = {}

    def next_job() -> Job | None:
        if inv.cancel() or (not keep_going and any(result.code for result in done.values())):
            return None
        busy = {resource for job in running.values() for resource in job.resources}
        passed = {name for name, result in done.items() if result.code == 0}
        waiting = (job for job in jobs if job.name not in done and job not in running.values())
        ready = (job for job in waiting if job.after <= done.keys() and job.needs <= passed)
        return next((job for job in ready if busy.isdisjoint(job.resources)), None)

    def progress() -> str:
        return f"{len(done)}/{len(jobs)} done; running {', '.join(job.name for job in list(running.values()))}"

    if workers == 1:
        while job := next_job():
            done[job.name] = _timed(job, inv)
    else:
        turn = threading.Lock()
        with showing(inv, progress) as shown, ThreadPoolExecutor(workers) as pool:
            while True:
                while len(running) < workers and (job := next_job()):
                    running[pool.submit(_labelled, job, shown, turn)] = job
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    done[running.pop(future).name] = future.result()
    return [done.get(job.name, Result(job.name, None, 0)) for job in jobs]


def _timed(job: Job, inv: Invocation) -> Result:
    started = time.monotonic()
    return Result(job.name, job.run(inv), time.monotonic() - started)


def _labelled(job: Job, inv: Invocation, turn: threading.Lock) -> Result:
    label = f"[{one_line(job.name)}] "
    with closing(Lines(inv.stdout, label, turn)) as out, closing(Lines(inv.stderr, label, turn)) as err:
        return _timed(job, replace(inv, stdin=io.StringIO(), stdout=out.stream, stderr=err.stream))
