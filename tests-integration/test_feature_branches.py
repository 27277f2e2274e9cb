"""`base` and `deliver: branch`, for tasks, features and the driver."""

import pytest

from harness.driving import add_active_feature, night, plan_milestone, tick
from harness.flows import add_tasks, prepare, statuses, teach, worktrees

BASE = "bus-dev/feature-F1-base"


@pytest.fixture
def repo(sandbox):
    return prepare(sandbox.repo(), {".bus/dev.yml": "base: main\ndeliver: branch\n"})


def branches(repo):
    return repo.git("branch", "--list", "bus-dev/*", "--format=%(refname:short)").split()


def test_a_night_leaves_a_branch_for_each_feature_that_waits_on_no_other(repo, agents):
    plan_milestone(repo)
    before = repo.git("rev-parse", "main")
    repo.git("switch", "-qc", "mine", "main~3")

    night(repo, "-j", "2")

    left, right = "bus-dev/feature-F1-left", "bus-dev/feature-F2-right"
    assert (branches(repo), repo.git("rev-parse", "main"), worktrees(repo)) == ([left, right], before, [])
    assert repo.git("diff", "--name-only", "main", left, "--", "src") == "src/left.py"
    assert "status: done" in repo.git("show", f"{left}:docs/features/F1_left.md")
    waiting = repo.ok("report", "--json").json["waiting"]
    assert sorted((one["branch"], one["title"], one["tasks"]) for one in waiting) == [
        (left, "Left", ["0001"]),
        (right, "Right", ["0002"]),
    ]
    assert all(one["evidence"] for one in waiting)
    assert [line["action"] for line in night(repo)] == ["idle"]
    assert len(agents.calls("implement")) == 2

    repo.git("switch", "-q", "main")
    repo.git("merge", "--squash", left)
    repo.commit(message="Left")
    assert (tick(repo)["action"], branches(repo)) == (
        "wave_started",
        ["bus-dev/feature-F2-right", "bus-dev/feature-F3-last"],
    )


def test_nothing_is_run_twice_whoever_asks(repo, agents):
    add_active_feature(repo, "Base", "one", ("two", "one"))
    repo.ok("task", "run", "1", "--auto", "--worktree")

    assert "done already" in repo.ok("task", "run", "1", "--auto", "--worktree").err
    assert repo.ok("feature", "next", "F1", "--json").json["directive"] == "run task 0002"
    for in_place in (("task", "run", "1", "--auto"), ("feature", "advance", "F1")):
        assert f"has work on the branch {BASE}" in repo.run(*in_place).err
    repo.ok("feature", "advance", "F1", "--worktree")
    assert "no task to run" in repo.ok("task", "run", "--ready", "--auto", "--worktree").err
    tick(repo)

    assert (len(agents.calls("implement")), branches(repo), statuses(repo)) == (2, [BASE], ["todo", "todo"])
    assert repo.git("log", "--format=%s", f"main..{BASE}").splitlines() == [
        "Move F1 to verifying",
        "Build two",
        "Build one",
    ]
    repo.ok("accept")
    assert (branches(repo), statuses(repo)) == ([], ["done", "done"])


def test_a_batch_gives_each_feature_and_each_lone_task_a_branch(repo):
    add_active_feature(repo, "Base", "one")
    add_tasks(repo, "lone", ("later", "lone"))

    result = repo.ok("task", "run", "--ready", "--auto", "--worktree", "--json")

    assert (branches(repo), len(result.json["runs"])) == ([BASE, "bus-dev/task-0002-build-lone"], 2)
    assert "it depends on 0002" in repo.run("task", "run", "3", "--auto", "--worktree").err


def test_a_failed_attempt_leaves_the_branch_as_it_was_and_its_patch_has_only_its_own_work(repo, agents):
    add_active_feature(repo, "Base", "one", "two")
    teach(agents, "two", write={"src/wrong.py": "pass\n"})
    tick(repo)
    tip = repo.git("rev-parse", BASE)

    tick(repo)

    assert (repo.git("rev-parse", BASE), branches(repo)) == (tip, [BASE])
    (patch,) = repo.ok("report", "--json").json["failed"][0]["patches"]
    assert ("src/wrong.py" in repo.read(patch), "src/one.py b/" in repo.read(patch)) == (True, False)


def test_a_branch_that_is_outdated_checked_out_or_rejected_holds_its_feature(repo):
    def skipped():
        return tick(repo, "--dry-run")["skipped"][0]["reason"]

    add_active_feature(repo, "Base", "one", "two")
    tick(repo)
    repo.git("switch", "-q", BASE)
    assert "is checked out" in skipped()
    repo.git("switch", "-q", "main")

    repo.ok("task", "update", "2", "--section", "Design", "--from-file", "-", stdin="Another way.")
    repo.commit()
    assert "main has changed docs/" in skipped()
    assert "merge it into that branch" in repo.run("task", "run", "2", "--auto", "--worktree").err
    repo.git("reset", "-q", "--hard", "HEAD~")

    repo.ok("reject", "1")
    assert "was rejected" in skipped()
    repo.ok("task", "update", "1", "--section", "Design", "--from-file", "-", stdin="Another way.")
    repo.commit()
    assert tick(repo, "--dry-run")["slug"] == "base"


def test_with_a_base_the_driver_and_task_run_leave_another_checked_out_branch_alone(repo, agents):
    repo.commit({".bus/dev.yml": "base: main\n"})
    add_active_feature(repo, "Base", "one", "two")
    repo.git("switch", "-qc", "mine")
    repo.commit({"BROKEN": ""}, "Break it")

    tick(repo)
    repo.ok("task", "run", "--feature", "F1", "--auto", "--worktree")

    assert repo.git("log", "-2", "--format=%s", "main").splitlines() == ["Build two", "Build one"]
    assert (repo.subjects()[0], len(agents.calls("implement"))) == ("Break it", 2)


def test_a_task_can_be_delivered_on_a_branch_of_its_own(sandbox):
    repo = prepare(sandbox.repo())
    add_tasks(repo, "one")
    assert repo.run("task", "run", "1", "--auto", "--branch", "mine").code == 2
    assert repo.run("task", "run", "1", "--auto", "--worktree", "--branch", "main").code == 2
    repo.ok("task", "run", "1", "--auto", "--worktree", "--branch", "mine")
    assert (repo.git("show", "mine:src/one.py"), statuses(repo)) == ("pass", ["todo"])
    repo.ok("accept")
    assert statuses(repo) == ["done"]
