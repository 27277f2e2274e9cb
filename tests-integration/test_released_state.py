"""What a released bus-dev stored opens whole, and what it began can be finished."""

import json
import re
import sqlite3
from contextlib import closing

import psutil
import pytest

from harness.flows import PASS, item, statuses, teach, think, waiting_at, worktrees
from pinning import RELEASES
from pinning.archive import DEAD_PID, LEDGER, PID_IN_LOCK, read_archive, restore
from pinning.replay import replay
from pinning.states import CALLING_AGENT, README, tick

REPORTS = [
    pytest.param(release, name, steps, id=f"{release.name}-{name}")
    for release in RELEASES
    for name, steps in json.loads((release / "reports.json").read_text()).items()
]


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def states(request):
    return read_archive(request.param / "states.tar.xz")


@pytest.fixture
def stored(states, sandbox, agents):
    """Opens a state, with stub agents that can do what is left."""
    agents.on("review", say=PASS)
    agents.on("assess", say=PASS)
    think(agents)
    return lambda name, **options: restore(states[name], sandbox, **options)


def each_record_of(state):
    """For a test of a state that not every release has on record."""
    holders = [release for release in RELEASES if state in json.loads((release / "reports.json").read_text())]
    return pytest.mark.parametrize("states", holders, ids=lambda release: release.name, indirect=True)


def runs(repo):
    return [(run["id"], run["status"]) for run in repo.ok("runs", "--json").json]


def journals(repo):
    return list(repo.root.glob(".git/busdev-journal-*"))


def assert_landed(repo, uncommitted=()):
    """Task 1 is done and committed once, and nothing of its run is left over."""
    assert (statuses(repo), repo.subjects().count("Build one")) == (["done"], 1)
    assert repo.git("show", "HEAD:src/one.py") == "pass"
    assert (repo.status(), worktrees(repo), repo.git("branch")) == (list(uncommitted), [], "* main")
    assert repo.ok("flow", "status", "--json").json == []


@pytest.mark.parametrize(("release", "name", "steps"), REPORTS)
def test_it_is_reported_as_the_release_reported_it(sandbox, release, name, steps):
    repo = restore(read_archive(release / "states.tar.xz")[name], sandbox)
    assert list(replay(repo, steps)) == []


def test_no_stored_process_id_can_be_a_live_one(states):
    ledgers = "\n".join(files[LEDGER][1].decode() for files in states.values())
    # The id is followed by the process's start time.
    pids = re.findall(r'^INSERT INTO "(?:runs|steps)".*,(\d+),[\d.e+]+,[^,]+\);$', ledgers, re.MULTILINE)
    locks = [data for files in states.values() for name, (_, data) in files.items() if name.endswith(".lock")]
    in_locks = [pid for data in locks if isinstance(data, bytes) for _, pid in PID_IN_LOCK.findall(data)]
    for found in (pids, in_locks, re.findall(r'"worker": (\d+)', ledgers)):
        assert min(map(int, found)) >= DEAD_PID


def test_preferences_and_definitions_still_apply(stored, agents):
    repo = stored("settled")
    repo.ok("mine", "note")
    work, note = agents.calls()
    assert ("opus-4.1" in " ".join(work.argv), work.env["COLOUR"]) == (True, "blue")
    assert "Write a note." in note.prompt
    assert repo.ok("pipeline", "preview", "ship").out.split() == ["test", "stage", "commit"]
    repo.ok("doctor")


def test_a_verdict_is_still_fresh_and_the_feature_can_be_finished(stored):
    repo = stored("settled")
    repo.ok("task", "update", "2", "done")
    repo.commit()
    repo.ok("task", "run", "--feature", "F1", "--auto")
    assert statuses(repo) == ["done"] * 3
    assert runs(repo)[0][0] > runs(repo)[1][0]
    repo.ok("lifecycle", "metrics", "1")
    tokens = repo.ok("runs", "show", "1", "--json").json["tokens"]
    assert tokens > 0
    assert re.search(rf"0001.*\b{tokens}\b", repo.read(".bus/memory/metrics.md"))


def test_a_run_is_undone_from_its_snapshots(stored):
    repo = stored("undoable")
    repo.ok("undo", "1")
    assert (repo.read("README.md"), repo.read("src/app.py")) == (README + "Mine.\n", "print('hello')\n")
    assert repo.status() == [" M README.md", "?? PLAN.md"]


@each_record_of("undo_killed")
def test_a_killed_undo_is_finished_from_its_journal(stored):
    repo = stored("undo_killed")
    assert len(journals(repo)) == 1
    repo.ok("undo", "1")
    assert (repo.read("README.md"), repo.read("src/app.py")) == (README + "Mine.\n", "print('hello')\n")
    assert (repo.status(), journals(repo)) == ([" M README.md", "?? PLAN.md"], [])


@each_record_of("commit_killed")
def test_a_killed_commit_is_finished_from_its_journal(stored, agents):
    repo = stored("commit_killed")
    assert len(journals(repo)) == 1
    repo.ok("flow", "continue")
    assert_landed(repo)
    assert (agents.steps(), journals(repo)) == ([], [])


@each_record_of("dispatch_landed")
def test_a_dispatch_that_landed_is_reverted(stored):
    repo = stored("dispatch_landed")
    assert_landed(repo)
    repo.ok("reject", "1")
    assert (statuses(repo), (repo / "src/one.py").exists(), repo.status()) == (["wip"], False, [])


@each_record_of("batch_landed")
def test_a_batch_that_landed_is_reverted_whole(stored):
    repo = stored("batch_landed")
    repo.ok("reject", "1")
    assert (statuses(repo), repo.git("ls-files", "src"), repo.status()) == (["wip", "wip"], "src/app.py", [])


def test_what_a_contract_set_aside_can_be_brought_back(stored):
    repo = stored("undoable")
    repo.git("apply", *repo.ok("runs", "show", "2", "--json").json["set_aside"])
    assert repo.read("stray.txt") == "stray\n"


def test_a_gate_in_a_worktree_is_answered_and_the_work_lands(stored, agents):
    repo = stored("gate_in_worktree")
    assert repo.run("flow", "continue").code == 3
    repo.ok("flow", "continue", "--answer", "yes")
    assert_landed(repo)
    assert (agents.steps(), runs(repo)) == ([], [(1, "ok")])


def test_a_gate_in_a_worktree_is_cancelled_and_the_work_stays(stored):
    repo = stored("gate_in_worktree")
    assert repo.run("flow", "continue", "--answer", "cancel").code == 1
    (worktree,) = worktrees(repo)
    assert (repo.at(worktree).read("src/one.py"), statuses(repo)) == ("pass\n", ["todo"])
    assert repo.ok("flow", "status", "--json").json == []


def test_a_parallel_batch_lands_each_task(stored, agents):
    repo = stored("parallel_batch")
    assert [repo.run("flow", "continue", "--answer", "yes").code for _ in range(2)] == [3, 0]
    assert (statuses(repo), repo.status(), worktrees(repo)) == (["done", "done"], [], [])
    assert agents.steps() == []


def test_consent_commits_the_shared_file_and_no_other_of_the_users(stored, agents):
    repo = stored("consent")
    assert repo.run("flow", "continue").code == 3
    repo.ok("flow", "continue", "--answer", "yes")
    assert_landed(repo, ["?? notes.txt"])
    assert repo.git("show", "HEAD:README.md") == README + "Mine.\nTheirs."
    assert not agents.calls("implement")


def test_an_inline_flow_takes_the_calling_agents_work(stored, agents):
    repo = stored("inline")
    repo.write({"src/one.py": "pass\n"})
    assert "# bus-dev: review" in repo.run("flow", "continue", env=CALLING_AGENT).out
    repo.write({"../review.json": PASS})
    repo.ok("flow", "continue", "--from-file", "../review.json", env=CALLING_AGENT)
    assert_landed(repo)
    assert agents.steps() == []


def test_an_inline_flow_still_checks_the_contract(stored):
    repo = stored("inline")
    repo.write({"src/one.py": "pass\n", ".bus/dev/test.sh": "exit 0\n"})
    result = repo.run("flow", "continue", env=CALLING_AGENT)
    assert (result.code, ".bus/dev/test.sh" in result.err) == (1, True)
    repo.git("checkout", ".bus/dev/test.sh")
    assert "# bus-dev: review" in repo.run("flow", "continue", env=CALLING_AGENT).out


def test_an_inner_flow_goes_on_and_then_the_outer_one(stored, agents):
    repo = stored("nested")
    agents.on("decompose", say=json.dumps({"tasks": [item("one")]}))
    assert waiting_at(repo) == ["approve-design"]
    repo.ok("flow", "continue", "--answer", "yes")
    assert_landed(repo)
    assert (statuses(repo, "feature"), agents.calls("design"), runs(repo)) == (["done"], [], [(1, "ok")])


def test_a_users_own_flow_keeps_its_variables(stored):
    repo = stored("own_flow")
    repo.ok("flow", "continue", "--answer", "yes")
    assert (repo.subjects()[0], repo.git("show", "HEAD:NOTE.md"), repo.status()) == ("Add a note on cats", "Cats.", [])
    assert [feature["name"] for feature in repo.ok("feature", "list", "--json").json] == ["Cat care"]


def test_a_killed_flow_repeats_only_its_last_state(stored, agents):
    repo = stored("killed")
    repo.ok("flow", "continue")
    assert_landed(repo, ["?? notes.txt"])
    assert (repo.git("show", "HEAD:src/half.py"), agents.steps()) == ("# half", ["implement", "review"])


def test_a_killed_run_is_undone_only_by_force(stored):
    repo = stored("killed")
    assert (repo.run("undo", "1").code, repo.read("src/half.py")) == (1, "# half\n")
    repo.ok("undo", "1", "--force")
    assert [line for line in repo.status() if "docs/tasks" not in line] == ["?? notes.txt"]


def test_a_failed_flow_goes_on_once_the_cause_is_fixed(stored, agents):
    repo = stored("failed")
    (repo / "BROKEN").unlink()
    repo.ok("flow", "continue", "1")
    assert_landed(repo)
    assert not agents.calls("implement")


def test_a_new_run_owns_what_the_failed_one_left(stored, agents):
    repo = stored("failed")
    teach(agents, "one", shell="rm BROKEN")
    repo.ok("task", "run", "1", "--auto")
    assert_landed(repo)


def test_the_driver_waits_out_a_cooldown(stored, agents):
    repo = stored("dispatch_out_of_quota")
    assert (tick(repo)["action"], agents.steps(), len(worktrees(repo))) == ("waiting", [], 1)


def test_after_the_cooldown_the_driver_finishes_the_same_run(stored, agents):
    repo = stored("dispatch_out_of_quota", seconds_later=8 * 24 * 3600)
    assert tick(repo)["action"] == "feature_advanced"
    assert_landed(repo)
    assert (agents.steps(), runs(repo)[-1]) == (["review"], (1, "ok"))


def test_the_driver_keeps_a_killed_dispatchs_work_as_a_patch_and_starts_afresh(stored):
    repo = stored("dispatch_killed")
    assert tick(repo)["action"] == "feature_advanced"
    assert_landed(repo)
    (patch,) = repo.ok("runs", "show", "1", "--json").json["set_aside"]
    assert "+# half" in repo.read(patch)


def test_todays_worker_carries_out_a_dispatch_that_the_release_recorded(stored):
    repo, me = stored("dispatch_killed"), psutil.Process()
    # `drive work` serves only a run that names its own process, as a tick leaves it.
    with closing(sqlite3.connect(repo.sandbox.root / LEDGER)) as ledger, ledger:
        ledger.execute("UPDATE runs SET pid = ?, pid_started = ?", (me.pid, me.create_time()))
    repo.ok("drive", "work", "1")
    assert_landed(repo)
    assert (runs(repo), (repo / ".bus/.dev-driver.lock").exists()) == ([(1, "ok")], False)


def test_two_stored_failures_and_a_new_one_park_the_task(stored, agents):
    repo = stored("dispatch_failed_twice")
    teach(agents, "one", exit=1)
    assert tick(repo)["action"] == "feature_advanced"
    last = tick(repo)
    assert (last["action"], [one["slug"] for one in last["skipped"]]) == ("idle", ["greetings"])
