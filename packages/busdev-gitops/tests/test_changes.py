import shutil

import pytest

from busdev_gitops import Changes, GitError, add_worktree, changes_since, describe_since, tree_fingerprint


def test_the_fingerprint_is_the_same_staged_committed_and_elsewhere(project, library):
    project.git("config", "core.autocrlf", "input")
    project.write({"new\nfile": "x\r\n", "moved/b.txt": "x"})
    shutil.rmtree(project.root / "src")
    (project.root / "src").symlink_to("moved")
    library.write({"lib.txt": "x", "new": "x"})
    value = tree_fingerprint(project.repo)
    library.commit({})
    assert tree_fingerprint(project.repo) == value
    project.commit({})
    assert tree_fingerprint(project.repo) == value
    assert tree_fingerprint(add_worktree(project.repo, "other")) == value


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_the_fingerprint_sees_what_git_status_is_told_to_skip(project, flag):
    value = tree_fingerprint(project.repo)
    project.git("update-index", flag, "a.txt")
    assert tree_fingerprint(project.repo) == value
    assert tree_fingerprint(project.write({"a.txt": "edited\n"}).repo) != value


def test_the_fingerprint_covers_an_untracked_repository(project, new_project):
    inner = new_project("app/vendor/inner", files={"code": "one"})
    value = tree_fingerprint(project.repo)
    inner.write({"code": "other"})
    assert tree_fingerprint(project.repo) != value


def test_every_edit_that_counts_changes_the_fingerprint(project, library):
    def value():
        return tree_fingerprint(project.repo, ["docs/tasks"])

    seen = [value()]
    project.write({"docs/tasks/1.md": "x", ".env": "x", ".bus-dev.lock": "x"})
    assert value() == seen[0]
    for edit in (
        lambda: project.write({"a.txt": "b\n"}),
        lambda: (project.root / "a.txt").chmod(0o755),
        lambda: (project.root / "a.txt").unlink(),
        lambda: library.write({"new": ""}),
    ):
        edit()
        seen.append(value())
    assert len(set(seen)) == 5
    assert tree_fingerprint(project.repo, scope="src") == tree_fingerprint(
        add_worktree(project.repo, "clean"), scope="src"
    )


def test_nothing_is_written_in_the_git_directory(project):
    project.git("config", "core.splitIndex", "true")
    project.write({"a.txt": "x", "new": "x"})
    before = project.at(".git").tree()
    tree_fingerprint(project.repo)
    changes_since(project.repo, "HEAD")
    assert project.at(".git").tree() == before


def test_changes_cover_commits_edits_untracked_files_and_submodules(project, library):
    base = project.commit({"long": "1\n2\n3\n4\n", "old": "to be moved\n", "cut": "1\n2\n3\n"})
    project.git("mv", "old", "moved")
    project.commit({"long": "1\n++ two\n3\n4\n", "cut": "1\n2\n"})
    project.write({"long": "1\n++ two\n3\n4\nfive\r\n", 'é "q"': "x", "s p": "y", "bin": b"\0", "docs/t": "z"})
    (project.root / "a.txt").unlink()
    library.write({"lib.txt": "lib\nmore\n"})
    added = []
    assert changes_since(project.repo, base, ["docs"], on_line=lambda *line: added.append(line)) == Changes(
        first_lines={"bin": 1, "cut": 2, "lib/lib.txt": 2, "long": 2, "moved": 1, "s p": 1, 'é "q"': 1},
        deleted=("a.txt",),
        renamed={"old": "moved"},
    )
    assert sorted(added) == [
        ("lib/lib.txt", 2, "more"),
        ("long", 2, "++ two"),
        ("long", 5, "five"),
        ("s p", 1, "y"),
        ('é "q"', 1, "x"),
    ]
    text = describe_since(project.repo, base, 10_000, ["docs"])
    assert "+++ b/lib/lib.txt\n@@ -1 +1,2 @@\n lib\n+more\n" in text
    assert "docs/t" not in text


def test_with_no_commit_everything_in_scope_is_new(project):
    added = []
    changes_since(project.repo, None, scope="src", on_line=lambda *line: added.append(line))
    assert added == [("src/b.txt", 1, "b")]
    with pytest.raises(GitError, match="not a commit"):
        changes_since(project.repo, "0" * 40)
