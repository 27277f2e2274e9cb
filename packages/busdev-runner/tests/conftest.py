import json
import shutil
import subprocess

import pytest

from busdev_runner import Host, Workspace


class Project:
    """A repository, and a PATH on which `claude` runs the shell lines that a test gives it."""

    def __init__(self, folder):
        self.root, self.bin, self.events = folder / "app", folder / "bin", []
        for place in (self.root, self.bin):
            place.mkdir()
        for tool in ("git", "cat", "rm"):
            (self.bin / tool).symlink_to(shutil.which(tool))
        (folder / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
        self.env = {"HOME": str(folder), "PATH": str(self.bin), "GIT_CONFIG_NOSYSTEM": "1"}
        self.git("init", "-q")
        self.commit({"README.md": "# App\n"})

    def git(self, *args):
        return subprocess.run(
            ["git", *args], cwd=self.root, env=self.env, capture_output=True, text=True, check=True
        ).stdout

    def commit(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
            (self.root / name).chmod(0o755 if name.endswith(".sh") else 0o644)
        self.git("add", "-A")
        self.git("commit", "-qm", "Change files")

    def agent(self, shell="", answer="Done.", **result):
        end = json.dumps({"type": "result", "is_error": False, "result": answer, "total_cost_usd": 0.25, **result})
        (self.bin / "claude").write_text(f"#!/bin/sh\ncat >/dev/null\n{shell}\ncat <<'END'\n{end}\nEND\n")
        (self.bin / "claude").chmod(0o755)

    def open(self, **host):
        return Workspace.open(str(self.root), env=self.env, host=Host(self.events.append, **host))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path.resolve())
