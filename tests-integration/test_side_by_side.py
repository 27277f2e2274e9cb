"""Tasks that run side by side. `tools/test-projects` repeats these with other versions of Git."""

import pytest

from harness.flows import TEST_SCRIPT, add_tasks, prepare, statuses, teach, worktrees

BOTH = ("task", "run", "0001", "0002", "--auto", "--worktree", "-j", "2")


def meeting(sandbox, name):
    """Shell lines that wait until both tasks have got this far."""
    folder = sandbox.folder("meeting").root
    return f"(cd {folder}; touch {name}; for _ in $(seq 1200); do test -e one -a -e two && break; sleep 0.05; done)"


def test_each_task_has_a_port_of_its_own(repo, agents, sandbox):
    bind = "python3 -S -c \"import socket, time; s = socket.socket(); s.bind(('127.0.0.1', $PORT)); time.sleep(0.3)\""
    prepare(repo).script("test", f"{bind} || exit 1\n{TEST_SCRIPT}")
    add_tasks(repo, "one", "two")
    for name in ("one", "two"):
        teach(agents, name, write={f"src/{name}.py": ""}, shell=meeting(sandbox, name))
    repo.ok(*BOTH, env={"PORT": "1"})
    assert (statuses(repo), agents.calls("fix")) == (["done", "done"], [])
    assert len({call.env["PORT"] for call in agents.calls("implement")} - {"1"}) == 2


@pytest.fixture
def conflicting(repo, agents, sandbox):
    add_tasks(prepare(repo, {"CHANGELOG.md": "# Changes\n"}), "one", "two")
    for name in ("one", "two"):
        append = f"echo '- {name}' >>CHANGELOG.md"
        teach(agents, name, write={f"src/{name}.py": ""}, shell=f"{append}; {meeting(sandbox, name)}")
    return repo


def test_a_conflict_between_tasks_is_given_to_an_agent(conflicting, agents):
    agents.on("resolve", shell="grep -v '^[<=>]' CHANGELOG.md >merged; mv merged CHANGELOG.md")
    conflicting.ok(*BOTH)
    assert (statuses(conflicting), worktrees(conflicting), conflicting.status()) == (["done", "done"], [], [])
    assert sorted(conflicting.read("CHANGELOG.md").splitlines()) == ["# Changes", "- one", "- two"]
    assert {"Build one", "Build two"} <= set(conflicting.subjects())
    (call,) = agents.calls("resolve")
    assert "CHANGELOG.md" in call.prompt


@pytest.mark.parametrize("attempt", ["echo >>CHANGELOG.md", "echo fine >CHANGELOG.md; touch BROKEN"])
def test_a_conflict_that_is_badly_resolved_does_not_land_and_is_not_paid_for_twice(conflicting, agents, attempt):
    agents.on("resolve", shell=attempt)
    assert conflicting.run(*BOTH).code == 1
    assert conflicting.run("flow", "continue", "1").code == 1
    assert (len(agents.calls("resolve")), agents.calls("fix")) == (1, [])
    assert conflicting.read("CHANGELOG.md") == "# Changes\n"
