import subprocess
import sys

import pytest

from busdev_gitops import (
    BranchMovedError,
    ConflictError,
    GitError,
    add_worktree,
    commit_to_land,
    is_merged,
    move_branch,
    remove_worktree,
)


@pytest.fixture
def work(project):
    """A worktree whose branch `work` has one commit."""
    work = project.at(add_worktree(project.repo, "work").root)
    work.commit({"a.txt": "work\n"})
    return work


def tip(project, branch):
    return project.git("rev-parse", branch)


def land(project):
    old = tip(project, "main")
    return move_branch(project.repo, "main", old, commit_to_land(project.repo, "work", old))


@pytest.mark.parametrize("where", ["here", "elsewhere", "nowhere"])
def test_a_branch_moves_wherever_it_is_checked_out(project, work, where):
    if where != "here":
        project.git("switch", "-qc", "other")
    if where == "elsewhere":
        project.git("worktree", "add", "-q", "../elsewhere", "main")
    project.write({"src/b.txt": "mine\n"})

    land(project)

    assert tip(project, "main") == tip(project, "work")
    assert project.git("status", "--porcelain") == " M src/b.txt"
    assert project.read("a.txt") == ("work\n" if where == "here" else "a\n")
    if where == "elsewhere":
        assert (project.read("../elsewhere/a.txt"), project.at("../elsewhere").git("status", "-s")) == ("work\n", "")


def test_uncommitted_files_in_the_other_checkout_stop_the_landing(project, work):
    project.git("switch", "-qc", "other")
    project.git("worktree", "add", "-q", "../elsewhere", "main")
    project.write({"../elsewhere/a.txt": "mine\n"})

    with pytest.raises(GitError, match=r"in the way: a\.txt"):
        land(project)

    assert (tip(project, "main"), project.read("../elsewhere/a.txt")) == (tip(project, "other"), "mine\n")


@pytest.mark.parametrize("detached", [False, True])
def test_a_branch_that_moved_after_the_check_stays(project, work, detached):
    old = tip(project, "main")
    moved = project.commit({"c.txt": ""})
    if detached:
        project.git("switch", "-q", "--detach")

    with pytest.raises(BranchMovedError):
        move_branch(project.repo, "main", old, tip(project, "work"))

    assert tip(project, "main") == moved


def test_a_branch_that_is_being_rebased_stays(project, work):
    old = project.commit({"c.txt": ""})
    project.run("rebase", "--exec", "false", "HEAD~")

    with pytest.raises(GitError, match="a rebase of main is under way"):
        land(project)

    assert tip(project, "main") == old


def test_a_moved_base_gets_copies_and_the_branch_is_not_rewritten(project, work):
    delivered = tip(project, "work")
    project.commit({"c.txt": ""}, "Meanwhile")
    project.git("switch", "-q", "--detach", "HEAD~")

    land(project)

    assert project.git("log", "--format=%s", "main").split() == ["Change", "Meanwhile", "Start"]
    assert tip(project, "work") == delivered
    with pytest.raises(GitError, match="has commits that"):
        remove_worktree(project.repo, "work")
    remove_worktree(project.repo, "work", into="main")
    assert project.repo.branches("work") == []


def test_a_conflict_changes_nothing(project, work):
    old = project.commit({"a.txt": "mine\n"})
    with pytest.raises(ConflictError):
        land(project)
    assert tip(project, "main") == old


def test_a_squashed_branch_is_merged_until_it_gets_another_commit(project, work):
    assert not is_merged(project.repo, "work")
    project.git("merge", "--squash", "work")
    project.commit({"c.txt": "more\n"})
    assert is_merged(project.repo, "work")

    work.commit({"d.txt": ""})

    assert not is_merged(project.repo, "work")


def test_a_submodules_commits_outlive_a_landing_on_a_branch_that_nobody_has_checked_out(project, library):
    work = project.at(add_worktree(project.repo, "work").root)
    inner = work.at("lib").commit({"new.txt": "new\n"})
    work.commit({})
    project.git("switch", "-qc", "other")

    land(project)
    remove_worktree(project.repo, "work", into="main")
    library.git("update-ref", "-d", "refs/kept/work")
    library.git("gc", "-q", "--prune=now")

    assert library.git("show", f"{inner}:new.txt") == "new"


ONE_RUN = """
import os, sys
import busdev_gitops as gitops

repo = gitops.discover(".", os.environ)
for number in range(int(sys.argv[2])):
    worktree = gitops.add_worktree(repo, branch := f"run-{sys.argv[1]}-{number}")
    assert gitops.checkout_of(repo, "nowhere") is None
    assert gitops.checkout_of(repo, branch).root == worktree.root
    gitops.remove_worktree(repo, branch)
"""


def test_runs_in_separate_processes_make_and_remove_worktrees_side_by_side(project):
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", ONE_RUN, name, "25"], cwd=project.root, env=project.env, stderr=subprocess.PIPE
        )
        for name in "abcd"
    ]

    errors = "".join(run.communicate()[1].decode() for run in runs)
    assert [run.returncode for run in runs] == [0] * 4, errors
    assert project.git("branch", "--format=%(refname:short)") == "main"
