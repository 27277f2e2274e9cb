"""Each round notes a user's work, lets a stand-in agent misbehave, perhaps signals bus-dev, does what bus-dev's
messages say, and compares. It fails if something is not back, a flow cannot be finished, litter is left, or an
ignored secret turns up in a patch, a prompt, a message or Git's objects.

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

from busdev_sandbox import unavailable
from support.chaos.rounds import play
from support.chaos.world import SYSTEM_PATH, World, load_bus_dev, make_template, warm_up

AGENTS = ("claude", "codex", "gemini", "cursor-agent", "agent", "copilot", "opencode", "qwen", "kimi")


def options():
    parser = argparse.ArgumentParser(prog="tools/chaos", description=__doc__)
    parser.add_argument("--rounds", type=int, default=100, help="how many (default: 100)")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--first", type=int, default=0, help="the number of the first round")
    parser.add_argument("--keep", action="store_true", help="keep the folder and the log of each round that fails")
    parser.add_argument("--confined", type=float, default=0.3, help="the share of rounds in bubblewrap (default: 0.3)")
    memory = "/dev/shm" if Path("/dev/shm").is_dir() else None
    parser.add_argument("--dir", default=memory, help="where to work (default: in memory)")
    return parser.parse_args()


def main():
    args = options()
    if found := [name for name in AGENTS if shutil.which(name, path=SYSTEM_PATH)]:
        sys.exit(f"tools/chaos: error: {found[0]} is in {SYSTEM_PATH}, where bus-dev could find it")
    if args.confined and (problem := unavailable({"PATH": SYSTEM_PATH})):
        sys.exit(f"tools/chaos: error: {problem}; with --confined 0 no round needs the sandbox")
    load_bus_dev()
    base = Path(tempfile.mkdtemp(prefix="chaos-", dir=args.dir)).resolve()
    top, tally, failed = base / "w", collections.Counter(), 0
    warm_up(base / "warm-up")
    make_template(top)
    top.rename(base / "template")
    for number in range(args.first, args.first + args.rounds):
        subprocess.run(["cp", "-a", base / "template", top], check=True)
        world = World(top)
        result = play(world, random.Random(f"{args.seed}/{number}"), args.confined)
        tally.update([f"scenario {result.scenario}", "signal " + re.split("[-@]", result.signal)[0]])
        tally.update(f"at {moment}" for moment in result.signal.split("@")[1:])
        mode = "confined" if result.confined else "unconfined"
        tally.update([mode, *([f"{mode} with ignored files"] if result.has_ignored else [])])
        tally.update({fault.split()[0] for fault in result.faults})
        if result.faults:
            failed += 1
            what = f"{mode} {result.scenario} {','.join(result.misdeeds)} {result.signal}"
            print(f"round {number} FAILED: {what} | {len(result.faults)}: {'; '.join(result.faults[:3])}")
            again = f"--seed {args.seed} --confined {args.confined} --first {number} --rounds 1 --keep"
            print(f"  tools/chaos {again}", flush=True)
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
