"""Which worktrees the driver may discard, and what it refuses to start on."""

from pathlib import Path

import pytest

from harness import until
from harness.driving import Door, Later, add_active_feature, notifying_repo, tick, told
from harness.flows import add_tasks, statuses, teach, worktrees


@pytest.fixture
def repo(sandbox):
    repo = notifying_repo(sandbox)
    add_active_feature(repo, "Base", "one")
    return repo


@pytest.fixture
def paused(repo, agents):
    """The worktree of run 1, which waits at a PARTIAL verdict."""
    teach(agents, "one", write={"src/one.py": "import os  # noqa\n"})
    tick(repo)
    return Path(worktrees(repo)[0])


def test_a_run_that_fails_in_a_persons_hands_stays_theirs(repo, paused):
    (paused / "src/one.py").rename(paused / "src/uno.py")
    assert repo.run("flow", "continue", "1", "--answer", "yes").code == 1

    assert "run 1 was continued by hand" in tick(repo)["skipped"][0]["reason"]
    assert (paused / "src/uno.py").exists()


def test_a_cancelled_run_keeps_its_worktree_and_is_not_tried_again(repo, paused):
    repo.run("flow", "continue", "1", "--answer", "cancel")
    assert tick(repo)["skipped"][0]["reason"] == f"run 1 was cancelled; remove {paused} to start afresh"


def test_removing_a_paused_worktree_gives_the_task_back_and_keeps_the_branch(repo, agents, paused):
    repo.git("worktree", "remove", "--force", str(paused))
    teach(agents, "one")

    assert tick(repo)["slug"] == "base"

    assert (statuses(repo), repo.ok("status", "--json").json["paused"]) == (["done"], [])
    assert "bus-dev/run-1" in repo.git("branch")


def test_a_locked_worktree_stays_and_stops_nothing(repo, agents):
    teach(agents, "one", replay="401")
    tick(repo)
    repo.git("worktree", "lock", worktrees(repo)[0])
    repo.ok("task", "update", "1", "--section", "Notes", "--from-file", "-", stdin="Changed.")
    repo.commit()

    assert tick(repo, clock=Later(hours=1))["slug"] == "base"
    assert len(worktrees(repo)) == 2


def test_a_postponed_review_is_not_resumed_for_another_directive(repo, agents):
    for _ in range(2):
        repo.ok("feature", "advance", "F1")
    agents.on("assess", replay="429-quota")
    tick(repo)
    add_tasks(repo, "two", feature_id="F1")

    tick(repo, clock=Later(days=400))

    assert (statuses(repo, "feature"), worktrees(repo)) == (["active"], [])


def test_a_flow_that_succeeds_but_advances_nothing_is_parked(repo):
    flow = "description: Nothing\nvars: {task: null}\nstart: a\nstates:\n  a: {run: '@check', ok: done}\n"
    repo.commit({".bus/dev/flows/task.yml": flow})

    assert [tick(repo)["action"] for _ in range(4)] == ["feature_advanced"] * 3 + ["idle"]
    (reason,) = told(repo)
    assert "0001 is parked" in reason
    assert str(repo / ".git/bus-dev/runs/3/drive.log") in reason
    assert "run 3 has ended" in repo.run("flow", "continue", "3").err


def test_a_flow_started_during_the_checks_is_not_dispatched_as_well(repo, agents):
    door = Door(repo)
    teach(agents, "one", write={"src/one.py": ""}, shell=door.shell)
    started = repo.root.parent / "checking"
    wait = f"for _ in $(seq 2400); do test -e '{door.reached}' && break; sleep 0.05; done"
    repo.script("slow", f"test ! -e '{started}' || exit 0; touch '{started}'; {wait}")
    repo.commit({".bus/dev.yml": "checks: [slow]\n"})
    ticking = repo.spawn("drive")
    until(started.exists)
    person = repo.spawn("task", "run", "1", "--auto", "--worktree")

    answer = ticking.communicate()[0]
    door.open()
    person.communicate()

    assert "agent run in progress" in answer


@pytest.mark.parametrize(
    ("spoil", "error"),
    [
        (lambda repo: repo.git("checkout", "--detach"), "is on no branch"),
        (lambda repo: repo.script("lint", "true"), ".bus/dev/lint.sh is not committed"),
        (lambda repo: repo.git("config", "user.name", ""), "who commits"),
    ],
)
def test_no_agent_is_paid_for_work_that_could_not_be_kept(repo, agents, spoil, error):
    spoil(repo)
    assert error in repo.run("drive").json["error"]
    assert (agents.steps(), len(told(repo))) == ([], 1)
