"""Whose commits are whose, and that none is lost, when the user moves a delivered branch."""

import pytest

from harness.changes import (
    FLAGS,
    JOIN,
    REVIEW,
    assert_tidy,
    branches,
    deliver,
    feature,
    inbox,
    on_main,
    on_revision,
    ready,
    with_flag,
)


@pytest.fixture
def repo(sandbox):
    return ready(sandbox.repo(), {"src/flags.txt": FLAGS})


@pytest.mark.parametrize("how", ["rebase", "merge"])
def test_reject_leaves_what_the_branch_took_from_upstream(repo, how):
    branch = deliver(repo, "one")["branch"]
    repo.git("switch", "-q", "-c", "upstream")
    repo.commit(feature("theirs"), "Theirs")
    repo.git("branch", "--set-upstream-to", "upstream", "main")
    repo.git("switch", "-q", branch)
    repo.git(how, "-q", "upstream")
    repo.git("switch", "-q", "main")
    repo.ok("status")
    repo.git("merge", "-q", branch)
    repo.ok("reject", "1")
    assert on_main(repo) == {"theirs"}


def test_a_revision_waits_for_an_edit_that_is_in_its_way(repo, agents):
    repo.git("switch", "-q", deliver(repo, "one")["branch"])
    repo.write({"src/more.txt": "mine\n"})
    on_revision(agents, "Say more", write=feature("more"))
    assert repo.run("revise", "Say more").code == 1
    assert "more.txt" in repo.ok("status").err
    (repo / "src/more.txt").unlink()
    repo.ok("accept")
    assert on_main(repo) == {"one", "more"}


def test_a_commit_that_the_user_makes_during_a_revision_is_weighed_too(repo, agents):
    branch = deliver(repo, "one")["branch"]
    mine = f"cd {repo.root}; git switch -q {branch}; git rm -q tests/one_test.sh; git commit -qm Mine; git switch -q -"
    on_revision(agents, "Say more", write={"src/more.txt": ""}, shell=mine)
    assert repo.ok("revise", "Say more", "--json").json["evidence"] is None


def test_a_child_that_conflicts_without_its_rejected_parent_lands_after_one_repair(repo, agents):
    deliver(repo, "one", with_flag("one"))
    deliver(repo, "two", with_flag("two"), "--on", "1")
    repo.ok("reject", "1")
    agents.on("resolve", shell=JOIN)
    assert repo.run("accept").code == 3
    repo.ok("accept")
    assert (on_main(repo), agents.steps().count("resolve")) == ({"two"}, 1)
    assert_tidy(repo)


def test_merging_the_base_by_hand_does_not_bring_back_a_rejected_parent(repo):
    deliver(repo, "one")
    branch = deliver(repo, "two", None, "--on", "1")["branch"]
    repo.ok("reject", "1")
    repo.commit(feature("mine"), "Mine")
    repo.git("switch", "-q", branch)
    repo.git("merge", "-q", "main")
    repo.git("switch", "-q", "main")
    repo.ok("accept")
    assert on_main(repo) == {"two", "mine"}


def test_a_failed_repair_starts_afresh_on_a_newer_base_and_keeps_what_it_left(repo, agents):
    agents.on("implement", write=feature("two") | with_flag("two"))
    repo.ok("do", "-", stdin="--two {{fork}} $(false)")
    repo.commit(with_flag("mine"))
    assert repo.run("accept").code == 1
    repo.commit({"src/flags.txt": FLAGS})

    result = repo.run("flow", "continue", "1")

    (patch,) = (repo.ledger().run_folder(1) / "patches").iterdir()
    assert ("<<<<<<<" in patch.read_text(), str(patch) in result.err, inbox(repo)) == (True, True, [(1, "delivered")])
    repo.ok("accept")
    assert repo.read("src/flags.txt") == with_flag("two")["src/flags.txt"]


@pytest.mark.parametrize("look", [["switch", "-q"], ["switch", "-q", "--detach"]])
def test_looking_at_work_from_a_detached_head_does_not_land_it(repo, look):
    repo.git("switch", "-q", "--detach")
    repo.git(*look, deliver(repo, "one")["branch"])
    assert inbox(repo) == [(1, "delivered")]
    repo.git("switch", "-q", "main")
    repo.ok("accept", "1", "--onto", "main")
    assert on_main(repo) == {"one"}


def test_continuing_follows_a_branch_that_was_renamed(repo, agents):
    branch = deliver(repo, "one")["branch"]
    agents.on("*", {"exit": 1}, {"write": feature("two")}, containing="Add two too")
    agents.on("review", containing="Add two too", say=REVIEW)
    assert repo.run("revise", "Add two too", env={"BUS_DEV_BACKOFF": "none"}).code == 1
    repo.git("branch", "-m", branch, "mine")
    repo.ok("flow", "continue", "1")
    assert (branches(repo), repo.git("show", "mine:src/two.txt")) == ([], "hello")


def test_a_blocked_stack_holds_back_no_other_change_and_its_hints_work(repo):
    deliver(repo, "one")
    deliver(repo, "two", None, "--on", "1")
    deliver(repo, "three", None, "--on", "2")
    deliver(repo, "four")
    assert "`bus-dev accept 1 2 3`" in repo.run("accept", "3").err
    repo.ok("reject", "1")
    assert "run 3 is left out" in repo.ok("accept", "--all").err
    assert "`bus-dev accept 2`" in repo.run("accept", "3").err
    repo.ok("accept", "2")
    repo.ok("accept", "3")
    assert on_main(repo) == {"two", "three", "four"}


def test_a_child_follows_its_parent_onto_a_branch_that_waits(repo):
    first = deliver(repo, "one")["branch"]
    deliver(repo, "two", None, "--on", "1")
    deliver(repo, "three", None, "--on", "2")
    repo.ok("accept", "2", "--onto", first)
    repo.ok("accept", "1")
    repo.ok("accept", "3")
    assert on_main(repo) == {"one", "two", "three"}


def test_a_squash_is_noticed_after_its_lines_were_edited(repo):
    repo.git("merge", "-q", "--squash", deliver(repo, "one")["branch"])
    repo.git("commit", "-qm", "Squashed")
    repo.commit({"src/one.txt": "hello again\n"})
    assert inbox(repo) == []


def test_a_change_follows_its_commits_to_a_second_branch(repo):
    branch = deliver(repo, "one")["branch"]
    repo.git("branch", "mine", branch)
    repo.git("branch", "-D", branch)
    repo.ok("accept", "1")
    assert on_main(repo) == {"one"}


def test_reject_takes_back_an_edit_of_a_check(repo):
    repo.git("switch", "-q", deliver(repo, "one")["branch"])
    before = repo.read(".bus/dev/test.sh")
    repo.commit({".bus/dev/test.sh": f"{before}true\n"})
    repo.git("switch", "-q", "main")
    repo.ok("accept", "1")
    repo.ok("reject", "1")
    assert repo.read(".bus/dev/test.sh") == before
