"""Prints the seconds that the `work` contract adds to a step in this repository: all but the agent."""

import os
import sys
import time
from pathlib import Path

from busdev_cli.invocation import Invocation
from busdev_cli.module import require_module
from busdev_cli.runner import open_run, open_step
from busdev_cli.steps.work import CONTRACT

inv = Invocation(Path.cwd(), os.environ, sys.stdin, sys.stdout, sys.stderr)
with open_run(inv, require_module(inv), "bench") as run:
    started = time.perf_counter()
    with open_step(run, "work") as step:
        watch = step.watch(run.module.repo)
        Path("d0/f0.txt").write_text(f"{started}\n")
        assert step.hold_to([(watch, CONTRACT)], None)
    print(f"seconds {time.perf_counter() - started} ")
