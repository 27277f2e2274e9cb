"""A flow that is killed goes on from where it was."""

import os
import subprocess
import sys
import time

import pytest

from harness.flows import FAIL, PASS, add_tasks, prepare, statuses, teach, think, worktrees

# Dies at one state: before its work, or after that and before the checkpoint.
DYING = """
import os, signal, sys
from busdev_cli.main import main
from busdev_workflows.flows import machine

label, when = sys.argv.pop(1), sys.argv.pop(1)
name, _, label = label.rpartition(":")
real = dict(machine._KINDS)

def dying(flow):
    here = flow.progress.name == (name or "task") and flow.label == label
    if here and when == "before":
        os.kill(os.getpid(), signal.SIGKILL)
    result = real[flow.state.kind](flow)
    if here:
        os.kill(os.getpid(), signal.SIGKILL)
    return result

machine._KINDS.update(dict.fromkeys(real, dying))
main()
"""
PATH = "precheck wip implement check fix check review address check review"
PATH += " tidy record verify consent close commit confirm"


@pytest.fixture
def repo(sandbox):
    repo = prepare(sandbox.repo())
    add_tasks(repo, "one")
    return repo


def die(repo, state, when, *args):
    command = [sys.executable, "-c", DYING, state, when, *args]
    done = subprocess.run(command, cwd=repo.root, env=repo.sandbox.env, capture_output=True, text=True, check=False)
    assert done.returncode == -9, done.stderr


def finished_states(result):
    return [step["state"] for step in result.json["flows"][0]["history"] if step["outcome"] in ("ok", "fail")]


@pytest.mark.parametrize("state", dict.fromkeys(PATH.split()))
def test_killed_at_the_end_of_each_state(repo, agents, state):
    teach(agents, "one", write={"src/one.py": "pass\n", "BROKEN": ""})
    agents.on("fix", shell="rm -f BROKEN")
    agents.on("review", *[{"say": FAIL}] * (1 + (state == "review")), {"say": PASS})
    die(repo, state, "after", "task", "run", "1", "--auto")

    result = repo.ok("flow", "continue", "--json")

    assert finished_states(result) == PATH.split()
    once = {"implement": 1, "fix": 2, "review": 2, "stage": 0}
    again = {"implement": "implement", "fix": "fix", "address": "fix", "review": "review"}.get(state)
    assert {step: len(agents.calls(step)) - (step == again) for step in once} == once
    assert repo.subjects()[:2] == ["Build one", "Add tasks"]
    assert (statuses(repo), repo.status()) == (["done"], [])


def test_killed_at_the_gate(repo):
    die(repo, "approve", "before", "task", "run", "1")
    assert repo.run("flow", "continue").code == 3
    repo.ok("flow", "continue", "--answer", "yes")
    assert repo.subjects()[:2] == ["Build one", "Add tasks"]


def test_killed_in_a_worktree(repo, agents):
    die(repo, "record", "after", "task", "run", "1", "--auto", "--worktree")
    repo.ok("flow", "continue")
    assert (statuses(repo), worktrees(repo), len(agents.calls("implement"))) == (["done"], [], 1)


def long_ago(repo):
    """Make what is written from now on count as long after the kill."""
    (alive,) = repo.root.glob(".git/bus-dev/runs/1/flows/*/alive")
    time.sleep(0.05)
    os.utime(alive, (0, time.time() - 5))
    time.sleep(0.05)


def test_what_the_user_does_long_after_the_kill_is_not_committed_unasked(repo):
    repo.write({"../keys.txt": "mine\n"})
    die(repo, "implement", "after", "task", "run", "1", "--auto")
    long_ago(repo)
    (repo / "../keys.txt").rename(repo / "keys.txt")
    (repo / "README.md").unlink()

    result = repo.run("flow", "continue")

    assert (result.code, repo.subjects()[0]) == (3, "Add tasks")
    assert "README.md, keys.txt. Commit them too?" in result.err
    repo.ok("flow", "continue", "--answer", "no")
    assert (statuses(repo), repo.status()) == (["done"], [" D README.md", "?? keys.txt"])


def killed_by_its_agent(repo, command):
    kill = f"until test -s ../pid; do sleep 0.05; done; {command}; kill -9 $(cat ../pid); sleep 600"
    repo.agents.on("implement", {"shell": kill}, {"write": {"src/one.py": ""}})
    process = repo.spawn("task", "run", "1", "--auto")
    (repo.root.parent / "pid").write_text(str(process.pid))
    assert process.wait() == -9


@pytest.mark.parametrize("late", [{}, {"notes.txt": "mine\n"}])
def test_killed_by_its_own_agent_whose_violation_is_still_caught(repo, late):
    check = repo.read(".bus/dev/test.sh")
    killed_by_its_agent(repo, "echo 'exit 0' > .bus/dev/test.sh")
    long_ago(repo)
    repo.write(late)

    assert repo.run("flow", "continue").code == 1

    assert repo.read(".bus/dev/test.sh") == check
    assert {name: repo.read(name) for name in late} == late


def test_the_users_work_that_a_killed_agent_discarded_comes_back(repo):
    repo.write({"notes.txt": "mine\n", "README.md": "# Mine\n"})
    killed_by_its_agent(repo, "rm notes.txt; git checkout -q README.md")
    long_ago(repo)

    repo.ok("flow", "continue")

    assert (repo.read("notes.txt"), repo.status()) == ("mine\n", [" M README.md", "?? notes.txt"])


def test_a_task_file_that_a_killed_agent_deleted_comes_back(repo):
    repo.write({"notes.txt": "mine\n"})
    killed_by_its_agent(repo, "rm -r notes.txt docs")

    repo.run("flow", "continue")

    assert (repo.read("notes.txt"), statuses(repo)) == ("mine\n", ["wip"])


def test_the_users_commit_after_a_kill_is_not_the_agents(repo):
    killed_by_its_agent(repo, "true")
    long_ago(repo)
    repo.write({"notes.txt": "mine\n"})
    repo.git("add", "notes.txt")
    repo.git("commit", "-qm", "My notes")

    repo.ok("flow", "continue")

    assert repo.subjects()[:2] == ["Build one", "My notes"]


def test_killed_when_taking_up_a_begun_task(repo):
    repo.ok("task", "update", "1", "wip")
    repo.commit(message="Begin")
    die(repo, "take-up", "after", "task", "run", "1", "--auto")
    repo.ok("flow", "continue")
    assert (statuses(repo), repo.subjects()[:2]) == (["done"], ["Build one", "Begin"])


def test_killed_at_a_partial_verdict(repo, agents):
    teach(agents, "one", write={"src/one.py": "import os  # noqa\n"})
    die(repo, "partial", "before", "task", "run", "1", "--auto")
    assert repo.run("flow", "continue").code == 3
    repo.ok("task", "verify", "1", "--allow-suppressions")
    assert repo.run("flow", "continue", "--answer", "yes").code == 3  # The task's file now holds a person's edit.
    repo.ok("flow", "continue", "--answer", "yes")
    assert (statuses(repo), repo.subjects()[:2]) == (["done"], ["Build one", "Add tasks"])


def hook_once(repo, command):
    repo.hook("pre-commit", f'rm "$0"; {command}')


def test_killed_after_a_refused_commit(repo, agents):
    hook_once(repo, "echo not today; exit 1")
    die(repo, "reopen", "after", "task", "run", "1", "--auto")
    assert statuses(repo) == ["testing"]
    repo.ok("flow", "continue")
    assert "not today" in agents.calls("fix")[0].prompt
    assert (statuses(repo), repo.subjects()[:2]) == (["done"], ["Build one", "Add tasks"])


def test_killed_after_a_commit_that_could_not_be_signed(repo):
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", "false")
    die(repo, "withdraw", "after", "task", "run", "1", "--auto")
    repo.git("config", "commit.gpgSign", "false")
    assert (repo.run("flow", "continue").code, statuses(repo)) == (1, ["testing"])
    repo.ok("flow", "continue", "1")
    assert (statuses(repo), repo.subjects()[:2]) == (["done"], ["Build one", "Add tasks"])


def test_killed_while_verifying_what_a_hook_changed(repo):
    hook_once(repo, "echo '# tidy' >> src/one.py; git add src")
    die(repo, "reverify", "after", "task", "run", "1", "--auto")
    repo.ok("flow", "continue")
    assert (statuses(repo), repo.subjects()[:3]) == (["done"], ["Verify task 0001 again", "Build one", "Add tasks"])


@pytest.mark.parametrize("state", ["create", "batch-create", "commit"])
def test_killed_in_the_idea_flow_it_files_nothing_twice(repo, agents, state):
    think(agents)
    die(repo, f"idea:{state}", "after", "flow", "run", "idea", "--var", "idea=Greet", "--auto", "--approve-taste")
    repo.ok("flow", "continue")
    assert (len(statuses(repo, "feature")), len(statuses(repo)), repo.status()) == (1, 4, [])


@pytest.mark.parametrize("state", ["task:commit", "reverify:confirm", "reverify:verify"])
def test_killed_in_a_parallel_batch_inside_a_flow(repo, agents, state):
    add_tasks(repo, "two")
    repo.commit({".bus/dev/flows/x.yml": 'start: a\nstates: {a: {run: "@task run --ready --worktree -j 2", ok: done}}'})
    die(repo, state, "after", "flow", "run", "x", "--auto")

    repo.ok("flow", "continue")

    assert sorted(subject for subject in repo.subjects() if "Build" in subject) == ["Build one", "Build two"]
    assert (statuses(repo), worktrees(repo), repo.status()) == (["done"] * 2, [], [])


@pytest.mark.parametrize(("hook", "seconds"), [("pre-commit", 4), ("post-commit", 0)])
@pytest.mark.parametrize(("staging", "answer"), [("@snapshot", ()), ("commit", ()), ("commit", ("--answer", "cancel"))])
def test_a_commit_that_outlives_the_kill_is_made_once_and_whole(repo, agents, hook, seconds, staging, answer):
    states = f"a: {{agent: '@implement', ok: b}}, b: {{run: '{staging}', ok: done}}"
    repo.commit({".bus/dev/flows/mine.yml": f"vars: {{goal: Greet}}\nstart: a\nstates: {{{states}}}\n"}, "Add a flow")
    agents.on("implement", write={"src/one.py": "pass\n"})
    pid, ended = repo.root.parent / "pid", repo.root.parent / "ended"
    once = f"until test -s {pid}; do sleep 0.05; done; kill -9 $(cat {pid}); sleep {seconds}; echo $PPID > {ended}"
    repo.hook(hook, f"mkdir {pid}.used 2>/dev/null || exit 0; {once}")
    process = repo.spawn("flow", "run", "mine", "--auto")
    pid.write_text(str(process.pid))
    assert process.wait() == -9

    result = repo.run("flow", "continue", *answer)

    assert (result.code, "stay uncommitted" in result.err) == (1 if answer else 0, False), result.err
    assert ended.exists()
    assert repo.subjects()[1] == "Add a flow"
    assert repo.git("diff", "--name-status", "HEAD~", "HEAD").split() == ["A", "src/one.py"]
    assert repo.status() == []
