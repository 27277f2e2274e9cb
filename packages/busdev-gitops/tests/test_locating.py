"""`locate` finds what `discover` finds, with no git on PATH."""

import shutil

import pytest

from busdev_gitops import GitError, discover, locate


def agreed(folder, env):
    found = locate(folder, env | {"PATH": ""})
    assert found == discover(folder, env)
    return found


def test_a_checkout_is_found_from_any_folder_but_its_git_directory(project, env, tmp_path):
    (tmp_path / "link").symlink_to(project.root / "src")
    (project.root / "src/fake/.git").mkdir(parents=True)
    for folder in (project.root, str(project.root / "src"), tmp_path / "link", project.root / "src/fake"):
        assert agreed(folder, env | {"GIT_DIR": "/nowhere"}).root == project.root
    assert "GIT_DIR" not in locate(project.root, env | {"GIT_DIR": "/nowhere"}).env
    for folder in (project.root / ".git", project.root / ".git/refs", tmp_path):
        assert agreed(folder, env) is None


def test_worktrees_and_submodules_know_their_main_checkout(project, new_project, env, tmp_path):
    library = project.add_submodule(new_project("library", files={"l": "l"}), "it's my #1; lib")
    for main, name in ((project, "one"), (library, "two")):
        linked = tmp_path.resolve() / name
        main.git("worktree", "add", "-q", str(linked))
        assert agreed(main.root, env).main_root == main.root
        assert agreed(linked, env).root == linked
        assert agreed(linked, env).main_root == main.root
    library.git("sparse-checkout", "set", "docs")
    assert agreed(library.root, env).root == library.root
    shutil.rmtree(project.root / ".git/worktrees")
    assert agreed(tmp_path / "one", env) is None


def test_a_bare_repository_has_no_work_tree_but_its_worktrees_do(project, env, tmp_path):
    project.git("clone", "-q", "--bare", ".", "bare.git")
    project.at("bare.git").git("worktree", "add", "-q", str(tmp_path / "linked"))
    assert agreed(project.root / "bare.git", env) is None
    assert agreed(tmp_path / "linked", env).common_dir == project.root / "bare.git"
    project.git("config", "core.bare", "true")
    assert agreed(project.root, env) is None


def test_the_git_directory_may_be_elsewhere(new_project, env, tmp_path):
    apart = new_project("apart", f"--separate-git-dir={tmp_path}/store")
    assert agreed(apart.root, env).git_dir == tmp_path.resolve() / "store"
    apart.write({".git": "gitdir: ../store\r\n"})
    assert agreed(apart.root, env).root == apart.root
    (apart.root / ".git").unlink()
    (apart.root / ".git").symlink_to("../store")
    assert agreed(apart.root, env).root == apart.root


@pytest.mark.parametrize(
    "setting", ["[core]\nworktree = ../src\n", '[CORE] WorkTree="../s"rc ; why\r\n[core "x"]\r\nworktree = no\r\n']
)
def test_the_config_may_move_the_work_tree(project, env, setting):
    project.write({".git/config": "\ufeff" + project.read(".git/config") + setting})
    assert agreed(project.root, env).root == project.root / "src"


@pytest.mark.parametrize(
    ("ceiling", "found"), [("{}", False), ("/x::{}/", False), ("{}/src", True), ("{}/..", True), ("..", True)]
)
def test_the_search_stops_below_a_ceiling(project, env, ceiling, found):
    env = env | {"GIT_CEILING_DIRECTORIES": ceiling.format(project.root)}
    assert bool(agreed(project.root / "src", env)) is found


@pytest.mark.parametrize("find", [discover, locate])
@pytest.mark.parametrize("folder", ["src", "missing", "a.txt"])
def test_a_broken_git_file_and_a_missing_folder_are_errors(project, env, find, folder):
    project.write({"src/.git": "nonsense\n"})
    with pytest.raises(GitError, match=folder):
        find(project.root / folder, env)
