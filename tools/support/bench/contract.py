"""Prints the seconds that the `work` contract adds to a step in this repository: all but the agent."""

import os
import time
from pathlib import Path

from busdev_runner import Workspace
from busdev_runner.contracts.holding import hold_to
from busdev_runner.step import open_step
from busdev_runner.steps.work import CONTRACT

with Workspace.open(".", env=os.environ).run("bench") as run:
    started = time.perf_counter()
    with open_step(run, "work") as step:
        watch = step.watch(run.workspace.repo)
        Path("d0/f0.txt").write_text(f"{started}\n")
        assert hold_to(step, [(watch, CONTRACT)])
    print(f"seconds {time.perf_counter() - started} ")
