"""What Git has said is used again only while it is still true."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from busdev_gitops import CommitFiles, cached_listings, discover, freeze, status, take_snapshot, uncached


@pytest.mark.parametrize("file", ["app/.git/config", "home/.gitconfig", "home/.config/git/config"])
def test_a_setting_is_seen_as_soon_as_it_is_written(project, tmp_path, file):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    assert project.repo.settings().text("some.key") == ""
    for value in ("one", "two"):
        project.git("config", "--file", str(tmp_path / file), "some.key", value)
        assert project.repo.settings().text("some.key") == value


def test_unchanged_settings_are_not_read_again(project):
    assert project.repo.settings() is project.repo.settings()


def test_an_included_file_may_depend_on_the_branch(project, tmp_path):
    (tmp_path / "more").write_text("[some]\nkey = there\n")
    project.git("config", "includeIf.onbranch:other.path", str(tmp_path / "more"))
    assert project.repo.settings().text("some.key") == ""
    project.git("switch", "-qc", "other")
    assert project.repo.settings().text("some.key") == "there"


def test_a_worktrees_own_settings_stay_its_own(project):
    project.git("config", "extensions.worktreeConfig", "true")
    project.git("worktree", "add", "-q", "../other")
    other = project.at("../other")
    assert other.repo.settings().text("some.key") == ""
    other.git("config", "--worktree", "some.key", "own")
    assert (other.repo.settings().text("some.key"), project.repo.settings().text("some.key")) == ("own", "")


@pytest.mark.parametrize(("line", "is_on"), [("key", True), ("key =", False), ("KEY = Off", False), ("key = 1", True)])
def test_a_switch_is_read_as_git_reads_it(project, env, line, is_on):
    with Path(env["HOME"], ".gitconfig").open("a") as file:
        file.write(f"[Some]\n{line}\n")
    assert project.git("config", "--type=bool", "some.key") == str(is_on).lower()
    assert project.repo.settings().is_on("some.key") is is_on


def test_an_empty_name_in_the_environment_is_no_identity(project, env):
    assert project.repo.has_identity()
    assert not discover(project.root, env | {"GIT_AUTHOR_NAME": ""}).has_identity()


def test_a_tree_is_walked_once_only_for_this_block_and_thread(project):
    repo = project.repo
    with cached_listings(repo):
        before = freeze(repo)
        project.write({"new.txt": ""})
        assert (freeze(repo), status(repo).dirty) == (before, ())
        with ThreadPoolExecutor() as pool:
            assert pool.submit(status, repo).result().dirty == ("new.txt",)
    assert status(repo).dirty == ("new.txt",)


def test_a_program_or_a_git_command_that_writes_empties_the_cache(project):
    repo = project.repo
    with cached_listings(repo):
        status(repo)
        with uncached():
            status(repo)
            project.write({"new.txt": ""})
        assert status(repo).untracked == ("new.txt",)
        repo.git("add", "new.txt")
        assert status(repo).staged == ("new.txt",)


def test_so_does_a_commit_in_a_submodule(project, new_project):
    inner = project.add_submodule(new_project("inner", files={"one.txt": ""}), "inner")
    repo = project.repo
    with cached_listings(repo):
        assert status(repo).dirty == ()
        inner.repo.git("commit", "--allow-empty", "-m", "More")
        assert status(repo).dirty == ("inner",)


def test_a_snapshot_is_never_cached(project, tmp_path):
    repo = project.repo
    with cached_listings(repo):
        take_snapshot(repo, tmp_path / "store")
        project.write({"new.txt": "new"})
        assert take_snapshot(repo, tmp_path / "store").read("new.txt") == b"new"


def test_a_file_can_be_taken_from_a_submodule_that_the_commit_lacks(project, new_project):
    old = CommitFiles(project.repo, "HEAD")
    project.add_submodule(new_project("inner", files={"one.txt": "only there"}), "inner")
    new = CommitFiles(project.repo, "HEAD")
    mixed = old.replacing({"inner/one.txt": new["inner/one.txt"]}, new)
    assert project.git("show", f"{mixed}:inner/one.txt") == "only there"
