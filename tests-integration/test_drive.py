"""The driver, on a project with our own task files."""

import json
import os
import signal
from datetime import UTC, datetime, timedelta

import pytest

from harness import until
from harness.driving import Door, Later, add_active_feature, notifying_repo, settled, tick, told
from harness.flows import FAIL, PASS, add_tasks, statuses, teach, worktrees
from harness.tasks import add_feature

LOCK = ".bus/.dev-driver.lock"


@pytest.fixture
def repo(sandbox):
    return notifying_repo(sandbox)


def ways(repo):
    return f"`bus-dev flow continue 1` goes on, or remove {worktrees(repo)[0]} to start afresh"


def until_idle(repo):
    done = []
    while (data := tick(repo))["action"] != "idle":
        done.append(data.get("milestone") or f"{data['slug']} {data['phase']}")
        assert len(done) < 30
    return done, data


def test_ticks_alone_take_a_milestone_to_released(repo):
    repo.ok("milestone", "create", "v1")
    for name, options in (("Base", ()), ("After", ("--depends", "F1")), ("Held", ())):
        add_tasks(repo, name.lower(), feature_id=add_feature(repo, name, "--milestone", "v1", *options))
    marker = repo.ok("task", "add", "held", "--title", "skip:autonomous: wait for me").out.strip()
    repo.commit()

    def life(slug):
        return ["v1", *(f"{slug} {phase}" for phase in ("implementation", "implementation", "review", "audit", "qa"))]

    done, idle = until_idle(repo)
    assert done == life("base") + life("after")
    assert idle["skipped"] == [{"slug": "held", "reason": f"held by task {marker} (skip:autonomous)"}]

    repo.ok("task", "update", marker, "done")
    repo.commit()
    idle = {"action": "idle", "reason": "no actionable work found", "why": ["every feature is finished"]}
    assert until_idle(repo) == (life("held"), idle)
    assert statuses(repo, "milestone") == ["released"]
    assert (worktrees(repo), repo.status(), told(repo)) == ([], [], [])
    assert repo.git("branch", "--format=%(refname:short)") == "main"


def test_of_twenty_ticks_at_once_exactly_one_dispatches(repo, agents):
    add_active_feature(repo, "Base", "one")
    door = Door(repo)
    teach(agents, "one", write={"src/one.py": ""}, shell=door.shell)

    ticks = [repo.spawn("drive") for _ in range(20)]
    actions = sorted(json.loads(process.communicate()[0])["data"]["action"] for process in ticks)

    assert actions == ["feature_advanced", *["waiting"] * 19]
    door.open()
    settled(repo)
    assert len(agents.calls("implement")) == 1


def test_a_run_in_flight_shows_and_leaves_a_person_their_checkout(repo, agents):
    add_active_feature(repo, "Base", "one")
    door = Door(repo)
    teach(agents, "one", write={"src/one.py": ""}, shell=door.shell)
    expected = {"slug": "base", "phase": "implementation", "directive": "bus-dev feature advance F1"}
    assert tick(repo, wait=False) == {"action": "feature_advanced", **expected}
    door.wait()

    assert {"started_at", "action", "slug", "pid"} <= json.loads(repo.read(LOCK)).keys()
    assert repo.ok("runs", "--json").json[0]["status"] == "running"
    assert "drive: F1: run task 0001" in repo.ok("status").out
    assert tick(repo) == {"action": "waiting", "lock_age_mins": 0}
    assert tick(repo, clock=Later(hours=3)) == {"action": "waiting", "reason": "agent run in progress"}
    assert repo.status() == []
    repo.commit({"mine.txt": "committed\n"}, "My commit")
    repo.write({"README.md": "# Half done\n", "notes.txt": "mine\n", "staged.txt": "mine\n"})
    repo.git("add", "staged.txt")
    repo.ok("test")
    door.open()
    settled(repo)

    assert repo.subjects()[:2] == ["Build one", "My commit"]
    repo.ok("task", "check")
    assert sorted(repo.status()) == [" M README.md", "?? notes.txt", "A  staged.txt"]
    assert (statuses(repo), worktrees(repo)) == (["done"], [])


def test_commits_that_cannot_land_are_kept_and_a_person_is_told(repo, agents):
    add_active_feature(repo, "Base", "one")
    add_active_feature(repo, "Other", "two")
    repo.write({"README.md": "# Mine\n"})
    teach(agents, "one", write={"src/one.py": "", "README.md": "# Theirs\n"})
    tick(repo)

    assert tick(repo)["slug"] == "other"
    cause = f"uncommitted files in {repo.root} are in the way: README.md"
    assert told(repo) == [f"base: run 1 could not land its commits ({cause}); {ways(repo)}"]
    assert (repo.read("README.md"), len(worktrees(repo))) == ("# Mine\n", 1)

    repo.git("checkout", "README.md")
    repo.ok("flow", "continue", "1")
    assert (statuses(repo), worktrees(repo)) == (["done", "done"], [])


def test_after_kill_9_the_next_tick_recovers_with_nothing_lost(repo, agents):
    add_active_feature(repo, "Base", "one")
    door = Door(repo)
    agents.on(
        "implement", {"write": {"src/half.py": "half done\n"}, "shell": door.shell}, {"write": {"src/one.py": ""}}
    )
    tick(repo, wait=False)
    door.wait()
    os.kill(json.loads(repo.read(LOCK))["pid"], signal.SIGKILL)
    until(lambda: repo.ok("runs", "--json").json[0]["status"] == "killed")

    assert tick(repo)["action"] == "feature_advanced"

    assert (statuses(repo), worktrees(repo)) == (["done"], [])
    (patch,) = repo.ok("runs", "show", "1", "--json").json["set_aside"]
    repo.git("apply", "--include=src/*", patch)
    assert repo.read("src/half.py") == "half done\n"


def test_a_task_that_keeps_failing_is_parked_and_starves_nothing(repo, agents):
    add_active_feature(repo, "Base", "one")
    add_active_feature(repo, "Other", "two")
    teach(agents, "one", write={"src/wrong.py": ""})

    ticks = [tick(repo) for _ in range(10)]

    assert [data.get("slug") for data in ticks] == ["base"] * 3 + ["other"] * 5 + [None] * 2
    assert "0001 is parked" in ticks[-1]["skipped"][0]["reason"]
    assert len(told(repo)) == 1
    assert (statuses(repo, "feature"), worktrees(repo)) == (["active", "done"], [])

    repo.ok("task", "update", "1", "--section", "Notes", "--from-file", "-", stdin="Try again.")
    assert "is not committed" in tick(repo)["skipped"][0]["reason"]
    repo.commit()
    assert tick(repo, "--dry-run")["slug"] == "base"


def test_a_paused_task_holds_only_its_own_feature(repo, agents):
    add_active_feature(repo, "Base", "one")
    add_active_feature(repo, "Other", "two")
    teach(agents, "one", write={"src/one.py": "import os  # noqa\n"})
    tick(repo)

    data = tick(repo)

    assert (data["slug"], data["skipped"][0]["slug"]) == ("other", "base")
    question = "The verdict of task 0001 is PARTIAL. Fix what its Testing section names. Verify again?"
    assert told(repo) == [f"base: run 1 is paused ({question}); {ways(repo)}"]
    assert worktrees(repo)[0] in repo.run("flow", "continue", "1").err


def test_a_failed_review_files_a_fix_task_and_the_third_waits_for_a_person(repo, agents):
    add_active_feature(repo, "Base", "one")
    agents.on("assess", say=FAIL)
    agents.on("implement", containing="Fix what the review", shell="echo pass >> src/one.py")

    for _ in range(9):
        repo.ok("feature", "advance", "F1")

    assert (statuses(repo), statuses(repo, "feature")) == (["done"] * 3, ["verifying"])
    assert "greets nobody" in agents.calls("implement")[1].prompt
    assert "waits for a person" in repo.run("feature", "advance", "F1").err
    assert tick(repo)["action"] == "idle"
    assert "failed 3 times" in told(repo)[0]


def test_a_spent_quota_rests_the_executor_and_the_work_goes_on_later(repo, agents):
    add_active_feature(repo, "Base", "one")
    agents.on("review", {"replay": "429-quota"}, {"say": PASS})
    tick(repo)
    assert "every executor is in a cooldown" in tick(repo)["reason"]

    # An executor's success ends its rest.
    repo.write({".bus/dev/hello.txt": "Say hello."})
    repo.ok("hello")
    tick(repo)

    assert (statuses(repo), len(agents.calls("implement")), told(repo)) == (["done"], 1, [])


def test_a_refused_login_counts_against_no_task_and_is_told_once(repo, agents):
    add_active_feature(repo, "Base", "one")
    teach(agents, "one", replay="401")
    tick(repo)
    assert tick(repo)["action"] == "waiting"
    for _ in range(3):
        assert tick(repo, clock=Later(hours=1))["action"] == "feature_advanced"
    assert told(repo) == ["claude is not logged in, or its key was refused"]


def test_a_spent_budget_waits_until_tomorrow(repo):
    repo.commit({".bus/dev.yml": "budget: {tokens_per_day: 200}\n"})
    add_active_feature(repo, "Base", "one")
    tick(repo)
    assert "the budget is spent" in tick(repo)["reason"]
    assert tick(repo, "--dry-run", clock=Later(days=1))["action"] == "feature_advanced"


def test_with_no_agent_on_the_path_no_attempt_is_counted(repo, agents):
    add_active_feature(repo, "Base", "one")
    agents.install()
    for _ in range(4):
        result = repo.run("drive")
        assert (result.code, list(result.json), result.json["ok"]) == (1, ["ok", "error"], False)
        assert "agent" in result.json["error"]
    assert (len(told(repo)), repo.ok("runs", "--json").json) == (1, [])
    agents.install("claude")
    assert tick(repo, "--dry-run")["slug"] == "base"


@pytest.mark.parametrize("body", ["exit 1", "kill -SEGV $$", "sleep 600", None])
def test_a_check_that_fails_crashes_hangs_or_is_missing_is_failing(repo, agents, body):
    add_active_feature(repo, "Base", "one")
    repo.write({".bus/dev.yml": "notify: tell\nchecks: [lint]\n"})
    if body:
        repo.script("lint", body)
    for _ in range(2):
        assert tick(repo, "--timeout", "2s") == {"action": "quality_failing", "failed_checks": ["lint"]}
    assert (told(repo), agents.steps()) == (["checks are failing: lint"], [])


def test_a_person_is_told_again_when_a_need_comes_back(repo):
    for broken in (True, True, False, True):
        (repo / "BROKEN").touch() if broken else (repo / "BROKEN").unlink()
        tick(repo)
    assert told(repo) == ["checks are failing: test"] * 2


@pytest.mark.parametrize(("minutes", "action"), [(45, "waiting"), (121, "idle")])
def test_another_drivers_lock_counts_for_two_hours(repo, minutes, action):
    started = (datetime.now(UTC) - timedelta(minutes=minutes)).isoformat()
    repo.write({LOCK: json.dumps({"started_at": started, "action": "feature_advanced", "slug": "x", "pid": 1})})
    data = tick(repo)
    assert (data["action"], data.get("lock_age_mins")) == (action, minutes if action == "waiting" else None)


def test_a_dry_run_gives_the_same_decision_and_does_nothing(repo, agents):
    add_active_feature(repo, "Base", "one")
    planned = tick(repo, "--dry-run")
    assert not (repo / LOCK).exists()
    assert (agents.steps(), repo.ok("runs", "--json").json) == ([], [])
    assert tick(repo) == planned


def test_any_error_is_one_line_of_json_and_exit_1(repo, sandbox):
    repo.write({".bus/dev.yml": "chekcs: []\n"})
    for place in (repo, sandbox.folder("plain")):
        result = place.run("drive")
        assert (result.code, result.json["ok"]) == (1, False)


def test_milestone_run_activates_the_ready_features_and_commits(repo):
    repo.ok("milestone", "create", "v1")
    add_tasks(repo, "one", feature_id=add_feature(repo, "Ready", "--milestone", "v1"))
    add_feature(repo, "Bare", "--milestone", "v1")
    repo.commit()
    repo.ok("milestone", "run", "v1")
    assert (statuses(repo, "feature"), repo.status()) == (["active", "backlog"], [])
    assert "no feature of v1 is ready" in repo.run("milestone", "run", "v1").err
