"""A large repository's checkouts are used again, and nothing that a run did in one reaches the next."""

import stat
import subprocess
import sys
import time

import pytest

from busdev_gitops import add_worktree, clean_checkout, discard_worktree
from busdev_gitops.worktrees import spares

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="spares need /proc")
FILES = {"a/one.txt": "one\n", "a/two.txt": "two\n", "b/one.txt": "uno\n", "still/kept.txt": "kept\n", "top.txt": "t\n"}


@pytest.fixture(autouse=True)
def every_repository_is_large(monkeypatch):
    monkeypatch.setattr(spares, "LARGE_INDEX", 0)
    copy = spares.shutil.copy2
    # The clock of a file system moves in steps, and a file of the same step counts as touched.
    monkeypatch.setattr(spares.shutil, "copy2", lambda *paths, **how: (time.sleep(0.02), copy(*paths, **how)))


def everything(root):
    paths = (path for path in root.rglob("*") if path != root / ".git")
    return {
        str(path.relative_to(root)): (path.lstat().st_mode, stat.S_ISREG(path.lstat().st_mode) and path.read_bytes())
        for path in paths
    }


@pytest.mark.parametrize(
    "deed",
    [
        "true",
        "cp -p a/one.txt a/old; echo two > a/one.txt; touch -r a/old a/one.txt",
        "git update-index --assume-unchanged a/one.txt; echo two > a/one.txt",
        "echo x > a/new.txt; mkdir -p empty/deep; echo '*' > b/.gitignore; echo x > b/hidden; mkfifo a/pipe",
        "git -C a init -q; git -C b init -q",
        "mv a c; mv b a",
        "rm -r a; ln -s b a",
        "chmod 600 a/one.txt; chmod 500 b",
        "git rm -q a/two.txt; git commit -qm Gone",
    ],
)
def test_the_next_checkout_is_as_new(project, tmp_path, deed):
    commit = project.commit(FILES)
    worktree = add_worktree(project.repo, "work")
    new, kept = everything(worktree.root), (worktree.root / "still/kept.txt").stat()
    subprocess.run(["sh", "-ec", deed], cwd=worktree.root, env=project.env, check=True)
    with clean_checkout(project.repo, commit) as other:
        assert everything(other.root) == new
        discard_worktree(project.repo, "work", tmp_path / "work.patch")
        with clean_checkout(project.repo, commit) as again:
            assert everything(again.root) == new and not again.git("status", "--porcelain")
            assert (again.root / "still/kept.txt").stat().st_ctime_ns == kept.st_ctime_ns


@pytest.mark.parametrize("by", ["attributes", "setting"])
def test_a_spare_follows_the_commit_and_the_line_ends(project, by):
    with clean_checkout(project.repo, project.commit(FILES)):
        pass
    project.git("rm", "-q", "a/two.txt")
    if by == "setting":
        project.git("config", "core.autocrlf", "true")
    attributes = {".gitattributes": "*.txt text eol=crlf\n"} if by == "attributes" else {}
    with clean_checkout(project.repo, project.commit({"b/one.txt": "yksi\n", **attributes})) as checkout:
        assert not (checkout.root / "a/two.txt").exists()
        assert [(checkout.root / name).read_bytes() for name in ("a/one.txt", "b/one.txt")] == [b"one\r\n", b"yksi\r\n"]


def test_a_checkout_in_which_a_process_stands_is_not_used_again(project):
    commit = project.commit(FILES)
    with clean_checkout(project.repo, commit) as checkout:
        shell = subprocess.Popen(
            ["sh", "-c", "read go; echo x > late.txt"], cwd=checkout.root / "a", stdin=subprocess.PIPE
        )
    with clean_checkout(project.repo, commit) as again:
        shell.communicate(b"\n")
        assert not (again.root / "a/late.txt").exists()
