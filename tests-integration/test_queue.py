"""The queue: changes that land together, repairs, stacks, and catching up with a base that has moved."""

import os

import pytest

from harness import until
from harness.changes import (
    FLAGS,
    JOIN,
    TEST_SCRIPT,
    assert_tidy,
    deliver,
    feature,
    inbox,
    on_main,
    on_revision,
    ready,
    teach,
    with_flag,
)
from harness.flows import FAIL


@pytest.fixture
def repo(sandbox):
    return ready(sandbox.repo(), {"src/flags.txt": FLAGS})


def test_changes_that_are_started_at_once_all_land(repo):
    names = [f"part{number}" for number in range(8)]
    for name in names:
        teach(repo, name)
    for name in names:
        repo.ok("do", f"Add {name}.", "--detach", "--accept")
    until(lambda: all(run.state != "running" for run in repo.ledger().runs()))
    assert on_main(repo) == set(names)
    assert_tidy(repo)


def test_status_starts_as_many_git_processes_for_many_waiting_branches_as_for_one(repo, git_calls):
    """WAITING=100 tries more than the sample."""
    waiting = int(os.environ.get("WAITING", "3"))
    asked = []
    for number in range(1, waiting + 1):
        deliver(repo, f"part{number}")
        if number in (1, waiting):
            repo.ok("status")
            git_calls()
            repo.ok("status")
            asked.append(len(git_calls()))
    assert len(inbox(repo)) == waiting
    assert asked[0] == asked[1] > 0


def test_twenty_changes_land_for_one_run_of_the_suite_and_a_bad_one_holds_back_no_other(sandbox, repo, git_calls):
    count = sandbox.root / "count"
    repo.script("test", f"echo run >> {count}\n{TEST_SCRIPT}")
    repo.commit({".bus/dev.yml": "prove: off\n"})
    names = [f"part{number}" for number in range(20)]
    asked = []
    for name in names:
        deliver(repo, name)
        if name in (names[0], names[-1]):
            repo.ok("status")
            git_calls()
            repo.ok("status")
            asked.append(len(git_calls()))
    assert asked[0] == asked[1] > 0
    copy = sandbox.folder("copy")
    copy.git("-c", "alias.copy=!cp -a ../app/. .", "copy")
    count.unlink()

    repo.ok("accept", "--all")

    assert (on_main(repo), len(count.read_text().split())) == (set(names), 1)
    assert_tidy(repo)

    copy.commit({"tests/later_test.sh": "test ! -e src/part7.txt\n"})
    result = copy.run("accept", "--all")
    assert (result.code, on_main(copy)) == (1, set(names) - {"part7"})
    assert "run 8:" in result.out and inbox(copy) == [(8, "failed")]


def test_a_conflict_is_repaired_and_the_repair_alone_is_shown(repo, agents):
    deliver(repo, "one", with_flag("one"))
    second = deliver(repo, "two", with_flag("two"))
    repo.ok("accept", "1")
    assert "conflicts with main" in repo.ok("status").out
    agents.on("resolve", shell=JOIN)

    result = repo.run("accept", "2")

    assert (result.code, agents.steps()[-2:], inbox(repo)) == (3, ["resolve", "review"], [(2, "delivered")])
    assert "Repair    src/flags.txt" in result.out and "two.txt" not in result.out
    assert second["commits"][0] in repo.git("rev-list", second["branch"])
    assert repo.ok("accept", "--json").json["evidence"] == "proven"
    assert sorted(repo.read("src/flags.txt").split()[2:4]) == ["one,", "two,"]
    assert_tidy(repo)
    repo.ok("reject", "2")
    assert (on_main(repo), repo.read("src/flags.txt")) == ({"one"}, with_flag("one")["src/flags.txt"])


def test_work_that_was_to_land_unattended_lands_after_its_repair(repo, agents):
    new_test = "echo 'test ! -e src/two.txt || test -e src/ok' > tests/ok_test.sh"
    meanwhile = f"cd {repo.root}; {new_test}; git add -A; git commit -qm Mine"
    agents.on("implement", write=feature("two"), shell=meanwhile)
    agents.on("fix", write={"src/ok": ""})

    assert repo.ok("do", "Add two.", "--accept", "--json").json["state"] == "landed"

    assert agents.steps() == ["implement", "review", "fix", "review"]
    assert (on_main(repo), repo.subjects()[1]) == ({"two", "ok"}, "Mine")
    assert_tidy(repo)


def test_a_failed_repair_lands_nothing_and_is_not_paid_for_twice(repo, agents):
    deliver(repo, "two", with_flag("two"))
    repo.commit(with_flag("mine"))
    assert repo.run("accept").code == 1
    assert (on_main(repo), agents.steps()[2:], inbox(repo)) == (set(), ["resolve"], [(1, "failed")])
    repo.ok("reject")
    assert_tidy(repo)


def test_no_agent_is_paid_for_a_base_that_fails_by_itself(repo, agents):
    deliver(repo, "one")
    repo.commit({"tests/broken_test.sh": "false\n"})
    result = repo.run("accept")
    assert (result.code, len(agents.calls()), inbox(repo)) == (1, 2, [(1, "delivered")])
    assert "fail on main by itself" in result.err


def test_a_change_made_on_a_delivered_branch_lands_after_its_parent(repo):
    repo.git("switch", "-q", deliver(repo, "one")["branch"])
    deliver(repo, "two")
    refused = repo.run("accept", "2")
    assert (refused.code, "bus-dev accept 1 2" in refused.err) == (2, True)
    repo.ok("accept", "1")
    repo.ok("accept", "2")
    repo.git("switch", "-q", "main")
    assert (on_main(repo), inbox(repo)) == ({"one", "two"}, [])
    assert_tidy(repo)


def test_a_child_catches_up_with_its_revised_parent_and_both_land_on_a_moved_base(repo, agents):
    deliver(repo, "one")
    child = deliver(repo, "two", None, "--on", "1")
    on_revision(agents, "Say more", write=feature("more"))
    repo.ok("revise", "1", "Say more")
    assert "more.txt" in repo.git("ls-tree", f"{child['branch']}:src")
    repo.commit({"since.txt": ""})
    repo.ok("accept", "1", "2")
    assert on_main(repo) == {"one", "more", "two"}
    assert_tidy(repo)
    repo.ok("reject", "2")
    assert on_main(repo) == {"one", "more"}


def test_a_child_of_a_rejected_parent_waits_and_can_land_alone(repo):
    deliver(repo, "one")
    deliver(repo, "two", None, "--on", "1")
    repo.ok("reject", "1")
    assert inbox(repo) == [(2, "waiting")]
    assert "run 1, which it builds on, was rejected" in repo.ok("status").out
    repo.ok("accept")
    assert on_main(repo) == {"two"}
    assert_tidy(repo)


def test_continuing_sees_a_script_that_was_fixed_on_the_base(repo, agents):
    repo.script("lint", "test ! -e src/greeting.txt")
    repo.commit()
    result = repo.run("do", "Add a greeting")
    assert (result.code, "bus-dev flow continue 1" in result.err) == (1, True)
    repo.script("lint", "true")
    repo.commit(feature("mine"), "Fix the script")

    repo.ok("flow", "continue", "1")

    assert "mine" not in agents.calls("review")[-1].prompt
    assert repo.ok("accept", "--json").json["evidence"] == "proven"
    assert (repo.subjects()[:2], on_main(repo)) == (["Add a greeting", "Fix the script"], {"greeting", "mine"})


def test_a_revision_takes_in_the_base_by_a_merge_and_lands_linear(repo, agents):
    first = deliver(repo, "one")
    repo.commit(feature("mine"), "Mine")
    on_revision(agents, "Say more", shell="cp src/mine.txt src/more.txt")
    repo.ok("revise", "Say more")
    assert first["commits"][0] in repo.git("rev-list", first["branch"])
    assert "mine_test" not in agents.calls("review")[-1].prompt
    repo.ok("accept")
    assert on_main(repo) == {"one", "mine", "more"}
    assert_tidy(repo)


def test_reject_leaves_the_users_commit_that_a_rebase_put_under_the_change(repo):
    branch = deliver(repo, "one")["branch"]
    repo.commit({"mine.py": "mine\n"}, "Mine")
    repo.git("rebase", "-q", "main", branch)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", branch)
    repo.ok("reject", "1")
    assert (on_main(repo), repo.read("mine.py")) == (set(), "mine\n")
    assert_tidy(repo)


def test_reject_refuses_where_the_changes_own_commits_cannot_be_told(repo):
    branch = deliver(repo, "one")["branch"]
    repo.commit({"src/one.txt": "hello, but mine\n"}, "Mine")
    repo.git("branch", "-f", branch, "main")
    assert (repo.run("reject", "1").code, repo.subjects()[0]) == (2, "Mine")


def test_evidence_is_not_kept_for_a_tree_that_the_user_changed(repo):
    repo.git("switch", "-q", deliver(repo, "one")["branch"])
    repo.git("rm", "-q", "tests/one_test.sh")
    repo.commit()
    repo.git("switch", "-q", "main")
    assert repo.ok("status", "--json").json["inbox"][0]["evidence"] is None
    assert repo.ok("accept").out == "landed on main: 2 commits, checked\n"


def test_a_renamed_branch_still_waits_and_lands_on_a_renamed_base(repo):
    repo.git("branch", "-m", deliver(repo, "one")["branch"], "mine/one")
    repo.git("branch", "-m", "main", "trunk")
    (entry,) = repo.ok("status", "--json").json["inbox"]
    assert (entry["state"], entry["branch"], entry["evidence"]) == ("ready", "mine/one", "proven")
    assert repo.ok("accept").out.startswith("landed on trunk")
    assert repo.git("branch") == "* trunk"


def test_work_from_a_detached_head_lands_on_another_branch_only_when_asked(repo):
    repo.git("switch", "-q", "--detach")
    deliver(repo, "one")
    repo.git("switch", "-q", "main")
    result = repo.run("accept")
    assert (result.code, on_main(repo), "accept 1 --onto main" in result.err) == (1, set(), True)
    repo.ok("accept", "1", "--onto", "main")
    assert on_main(repo) == {"one"}


def test_a_branch_named_like_the_prefix_blocks_nothing(repo):
    repo.git("branch", "bus-dev")
    assert deliver(repo, "one")["branch"] == "bus-dev-add-one"
    repo.ok("accept")
    assert (on_main(repo), repo.git("branch", "--format=%(refname:short)").split()) == ({"one"}, ["bus-dev", "main"])


def test_a_flag_or_a_setting_names_the_branch(repo, agents):
    repo.commit({".bus/dev.yml": "branch_prefix: team/\n"})
    assert deliver(repo, "one")["branch"] == "team/add-one"
    assert deliver(repo, "two", None, "--branch", "fix/two")["branch"] == "fix/two"
    for name in ("main", "fix", "fix/two/more", "a b", "-x"):
        assert repo.run("do", "More", f"--branch={name}").code == 2
    assert len(agents.calls()) == 4


def test_a_detached_run_names_its_branch_and_a_quiet_one_says_nothing(repo):
    assert "works on bus-dev/add-a-greeting;" in repo.ok("do", "Add a greeting", "--detach").out
    until(lambda: repo.ledger().run(1).state != "running")
    result = repo.ok("-q", "do", "Add a greeting")
    assert (result.out, result.all_err) == ("", "")


def test_a_rejected_run_is_not_reported_as_failed_and_has_its_history(repo, agents):
    agents.on("review", say=FAIL)
    assert repo.run("do", "Add a greeting").code == 1
    repo.ok("reject")
    assert repo.ok("report", "--json").json["failed"] == []
    shown = repo.ok("runs", "show", "1", "--json").json
    assert shown["state"] == "rejected"
    assert [line["event"] for line in shown["history"] if line["event"] in ("BuildFailed", "Dropped")] == [
        "BuildFailed",
        "Dropped",
    ]
