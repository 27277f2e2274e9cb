"""Task files, written by a real agent during a step."""

import pytest

from harness.tasks import add_task, shown

UPDATE = "bus-dev task update {task} wip && echo Found it. | bus-dev task update {task} --section Notes --from-file -"


@pytest.fixture
def task(repo):
    task = add_task(repo)
    repo.commit()
    return task


def test_a_write_through_bus_dev_stands(repo, model, runtime, task):
    model.on("work", {"shell": UPDATE.format(task=task)})
    repo.ok("work")
    assert shown(repo, task)["status"] == "wip"
    assert "Found it." in repo.ok("task", "show", task).out


def test_codex_writes_it_from_a_sandbox_in_which_git_is_read_only(repo, model, task):
    repo.sandbox.env["BUS_DEV_SANDBOX"] = "off"  # so that Codex uses its own
    model.on("work", {"shell": f"touch .git/probe; {UPDATE.format(task=task)} && bus-dev task create 'Follow up'"})
    repo.ok("--agent", "codex", "work")
    assert not (repo / ".git/probe").exists()
    assert (shown(repo, task)["status"], shown(repo, "2")["name"]) == ("wip", "Follow up")


def test_codex_verifies_a_task_from_its_sandbox(repo, model, task):
    repo.script("test", "true")
    repo.commit()
    model.on("work", {"shell": f"bus-dev task update {task} wip && bus-dev task verify {task}; echo exit-$?"})
    repo.ok("--agent", "codex", "work")
    assert "exit-0" in model.last("work")


def test_a_direct_edit_is_put_back(repo, model, runtime, task):
    model.on("work", {"shell": "sed -i 's/status: todo/status: done/' docs/tasks/*.md"})
    assert repo.run("work").code == 1
    assert shown(repo, task)["status"] == "todo"


def test_gemini_is_known_as_our_agent_when_it_drops_the_environment(repo, model, task):
    model.on("work", {"shell": f'echo "[$BUS_DEV_STEP]" > seen; bus-dev task update {task} cancelled; echo $? >> seen'})
    repo.ok("--agent", "gemini", "work", env={"GITHUB_SHA": "0" * 40})
    assert repo.read("seen").split() == ["[]", "1"]
    assert shown(repo, task)["status"] == "todo"
