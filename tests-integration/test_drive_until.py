"""A night of the driver: `drive --until`."""

import json
import os
import random
import signal
import time
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise

import pytest

from busdev_runner import Clock
from harness import until
from harness.driving import Door, Later, add_active_feature, night, notifying_repo, plan_milestone, told
from harness.flows import FAIL, PASS, statuses, teach, worktrees

TWO_EXECUTORS = "executors:\n- {name: first, agent: claude}\n- {name: second, agent: codex}\n"
OVERLOADED = json.dumps(
    {"type": "result", "is_error": True, "result": "API Error: 529 Overloaded", "api_error_status": 529}
)


@pytest.fixture
def repo(sandbox):
    return notifying_repo(sandbox)


class Skipping(Clock):
    """Long sleeps take no time. The workers keep real time, so what they would have waited for is taken away."""

    def __init__(self, repo):
        self.repo, self.ahead = repo, timedelta()

    def now(self):
        return super().now() + self.ahead

    def sleep(self, seconds, cancel):
        if seconds < 10:
            return super().sleep(seconds, cancel)
        self.ahead += timedelta(seconds=seconds)
        ledger = self.repo.ledger()
        return ledger.forget("rest", "claude")


def advanced(lines):
    return [line["slug"] for line in lines if line["action"] == "feature_advanced"]


def test_one_night_releases_a_milestone_through_a_failed_review_an_overload_and_a_spent_quota(repo, agents):
    agents.install("claude", "codex")
    repo.write({".bus/dev.yml": f"notify: tell\n{TWO_EXECUTORS}"})
    plan_milestone(repo)
    agents.on("assess", {"say": FAIL}, {"say": PASS})
    agents.on("implement", containing="Fix what the review", shell="echo pass >> src/app.py")
    agents.on("review", {"stdout": OVERLOADED, "exit": 1}, {"say": PASS}, runtime="claude")
    teach(agents, "last")
    agents.on("implement", containing='name: "Build last"', runtime="claude", replay="429-quota")

    lines = night(repo, "-j", "2")

    assert (statuses(repo, "milestone"), lines[-1]["action"]) == (["released"], "idle")
    assert (worktrees(repo), repo.status(), repo.git("branch", "--format=%(refname:short)")) == ([], [], "main")
    ledger = repo.ledger()
    runs = ledger.runs()
    assert {run.status for run in runs} == {"ok"}
    assert any(one.started_at < other.ended_at for one, other in pairwise(runs)), "none overlapped"
    assert {attempt.cause for run in runs for attempt in ledger.attempts(run.id)} == {None, "overloaded", "quota"}
    assert told(repo)[0] == "The driver has ended: nothing is left that it can do."
    report = repo.ok("report", "--json").json
    assert [one["task"] for one in report["cost"]["by_task"]] == ["0001", "0002", "0003", "0004"]
    assert [one["feature"] for one in report["cost"]["by_feature"]] == ["F1", "F2", "F3"]
    landed = {commit["id"] for one in report["landed"] for commit in one["commits"]}
    assert landed == set(repo.git("rev-list", f"-{len(landed)}", "main").split())
    assert repo.subjects()[len(landed)] == "Add tasks"


@pytest.mark.parametrize("deliver", ["merge", "branch"])
def test_after_kill_9_the_same_command_goes_on_and_pays_for_nothing_twice(repo, agents, deliver):
    repo.write({".bus/dev.yml": f"deliver: {deliver}\n"})
    add_active_feature(repo, "Base", "one")
    door = Door(repo)
    agents.on("review", {"shell": door.shell}, {"say": PASS})
    agents.on("assess", replay="401")
    driver = repo.spawn("drive", "--until", "idle", "-j", "2")
    door.wait()
    driver.kill()
    driver.wait()
    os.kill(repo.ledger().run(1).pid, signal.SIGKILL)
    until(lambda: repo.ledger().run(1).state == "killed")

    night(repo, "-j", "2")

    assert agents.steps() == ["implement", "review", "review", "assess"]
    assert [run.status for run in reversed(repo.ledger().runs())] == ["ok", "ok", "paused"]
    assert repo.git("log", "--all", "--format=%s").splitlines().count("Build one") == 1


def test_a_night_takes_on_the_run_of_one_that_was_killed_and_a_second_night_stands_back(repo, agents):
    add_active_feature(repo, "Base", "one")
    door = Door(repo)
    teach(agents, "one", write={"src/one.py": ""}, shell=door.shell)
    driver = repo.spawn("drive", "--until", "idle")
    door.wait()
    assert night(repo) == [{"action": "waiting", "reason": "another `drive --until` is at work"}]
    driver.kill()
    driver.wait()

    class Overrunning(Later):
        """The night's time is up as soon as it waits, and only then may the agent go on."""

        def sleep(self, seconds, cancel):
            self.delta = timedelta(hours=1)
            door.open()
            super().sleep(seconds, cancel)

    (line,) = night(repo, "-j", "2", until="1h", clock=Overrunning())

    assert line["skipped"][0]["reason"] == "run 1 is at work on it"
    assert (statuses(repo), statuses(repo, "feature"), len(repo.ledger().runs())) == (["done"], ["active"], 1)
    assert told(repo)[0] == "The driver has ended: its time is up."


def test_features_go_by_priority_then_by_longest_wait_and_failures_are_carried_up_the_tiers(repo, agents):
    tiers = (
        f"- {{name: {tier}, agent: claude, model: m-{tier}, tier: {tier}}}\n" for tier in ("standard", "capable-1")
    )
    repo.write({".bus/dev.yml": "executors:\n" + "".join(tiers)})
    for name, priority in (("Alpha", ()), ("Beta", ()), ("Urgent", ("--priority", "P0"))):
        add_active_feature(repo, name, name.lower(), options=priority)
        teach(agents, name.lower(), shell="true")
    teach(agents, "urgent", write={"src/urgent.py": "my_first_idea = 1\n"})
    agents.on("review", say=FAIL)

    assert advanced(night(repo)) == ["urgent"] * 3 + ["alpha", "beta"] * 3

    calls = agents.calls("implement")[:3]
    assert [call.argv[call.argv.index("--model") + 1] for call in calls] == ["m-standard", *["m-capable-1"] * 2]
    assert [call.prompt.count("greets nobody") for call in calls] == [0, 1, 2]
    assert "+my_first_idea = 1" in calls[1].prompt
    assert "diff --git a/docs/tasks" not in calls[1].prompt
    report = repo.ok("report", "--json").json
    assert (len(report["failed"]), len(report["driver"]), report["needs_person"]) == (9, 3, [])
    assert "greets nobody" in report["failed"][0]["why"]


def test_it_judges_the_commit_and_not_the_checkout_and_ends_when_the_budget_is_spent(repo, agents):
    repo.write({".bus/dev.yml": "notify: tell\nbudget: {tokens_per_day: 200}\n"})
    add_active_feature(repo, "Base", "one")
    repo.write({"BROKEN": ""})

    first, last = night(repo)

    assert (first["action"], last["action"]) == ("feature_advanced", "waiting")
    assert "the budget is spent" in told(repo)[0]
    assert "the budget is spent" in repo.ok("status", "--json").json["driver"][0]


def test_failing_checks_end_it_and_show_in_status(repo, agents):
    repo.write({"BROKEN": ""})
    add_active_feature(repo, "Base", "one")
    (repo / "BROKEN").unlink()

    assert night(repo) == [{"action": "quality_failing", "failed_checks": ["test"]}]
    assert "checks are failing: test" in repo.ok("status").out

    repo.write({".bus/dev.yml": "base: gone\n"})
    assert "there is no branch gone" in repo.ok("status").out


def test_it_sleeps_through_a_cooldown_only_if_that_ends_in_time(repo, agents):
    add_active_feature(repo, "Base", "one")
    agents.on("assess", replay="401")
    clock = Skipping(repo)
    repo.ledger().remember("rest", "claude", (clock.now() + timedelta(hours=2)).timestamp())

    assert [line["action"] for line in night(repo, until="1h", clock=clock)] == ["waiting"]
    assert (clock.ahead, agents.steps()) == (timedelta(), [])

    night(repo, until="8h", clock=clock)
    assert (round(clock.ahead / timedelta(hours=1)), statuses(repo)) == (2, ["done"])


def test_work_that_cannot_begin_is_given_up_and_blames_no_task(repo, agents):
    repo.script("test", "true")
    repo.script("install", 'case "$PWD" in *bus-dev-run-*) exit 1;; esac')
    repo.commit({".bus/dev.yml": "worktree: {setup: install}\n"})
    add_active_feature(repo, "Base", "one")

    lines = night(repo)

    assert advanced(lines) == ["base"] * 3
    assert "came to nothing" in lines[-1]["skipped"][0]["reason"]
    assert (agents.steps(), repo.ledger().facts("failures")) == ([], {})


def test_a_night_warns_of_each_need_once(repo, agents):
    repo.write({".bus/dev.yml": ""})
    add_active_feature(repo, "Base", "one")
    add_active_feature(repo, "Stuck", "two")
    repo.ok("task", "update", "2", "blocked")
    repo.commit()
    agents.on("implement", replay="401")

    result = repo.ok("drive", "--until", "idle", "-j", "2")

    assert result.err.count("a person is needed: stuck") == 1 < len(result.out.splitlines())


def test_a_run_that_a_person_stops_keeps_its_worktree_and_blames_no_task(repo, agents):
    add_active_feature(repo, "Base", "one")
    door = Door(repo)
    teach(agents, "one", write={"src/one.py": ""}, shell=door.shell)
    driver = repo.spawn("drive", "--until", "idle")
    door.wait()

    repo.ok("stop", "1")

    last = json.loads(driver.communicate()[0].splitlines()[-1])["data"]
    assert last["skipped"][0]["reason"].startswith("run 1 was stopped")
    assert (len(worktrees(repo)), repo.ledger().facts("failures")) == (1, {})


@pytest.mark.parametrize(
    "options",
    [("--until", "25:00"), ("--until", "0"), ("--until", "soon"), ("-j", "2"), ("--until", "8h", "--dry-run")],
)
def test_options_that_make_no_sense_are_refused(repo, options):
    result = repo.run("drive", *options)
    assert (result.code, result.out, repo.ledger().runs()) == (2, "", [])


@pytest.mark.parametrize(("deliver", "seed"), [("merge", 1), ("branch", 2)])
def test_kills_at_any_moment_lose_no_work_and_repeat_no_finished_call(repo, agents, deliver, seed):
    repo.write({".bus/dev.yml": f"deliver: {deliver}\n"})
    add_active_feature(repo, "Base", "one")
    ledger, dice = repo.ledger(), random.Random(seed)

    def states():
        return sum(len(ledger.states(run.id)) for run in ledger.runs())

    for _ in range(3):
        driver, goal = repo.spawn("drive", "--until", "idle", "-j", "2"), states() + dice.randint(1, 10)
        until(lambda: states() >= goal or driver.poll() is not None)  # noqa: B023 - it is called at once
        time.sleep(dice.random() / 4)
        driver.kill()
        driver.wait()
        for run in (run for run in ledger.runs() if run.state == "running"):
            with suppress(ProcessLookupError):
                os.kill(run.pid, signal.SIGKILL)
        until(lambda: all(run.state != "running" for run in ledger.runs()))

    night(repo, "-j", "2")

    branch = "main" if deliver == "merge" else "bus-dev/feature-F1-base"
    assert "status: done" in repo.git("show", f"{branch}:docs/features/F1_base.md")
    subjects = repo.git("log", "--format=%s", branch).splitlines()
    assert (len(subjects), worktrees(repo), ledger.facts("failures")) == (len(set(subjects)), [], {})
    rows = [state for run in ledger.runs() for state in ledger.states(run.id) if state.kind == "agent"]
    assert [state.name for state in rows if state.outcome == "ok"].count("implement") == 1
