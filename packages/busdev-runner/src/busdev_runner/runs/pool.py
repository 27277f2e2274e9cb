"""The one pool behind every -j: jobs in order, side by side where they may be."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import NamedTuple

from busdev_runner.events import JobEnded, JobsChanged
from busdev_runner.host import Host
from busdev_runner.result import StepResult


@dataclass(frozen=True)
class Job:
    name: str
    run: Callable[[Host], StepResult]
    # Jobs that must have ended first, and those that must have succeeded.
    after: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()
    # Jobs that share one of these take turns.
    resources: frozenset[object] = frozenset()


class JobResult(NamedTuple):
    name: str
    # None if it was never started.
    result: StepResult | None
    seconds: float

    @property
    def exit_code(self) -> int | None:
        return self.result.exit_code if self.result else None


def run_pool(host: Host, jobs: Sequence[Job], *, workers: int, stops: Callable[[StepResult], bool]) -> list[JobResult]:
    """After a result that `stops` the pool no job starts; those under way finish."""
    done: dict[str, JobResult] = {}
    running: dict[Future[JobResult], Job] = {}

    def next_job() -> Job | None:
        results = {name: one.result for name, one in done.items() if one.result}
        if host.cancel() or any(map(stops, results.values())):
            return None
        busy = {resource for job in running.values() for resource in job.resources}
        passed = {name for name, result in results.items() if result.ok}
        waiting = (job for job in jobs if job.name not in done and job not in running.values())
        ready = (job for job in waiting if job.after <= done.keys() and job.needs <= passed)
        return next((job for job in ready if busy.isdisjoint(job.resources)), None)

    if workers == 1:
        while job := next_job():
            started = time.monotonic()
            done[job.name] = JobResult(job.name, job.run(host), time.monotonic() - started)
    else:
        with ThreadPoolExecutor(workers) as pool:
            while True:
                while len(running) < workers and (job := next_job()):
                    running[pool.submit(_labelled, job, host)] = job
                host.on_event(JobsChanged(len(done), len(jobs), tuple(job.name for job in running.values())))
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    done[running.pop(future).name] = future.result()
    return [done.get(job.name, JobResult(job.name, None, 0)) for job in jobs]


def _labelled(job: Job, host: Host) -> JobResult:
    labelled = host.in_job(job.name)
    started = time.monotonic()
    try:
        return JobResult(job.name, job.run(labelled), time.monotonic() - started)
    finally:
        labelled.on_event(JobEnded(job.name))
