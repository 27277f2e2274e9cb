import os
import stat
import subprocess
from pathlib import Path

import pytest

from busdev_gitops import commit_to_land, discover, move_branch


class Project:
    """A real repository, with short ways to act in it as a user or an agent would."""

    def __init__(self, root, env):
        self.root = root
        self.env = env

    @property
    def repo(self):
        return discover(self.root, self.env)

    def run(self, *args, env=None, stdin=b""):
        return subprocess.run(["git", *args], cwd=self.root, env=env or self.env, input=stdin, capture_output=True)

    def git(self, *args, stdin=b""):
        result = self.run(*args, stdin=stdin)
        assert result.returncode == 0, result.stderr
        return os.fsdecode(result.stdout).rstrip("\n")

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def land(self, branch):
        """Fast-forward this checkout to `branch`, and give the warnings."""
        repo = self.repo
        head = repo.head()
        return move_branch(repo, repo.branch(), head, commit_to_land(repo, branch, head, copies=False))

    def commit(self, files, message="Change"):
        self.write(files).git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def hook(self, name, body):
        path = self.repo.common_dir / "hooks" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def at(self, path):
        return Project(self.root / path, self.env)

    def add_submodule(self, source, path):
        self.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(source.root), path)
        self.git("-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init", "--recursive")
        self.commit({}, f"Add {path}")
        return self.at(path)

    def tree(self):
        """Every file's bytes and executable bit, and every symlink's target."""
        found = {}
        for folder, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if name != ".git"]
            for path in (Path(folder, name) for name in folders + files if name != ".git"):
                if path.is_symlink():
                    found[str(path.relative_to(self.root))] = path.readlink()
                elif path.is_file():
                    found[str(path.relative_to(self.root))] = (path.read_bytes(), path.stat().st_mode & stat.S_IXUSR)
        return found


@pytest.fixture
def env(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
    return {"PATH": os.environ["PATH"], "HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"}


@pytest.fixture
def new_project(tmp_path, env):
    def make(name, *options, files=None):
        project = Project(tmp_path.resolve() / name, env)
        project.root.mkdir(parents=True, exist_ok=True)
        project.git("init", "-q", *options)
        if files:
            project.commit(files, "Start")
        return project

    return make


@pytest.fixture
def project(new_project):
    return new_project("app", files={"a.txt": "a\n", "src/b.txt": "b\n", ".gitignore": ".env\nbuild/\n"})


@pytest.fixture
def library(project, new_project):
    """A submodule of `project` at lib."""
    return project.add_submodule(new_project("library", files={"lib.txt": "lib\n"}), "lib")
