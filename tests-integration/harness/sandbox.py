"""A home, a PATH and an environment of a test's own, where no real agent can be found."""

import shlex
import shutil
import sys
import time

from harness.agents import Agents
from harness.project import Project

TOOLS = (
    "awk basename bash cat chmod cp cut date dirname echo env false find git grep head kill ln ls make mkdir mv printf "
    "rm rmdir sed seq sh sleep sort tail tee test touch tr true uname wc"
)
GITCONFIG = """\
[user]
name = Dev
email = dev@example.com
[init]
defaultBranch = main
[protocol "file"]
allow = always
[gc]
auto = 0
"""


def link_tools(folder):
    """Fill a folder with bus-dev and the few programs that tests may use."""
    for name in TOOLS.split():
        (folder / name).symlink_to(shutil.which(name))
    for name, arguments in {"bus-dev": ["-m", "busdev_cli"], "python3": []}.items():
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, *arguments])} "$@"\n')
        (folder / name).chmod(0o755)
    return folder


def until(condition, what="the condition"):
    """Wait for something that another process does. The limit only keeps a broken test from hanging."""
    end = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < end, f"gave up waiting for {what}"
        time.sleep(0.02)
    return found


class Sandbox:
    def __init__(self, root, tools):
        self.root = root.resolve()
        self.home, self.bin = self.root / "home", self.root / "bin"
        for folder in (self.home, self.bin, self.root / "tmp"):
            folder.mkdir()
        (self.home / ".gitconfig").write_text(GITCONFIG)
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:{tools}",
            "TMPDIR": str(self.root / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "BUS_DEV_BACKOFF": "0,0,0",
            # A module named bus-* fetches its reference documents; this proxy fails before a socket opens.
            "ALL_PROXY": "none://",
        }
        self.agents = Agents(self.root / "agents", self.bin)
        self.agents.install("claude")
        self.processes = []

    def folder(self, name):
        """A folder that is not a repository."""
        (self.root / name).mkdir(parents=True, exist_ok=True)
        return Project(self, self.root / name)

    def repo(self, name="app", files=None, init=()):
        """A repository with `files` in its first commit; with none (`{}`), an unborn one."""
        project = self.folder(name)
        project.git("init", "-q", *init)
        files = {"README.md": "# App\n", "src/app.py": "print('hello')\n"} if files is None else files
        if files:
            project.commit(files, "Start the project")
        return project

    def close(self):
        for process in self.processes:
            if process.poll() is None:
                process.terminate()
            process.wait()
