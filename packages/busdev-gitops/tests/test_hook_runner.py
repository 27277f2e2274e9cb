"""Hooks that are handed to a runner."""

from contextlib import contextmanager

import pytest

from busdev_gitops import GitError, HookLaunch, add_worktree, commit, discover, stage


class Runner:
    """Starts each hook with one more variable, and notes how it ended."""

    def __init__(self, folder):
        self.folder = folder
        self.ended = []

    def stub_folder(self):
        return self.folder

    @contextmanager
    def launch(self, hook):
        def on_end(code, output):
            self.ended.append((hook.name, code, output.strip()))

        yield HookLaunch(hook.argv_inside, {**hook.env, "WAY": "runner"}, on_end)


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path / "stubs")


def commit_a_file(project, hooks):
    repo = discover(project.write({"new.txt": "new\n"}).root, project.env, hooks)
    stage(repo)
    return commit(repo, "Add a file")


def test_a_hook_gets_its_arguments_its_input_and_the_real_settings(project, runner):
    project.hook("commit-msg", 'echo "$WAY $(cat "$1") $(git rev-parse --git-path hooks)"')
    project.hook("reference-transaction", 'test "$1" != committed || grep -o refs/heads/main || true')

    made = commit_a_file(project, runner)

    assert ("commit-msg", 0, "runner Add a file .git/hooks") in runner.ended
    assert ("reference-transaction", 0, "refs/heads/main") in runner.ended
    assert "runner Add a file" in made.output


def test_a_hook_that_fails_refuses_the_commit(project, runner):
    project.hook("pre-commit", "echo no; exit 3")
    with pytest.raises(GitError, match="no"):
        commit_a_file(project, runner)
    assert runner.ended == [("pre-commit", 3, "no")]


def test_a_runner_that_fails_stops_the_commit(project, runner):
    project.hook("pre-commit", "touch ran")
    head = project.repo.head()
    runner.launch = lambda _: int("no sandbox")
    with pytest.raises(ValueError, match="no sandbox"):
        commit_a_file(project, runner)
    assert (project.repo.head(), (project.root / "ran").exists()) == (head, False)


def test_a_new_worktree_runs_its_hook_there_and_keeps_the_runner(project, runner):
    project.hook("post-checkout", "pwd")
    worktree = add_worktree(discover(project.root, project.env, runner), "side")
    assert (runner.ended, worktree.hooks) == ([("post-checkout", 0, str(worktree.root))], runner)


@pytest.mark.parametrize(("hooks", "output"), [("git", "ran"), ("off", "")])
def test_without_a_runner_git_runs_the_hooks_or_nobody_does(project, hooks, output):
    project.hook("pre-commit", "echo ran")
    assert commit_a_file(project, hooks).output == output


def test_a_repository_with_no_hooks_gets_no_stubs(project, runner):
    commit_a_file(project, runner)
    assert not runner.folder.exists()


def test_a_hook_that_a_setting_defines_goes_to_the_runner_too(project, runner):
    project.git("config", "hook.mine.command", "echo $WAY")
    project.git("config", "hook.mine.event", "pre-commit")
    if b"mine" not in project.run("hook", "list", "pre-commit").stdout:
        pytest.skip("this Git has no hooks in its settings")
    assert commit_a_file(project, runner).output == "runner"
