"""A project with a history, and its page being served."""

import json
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import msgspec
import psutil
from msgspec.structs import replace

from busdev_workflows.changes import model, store
from support.bench.lab import Cost, Lab

_REVIEW = json.dumps({"result": "pass", "findings": "- Nothing is blocking.", "message": "Add it"})
_AGENT = f"""#!/bin/sh
case $(cat) in
*"# bus-dev: review"*) echo '{json.dumps({"type": "result", "is_error": False, "result": _REVIEW})}' ;;
*) cp -R "$HOME/change/." .; echo '{json.dumps({"type": "result", "is_error": False, "result": "Done."})}' ;;
esac
"""
_LINE = "def piece_{0}(value):\n    return value * {0} + len('piece')\n\n"
_SAID = {"version": 1, "at": 0, "kind": "agent_said", "jobs": [], "text": "A sentence of ordinary length. " * 5}
_RUNS_A_DAY = 100


def project_with_history(lab: Lab, name: str, runs: int, stream_bytes: int, diff_bytes: int) -> Path:
    """Run 1 is a real `do`, whose branch and events are then enlarged. The other runs are copies of its record."""
    lab.write(lab.root, {"bin/claude": _AGENT, "home/change/a.py": "".join(map(_LINE.format, range(10)))})
    repo = lab.repo(name, {".bus/dev/test.sh": "#!/bin/sh\n"})
    lab.once(repo, ["bus-dev", "task", "create", "A task"])
    lab.once(repo, ["bus-dev", "do", "Add it"])
    if diff_bytes:
        # Half is in one file, and half in files of 20 kB.
        files = {f"b/f{n}.py": _LINE.format(n) * 350 for n in range(diff_bytes // 40_000)}
        lab.once(repo, ["git", "switch", "-q", "bus-dev/add-it"])
        lab.write(repo, {**files, "a_large.py": _LINE.format(1000) * (diff_bytes // 2 // 60)})
        for command in ("add a_large.py b", "commit -qm More", "switch -q -"):
            lab.once(repo, ["git", *command.split()])
    with (repo / ".git/bus-dev/runs/1/events.ndjson").open("a") as events:
        line = json.dumps(_SAID) + "\n"
        events.writelines(line for _ in range(stream_bytes // len(line)))
    with closing(sqlite3.connect(repo / ".git/bus-dev/ledger.sqlite")) as ledger, ledger:
        _copy_the_run(ledger, runs)
    return repo


def _copy_the_run(ledger: sqlite3.Connection, runs: int) -> None:
    """One in ten has failed and one in ten was cancelled. The first five wait, and so does one in a hundred."""
    facts = ledger.execute("SELECT kind, key, value FROM facts WHERE key = '1' OR key LIKE '1/%'").fetchall()
    (data,) = ledger.execute("SELECT data FROM change_rows WHERE key = '1'").fetchone()
    first = msgspec.json.decode(data, type=model.Change)
    assert first.work
    for run in range(2, runs + 1):
        at = time.time() - (runs - run) * 86400 / _RUNS_A_DAY
        status = {6: "failed", 7: "cancelled"}.get(run % 10, "ok")
        waits = run <= 5 or run % 100 == 0
        ledger.execute(
            "INSERT INTO runs SELECT ?, command, module, root, tree, ?, ?, ?, exit_code, pid, pid_started, NULL"
            " FROM runs WHERE id = 1",
            (run, at, at + 60, status),
        )
        for table, columns in (("states", "flow, name, kind, outcome"), ("steps", "name, outcome")):
            ledger.execute(
                f"INSERT INTO {table} (run, {columns}) SELECT ?, {columns} FROM {table} WHERE run = 1", [run]
            )
        for executor in ("builder", "reviewer"):
            columns = "run, executor, runtime, started_at, input_tokens, cost_usd"
            ledger.execute(
                f"INSERT INTO attempts ({columns}) VALUES (?, ?, 'claude', ?, 9000, 0.1)", (run, executor, at)
            )
        for kind, key, value in facts:
            ledger.execute("INSERT INTO facts VALUES (?, ?, ?)", (kind, f"{run}{key[1:]}", value))
        change = replace(first, key=str(run), work_branch=f"bus-dev/run-{run}")
        if status != "ok":
            state = model.Failed("work", "it failed") if status == "failed" else model.Rejected("cancelled")
            change = replace(change, state=state, work=None)
        elif not waits:
            change = replace(change, state=model.Landed(at, first.work.commits, first.work.start, first.work.tip))
        store.write_row(ledger, change, reconciled=True)


class Served:
    def __init__(self, server: subprocess.Popen[str], client: httpx.Client) -> None:
        self._server, self._client = psutil.Process(server.pid), client

    def get(self, address: str, expected: str) -> Cost:
        started = time.perf_counter()
        response = self._client.get(address)
        seconds = time.perf_counter() - started
        if response.status_code != 200 or expected not in response.text:
            sys.exit(f"expected {expected!r} at {address}, in:\n{response.text[-2000:]}")
        return Cost(seconds, self._server.memory_info().rss / 1e6)


@contextmanager
def served(lab: Lab, repo: Path) -> Iterator[Served]:
    # Without the watch for merged branches, which would share the processor with the first pages.
    code = (
        "import os, sys; from busdev_runner import Workspace; from busdev_web import serving\n"
        "with serving(Workspace.open('.', env=os.environ), ['bus-dev']) as url:\n"
        "    print(url, flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-I", "-c", code], cwd=repo, env=lab.env, **pipes) as server:
        url = server.stdout.readline().strip()
        with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
            yield Served(server, client)
