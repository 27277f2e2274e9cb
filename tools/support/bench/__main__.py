"""Measure each kind of work at its full size and at a tenth, beside its baseline. Exit 1 if a target is missed."""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from support.bench.lab import Lab
from support.bench.rows import ROWS, Row

# Ten times the input may cost ten times as much, and a little noise.
GROWTH_LIMIT = 11


def line(full: Row, tenth: Row) -> tuple[str, bool]:
    time, memory = full.cost.seconds / tenth.cost.seconds, full.cost.megabytes / tenth.cost.megabytes
    holds = full.figure <= full.limit and max(time, memory) <= GROWTH_LIMIT
    cells = [full.work, f"{full.cost.seconds:.2f} s", full.baseline, f"{full.figure:.2f}", f"{full.limit:g}"]
    cells += [f"{tenth.figure:.2f}", f"{time:.1f}, {memory:.1f}", "yes" if holds else "NO"]
    return f"| {' | '.join(cells)} |", holds


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("--backlog", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"default: all of {', '.join(ROWS)}")
    args = parser.parse_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Work | Time | Baseline | Ratio | At most | At a tenth | Growth: time, memory | Holds |")
    print("|---|---|---|---|---|---|---|---|")
    missed = False
    for name in args.rows or ROWS:
        sizes = []
        for scale in (1.0, 0.1):
            with tempfile.TemporaryDirectory(prefix="bus-dev-bench-") as folder:
                sizes.append(ROWS[name](Lab(Path(folder).resolve(), args.backlog), scale))
        for text, holds in map(line, *sizes):
            print(text, flush=True)
            missed |= not holds
    return int(missed)


sys.exit(main())
