"""Landing a rename that changes only letter case. A second link stands in for a file system that ignores case."""

import os

import pytest

from busdev_gitops.landing import _changes, _in_the_way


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

    assert _in_the_way(project.repo, dict(_changes(project.repo, renamed))) == blocked
