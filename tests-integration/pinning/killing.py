"""Kills a bus-dev process at a chosen moment, from outside."""

import os
import shlex
import shutil
import signal
from contextlib import suppress

from harness import until


def kill_at_git(repo, condition, *words):
    """Run bus-dev, and kill it in place of its first git command at which the shell `condition` holds.

    The condition runs in the main checkout. `$*` has the command's arguments, and `$GIT` is the real git.
    """
    real = shutil.which("git", path=repo.sandbox.env["PATH"])
    wrapper = repo.sandbox.bin / "git"
    wrapper.write_text(
        f"#!/bin/sh\nGIT={shlex.quote(real)}\n"
        f"if (cd {shlex.quote(str(repo.root))} && {condition}) </dev/null >/dev/null 2>&1; then\n"
        '  kill -KILL "$PPID"\n  exit 1\nfi\nexec "$GIT" "$@"\n'
    )
    wrapper.chmod(0o755)
    process = repo.spawn(*words)
    _, stderr = process.communicate()
    wrapper.unlink()
    assert process.returncode == -signal.SIGKILL, stderr


def git_is_given(words):
    """A condition for `kill_at_git`."""
    return f'echo "$*" | grep -qF -e {shlex.quote(words)}'


def has_journal(kind):
    """A condition for `kill_at_git`."""
    return f"ls .git/busdev-journal-{kind}-*"


class HeldAgent:
    """An agent whose move has this `shell` writes its files, and then works until it is ended."""

    def __init__(self, repo):
        self._repo = repo
        self._marker = repo.sandbox.root / "tmp/agent"
        self.shell = f"echo $PPID > {self._marker}; sleep 120"

    def wait(self):
        """Give the agent's process id, once it has started."""
        return int(until(lambda: self._marker.exists() and self._marker.read_text().strip(), "the agent to start"))

    def kill_with(self, pid):
        """Kill the bus-dev process `pid` and its agent, once that has started."""
        group = os.getpgid(self.wait())
        assert group != os.getpgrp()
        os.kill(pid, signal.SIGKILL)
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)
        until(lambda: self._repo.ok("runs", "--json").json[0]["status"] == "killed", "the run to die")
