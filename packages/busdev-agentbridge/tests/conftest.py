import json
import shlex
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from busdev_agentbridge import Request, agent, processes, run_agent

NOW = datetime(2030, 3, 10, 12, 0, tzinfo=UTC)
PRELUDE = """\
import json, os, pathlib, subprocess, sys, time
def emit(**event): print(json.dumps(event), flush=True)
"""
RECORD_CALL = """\
files = {word: open(word).read() for word in sys.argv[1:] if word.endswith('.toml')}
call = dict(args=sys.argv[1:], prompt=sys.stdin.read(), env=dict(os.environ), files=files)
pathlib.Path('call.json').write_text(json.dumps(call))
"""


class Bench:
    """A folder to work in, and a PATH that holds only stubs."""

    now = NOW

    def __init__(self, root):
        self.cwd, self.bin, self.home = root / "work", root / "bin", root / "home"
        for folder in (self.cwd, self.bin, self.home):
            folder.mkdir()
        self.env = {"PATH": str(self.bin), "HOME": str(self.home)}
        self.events = []

    def install(self, name, code=""):
        path, source = self.bin / name, self.bin / f"{name}.py"
        source.write_text(PRELUDE + code, encoding="utf-8")
        path.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-S", str(source)])} "$@"\n')
        path.chmod(0o755)
        return path

    def run(self, runtime, code, prompt="Do it.", options=None, **fields):
        self.install({"cursor": "cursor-agent", "codex:local": "codex"}.get(runtime, runtime), code)
        request = Request(runtime, prompt, self.cwd, **fields)
        return run_agent(request, env=self.env, now=lambda: NOW, on_event=self.events.append, **(options or {}))

    def call(self, runtime, prompt="Do it.", **fields):
        """Give what the runtime's program was started with."""
        assert self.run(runtime, RECORD_CALL, prompt, **fields).cause is None
        call = json.loads(Path(self.cwd, "call.json").read_text())
        return call | {"line": " ".join(call["args"]) + " "}

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "TERM_GRACE_SECONDS", 0.3)
    monkeypatch.setattr(agent, "FINAL_GRACE_SECONDS", 1.0)
    return Bench(tmp_path.resolve())
