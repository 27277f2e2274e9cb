"""The driver beside a person who goes on working, and beside agents that never finish."""

import json

import pytest

from harness.driving import Door, add_active_feature, notifying_repo, settled, tick, told
from harness.flows import PASS, add_tasks, item, statuses, worktrees
from harness.tasks import write_section


@pytest.fixture
def repo(sandbox):
    repo = notifying_repo(sandbox)
    add_active_feature(repo, "Base", "one")
    return repo


def in_flight(repo, meanwhile, step="implement", **move):
    """One tick, with `meanwhile` done while its agent works."""
    door = Door(repo)
    repo.agents.on(step, shell=door.shell, **(move or {"write": {"src/one.py": ""}}))
    tick(repo, wait=False)
    door.wait()
    meanwhile()
    door.open()
    settled(repo)


@pytest.mark.parametrize(
    "undoing", ["git rm -q secret; git commit -q --amend --allow-empty -m Mine", "git reset -q --hard HEAD~"]
)
def test_a_commit_that_a_person_took_back_stays_out(repo, undoing):
    repo.commit({"secret": "key\n"}, "Add a secret")

    in_flight(repo, lambda: [repo.git(*command.split()[1:]) for command in undoing.split("; ")])

    assert (statuses(repo), worktrees(repo), (repo / "secret").exists()) == (["done"], [], False)
    assert "Add a secret" not in repo.subjects()


def test_a_feature_is_not_released_over_a_task_that_came_meanwhile(repo):
    for _ in range(4):
        repo.ok("feature", "advance", "F1")

    in_flight(repo, lambda: add_tasks(repo, "two", feature_id="F1"), "assess", say=PASS)

    assert (statuses(repo, "feature"), worktrees(repo), told(repo)) == (["verifying"], [], [])
    tick(repo)
    assert statuses(repo, "feature") == ["active"]


def test_checks_that_need_an_ignored_file_cost_nothing_and_park_nothing(repo, agents):
    repo.script("lint", "test -e deps/lib")
    repo.commit({".gitignore": "deps\n", "deps/lib": ""})
    for _ in range(4):
        tick(repo)
    (reason,) = told(repo)
    assert ("worktree.copy" in reason, agents.steps(), worktrees(repo)) == (True, [], [])

    repo.commit({".bus/dev.yml": "worktree: {copy: [deps]}\n"})
    tick(repo)
    assert statuses(repo) == ["done"]


def test_commits_wait_for_a_persons_server_and_are_paid_for_once(repo, agents):
    server = Door(repo)
    repo.script("serve", server.shell)
    repo.commit()
    process = repo.spawn("serve")
    server.wait()
    tick(repo)
    assert ("holds the lock" in told(repo)[0], statuses(repo)) == (True, ["todo"])
    server.open()
    process.communicate()

    tick(repo)

    assert (statuses(repo), worktrees(repo), len(agents.calls("implement"))) == (["done"], [], 1)


def test_a_conflict_that_was_resolved_badly_does_not_land(repo):
    in_flight(repo, lambda: repo.commit({"src/one.py": "mine\n"}), write={"src/one.py": "theirs\n"})
    assert "conflicts in src/one.py" in told(repo)[0]
    assert repo.ok("status", "--json").json["held"] == [told(repo)[0].removeprefix("base: ")]
    kept = repo.at(worktrees(repo)[0])
    kept.git("merge", "main", check=False)
    kept.commit({"src/one.py": "both\n", "BROKEN": ""})

    assert (repo.run("flow", "continue", "1").code, statuses(repo)) == (1, ["todo"])

    kept.git("rm", "-q", "BROKEN")
    kept.commit()
    repo.ok("flow", "continue", "1")
    assert (statuses(repo), repo.read("src/one.py")) == (["done"], "both\n")


@pytest.mark.parametrize("files", [{".bus/dev.yml": "chekcs: []\n"}, {".bus/dev/lint.sh": "#!/bin/sh\n"}])
def test_a_run_keeps_the_settings_with_which_it_began(repo, agents, files):
    in_flight(repo, lambda: repo.write(files))
    assert (repo.subjects()[0], agents.calls("fix")) == ("Build one", [])


def test_finished_work_that_fails_on_top_of_a_persons_is_kept(repo):
    in_flight(repo, lambda: repo.commit({"BROKEN": ""}))
    assert ("the checks fail on main by itself" in told(repo)[0], len(worktrees(repo))) == (True, 1)


def test_the_worktree_of_a_task_that_was_cancelled_in_flight_is_told_of(repo):
    def cancel():
        repo.ok("task", "update", "1", "cancelled")
        repo.commit()

    in_flight(repo, cancel)

    assert worktrees(repo)[0] in told(repo)[0]


def test_an_agent_cannot_feed_the_driver_for_ever(repo):
    batch = json.dumps([item(f"more{number}", feature_id="F1") for number in range(6)])
    repo.ok("task", "batch-create", "--file", "-", stdin=batch, env={"BUS_DEV_STEP": "implement"})
    for task in "123456":
        repo.commit()
        assert tick(repo, "--dry-run")["action"] == "feature_advanced"
        repo.ok("task", "update", task, "cancelled")
    repo.commit()
    assert "run or cancel task 0007" in tick(repo)["skipped"][0]["reason"]


def depend_on_an_uncommitted_done(repo):
    other = repo.ok("task", "add", "F1", "--title", "skip:autonomous").out.strip()
    repo.ok("task", "update", other, "--feature", "")
    repo.ok("task", "update", "1", "--depends", other)
    repo.commit()
    repo.ok("task", "update", other, "done")


def prove_with_an_uncommitted_script(repo, proof="prove it"):
    write_section(repo, "1", "Acceptance Criteria", f"- [ ] It works. verify: `{proof}`")
    repo.commit()
    repo.script("prove", "true")


def quote_an_uncommitted_script(repo):
    prove_with_an_uncommitted_script(repo, '"prove" it')


def delete_a_marker(repo):
    repo.ok("task", "add", "F1", "--title", "skip:autonomous")
    repo.commit()
    next((repo / "docs/tasks").glob("0002*")).unlink()


@pytest.mark.parametrize(
    "change",
    [depend_on_an_uncommitted_done, prove_with_an_uncommitted_script, quote_an_uncommitted_script, delete_a_marker],
)
def test_a_feature_waits_for_what_its_worktree_would_lack(repo, change):
    change(repo)
    assert "is not committed" in tick(repo)["skipped"][0]["reason"]
    repo.commit()
    assert tick(repo, "--dry-run")["slug"] == "base"
