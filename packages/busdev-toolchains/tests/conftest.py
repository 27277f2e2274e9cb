import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


class Project:
    """A folder in which to write files and run real build tools, offline."""

    def __init__(self, root, cache):
        self.root = root
        self.env = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "HOME": str(cache),
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
            "CARGO_NET_OFFLINE": "true",
            # Go would ask git about any `.git` above the folder, and Codex leaves an empty one in /tmp.
            "GOFLAGS": "-buildvcs=false",
            "GOPROXY": "off",
            "GOTOOLCHAIN": "local",
            "npm_config_update_notifier": "false",
        }

    def needs(self, *tools):
        if missing := [tool for tool in tools if not shutil.which(tool)]:
            pytest.skip(f"{missing[0]} is not installed")

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def run(self, *argv):
        return subprocess.run(argv, cwd=self.root, env=self.env, capture_output=True, text=True, check=False)


@pytest.fixture(scope="session")
def tool_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture
def project(tmp_path, tool_cache):
    root = tmp_path / "my app"
    root.mkdir()
    return Project(root, tool_cache)
