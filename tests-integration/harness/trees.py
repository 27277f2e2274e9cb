"""The state of a working tree, to compare byte for byte."""

import os
import re
import subprocess
from pathlib import Path


def tree(project):
    """Every file's bytes and executable bit, and every symlink's target."""
    found = {}
    for folder, folders, files in os.walk(project.root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(folder, name) for name in folders + files if name not in (".git", ".bus-dev.lock")):
            name = path.relative_to(project.root).as_posix()
            if path.is_symlink():
                found[name] = path.readlink()
            elif path.is_file():
                found[name] = (path.read_bytes(), bool(path.stat().st_mode & 0o100))
    return found


def follow_hint(project, result, start="git "):
    """Run the last command that bus-dev suggested and that begins with `start`."""
    command = re.findall(f"`({re.escape(start)}[^`]*)`", result.err)[-1]
    subprocess.run(["/bin/sh", "-c", command], cwd=project.root, env=project.sandbox.env, check=True)
