"""`tools/demo --ui`: a night of stand-in work, and the page that shows it."""

from __future__ import annotations

import random
import signal
import subprocess
import time
import webbrowser
from collections.abc import Mapping
from pathlib import Path

from busdev_runner.ledger.ledger import Ledger
from support.night_stand_in import CROWD, HOURS, SHOUT, SLOW, TITLES

STAND_IN = Path(__file__).with_name("night_stand_in.py")
SETTINGS = """\
sandbox: off
executors:
  - {name: builder, agent: claude, tier: standard}
  - {name: reviewer, agent: claude, tier: capable-3}
"""
# What the night did, and the exit code with which each has to end.
NIGHT = (
    (0, "flow", "run", "idea", "--var=idea=Greet people in Finnish and French too", "--auto", "--approve-taste"),
    (0, "task", "run", "1", "--auto", "--worktree"),
    (0, "do", "--accept", SHOUT),
    (1, "do", HOURS),
    (1, "do", TITLES),
    (0, "do", CROWD),
    (0, "do", "--detach", SLOW),
)


def serve_a_night(root: Path, env: Mapping[str, str], *, browse: bool) -> None:
    """Serves until Ctrl-C, and then stops the runs that are live."""

    def bus_dev(*words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["bus-dev", *words], cwd=root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )

    ledger = Ledger(root / ".git/bus-dev")
    _earlier_days(ledger)
    print("Its costs are made up, and so is the spend of earlier days. First, a night's work:", flush=True)
    try:
        for code, *words in NIGHT:
            print("$ bus-dev", *words, flush=True)
            if (done := bus_dev(*words)).returncode != code:
                raise SystemExit(f"demo: error: that ended with {done.returncode}:\n{done.stderr}")
        _serve(root, env, browse)
    finally:
        for run in ledger.runs(status="running"):
            bus_dev("stop", str(run.id))


def _serve(root: Path, env: Mapping[str, str], browse: bool) -> None:
    print("\n$ bus-dev ui    # Ctrl-C ends the demo", flush=True)
    command = ["bus-dev", "ui", "--no-open"]
    with subprocess.Popen(command, cwd=root, env=env, stdout=subprocess.PIPE, text=True) as server:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: server.terminate())
        print(url := server.stdout.readline().strip(), flush=True)
        if url and browse:
            # From here, since the demo's own PATH has no browser.
            webbrowser.open(url)


def _earlier_days(ledger: Ledger) -> None:
    chance = random.Random(7)
    for day in range(1, 14):
        for executor, most in (("builder", 0.5), ("reviewer", 0.25)):
            for _ in range(chance.randint(2, 9)):
                usd = round(chance.uniform(0.05, most), 2)
                use = {"cost_usd": usd, "input_tokens": int(usd * 160_000), "output_tokens": int(usd * 9_000)}
                ledger.insert(
                    "attempts", executor=executor, runtime="claude", started_at=time.time() - day * 86400, **use
                )
