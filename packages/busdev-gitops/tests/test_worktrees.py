import itertools
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest

from busdev_gitops import (
    BranchMovedError,
    ConflictError,
    GitError,
    Repository,
    add_worktree,
    apply_commits,
    checkout_environment,
    commit_paths,
    discard_worktree,
    find_worktree,
    guard_remotes,
    prepare_checkout,
    remove_worktree,
    status,
    worktree_roots,
)


def work(project, branch, files):
    """Make a worktree from `project` and commit `files` in it."""
    worktree = project.at(add_worktree(project.repo, branch).root).write(files)
    commit_paths(worktree.repo, files, f"Work on {branch}")
    return worktree


def assert_none_left(project):
    assert worktree_roots(project.repo) == [project.root]
    assert project.git("branch", "--format=%(refname:short)") == "main"
    assert not list(project.root.parent.glob("app.*"))


def test_a_worktree_gets_submodules_and_chosen_ignored_files(project, library, new_project):
    library.add_submodule(new_project("inner", files={"i": "inner"}), "inner")
    project.commit({})
    shutil.rmtree(project.root.parent / "library")
    project.write({".env": "x", "build/out": "x", "build/venv/pyvenv.cfg": "", "build/venv/bin/x": "", "mine": ""})
    library.hook("pre-commit", "echo from the hook; exit 1")
    project.env = guard_remotes(project.env, project.repo)
    repo = add_worktree(project.repo, "bus/one")
    prepare_checkout(project.repo, repo, copy=[".env", "build", "mine"])
    worktree = project.at(repo.root)
    assert (repo, repo.root.name, repo.branch()) == (worktree.repo, "app.bus-one", "bus/one")
    assert set(project.tree()) - set(worktree.tree()) == {"build/venv/pyvenv.cfg", "build/venv/bin/x", "mine"}
    assert status(repo).dirty == ()
    assert worktree.at("lib").git("remote", "get-url", "origin") == library.git("remote", "get-url", "origin")
    with pytest.raises(GitError, match="from the hook"):
        commit_paths(worktree.write({"lib/new": "x"}).repo, ["lib/new"], "Add")
    assert add_worktree(project.repo, "bus/one") == repo
    assert worktree.read("lib/new") == "x"


def test_the_main_checkouts_python_is_not_left_active(project):
    project.write({".venv/pyvenv.cfg": ""})
    env = {"VIRTUAL_ENV": "/opt/env", "PATH": f"/opt/env/bin:{project.root}/.venv/bin:{project.root}/bin:/bin"}
    worktree = add_worktree(project.repo, "one")
    found = checkout_environment(env, project.repo, worktree)
    assert "VIRTUAL_ENV" not in found
    assert found["PATH"] == f"{worktree.root}/bin:{project.root}/bin:/bin"


def test_success_fast_forwards_with_submodule_commits_and_leaves_nothing(project, library):
    work(project, "one", {"a.txt": "new", "lib/lib.txt": "new"})
    project.write({"src/b.txt": "mine"})
    assert project.land("one") == project.land("one") == []
    remove_worktree(project.repo, "one")
    remove_worktree(project.repo, "one")
    assert_none_left(project)
    assert (project.read("a.txt"), library.read("lib.txt"), library.repo.branch()) == ("new", "new", "main")
    assert status(project.repo).dirty == ("src/b.txt",)


@pytest.mark.parametrize("mine", ["a.txt", "new", "d", "new/below", ".env"])
def test_uncommitted_files_in_the_way_stop_the_fast_forward(project, library, mine):
    worktree = work(project, "one", {"a.txt": "x", "new": "x", "d/e": "x", "lib/lib.txt": "x"})
    worktree.commit({".gitignore": "", ".env": "x"})
    before = project.write({mine: "mine"}).tree()
    with pytest.raises(GitError, match=f"in the way: {mine}$"):
        project.land("one")
    assert project.tree() == before


def test_a_submodule_with_work_in_the_way_keeps_both(project, library):
    new = work(project, "one", {"lib/lib.txt": "new"}).at("lib").repo.head()
    library.write({"lib.txt": "mine"})
    [warning] = project.land("one")
    remove_worktree(project.repo, "one")
    library.git("gc", "-q", "--prune=now")
    assert library.git("rev-parse", warning.split()[-1]) == project.git("rev-parse", "HEAD:lib") == new
    assert library.read("lib.txt") == "mine"


def test_a_moved_branch_keeps_the_worktree(project):
    work(project, "one", {"new": "x"})
    project.commit({"mine": "x"})
    with pytest.raises(BranchMovedError):
        project.land("one")
    with pytest.raises(GitError, match="has commits"):
        remove_worktree(project.repo, "one")
    assert find_worktree(project.repo, "one")


def test_tasks_side_by_side_land_on_a_batch_branch_once(project, library):
    project.commit({"list": "1\n2\n3\n4\n5\n"})
    batch = project.at(add_worktree(project.repo, "batch").root)
    jobs = {
        "one": {"list": "one\n2\n3\n4\n5\n", "lib/one": "1"},
        "two": {"list": "1\n2\nthree\n4\n5\n", "lib/two": "2"},
    }
    with ThreadPoolExecutor() as pool:
        _, two = pool.map(lambda name: work(batch, name, jobs[name]), jobs)
    for name in ("one", "two", "two", "one"):
        assert apply_commits(batch.repo, name) == []
    commit_paths(two.write({"lib/two": "22"}).repo, ["lib/two"], "More")
    apply_commits(batch.repo, "two")
    for name in jobs:
        remove_worktree(batch.repo, name)
    project.land("batch")
    remove_worktree(project.repo, "batch")
    assert_none_left(project)
    for each in (project, library):
        assert each.git("log", "-3", "--format=%B") == "More\n\nWork on two\n\nWork on one"
    assert (project.read("list"), library.read("one"), library.read("two")) == ("one\n2\nthree\n4\n5\n", "1", "22")
    assert status(project.repo).dirty == ()


@pytest.mark.parametrize("path", ["a.txt", "lib/lib.txt"])
def test_a_conflict_changes_neither_side(project, library, path):
    one, two = (work(project, name, {path: name}) for name in ("one", "two"))
    heads = one.repo.head(), two.repo.head()
    with pytest.raises(ConflictError, match=path.rpartition("/")[2]):
        apply_commits(one.repo, "two")
    assert (one.repo.head(), two.repo.head()) == heads
    assert status(one.repo).dirty == status(two.repo).dirty == ()
    with pytest.raises(GitError, match="has commits"):
        remove_worktree(one.repo, "two")


def test_applied_commits_are_signed_or_not_made(project):
    one, _ = (work(project, name, {name: "x"}) for name in ("one", "two"))
    project.git("config", "commit.gpgSign", "true")
    project.git("config", "gpg.program", "false")
    with pytest.raises(GitError, match="sign"):
        apply_commits(one.repo, "two")


def test_removal_refuses_to_lose_work(project, new_project):
    worktree = work(project, "one", {}).write({"draft": "x"})
    with pytest.raises(GitError, match="uncommitted files: draft"):
        remove_worktree(project.repo, "one")
    worktree.add_submodule(new_project("added", files={"x": ""}), "added").commit({"x": "only here"})
    worktree.commit({})
    project.land("one")
    with pytest.raises(GitError, match="nowhere else"):
        remove_worktree(project.repo, "one")


def test_a_discarded_worktree_comes_back_from_its_patch(project, library, tmp_path):
    worktree = work(project, "one", {"a.txt": "committed", "lib/lib.txt": "committed"})
    expected = worktree.write({"bin": b"\0\1", "lib/new": "untracked"}).tree()
    patch = tmp_path / "patches/one.patch"
    assert discard_worktree(project.repo, "one", patch)
    assert discard_worktree(project.repo, "one", patch)
    assert_none_left(project)
    project.git("apply", str(patch))
    assert project.tree() == expected


def test_a_half_made_or_half_removed_worktree_is_finished(project):
    for finish in (add_worktree, remove_worktree):
        repo = add_worktree(project.repo, "one")
        (repo.git_dir / "locked").write_text("bus-dev-unfinished\n")
        for name in ("a.txt", ".git"):
            (repo.root / name).unlink()
        assert find_worktree(project.repo, "one") is None
        finish(project.repo, "one")
        assert (repo.root / "a.txt").exists() == (finish is add_worktree)
    assert_none_left(project)


def test_a_folder_or_branch_of_the_users_is_not_taken_over(project):
    folder = project.at("../app.one").write({"mine": "x"})
    with pytest.raises(GitError, match="already exists"):
        add_worktree(project.repo, "one")
    assert project.git("branch", "--list", "one") == ""
    remove_worktree(project.repo, "one")
    assert folder.read("mine") == "x"
    project.git("switch", "-c", "two")
    project.commit({"mine": "x"})
    project.git("switch", "main")
    with pytest.raises(GitError, match="commits of its own"):
        add_worktree(project.repo, "two")


class Killed(BaseException):
    pass


def test_every_operation_can_be_repeated_after_a_kill_at_any_write(project, library, monkeypatch):
    run = Repository.run
    writes = {"worktree", "clone", "checkout", "commit-tree", "fetch", "merge", "reset", "branch", "log"}

    def insist(operation, *args):
        """Die after the first write, then after the second, and so on, until the operation gets through."""
        for allowed in itertools.count():
            count = itertools.count()

            def dying(repo, *words, allowed=allowed, count=count, **options):
                later = {"GIT_COMMITTER_DATE": f"{2_000_000_000 + allowed} +0000"}
                result = run(replace(repo, env=later | repo.env), *words, **options)
                if writes.intersection(words) and next(count) == allowed:
                    raise Killed
                return result

            with monkeypatch.context() as patch, suppress(Killed):
                patch.setattr(Repository, "run", dying)
                return operation(*args)
        return None

    one, two = (project.at(insist(add_worktree, project.repo, name).root) for name in ("one", "two"))
    for worktree, name in ((one, "one"), (two, "two")):
        files = {name: name, f"lib/{name}": name}
        insist(commit_paths, worktree.write(files).repo, files, f"Add {name}")
    insist(apply_commits, one.repo, "two")
    insist(remove_worktree, one.repo, "two")
    insist(project.land, "one")
    insist(remove_worktree, project.repo, "one")
    assert_none_left(project)
    assert project.git("log", "--format=%s") == "Add two\nAdd one\nAdd lib\nStart"
    assert library.git("log", "--format=%s") == "Add two\nAdd one\nStart"
    assert status(project.repo).dirty == ()


def test_a_worktree_that_the_user_made_for_a_branch_is_not_ours(project):
    project.git("worktree", "add", "-q", "-b", "topic", f"{project.repo.root}.topic")
    assert find_worktree(project.repo, "topic") is None


def test_a_worktree_is_found_after_its_branch_is_renamed_but_not_by_one_that_it_switched_to(project):
    worktree = add_worktree(project.repo, "first")
    worktree.git("switch", "-qc", "other")
    assert find_worktree(project.repo, "other") is None
    assert find_worktree(project.repo, "first") == worktree

    worktree.git("switch", "-q", "first")
    project.git("branch", "-m", "first", "second")
    assert find_worktree(project.repo, "second") == worktree
