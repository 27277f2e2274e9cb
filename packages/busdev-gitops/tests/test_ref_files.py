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


@pytest.mark.parametrize(
    "commands",
    [
        [],
        ["pack-refs --all"],
        ["pack-refs --all", "commit -q --allow-empty -m Later", "branch -q -D deep/er"],
        ["symbolic-ref refs/heads/alias refs/heads/main"],
    ],
)
def test_refs(project, commands):
    project.write({"a.txt": "edited\n"})
    for command in ["stash -q", "branch deep/er", "tag -a -m One v1", "update-ref refs/headsup/x HEAD", *commands]:
        project.git(*command.split())
    places = ("refs/heads", "refs/tags", "refs/stash")
    listing = project.git("for-each-ref", "--format=%(refname) %(objectname)", *places)

    repo = project.repo
    assert repo.refs(*places) == dict(map(str.split, listing.splitlines()))
    assert repo.commit_id("refs/heads/main") == project.git("rev-parse", "main")
    assert repo.commit_id("refs/heads/main~0") == project.git("rev-parse", "main")
    assert repo.commit_id("refs/heads/deep") is None


def test_an_id_of_anything_but_a_commit_is_left_to_git(project):
    project.git("tag", "-a", "-m", "One", "v1")
    assert project.repo.commit_id(project.git("rev-parse", "v1")) == project.git("rev-parse", "HEAD")
    assert project.repo.commit_id(project.git("rev-parse", "HEAD^{tree}")) is None
