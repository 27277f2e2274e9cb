"""Runs a command, and writes its exit code, seconds and peak memory to the file named first.

A child's peak memory starts at its parent's, so the parent has to be as small as this.
"""

import os
import sys
import time

started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - started
with open(sys.argv[1], "w") as report:  # noqa: PTH123 - pathlib would make this process larger
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(os.waitstatus_to_exitcode(status), seconds, megabytes, file=report)
