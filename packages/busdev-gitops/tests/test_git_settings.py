"""Settings and versions that change what Git's commands do. `tools/test-projects` repeats these with other versions."""

import pytest

from busdev_gitops import (
    ConflictError,
    add_worktree,
    apply_commits,
    commit,
    commit_paths,
    merge_into_files,
    stage,
    status,
    unresolved,
)
from busdev_gitops.commits.merging import merge_by_index

LINES = "".join(f"{number}\n" for number in range(9))


def work(project, files):
    worktree = project.at(add_worktree(project.repo, "one").root).write(files)
    commit_paths(worktree.repo, files, "Work")
    return worktree


@pytest.mark.parametrize(
    "setting",
    [
        ("diff.ignoreSubmodules", "all"),
        ("submodule.lib.ignore", "all"),
        ("-f.gitmodules", "submodule.lib.ignore", "all"),
    ],
)
def test_a_submodule_that_git_is_told_to_ignore_is_committed_and_lands(project, library, setting):
    project.git("config", *setting)
    project.commit({})
    moved = library.commit({"lib.txt": "two"})
    stage(project.repo)
    commit(project.repo, "Move the library")
    assert project.git("rev-parse", "HEAD:lib") == moved
    work(project, {"lib/lib.txt": "three"})
    project.land("one")
    assert (library.read("lib.txt"), status(project.repo).dirty) == ("three", ())
    assert project.git("rev-parse", "HEAD:lib") == library.git("rev-parse", "HEAD")


@pytest.mark.parametrize("options", ["--squash", "--no-ff", "--no-commit --no-ff"])
def test_the_branchs_merge_options_do_not_change_a_landing(project, options):
    project.git("config", "branch.main.mergeoptions", options)
    worktree = work(project, {"a.txt": "new"})
    project.land("one")
    assert (project.repo.head(), status(project.repo).dirty) == (worktree.repo.head(), ())


def test_commits_apply_to_a_branch_that_has_moved(project, library):
    project.commit({"a.txt": LINES})
    work(project, {"a.txt": f"first\n{LINES}", "new.txt": "", "lib/one.txt": ""})
    library.commit({"two.txt": ""})
    project.commit({"a.txt": f"{LINES}last\n"})
    apply_commits(project.repo, "one")
    assert project.read("a.txt") == f"first\n{LINES}last\n"
    assert {"new.txt", "lib/one.txt", "lib/two.txt"} <= set(project.tree())


def test_the_merge_for_an_older_git_reports_what_it_cannot_resolve(project):
    base = project.commit({"a.txt": LINES})
    work(project, {"a.txt": f"first\n{LINES}", "src/b.txt": "theirs", "both.txt": "theirs"})
    project.commit({"a.txt": f"{LINES}last\n", "src/b.txt": "ours", "both.txt": "ours"})
    tree, entries = merge_by_index(project.repo, base, "main", "one")
    assert project.git("show", f"{tree}:a.txt") == f"first\n{LINES}last"
    assert {entry.partition("\t")[2] for entry in entries} == {"both.txt", "src/b.txt"}


def test_a_conflict_can_be_left_in_a_worktrees_files(project):
    project.git("config", "merge.ff", "only")
    work(project, {"a.txt": "a\ntheirs\n", "new.txt": ""})
    project.commit({"a.txt": "a\nours\n"})
    with pytest.raises(ConflictError):
        apply_commits(project.repo, "one")
    other = add_worktree(project.repo, "two")
    assert merge_into_files(other, "one") == unresolved(other, ["a.txt", "new.txt"]) == ["a.txt"]
    assert (status(other).conflicted, status(other).dirty) == ((), ("a.txt", "new.txt"))
    (other.root / "a.txt").write_text("a\nours\ntheirs\n")
    assert unresolved(other, ["a.txt"]) == []
