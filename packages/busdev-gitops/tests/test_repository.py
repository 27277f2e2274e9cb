import random

import pytest

from busdev_gitops import (
    GitError,
    Status,
    clean_environment,
    config_values,
    declared_submodules,
    discover,
    guard_remotes,
    lift_guard,
    matching,
    names_on_branches,
    recent_subjects,
    stage,
    status,
    submodules,
    with_config,
)


def test_discovery_ignores_the_variables_of_a_hook(project, new_project, env):
    other = new_project("other").root / ".git"
    hook = with_config(env, "a.b", "c") | {"GIT_DIR": str(other), "GIT_INDEX_FILE": str(other / "index")}
    repo = discover(project.root / "src", hook)
    assert (repo.root, repo.git_dir, repo.branch()) == (project.root, project.root / ".git", "main")
    assert status(repo).dirty == ()
    assert config_values(clean_environment(hook), "a.b") == ["c"]


def test_there_is_no_repository_outside_a_work_tree(project, tmp_path, env):
    assert discover(tmp_path / "home", env) is None
    assert discover(project.root / ".git", env) is None


@pytest.mark.parametrize(
    ("variables", "cause"),
    [({"PATH": "/nowhere"}, "not on PATH"), ({"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}, "dubious ownership")],
)
def test_an_unusable_git_is_named(project, env, variables, cause):
    with pytest.raises(GitError, match=cause) as caught:
        discover(project.root, env | variables)
    assert caught.value.hint
    assert not caught.value.usage


def test_a_linked_worktree_knows_its_main_checkout(project, library, tmp_path):
    for main in (project, library):
        main.git("worktree", "add", "--detach", str(tmp_path / f"{main.root.name}-linked"))
        linked = main.at(tmp_path / f"{main.root.name}-linked").repo
        assert (linked.main_root, linked.branch(), main.repo.main_root) == (main.root, None, main.root)


def test_exclude_adds_each_pattern_once(project):
    project.write({".git/info/exclude": "mine"})
    project.repo.exclude("x", "mine")
    project.repo.exclude("x", "y")
    assert project.read(".git/info/exclude") == "mine\nx\ny\n"


def test_an_executable_is_judged_by_the_index(project):
    project.git("update-index", "--chmod=+x", "a.txt")
    answers = [project.repo.is_tracked_executable(project.root / name) for name in ("a.txt", "src/b.txt", "*", "../x")]
    assert answers == [True, False, False, False]


def test_submodules_are_declared_or_initialised(project, library):
    project.write({".gitmodules": "\ufeff" + project.read(".gitmodules") + '[submodule "a b"]\r\n path = a b/\r\n'})
    assert declared_submodules(project.repo) == ["lib", "a b"]
    assert submodules(project.repo) == [library.repo]
    project.write({".gitmodules": "[broken"})
    with pytest.raises(GitError, match="bad config line"):
        declared_submodules(project.repo)


def test_status_tells_a_dirty_submodule_from_a_moved_one(project, library):
    project.git("config", "status.showUntrackedFiles", "no")
    project.write({"a.txt": "x", "d/new file": "x", "src/b.txt": "x", ".bus-dev.lock": ""}).git("add", "a.txt")
    library.write({"lib.txt": "x"})
    assert status(project.repo) == Status(("a.txt",), ("src/b.txt",), ("d/new file",), (), ("lib",))
    assert status(project.repo, "src").dirty == ("src/b.txt",)
    library.commit({})
    assert status(project.repo).unstaged == ("lib", "src/b.txt")


@pytest.mark.parametrize("excluded", [[], [".bus-dev.lock*"]])
def test_stage_takes_all_but_the_lock_and_what_git_cannot_add(project, new_project, excluded):
    project.repo.exclude(*excluded)
    new_project("app/empty").write({"x": ""})
    project.git("worktree", "add", "linked")
    project.write({"-n\n*": "", "src/c": "", ".bus-dev.lock": "", "src/.bus-dev.lock.1": ""})
    assert stage(project.repo, "src") == []
    assert status(project.repo).staged == ("src/c",)
    assert [warning.split()[0] for warning in stage(project.repo)] == ["empty/", "linked/"]
    assert status(project.repo).staged == ("-n\n*", "src/c")


def test_stage_refuses_conflicts_by_name(project):
    project.git("switch", "-c", "other")
    project.commit({"a.txt": "other"})
    project.git("switch", "main")
    project.commit({"a.txt": "main"})
    project.run("merge", "other")
    with pytest.raises(GitError, match=r"conflicts in a\.txt"):
        stage(project.repo)
    assert status(project.repo).conflicted == ("a.txt",)


@pytest.mark.parametrize("setting", ["url", "pushurl"])
@pytest.mark.parametrize("form", ["{absolute}", "file://{absolute}", "{relative}"])
def test_the_guard_stops_a_push_to_a_local_remote(project, library, new_project, env, setting, form):
    for each, relative in ((project, "../app-remote"), (library, "../../lib-remote")):
        remote = new_project(f"{each.root.name}-remote", "--bare")
        each.git("config", "remote.origin.url", "unused")
        each.git("config", f"remote.origin.{setting}", form.format(absolute=remote.root, relative=relative))
        guarded = guard_remotes(env, project.repo)
        for target in ("origin", str(remote.root)):
            assert b"not allowed" in each.run("push", target, "HEAD:refs/heads/x", env=guarded).stderr
        assert remote.git("for-each-ref") == ""
        assert each.run("push", "origin", "HEAD:refs/heads/x", env=lift_guard(guarded)).returncode == 0


def test_the_guard_closes_the_network_and_leaves_fixtures_working(project, new_project, env):
    project.git("config", "protocol.ssh.allow", "always")
    guarded = guard_remotes(env | {"GIT_SSH_COMMAND": "false"}, project.repo)
    assert b"not allowed" in project.run("ls-remote", "ssh://host.invalid/x", env=guarded).stderr
    fixture = new_project("fixture", "--bare")
    assert project.run("push", str(fixture.root), "main", env=guarded).returncode == 0


def test_lifting_the_guard_keeps_the_entries_of_others(env):
    first = with_config(env, "protocol.allow", "never")
    twice = guard_remotes(with_config(guard_remotes(first, None), "a.b", "c"), None)
    assert lift_guard(twice) == with_config(first, "a.b", "c")
    with pytest.raises(GitError, match="GIT_CONFIG_COUNT"):
        with_config({"GIT_CONFIG_COUNT": "2"}, "a.b", "c")


def test_pathspecs_mean_what_they_do_to_git(new_project):
    paths = ["*", "a.md", "ab/c.py", "b/.gitignore", "b/c/a.md", "b/c/d e.py", "b/x.md", "c"]
    project = new_project("names", files=dict.fromkeys(paths, ""))
    pathspecs = [".", "b", "b/", "./b/c", "a", "c/", "*.md", "b/*.py", "?.md", "[ab].md", "[!a]/x.md", ":(literal)*"]
    pathspecs += [":(glob)*.md", ":(glob)**/*.md", ":(glob)b/**", ":(glob)b/**/x.md", ":(icase)A.MD", ":!*.md", ":^b"]
    pathspecs += [":(exclude,glob)**/.gitignore", ":(exclude)*.py"]
    chance = random.Random(0)
    for chosen in [[one] for one in pathspecs] + [[".", *chance.sample(pathspecs, 2)] for _ in range(30)]:
        assert matching(paths, chosen) == project.git("ls-files", "-z", "--", *chosen).split("\0")[:-1], chosen
    assert matching(paths, []) == []


@pytest.mark.parametrize("pathspec", [":(attr:x)a", "[z-a]"])
def test_a_bad_pathspec_is_bad_input(pathspec):
    with pytest.raises(GitError, match="pathspec") as caught:
        matching(["a"], [pathspec])
    assert caught.value.usage


def test_history_is_read_across_branches(project, new_project):
    project.git("switch", "-c", "other")
    project.commit({"docs/tasks/2.md": ""})
    project.git("switch", "main")
    project.commit({"docs/tasks/1.md": ""}, "Add one\n\nBody")
    assert recent_subjects(project.repo, 5) == ["Add one", "Start"]
    assert names_on_branches(project.repo, "docs/tasks") == {"1.md", "2.md"}
    assert names_on_branches(project.repo, "a.txt") == set()
    assert recent_subjects(new_project("fresh").repo, 5) == []


def test_history_that_pygit2_cannot_open_is_a_git_error(project):
    repo = project.repo
    project.git("config", "core.repositoryFormatVersion", "99")
    with pytest.raises(GitError, match="pygit2"):
        recent_subjects(repo, 5)
