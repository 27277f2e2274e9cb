"""A change that a released bus-dev left in any state takes its answers, through the command line alone."""

import json
import re

import pytest

from harness.changes import REVIEW, branches, feature, inbox, on_revision
from harness.driving import night
from harness.flows import PASS, statuses, teach, worktrees
from pinning import FOLDER, RELEASES
from pinning.archive import contents, read_archive, restore
from pinning.change_states import BRANCH, MORE, REASON, REQUEST

# The first release had no `do`.
RECORDS = [release for release in RELEASES if "delivered" in json.loads((release / "reports.json").read_text())]
AGAIN = "Say it again"


@pytest.fixture(params=RECORDS, ids=lambda release: release.name)
def states(request):
    return read_archive(request.param / "states.tar.xz")


@pytest.fixture
def stored(states, sandbox, agents):
    """Opens a state, with stub agents that can do what is left."""
    agents.on("*", write=feature("greeting"))
    agents.on("review", say=REVIEW)
    agents.on("assess", say=PASS)
    on_revision(agents, MORE, write=feature("more"))
    on_revision(agents, AGAIN, write=feature("again") | feature("more"), shell="rm -f src/extra.py")
    return lambda name, **options: restore(states[name], sandbox, **options)


def work_on(repo, branch):
    """The names of the files that changes have added to src/."""
    files = repo.git("ls-tree", "--name-only", f"{branch}:src").split()
    return {name.partition(".")[0] for name in files} - {"app"}


def assert_settled(repo, *work):
    """The base has just this work, and nothing is left to answer or to tidy."""
    assert work_on(repo, "main") == set(work)
    assert inbox(repo) == []
    assert branches(repo) == []
    assert worktrees(repo) == []
    assert repo.status() == []
    assert list(repo.root.glob(".git/busdev-journal-*")) == []


def saved_patches(repo):
    return "".join(repo.read(path) for path in repo.ok("runs", "show", "1", "--json").json["set_aside"])


@pytest.mark.parametrize(
    "sign",
    [
        rb"PRAGMA user_version = 3;",
        rb"'delivery','1','\{\"version\": 1",
        rb"'dispatch','1','\{\"version\": 1",
        rb"'answer','1','\"accept\"'",
        rb"'answer','1','\"revise\"'",
        rb"'answer','1','\"reject\"'",
        rb"'check-v1'",
        rb"'agent session','[^']*','\{\"version\": 1",
        rb'"evidence": "proven", "evidence_summary"',
        rb'verdict: .*"evidence": "proven"',
        rb"/events\.ndjson$",
        rb"/snapshots/@HASH",
        rb"/busdev-journal-checkout-",
        rb"/busdev-journal-commit-",
        rb"/busdev-journal-restore-",
    ],
)
def test_each_stored_format_is_on_record(sign):
    states = read_archive(FOLDER / "b1e3ee9/states.tar.xz")
    assert any(re.search(sign, data) for files in states.values() for _, data in contents(files))


@pytest.mark.parametrize(
    ("state", "work"),
    [
        ("delivered", ["greeting"]),
        ("detached", ["greeting"]),
        ("published", ["greeting"]),
        ("adopted", ["greeting"]),
        ("revised", ["greeting", "more"]),
        ("revision_failed", ["greeting"]),
        ("revise_killed", ["greeting"]),
        ("partial_allowed", ["greeting", "extra"]),
        ("accept_killed_moving", ["greeting"]),
        ("accept_killed_moved", ["greeting"]),
        ("accept_killed_tidying", ["greeting"]),
        ("task_branch", ["one"]),
        ("task_branch_revised", ["one", "more"]),
        ("batch_delivered", ["one", "two"]),
    ],
)
def test_accept_lands_the_work_once_and_calls_no_agent(stored, agents, state, work):
    repo = stored(state)
    # The later run has the branch.
    run = "2" if state == "task_branch_revised" else "1"
    assert repo.ok("accept", run, "--json").json["status"] == "landed"
    assert_settled(repo, *work)
    assert len(repo.git("log", "--format=%s", "--", f"src/{work[0]}.*").splitlines()) == 1
    assert set(statuses(repo)) <= {"done"}
    assert agents.steps() == []


def test_a_stored_pass_does_not_land_work_that_fails_on_a_newer_base(stored):
    repo = stored("delivered")
    repo.commit({"tests/quiet_test.sh": "test ! -e src/greeting.txt\n"})
    assert repo.run("accept").code == 1
    assert (work_on(repo, "main"), work_on(repo, BRANCH)) == (set(), {"greeting"})


@pytest.mark.parametrize(("state", "work"), [("partial", {"greeting", "extra"}), ("review_failed", {"greeting"})])
def test_only_a_reason_takes_the_work_past_a_doubt(stored, agents, state, work):
    repo = stored(state)
    assert repo.run("accept").code in (2, 3)
    assert repo.ok("accept", "--reason", REASON, "--json").json["status"] == "delivered"
    assert (work_on(repo, BRANCH), work_on(repo, "main"), agents.calls("implement")) == (work, set(), [])


@pytest.mark.parametrize(
    "state", ["delivered", "revised", "revision_failed", "checks_failed", "review_failed", "partial", "stopped"]
)
def test_revise_adds_to_the_work_that_is_there(stored, agents, state):
    repo = stored(state)
    assert repo.ok("revise", "1", AGAIN, "--json").json["status"] == "delivered"
    assert (work_on(repo, BRANCH), work_on(repo, "main")) == ({"greeting", "more", "again"}, set())
    if state != "stopped":  # That agent was ended before it had named a session.
        assert "--resume" in agents.calls()[0].argv
    assert REQUEST in agents.calls("review")[-1].prompt


def test_a_killed_revision_is_finished_by_the_same_words(stored):
    repo = stored("revise_killed")
    repo.ok("revise", "1", MORE)
    repo.ok("accept")
    assert_settled(repo, "greeting", "more")


def test_a_revision_is_published_again(stored):
    repo = stored("published")
    repo.ok("revise", MORE)
    repo.ok("publish")
    assert repo.read("../home/published").splitlines() == [f"{BRANCH} main {REQUEST}"] * 3


@pytest.mark.parametrize(
    ("state", "saved"),
    [
        ("delivered", ["greeting"]),
        ("revision_failed", ["greeting", "more_test"]),
        ("revise_killed", ["greeting", "more"]),
        ("reject_killed", ["greeting"]),
        ("stopped", ["greeting"]),
        ("do_killed", ["greeting"]),
        ("checks_failed", ["greeting", "more_test"]),
        ("review_failed", ["greeting"]),
        ("partial", ["greeting", "extra"]),
        ("task_branch", ["one"]),
        ("batch_delivered", ["one", "two"]),
    ],
)
def test_reject_drops_the_work_and_keeps_a_patch(stored, state, saved):
    repo = stored(state)
    assert repo.ok("reject", "1", "--json").json["status"] == "rejected"
    assert_settled(repo)
    assert set(saved) <= set(re.findall(r"^\+\+\+ b/\w+/(\w+)", saved_patches(repo), re.MULTILINE))


@pytest.mark.parametrize("state", ["landed", "landed_at_once", "squashed_by_hand", "revert_killed"])
def test_reject_reverts_landed_work_and_nothing_else(stored, state):
    repo = stored(state)
    repo.ok("reject", "1")
    assert_settled(repo)
    assert [subject for subject in repo.subjects() if subject.startswith("Revert")] == [f'Revert "{REQUEST}"']
    assert repo.read("since.txt") == "since\n"


@pytest.mark.parametrize(("state", "work"), [("landed", ["greeting", "more"]), ("rejected", []), ("reverted", [])])
def test_a_closed_change_is_neither_landed_nor_revised(stored, agents, state, work):
    repo = stored(state)
    before = repo.subjects()
    assert (repo.run("accept", "1").code, repo.run("revise", "1", MORE).code) == (2, 2)
    assert (repo.subjects(), agents.steps()) == (before, [])
    assert_settled(repo, *work)


def test_the_patch_of_a_rejected_change_still_applies(stored):
    repo = stored("rejected")
    repo.git("apply", *repo.ok("runs", "show", "1", "--json").json["set_aside"])
    assert repo.read("src/greeting.txt") == "hello\n"


@pytest.mark.parametrize(
    ("state", "steps"),
    [
        ("stopped", ["implement", "review"]),
        ("do_killed", ["implement", "review"]),
        ("out_of_quota", ["review"]),
        ("over_budget", ["review"]),
    ],
)
def test_flow_continue_repeats_only_what_was_cut_short(stored, agents, state, steps):
    repo = stored(state, seconds_later=8 * 24 * 3600)
    repo.ok("flow", "continue", "1")
    assert (inbox(repo), agents.steps()) == ([(1, "delivered")], steps)
    repo.ok("accept")
    assert_settled(repo, "greeting")


def test_a_reason_that_was_given_is_still_on_record(stored):
    assert REASON in stored("partial_allowed").ok("logs", "1").out


def test_flow_continue_goes_on_once_the_failing_check_is_met(stored, agents):
    repo = stored("checks_failed")
    (worktree,) = worktrees(repo)
    repo.at(worktree).write({"src/more.txt": "hello\n"})
    repo.git("-C", worktree, "add", "src/more.txt")
    repo.git("-C", worktree, "commit", "-qm", "Add more")
    repo.ok("flow", "continue", "1")
    assert (work_on(repo, BRANCH), agents.steps()) == ({"greeting", "more"}, ["review"])


def test_undo_takes_back_what_the_agent_wrote_in_a_kept_worktree(stored):
    repo = stored("review_failed")
    (worktree,) = worktrees(repo)
    assert repo.at(worktree).read("src/greeting.txt") == "hello\n"
    repo.ok("undo", "1")
    assert repo.at(worktree).status() == []


def test_a_features_branch_takes_its_next_task(stored, agents):
    repo = stored("feature_branch")
    teach(agents, "two")
    repo.ok("task", "run", "--feature", "F1", "--auto", "--worktree")
    repo.ok("accept")
    assert_settled(repo, "one", "two")
    assert (statuses(repo), len(agents.calls("implement"))) == (["done", "done"], 1)


def test_the_driver_goes_on_once_a_nights_branches_are_accepted(stored, agents):
    repo = stored("night_delivered")
    teach(agents, "last")
    assert ([tick["action"] for tick in night(repo)], agents.steps()) == (["idle"], [])
    for run, _ in inbox(repo):
        repo.ok("accept", str(run))
    assert_settled(repo, "left", "right")
    night(repo)
    assert work_on(repo, "bus-dev/feature-F3-last") == {"left", "right", "last"}
