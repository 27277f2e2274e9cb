"""HEAD and branches, read from their files, are what Git says."""

import pytest


@pytest.mark.parametrize("command", ["status", "pack-refs --all", "switch -q --detach", "switch -q --orphan new"])
def test_head_and_the_branch(project, command):
    project.commit({"one.txt": "one\n"})
    project.git("branch", "other")
    project.git(*command.split())

    def asked(*args):
        return project.run(*args).stdout.decode().strip() or None

    repo = project.repo
    assert repo.head() == asked("rev-parse", "-q", "--verify", "HEAD")
    assert repo.branch() == asked("branch", "--show-current")
    assert repo.commit_id("refs/heads/other") == asked("rev-parse", "other")
    assert repo.commit_id("refs/heads/../../HEAD") is None


def test_a_commit_that_was_pruned_is_gone(project):
    project.commit({"one.txt": "one\n"})
    loose = project.git("commit-tree", "-m", "Loose", "HEAD^{tree}")
    assert project.repo.commit_id(loose) == loose
    project.git("prune", "--expire=now")
    assert project.repo.commit_id(loose) is None
