"""The task flow, with a real CLI as bus-dev's subprocess and as its caller."""

from datetime import datetime

import pytest

import busdev_agentbridge as bridge
from harness.flows import PASS, TEST_SCRIPT, item, statuses
from harness.tasks import add_task

WORK = {"shell": "mkdir src && echo pass > src/one.py"}


@pytest.fixture
def repo(repo):
    repo.script("test", TEST_SCRIPT)
    add_task(repo, **item("one"))
    repo.commit(message="Add a task")
    return repo


def assert_done_in_one_commit(repo):
    assert (statuses(repo), repo.status()) == (["done"], [])
    assert repo.subjects()[:2] == ["Build one", "Add a task"]
    assert "src/one.py" in repo.git("show", "--name-only")


@pytest.mark.parametrize("flags", [(), ("--worktree",)], ids=["in place", "in a worktree"])
def test_the_task_flow_starts_the_agent(repo, model, runtime, flags):
    model.on("implement", WORK)
    model.on("review", {"text": PASS})

    repo.ok("task", "run", "1", "--auto", *flags)

    assert_done_in_one_commit(repo)
    assert {(seen.runtime, seen.step) for seen in model.requests} >= {(runtime, "implement"), (runtime, "review")}


def test_the_agent_runs_the_task_flow_inline(sandbox, repo, model, runtime):
    commands = ("bus-dev task run 1 --auto", WORK["shell"], "bus-dev flow continue")
    commands += (f"echo '{PASS}' | bus-dev flow continue --from-file -",)
    model.on("person", *({"shell": f"{command}; echo $? >> $TMPDIR/codes"} for command in commands))
    # As a person would start it: with none of the marks of a bus-dev step, and leave to commit.
    request = bridge.Request(runtime, "# bus-dev: person\n\nDo task 1.", repo.root, git_dirs=[repo / ".git"])

    assert bridge.run_agent(request, env=sandbox.env, now=datetime.now).cause is None

    assert (sandbox.root / "tmp/codes").read_text().split() == ["3", "0", "3", "0"], model.last("person")[-3000:]
    assert "# bus-dev: implement" in model.last("person")
    assert {seen.step for seen in model.requests} == {"person"}
    assert_done_in_one_commit(repo)
