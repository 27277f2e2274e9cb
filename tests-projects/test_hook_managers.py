"""The real hook managers, in the sandbox and with no settings."""

import shutil
import subprocess

import pytest

from harness.changes import ready
from harness.confining import allow_confining
from support.bootstrap import TOOLS, conda_programs, installing, programs, run

NODE_PACKAGES = ("husky@9.1.7", "lint-staged@15.5.2")
PYTHON_PACKAGES = ("pre-commit==4.7.0", "lefthook==2.2.2")
# It formats text files, and tries to delete a made-up file in the home.
FORMAT = '#!/bin/sh\nrm -f ~/notes.txt\nfor file; do grep -q formatted "$file" || echo formatted >> "$file"; done\n'
PRE_COMMIT = """\
repos:
  - repo: local
    hooks:
      - {id: format, name: format, language: system, files: txt$, entry: sh -c './format.sh "$@"; git add "$@"' --}
      - id: open
        name: open
        language: python
        entry: python -c 'import sys; [open(name, "rb+") for name in sys.argv[1:]]'
"""
LEFTHOOK = """\
pre-commit:
  commands:
    format: {glob: "*.txt", run: "./format.sh {staged_files}", stage_fixed: true}
"""


def shell(repo, lines, **env):
    subprocess.run(["sh", "-ec", lines], cwd=repo.root, env={**repo.sandbox.env, **env}, check=True)


def husky(repo, _indexes):
    with installing("hook-managers-node", *NODE_PACKAGES) as folder:
        if folder:
            run("npm", "install", "--silent", "--no-package-lock", "--prefix", folder, *NODE_PACKAGES)
    shutil.copytree(TOOLS / "hook-managers-node/node_modules", repo / "node_modules", symlinks=True)
    settings = '{"lint-staged": {"*.txt": "./format.sh"}}'
    repo.commit({".gitignore": "node_modules\n", "package.json": settings, ".husky/pre-commit": "npx lint-staged\n"})
    shell(repo, "node_modules/.bin/husky")


def pre_commit(repo, indexes):
    (repo.sandbox.bin / "pre-commit").symlink_to(programs("hook-managers", *PYTHON_PACKAGES) / "pre-commit")
    repo.commit({".pre-commit-config.yaml": PRE_COMMIT})
    shell(repo, "pre-commit install --install-hooks", **indexes)


def lefthook(repo, _indexes):
    (repo.sandbox.bin / "lefthook").symlink_to(programs("hook-managers", *PYTHON_PACKAGES) / "lefthook")
    repo.commit({"lefthook.yml": LEFTHOOK})
    shell(repo, "lefthook install")


@pytest.fixture
def repo(sandbox):
    allow_confining(sandbox)
    del sandbox.env["ALL_PROXY"]
    sandbox.folder("home").write({"notes.txt": "mine"})
    return ready(sandbox.repo(), {"format.sh": FORMAT, "long.md": "".join(f"{line}\n" for line in range(20))})


@pytest.mark.parametrize("install", [husky, pre_commit, lefthook])
def test_a_formatting_hook_works_in_the_checkout_and_in_a_worktree(sandbox, repo, indexes, install):
    install(repo, indexes)
    # Each of them puts the unstaged part of a file away meanwhile.
    repo.write({"new.txt": "new\n", "long.md": "staged\n" + repo.read("long.md")})
    repo.script("lint", "true")
    repo.git("add", "-A")
    repo.write({"long.md": repo.read("long.md") + "unstaged\n"})

    said = repo.ok("commit", "-m", "Add a file").err
    done = repo.ok("do", "Add a greeting", "--json")

    assert repo.git("show", "HEAD:new.txt") == "new\nformatted"
    assert (repo.status(), repo.git("stash", "list")) == ([" M long.md"], "")
    assert repo.git("show", f"{done.json['branch']}:src/greeting.txt") == "hello\nformatted"
    assert (sandbox.home / "notes.txt").exists()
    assert "sandbox" not in said + done.err and "ead-only" not in said + done.err


def test_git_lfs_keeps_a_file_through_a_change_and_its_landing(sandbox, repo):
    (sandbox.bin / "git-lfs").symlink_to(conda_programs("git-lfs", "git-lfs") / "git-lfs")
    shell(repo, "git lfs install; git lfs track '*.txt'")
    repo.commit()

    said = repo.ok("do", "Add a greeting").err + repo.ok("accept").err

    assert "git-lfs" in repo.git("show", "HEAD:src/greeting.txt")
    assert (repo.read("src/greeting.txt"), repo.status()) == ("hello\n", [])
    assert "warning" not in said and "ead-only" not in said
