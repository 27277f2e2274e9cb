import os
import subprocess
import sys

import pytest

from busdev_gitops import (
    CommitFiles,
    add_worktree,
    clean_checkout,
    discard_worktree,
    freeze,
    note_untouched,
    prepare_checkout,
    tree_fingerprint,
    unseen_files,
    written_unseen,
)


def nest(project, path):
    inner = project.at(path).write({"inner.txt": "inner\n"})
    inner.git("init", "-q")
    inner.commit({})


def files_in(project, checkout):
    return {path: data for path, (data, _) in project.at(checkout.root).tree().items()}


def test_a_frozen_tree_has_what_a_commit_would_and_nothing_else_changes(project):
    project.write({"a.txt": "edited\n", "new.txt": "new\n", ".env": "ignored\n", "excluded.txt": "x\n"})
    (project.root / "src/b.txt").unlink()
    project.repo.exclude("excluded.txt")
    nest(project, "untracked")
    nest(project, "staged")
    project.git("add", "staged")
    before = project.git("status", "--porcelain"), project.git("for-each-ref")

    with clean_checkout(project.repo, freeze(project.repo)) as checkout:
        assert checkout.root.parent == project.root.parent
        assert files_in(project, checkout) == {
            ".gitignore": b".env\nbuild/\n",
            "a.txt": b"edited\n",
            "new.txt": b"new\n",
        }

    assert (project.git("status", "--porcelain"), project.git("for-each-ref")) == before
    assert not checkout.root.exists()
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_the_same_files_have_one_fingerprint_frozen_or_committed(project, library):
    assert freeze(project.repo) == project.repo.head()
    project.write({"a.txt": "edited\n", "lib/lib.txt": "edited\n", "notes/x.md": "x\n"})
    frozen = CommitFiles(project.repo, freeze(project.repo)).fingerprint(["notes"])

    library.commit({})
    committed = CommitFiles(project.repo, project.commit({"notes/x.md": "y\n"}))

    assert frozen == committed.fingerprint(["notes"]) == tree_fingerprint(project.repo, ["notes"])
    assert frozen != committed.fingerprint()


def test_only_what_is_staged_can_be_frozen(project):
    project.write({"a.txt": "staged\n"}).git("add", "a.txt")
    project.write({"a.txt": "later\n", "new.txt": ""})
    files = CommitFiles(project.repo, freeze(project.repo, staged=True))
    assert (files["a.txt"], "new.txt" in files) == (b"staged\n", False)


def test_a_worktrees_submodule_is_checked_out_with_its_uncommitted_work_but_not_its_ignored_files(project, library):
    worktree = add_worktree(project.repo, "work")
    project.at(worktree.root).write({"lib/new.txt": "new\n", "lib/.gitignore": "hidden\n", "lib/hidden": ""})

    with clean_checkout(worktree, freeze(worktree), home=project.repo) as checkout:
        assert sorted(path for path in files_in(project, checkout) if path.startswith("lib/")) == [
            "lib/.gitignore",
            "lib/lib.txt",
            "lib/new.txt",
        ]
    assert unseen_files(worktree) == ["lib/hidden"]


def test_files_are_replaced_in_a_commit_with_their_modes_and_inside_submodules(project, library):
    start = CommitFiles(project.repo, "HEAD")
    project.write({"run.sh": "new\n", "lib/lib.txt": "new\n", "a.txt": "new\n"})
    (project.root / "run.sh").chmod(0o755)
    change = CommitFiles(project.repo, freeze(project.repo))
    assert start.differences(change) == ["a.txt", "lib/lib.txt", "run.sh"]

    mixed = start.replacing({"run.sh": change["run.sh"], "lib/lib.txt": b"other\n", "src/b.txt": None}, change)

    with clean_checkout(project.repo, mixed) as checkout:
        found = files_in(project, checkout)
        assert os.access(checkout.root / "run.sh", os.X_OK)
    assert (found["a.txt"], found["lib/lib.txt"], "src/b.txt" in found) == (b"a\n", b"other\n", False)
    assert dict(CommitFiles(project.repo, mixed, "lib")) == {"lib.txt": b"other\n"}


def test_checkouts_side_by_side_get_their_own_folders_and_a_stranger_is_left_alone(project):
    stranger = project.at("../app.bus-dev-clean-1").write({"mine.txt": "mine\n"})
    with clean_checkout(project.repo, "HEAD") as one, clean_checkout(project.repo, "HEAD") as two:
        assert [each.root.name[-1] for each in (one, two)] == ["2", "3"]
        assert (one.root / "a.txt").exists()
    assert stranger.read("mine.txt") == "mine\n"


def test_what_a_killed_process_left_is_not_used_again(project):
    script = (
        "import os, busdev_gitops as g\n"
        "with g.clean_checkout(g.discover('.', os.environ), 'HEAD') as c:\n"
        "    (c.root / 'stale').touch(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=project.root, env=project.env).returncode == 9

    with clean_checkout(project.repo, "HEAD") as checkout:
        assert checkout.root.name == "app.bus-dev-clean-1"
        assert not (checkout.root / "stale").exists()


@pytest.mark.parametrize(
    ("files", "unseen"),
    [
        ({"build/deep/x.sh": "", ".env": ""}, [".env", "build/deep/x.sh"]),
        ({"new/.gitignore": "*\n", "new/x": ""}, ["new/.gitignore", "new/x"]),
        ({"build/__pycache__/a.pyc": "", "build/node_modules/a/b.js": "", "plain.txt": ""}, []),
        ({"env/.gitignore": "*\n", "env/pyvenv.cfg": "", "env/lib/x.py": ""}, []),
    ],
)
def test_ignored_files_are_unseen_but_tool_caches_do_not_count(project, files, unseen):
    assert unseen_files(project.write(files).repo) == unseen


def test_nested_repositories_and_files_that_git_was_told_to_pass_over_are_unseen(project):
    nest(project, "untracked")
    nest(project, "staged")
    project.git("add", "staged")
    project.git("update-index", "--assume-unchanged", "a.txt")

    assert unseen_files(project.repo) == ["a.txt", "staged/", "untracked/"]
    assert unseen_files(project.repo, (project.root / "staged/inner.txt").stat().st_ctime_ns + 1) == []


def test_a_discarded_worktree_leaves_its_ignored_files_and_nested_repositories(project, tmp_path):
    project.write({".env": "the user's\n"})
    worktree = add_worktree(project.repo, "work")
    prepare_checkout(project.repo, worktree, copy=[".env"])
    note_untouched(worktree)
    nest(project.at(worktree.root).write({"build/greet.sh": "hi\n"}), "vendor")
    assert written_unseen(worktree, project.repo, build_output=False) == ["vendor/"]

    discard_worktree(project.repo, "work", tmp_path / "work.patch")

    saved = project.at(tmp_path / "work.files")
    assert sorted(saved.tree()) == ["build/greet.sh", "vendor/inner.txt"]
    assert saved.at("vendor").git("log", "--format=%s") == "Change"
