"""A rename that changes only letter case. A second link stands in for a file system that ignores case."""

import os

import pytest

from busdev_gitops import commit_paths
from busdev_gitops.landing.applying import _in_the_way
from busdev_gitops.landing.checkouts import changed_versions


@pytest.mark.parametrize(("ignores_case", "blocked"), [("true", ["new.txt"]), ("false", ["Notes.txt", "new.txt"])])
def test_the_old_file_is_not_in_the_way_of_its_new_name(project, ignores_case, blocked):
    project.commit({"notes.txt": "one\n"})
    project.git("mv", "notes.txt", "Notes.txt")
    project.commit({"new.txt": "new\n"})
    renamed = project.repo.head()
    project.git("reset", "--hard", "HEAD~")
    project.repo.exclude("Notes.txt", "new.txt")
    os.link(project.root / "notes.txt", project.root / "Notes.txt")
    project.write({"new.txt": "mine\n"})
    project.git("config", "core.ignoreCase", ignores_case)

    assert _in_the_way(project.repo, changed_versions(project.repo, "HEAD", renamed)) == blocked


def test_the_commit_has_only_the_new_name(project):
    project.commit({"notes.txt": "one\n"})
    project.git("mv", "notes.txt", "Notes.txt")
    os.link(project.root / "Notes.txt", project.root / "notes.txt")
    project.git("config", "core.ignoreCase", "true")

    commit_paths(project.repo, ["notes.txt", "Notes.txt"], "Rename the notes")

    assert project.repo.committed("Notes.txt") == b"one\n"
    assert project.repo.committed("notes.txt") is None
