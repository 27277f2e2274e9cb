"""Measure each kind of work at its full size and at a tenth, beside its baseline. Exit 1 if a target is missed."""

import argparse
import os
import platform
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support.bench.flows import counts
from support.bench.lab import Lab
from support.bench.rows import ROWS
from support.bench.table import HEADER, line

NAMES = [*ROWS, "counts"]


@contextmanager
def new_lab(peers: Path) -> Iterator[Lab]:
    with tempfile.TemporaryDirectory(prefix="bus-dev-bench-") as folder:
        yield Lab(Path(folder).resolve(), peers)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("--peers", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"default: all of {', '.join(NAMES)}")
    args = parser.parse_args()
    if unknown := set(args.rows) - set(NAMES):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    names, missed = args.rows or NAMES, False
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    if timed := [name for name in names if name in ROWS]:
        print(f"\n{HEADER}")
    for name in timed:
        sizes = []
        for scale in (1.0, 0.1):
            with new_lab(args.peers) as lab:
                sizes.append(ROWS[name](lab, scale))
        for text, holds in map(line, *sizes):
            print(text, flush=True)
            missed |= not holds
    if "counts" in names:
        with new_lab(args.peers) as lab:
            print(f"\n{counts(lab)}")
    return int(missed)


sys.exit(main())
