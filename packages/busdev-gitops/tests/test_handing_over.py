"""Uncommitted files that were handed over give way to their landing, and nothing else of the user's does."""

import itertools
import shutil

import pytest

from busdev_gitops import (
    GitError,
    HandedOver,
    Repository,
    commit_of_files,
    finish_interrupted,
    move_branch,
    uncommitted,
)


class Killed(BaseException):
    pass


@pytest.fixture
def handed(project):
    """A commit of every kind of uncommitted work. The branch `work` has it, and changes some of it further."""
    project.commit({"gone.txt": "gone\n", "file": "file\n", "folder/inner": "inner\n", "run.sh": "true\n"})
    project.write({"a.txt": "staged\n", "added.txt": "added\n", "intended.txt": "intended\n"})
    project.git("add", "a.txt", "added.txt")
    project.git("add", "--intent-to-add", "intended.txt")
    for name in ("gone.txt", "file"):
        (project.root / name).unlink()
    shutil.rmtree(project.root / "folder")
    project.write({"a.txt": "mine\n", "src/b.txt": "mine\n", "new/é \n.txt": "new\n", "file/in": "x", "folder": "y"})
    (project.root / "run.sh").chmod(0o755)
    (project.root / "link").symlink_to("a.txt")
    before = state(project)
    commit = commit_of_files(project.repo, uncommitted(project.repo), "Begin")
    assert state(project) == before
    project.git("worktree", "add", "-q", "-b", "work", "../work", commit)
    work = project.at("../work")
    assert work.tree() == project.tree()
    (work.root / "added.txt").unlink()
    work.commit({"a.txt": "finished\n", "src/b.txt": "b\n"})
    return commit


def state(project):
    return project.tree(), project.git("ls-files", "--stage"), project.git("status", "--porcelain")


def land(project, handed):
    kept = []
    tips = project.git("rev-parse", "main", "work").split()
    move_branch(project.repo, "main", *tips, HandedOver([handed], kept.append))
    return kept


def assert_landed(project):
    assert (project.tree(), project.git("status", "--porcelain")) == (project.at("../work").tree(), "")


def test_they_give_way_and_copies_are_kept_of_the_files_and_of_what_was_only_staged(project, handed):
    (folder,) = land(project, handed)
    assert_landed(project)
    copies = [(folder / name).read_text() for name in ("a.txt", "a.txt~staged", "added.txt", "src/b.txt")]
    assert copies == ["mine\n", "staged\n", "added\n", "mine\n"]


@pytest.mark.parametrize("name", ["a.txt", "gone.txt", "file/in"])
def test_a_file_that_was_edited_since_is_in_the_way_and_nothing_changes(project, handed, name):
    before = state(project.write({name: "later\n"}))
    with pytest.raises(GitError, match=f"in the way: {name}$"):
        land(project, handed)
    assert state(project) == before


def test_an_edit_since_stays_where_the_landing_does_not_touch_the_file(project, handed):
    land(project.write({"src/b.txt": "later\n"}), handed)
    assert (project.read("src/b.txt"), project.git("status", "--porcelain")) == ("later\n", " M src/b.txt")


def test_they_come_back_if_git_refuses_the_landing(project, handed):
    before = state(project)
    project.hook("reference-transaction", 'test "$1" != prepared || ! grep -q refs/heads/main')
    with pytest.raises(GitError):
        land(project, handed)
    assert state(project) == before


def killing(patch, at):
    """Die before the given one of the moves of a file and the commands that change the checkout."""
    steps = itertools.count()

    def dying(function, counts):
        def wrapper(*args, **options):
            if counts(*args) and next(steps) == at:
                raise Killed
            return function(*args, **options)

        return wrapper

    def is_write(repo, *args):
        is_real_index = repo.env.get("GIT_INDEX_FILE", str(repo.git_dir)).startswith(str(repo.git_dir))
        return is_real_index and args[0] in ("update-index", "checkout-index")

    patch.setattr(shutil, "move", dying(shutil.move, lambda *_: True))
    patch.setattr(Repository, "run", dying(Repository.run, is_write))


def test_a_kill_at_any_step_leaves_all_as_it_was_or_all_landed(project, handed, monkeypatch):
    before, old = state(project), project.repo.head()
    for at in itertools.count():
        with monkeypatch.context() as patch, pytest.raises(Killed):
            killing(patch, at)
            land(project, handed)
        finish_interrupted(project.repo)
        if project.repo.head() != old:
            break
        assert state(project) == before
    assert at > 9
    assert_landed(project)


def test_what_is_written_after_a_kill_stays_and_the_copy_is_named(project, handed, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Killed):
        killing(patch, 3)
        land(project, handed)
    project.write({"a.txt": "later\n"})
    folder = project.root / finish_interrupted(project.repo)[-1].rpartition(" are in ")[2]
    assert (project.read("a.txt"), (folder / "a.txt").read_text()) == ("later\n", "mine\n")
