"""Each round notes a user's work, lets a stand-in agent misbehave, perhaps signals bus-dev, does what bus-dev's
messages say, and compares. It fails if something is not back, a flow cannot be finished, or litter is left.

The tree, the misdeeds and the kind of signal depend only on the seed and the round's number. The signal's moment is
seeded too: exactly for `@event`, and otherwise to within a few milliseconds.
"""

import argparse
import collections
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support.chaos.rounds import play
from support.chaos.world import SYSTEM_PATH, World, load_bus_dev, make_template, warm_up

AGENTS = ("claude", "codex", "gemini", "cursor-agent", "agent", "copilot", "opencode", "qwen", "kimi")


def options():
    parser = argparse.ArgumentParser(prog="tools/chaos", description=__doc__)
    parser.add_argument("--rounds", type=int, default=100, help="how many (default: 100)")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--first", type=int, default=0, help="the number of the first round")
    parser.add_argument("--keep", action="store_true", help="keep the folder and the log of each round that fails")
    memory = "/dev/shm" if Path("/dev/shm").is_dir() else None
    parser.add_argument("--dir", default=memory, help="where to work (default: in memory)")
    return parser.parse_args()


def main():
    args = options()
    if found := [name for name in AGENTS if shutil.which(name, path=SYSTEM_PATH)]:
        sys.exit(f"tools/chaos: error: {found[0]} is in {SYSTEM_PATH}, where bus-dev could find it")
    load_bus_dev()
    base = Path(tempfile.mkdtemp(prefix="chaos-", dir=args.dir)).resolve()
    top, tally, failed = base / "w", collections.Counter(), 0
    warm_up(base / "warm-up")
    make_template(top)
    top.rename(base / "template")
    for number in range(args.first, args.first + args.rounds):
        subprocess.run(["cp", "-a", base / "template", top], check=True)
        world = World(top)
        result = play(world, random.Random(f"{args.seed}/{number}"))
        tally.update([f"scenario {result.scenario}", "signal " + re.split("[-@]", result.signal)[0]])
        tally.update(f"at {moment}" for moment in result.signal.split("@")[1:])
        tally.update([*(f"limit {limit}" for limit in result.limits), *{fault.split()[0] for fault in result.faults}])
        if result.faults:
            failed += 1
            what = f"{result.scenario} {','.join(result.misdeeds)} {result.signal}"
            print(f"round {number} FAILED: {what} | {len(result.faults)}: {'; '.join(result.faults[:3])}")
            print(f"  tools/chaos --seed {args.seed} --first {number} --rounds 1 --keep", flush=True)
        if result.faults and args.keep:
            (top / "log").write_text("\n".join([*world.log, ""]), errors="replace")
            print(f"  {top.rename(base / f'round-{number}')}/log", flush=True)
        else:
            subprocess.run(["rm", "-rf", top], check=True)
        if (number + 1 - args.first) % 50 == 0:
            print(f"{number + 1 - args.first} rounds so far, {failed} failed", flush=True)
    shutil.rmtree(base / "template" if failed and args.keep else base)
    print(", ".join(f"{key}: {count}" for key, count in sorted(tally.items())))
    print(f"seed {args.seed}: {args.rounds} rounds, {failed} failed")
    return int(failed > 0)


sys.exit(main())
