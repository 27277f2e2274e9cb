"""A repository that is copied or renamed goes on where it is, and a copy never touches the original."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from harness.changes import REVIEW, branches, feature, inbox, ready
from harness.flows import worktrees
from harness.project import Project
from pinning import FOLDER
from pinning.archive import read_archive, restore


@pytest.fixture
def repo(sandbox):
    return ready(sandbox.repo())


def copied(repo):
    target = repo.root.with_name("second")
    subprocess.run(["cp", "-a", repo.root, target], check=True)
    return Project(repo.sandbox, target)


def renamed(repo):
    return Project(repo.sandbox, repo.root.rename(repo.root.with_name("second")))


def originals(repo):
    """Every file of the first repository, with its git directory, and of its worktrees if this is a copy."""
    folders = [repo.root, *repo.root.parent.glob(f"{repo.root.name}.*")] if repo.root.exists() else []
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


def fail_with_work_kept(repo):
    """The implementer writes its files and then fails, so they stay uncommitted in the worktree."""
    repo.agents.on("implement", write=feature("greeting"), exit=1)
    assert repo.run("do", "Add a greeting").code != 0
    assert len(worktrees(repo)) == 1
    repo.agents.on("implement", write={"src/rest.txt": "more\n"})


either_way = pytest.mark.parametrize("move", [copied, renamed])


@either_way
def test_a_delivered_change_lands_where_it_is_accepted(repo, move):
    repo.ok("do", "Add a greeting")
    second = move(repo)
    before = originals(repo)

    second.ok("accept", "1")

    assert second.read("src/greeting.txt") == "hello\n"
    assert (second.subjects()[0], branches(second), inbox(second)) == ("Add a greeting", [], [])
    assert originals(repo) == before
    assert second.ok("runs", "show", "1", "--json").json["root"] == str(second.root)


@either_way
def test_undo_changes_only_the_repository_that_it_is_run_in(repo, agents, move):
    agents.on("work", write={"src/app.py": "changed\n"})
    old = repo.read("src/app.py")
    repo.ok("work")
    second = move(repo)
    before = originals(repo)

    second.ok("undo")

    assert second.read("src/app.py") == old
    assert originals(repo) == before


@either_way
@pytest.mark.parametrize("settings", ["", "worktree: {dir: .trees}"], ids=["beside", "inside"])
def test_a_kept_worktree_goes_on_with_its_uncommitted_files(repo, move, settings):
    repo.commit({".bus/dev.yml": settings})
    fail_with_work_kept(repo)
    second = move(repo)
    before = originals(repo)

    second.ok("flow", "continue", "1")
    second.ok("accept", "1")

    assert (second.read("src/greeting.txt"), second.read("src/rest.txt")) == ("hello\n", "more\n")
    assert (worktrees(second), branches(second), second.status()) == ([], [], [])
    assert originals(repo) == before


def test_a_rejection_in_a_copy_leaves_the_originals_worktree_and_submodule(repo):
    repo.add_submodule("lib")
    fail_with_work_kept(repo)
    second = copied(repo)
    before = originals(repo)

    second.ok("reject", "1")

    assert (worktrees(second), branches(second)) == ([], [])
    assert "src/greeting.txt" in next(second.root.glob(".git/bus-dev/runs/1/patches/*.patch")).read_text()
    assert originals(repo) == before
    repo.ok("flow", "continue", "1")


def test_a_submodule_in_a_kept_worktree_works_after_a_rename(repo):
    repo.add_submodule("lib")
    fail_with_work_kept(repo)
    second = renamed(repo)

    second.ok("flow", "continue", "1")
    second.ok("accept", "1")

    assert second.read("src/greeting.txt") == "hello\n"


def test_a_landing_in_a_copy_leaves_the_files_in_the_originals_other_checkouts(repo):
    repo.ok("do", "Add a greeting")
    repo.git("switch", "-qc", "side")
    repo.git("worktree", "add", "-q", f"{repo.root}.mine", "main")
    second = copied(repo)
    before = originals(repo)

    second.ok("accept", "1")

    assert second.git("show", "main:src/greeting.txt") == "hello"
    assert originals(repo) == before


@either_way
def test_the_ledger_of_an_earlier_release_is_first_opened_in_the_new_place(sandbox, move):
    repo = restore(read_archive(FOLDER / "b1e3ee9/states.tar.xz")["delivered"], sandbox)
    sandbox.agents.on("review", say=REVIEW)
    second = move(repo)
    before = originals(repo)

    second.ok("accept", "1")

    assert second.read("src/greeting.txt") == "hello\n"
    assert originals(repo) == before
    assert stored_folders(second / ".git/bus-dev/ledger-v3.sqlite") >= {str(repo.root)}
    assert not any(Path(name).is_absolute() for name in stored_folders(second / ".git/bus-dev/ledger.sqlite"))


@either_way
def test_a_worktree_that_an_earlier_release_kept_is_rejected_in_the_new_place(sandbox, move):
    repo = restore(read_archive(FOLDER / "b1e3ee9/states.tar.xz")["revision_failed"], sandbox)
    assert len(worktrees(repo)) == 1
    second = move(repo)
    before = originals(repo)

    second.ok("reject", "1")

    assert (worktrees(second), branches(second)) == ([], [])
    assert originals(repo) == before


def stored_folders(path):
    with closing(sqlite3.connect(path)) as ledger:
        query = "SELECT root FROM runs UNION SELECT tree FROM runs UNION SELECT tree FROM changes"
        return {name for (name,) in ledger.execute(query)}
