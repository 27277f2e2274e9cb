"""TAKT takes one task through implement and review, with its mock provider and no network."""

import json
import shutil
import subprocess
from pathlib import Path

from support.bench.lab import Cost, Lab

# Only loopback exists there, and whatever TAKT leaves running ends with it.
_NAMESPACES = ("--user", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc")
_WORKFLOW = """\
name: two
max_steps: 5
initial_step: implement
steps:
  - name: implement
    persona: coder
    edit: true
    instruction: Implement the task.
    rules: [{condition: Done, next: review}]
  - name: review
    persona: architecture-reviewer
    edit: false
    instruction: Review the change.
    rules: [{condition: Approved, next: COMPLETE}]
"""
_TASK = {"name": "add-it", "content": "Add it", "workflow": "two", "worktree": True, "status": "pending"}
_TIMES = {"created_at": "2026-01-01T00:00:00.000Z", "started_at": None, "completed_at": None}


def isolation(lab: Lab) -> list[str] | None:
    """What to put before TAKT's command; None where this machine cannot isolate it."""
    if not (unshare := shutil.which("unshare")):
        return None
    tried = subprocess.run([unshare, *_NAMESPACES, "sh", "-c", ":"], env=lab.env, capture_output=True, check=False)
    return None if tried.returncode else [unshare, *_NAMESPACES]


def one_task(lab: Lab, repo: Path, isolated: list[str]) -> Cost:
    lab.write(lab.root / "home/.takt", {"config.yaml": "provider: mock\n", "workflows/two.yaml": _WORKFLOW})
    lab.write(lab.root / "home/.config", {"configstore/update-notifier-takt.json": '{"optOut": true}'})
    lab.write(repo, {".takt/tasks.yaml": json.dumps({"tasks": [_TASK | _TIMES]})})
    cost = lab.once(repo, [*isolated, lab.peer("takt"), "--provider", "mock", "run"])
    lab.expect("[MOCK:DONE]", 2)
    lab.expect("Clone created")
    lab.expect("Success: 1")
    return cost
