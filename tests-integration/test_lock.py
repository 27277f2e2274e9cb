"""One run at a time in a working tree; what waits, what does not, and what joins."""

import signal

import pytest

from harness import until


class Holder:
    """A run whose script goes on until it is released."""

    def __init__(self, repo, first="true", code=0):
        self.gate = repo.sandbox.root / "gate"
        repo.script("hold", f"{first}\necho holding\nuntil [ -e '{self.gate}' ]; do sleep 0.02; done\nexit {code}")
        repo.script("other", f"test -e '{self.gate}'")
        repo.commit()
        self.process = repo.spawn("hold")
        assert self.process.stdout.readline() == "holding\n"

    def release(self):
        self.gate.touch()
        return self.process.wait()


def waiting(project, *args):
    process = project.spawn(*args)
    assert "waiting for the lock" in (line := process.stderr.readline())
    assert "bus-dev hold" in line
    return process


@pytest.mark.parametrize("code", [0, 5])
def test_a_second_run_waits_until_the_first_ends(repo, code):
    holder = Holder(repo, code=code)
    second = waiting(repo.at("src"), "other")
    assert holder.release() == code
    assert "waiting" not in second.stderr.read()
    assert second.wait() == 0
    assert repo.status() == []


@pytest.mark.parametrize(
    "line",
    [
        "work",
        "commit",
        "init",
        "retry -f other other",
        "pipeline set repo x work",
        "pipeline unset repo x",
        "action unset x",
        "action generate x go",
        "script unset x",
        "script generate x go",
    ],
)
def test_what_changes_the_tree_waits(repo, agents, line):
    holder = Holder(repo)
    second = waiting(repo, *line.split())
    assert repo.status() == agents.calls() == []
    holder.release()
    assert second.wait() == 0


@pytest.mark.parametrize("kind", ["action", "script"])
def test_setting_an_action_waits(repo, kind):
    holder = Holder(repo)
    with (repo / "README.md").open() as content:
        second = repo.spawn(kind, "set", "x", stdin=content)
    assert "waiting for the lock" in second.stderr.readline()
    holder.release()
    assert second.wait() == 0


def test_what_only_reads_or_sets_preferences_does_not_wait(repo):
    holder = Holder(repo)
    lines = ["set agent codex", "unset agent", "pipeline set prefs x work", "pipeline unset prefs x", "--check work"]
    lines += ["context", "list", "pipeline list", "pipeline preview cycle", "action list", "script list", "config"]
    for line in lines:
        repo.ok(*line.split())
    assert holder.process.poll() is None
    holder.release()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_frees_the_lock(repo, number):
    holder = Holder(repo)
    second = waiting(repo, "commit")
    holder.process.send_signal(number)
    assert holder.process.wait() == (-number if number == signal.SIGKILL else 128 + number)
    assert second.wait() == 0
    holder.release()


def test_a_waiter_can_be_interrupted(repo):
    holder = Holder(repo)
    second = waiting(repo, "other")
    second.terminate()
    assert second.wait() == 143
    assert holder.release() == 0


def test_cleaning_the_tree_lets_nobody_in(repo):
    holder = Holder(repo, first="git clean -fdxq")
    assert not (repo / ".bus-dev.lock").exists()
    second = waiting(repo, "other")
    holder.release()
    assert second.wait() == 0


def test_another_worktree_has_its_own_lock(repo):
    holder = Holder(repo)
    repo.git("worktree", "add", "-q", "../second")
    assert "waiting" not in repo.at("../second").ok("commit").err
    holder.release()


def test_a_script_calls_bus_dev_in_its_own_repository_and_in_a_child(repo):
    child = repo.add_submodule("lib")
    child.script("name", 'echo "$MODULE_NAME"')
    repo.script("name", 'echo "$MODULE_NAME"')
    repo.script("middle", "git clean -fxq; bus-dev name")
    repo.script("outer", "set -e; bus-dev middle; bus-dev -C lib name; bus-dev each name; cd lib; bus-dev name")
    assert repo.ok("outer").out.split() == ["app", "lib", "lib", "lib"]


def test_an_agent_joins_even_if_its_shell_drops_our_variables(repo, agents):
    repo.script("test", "touch tested")
    agents.on("work", shell="unset BUS_DEV_LOCKS; bus-dev test")
    repo.ok("work")
    assert (repo / "tested").exists()


def test_joiners_take_turns(repo):
    repo.script("inner", "mkdir inside || exit 1; sleep 0.2; rmdir inside; echo done")
    repo.script("outer", "for n in 1 2 3; do bus-dev inner & done; wait")
    assert repo.ok("outer").out == "done\n" * 3


def test_a_server_that_a_script_leaves_running_does_not_keep_the_lock(repo):
    repo.script("serve", "(until [ -e stop ]; do sleep 0.02; done; touch stopped) >/dev/null 2>&1 &")
    assert repo.spawn("serve").wait() == 0
    assert "waiting" not in repo.ok("commit").err
    (repo / "stop").touch()
    until((repo / "stopped").exists)


def test_a_lock_that_cannot_be_made_is_a_failure(repo, agents):
    (repo / ".bus-dev.lock").mkdir()
    result = repo.run("work")
    assert result.code == 1
    assert "working-directory lock" in result.err
    assert "writable" in result.err
    assert agents.calls() == []
