"""When the driver tells a person."""

import json
import shlex

import pytest

from busdev_runner.ledger.ledger import Ledger
from harness import until
from harness.driving import Door, Later, add_active_feature, notifying_repo, settled, tick, told
from harness.flows import add_tasks, teach
from harness.tasks import add_feature, write_section


@pytest.fixture
def repo(sandbox):
    return notifying_repo(sandbox)


def test_a_mistake_in_the_settings_is_told_by_the_last_known_script(repo):
    tick(repo)
    repo.write({".bus/dev.yml": "notify: tell\nchekcs: []\n"})
    assert [repo.run("drive").code for _ in range(2)] == [1, 1]
    (reason,) = told(repo)
    assert "chekcs" in reason


def test_uncommitted_files_are_told_once_there_is_nothing_else_to_do(repo):
    add_active_feature(repo, "Base", "one")
    add_active_feature(repo, "Other", "two")
    write_section(repo, "1", "Notes", "Not committed.")
    assert (tick(repo)["slug"], told(repo)) == ("other", [])

    marker = repo.ok("task", "add", "F2", "--title", "skip:autonomous").out.strip()
    assert tick(repo)["action"] == "idle"
    next((repo / "docs/tasks").glob(f"{marker}*")).unlink()
    assert tick(repo)["slug"] == "other"
    repo.ok("task", "add", "F2", "--title", "skip:autonomous")
    assert tick(repo)["action"] == "idle"

    assert told(repo) == ["base: docs/tasks/0001_build-one.md is not committed"]


def test_a_run_that_is_stuck_is_told_once(repo, agents):
    add_active_feature(repo, "Base", "one")
    door = Door(repo)
    teach(agents, "one", write={"src/one.py": ""}, shell=door.shell)
    tick(repo, wait=False)
    door.wait()

    counts = []
    for hours in (5, 7, 8):
        assert tick(repo, clock=Later(hours=hours))["action"] == "waiting"
        counts.append(len(told(repo)))
    door.open()
    settled(repo)

    assert counts == [0, 1, 1]
    assert "run 1 (drive: F1: run task 0001) has begun no step" in told(repo)[0]


def test_a_network_that_stays_down_is_told_once(repo, agents):
    add_active_feature(repo, "Base", "one")
    event = {"type": "result", "is_error": True, "result": "API Error: Unable to connect to API (ECONNREFUSED)"}
    teach(agents, "one", stdout=json.dumps(event) + "\n", exit=1)

    counts = []
    for _ in range(4):
        assert tick(repo)["slug"] == "base"
        # The worker goes by the real clock, so a later one would not end the rest.
        Ledger(repo / ".git/bus-dev").forget("rest", "claude")
        counts.append(len(told(repo)))

    assert counts == [0, 0, 1, 1]


def test_no_agent_starts_whose_spend_the_budget_cannot_see(repo, agents):
    agents.install("codex")
    repo.commit({".bus/dev.yml": "notify: tell\nbudget: {usd_per_day: 10}\n"})
    add_active_feature(repo, "Base", "one", "two")
    assert [repo.run("drive").code for _ in range(2)] == [1, 1]
    (reason,) = told(repo)
    assert "set tokens_per_day" in reason and agents.calls() == []
    repo.commit({".bus/dev.yml": "budget: {usd_per_day: 10, tokens_per_day: 5000000}\n"})
    tick(repo)
    assert agents.calls()


def test_the_script_may_deliver_after_it_has_ended_and_its_output_stays_off_stdout(repo):
    door, target = Door(repo), shlex.quote(str(repo.root.parent / "told"))
    repo.script("tell", f'echo queued; ({door.shell}; echo "$BUS_DEV_REASON" > {target}) >/dev/null 2>&1 &')
    repo.write({"BROKEN": ""})
    tick(repo)
    door.open()
    assert until(lambda: told(repo)) == ["checks are failing: test"]


def test_a_script_that_failed_is_tried_again(repo):
    working = repo.read(".bus/dev/tell.sh")
    repo.script("tell", "exit 1")
    repo.write({"BROKEN": ""})
    tick(repo)
    repo.write({".bus/dev/tell.sh": working})
    tick(repo)
    assert told(repo) == ["checks are failing: test"]


def test_a_check_that_hangs_fails_even_with_the_timeout_off(repo, monkeypatch):
    monkeypatch.setattr("busdev_runner.checks.running.UNATTENDED_SECONDS", 1)
    repo.script("test", "sleep 600")
    assert tick(repo, "--timeout", "0")["failed_checks"] == ["test"]


def test_a_refused_login_is_told_and_the_next_executor_does_the_work(repo, agents):
    agents.install("claude", "codex")
    repo.commit({".bus/dev.yml": "notify: tell\nexecutors: [{agent: claude}, {agent: codex}]\n"})
    add_active_feature(repo, "Base", "one")
    agents.on("*", runtime="claude", replay="401")
    tick(repo)
    assert (repo.subjects()[0], told(repo)) == ("Build one", ["claude is not logged in, or its key was refused"])


def test_a_feature_that_can_never_become_ready_is_told(repo):
    repo.ok("milestone", "create", "v1")
    first, second = add_feature(repo, "First"), add_feature(repo, "Second")
    repo.ok("feature", "update", second, "--milestone", "v1", "--depends", first)
    add_tasks(repo, "one", feature_id=second)
    assert "skipped" not in tick(repo)
    repo.ok("feature", "update", first, "cancelled", "--yes")
    repo.commit()
    assert (tick(repo)["action"], told(repo)) == ("idle", ["second: it depends on F1"])
