"""A folder in which a test runs git and bus-dev."""

import io
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass

import busdev_cli
from busdev_runner.ledger.ledger import Ledger

# Most tests have no bubblewrap on their PATH, so they run as on macOS: in the default mode, with this warning.
_NO_SANDBOX = re.compile(r"(?m)^.*warning: agents and checks run without a sandbox: .*\n.*hint: .*\n")


@dataclass
class Result:
    code: int
    out: str
    all_err: str

    @property
    def err(self):
        """Without the warning that there is no sandbox."""
        return _NO_SANDBOX.sub("", self.all_err)

    @property
    def json(self):
        return json.loads(self.out)


class Project:
    def __init__(self, sandbox, root):
        self.sandbox, self.root, self.agents = sandbox, root, sandbox.agents

    def __truediv__(self, name):
        return self.root / name

    def at(self, name):
        """The same, in a subfolder such as a submodule."""
        return Project(self.sandbox, (self.root / name).resolve())

    def git(self, *args, check=True):
        done = subprocess.run(["git", *args], cwd=self.root, env=self.sandbox.env, capture_output=True, check=False)
        assert done.returncode == 0 or not check, done.stderr.decode()
        return os.fsdecode(done.stdout).rstrip("\n")

    def write(self, files):
        for name, content in files.items():
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_bytes(content if isinstance(content, bytes) else content.encode())
            if name.endswith(".sh"):
                (self / name).chmod(0o755)

    def read(self, name):
        return (self / name).read_bytes().decode()

    def script(self, name, body):
        self.write({f".bus/dev/{name}.sh": f"#!/bin/sh\n{body}\n"})

    def hook(self, name, body):
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{body}\n"})
        (self / f".git/hooks/{name}").chmod(0o755)

    def commit(self, files=None, message="Change files"):
        """Write `files`, and commit everything."""
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-qm", message)

    def add_submodule(self, name, files=None):
        source = self.sandbox.repo(f"sources/{self.root.name}/{name}", files)
        self.git("submodule", "add", "-q", str(source.root), name)
        self.git("commit", "-qm", f"Add {name}")
        return self.at(name)

    def ledger(self):
        return Ledger(self.root / ".git" / "bus-dev")

    def subjects(self):
        return self.git("log", "--format=%s").splitlines()

    def status(self):
        return self.git("status", "--porcelain", "--untracked-files=all").splitlines()

    def tokens(self):
        """What agents have used today."""
        return self.ok("status", "--json").json["spend_today"]["tokens"]

    def run(self, *args, env=None, stdin="", clock=None):
        """Run bus-dev in this process."""
        out, err = io.StringIO(), io.StringIO()
        environment = {**self.sandbox.env, **(env or {})}
        code = busdev_cli.run(args, self.root, out, err, env=environment, stdin=io.StringIO(stdin), clock=clock)
        return Result(code, out.getvalue(), err.getvalue())

    def ok(self, *args, **options):
        result = self.run(*args, **options)
        assert result.code == 0, result.err
        return result

    def spawn(self, *args, env=None, **options):
        """Start bus-dev as a process, for signals and for races."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-m", "busdev_cli", *args]
        process = subprocess.Popen(command, cwd=self.root, env={**self.sandbox.env, **(env or {})}, **streams | options)
        self.sandbox.processes.append(process)
        return process
