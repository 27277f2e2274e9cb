"""`show`, `diff` and `try`."""

import shlex
from pathlib import Path

import pytest

from harness.changes import (
    FLAGS,
    assert_tidy,
    branches,
    deliver,
    feature,
    on_main,
    on_revision,
    ready,
    teach,
    with_flag,
)
from harness.flows import worktrees


@pytest.fixture
def repo(sandbox):
    return ready(sandbox.repo(), {"src/flags.txt": FLAGS, ".gitignore": "*.local\n"})


def kinds(repo, *run):
    return [moment["kind"] for moment in repo.ok("show", *run, "--json").json["history"]]


def accept_lands(repo, patch, *words):
    """Whether the base gains just this patch."""
    before = repo.git("rev-parse", "main")
    repo.ok("accept", *words)
    return repo.git("diff", "--binary", before, "main") == patch.strip()


def test_show_repeats_what_do_ended_with_and_tells_the_history_to_the_end(repo, agents):
    done = repo.ok("do", "Add a greeting")
    assert done.err.count("bus-dev: working out the evidence\n") == 1
    assert repo.ok("logs", "1").out.count(" working out the evidence\n") == 1
    assert set(done.out.splitlines()) <= set(repo.ok("show").out.splitlines())

    on_revision(agents, "Say more", write=feature("more"))
    repo.ok("revise", "Say more")
    repo.write({"src/more.txt": "mine\n"})
    assert repo.run("accept").code == 1
    assert "src/more.txt" in repo.ok("show").out.partition("State")[2]
    (repo / "src/more.txt").unlink()
    patch = repo.ok("diff").out
    assert accept_lands(repo, patch)
    assert repo.ok("diff").out == patch

    repo.ok("reject", "1")
    shown = repo.ok("show", "--json").json
    assert (shown["run"], shown["state"], repo.ok("diff").out) == (1, "reverted", patch)
    told = ["requested", "built", "revised", "built", "accepted", "refused", "accepted", "landed", "reverted"]
    assert kinds(repo) == told
    assert [shown["history"][place]["text"] for place in (0, 2)] == ["Add a greeting", "Say more"]


def test_after_a_failed_revision_the_diff_and_the_evidence_are_those_of_the_branch(repo, agents):
    deliver(repo, "one")
    on_revision(agents, "Say more", write=feature("more"), exit=1)
    assert repo.run("revise", "Say more").code == 1
    result, shown = repo.ok("diff"), repo.ok("show", "--json").json
    assert "without the unfinished revision" in result.err
    assert (shown["state"], shown["evidence"], shown["diff"]["files"]) == ("failed", "proven", sorted(feature("one")))
    assert accept_lands(repo, result.out)


def test_a_revision_at_a_gate_shows_its_own_files_and_not_the_earlier_evidence(repo, agents):
    deliver(repo, "one")
    on_revision(agents, "Say more", write={"src/extra.py": "import os  # noqa\n"})
    assert repo.run("revise", "Say more").code == 3
    shown = repo.ok("show", "--json").json
    assert (shown["evidence"], shown["proving_tests"], "proven" in repo.ok("show").out) == (None, [], False)
    patch = repo.ok("diff").out
    repo.ok("accept", "--reason", "It is needed")
    assert "answered   yes: It is needed" in repo.ok("show").out
    assert "# noqa" in patch
    assert accept_lands(repo, patch)


def test_the_diff_follows_the_base_a_stack_and_the_users_own_commits(repo):
    first = deliver(repo, "one", {"src/crlf.txt": "a\r\nb\r\n", "src/same.txt": "same\n"})
    child = deliver(repo, "two", with_flag("two"), "--on", "1")["run"]
    repo.git("config", "diff.noprefix", "true")
    stacked = repo.ok("diff")
    assert ("+++ b/src/two.txt" in stacked.out, "one.txt" in stacked.out) == (True, False)
    assert "lands only with run 1" in stacked.err
    repo.git("config", "--unset", "diff.noprefix")

    repo.commit({"src/same.txt": "same\n", **with_flag("mine")})
    repo.git("switch", "-q", first["branch"])
    repo.commit({"src/byhand.txt": "mine\n"})
    repo.git("switch", "-q", "main")
    found = repo.ok("diff", "1", "--json").json
    assert found["files"] == ["src/byhand.txt", "src/crlf.txt", "src/one.txt", "tests/one_test.sh"]
    assert "+a\r\n+b\r\n" in repo.ok("diff", "1").out
    assert repo.ok("show", "1", "--json").json["evidence"] is None
    repo.ok("accept", "1")
    assert repo.git("rev-parse", "main^{tree}") == found["after"]
    assert repo.ok("diff", str(child), "--json").json["conflicts"] == ["src/flags.txt"]


def test_try_gives_one_checkout_that_follows_the_branch_and_goes_with_it_losing_no_edit(repo, agents):
    deliver(repo, "one")
    place = Path(repo.ok("try").out.strip())
    assert ((place / "src/one.txt").exists(), (repo / "src/one.txt").exists()) == (True, False)
    (place / "src/app.py").write_text("edited\n")
    (place / "notes.local").write_text("ignored\n")
    on_revision(agents, "Say more", write=feature("more"))
    repo.ok("revise", "Say more")

    again = repo.ok("try", "1", "--json")
    assert (again.json["path"], (place / "src/more.txt").exists()) == (str(place), True)
    assert "has edits that `accept` will not land" in again.err
    said = repo.ok("accept").err
    assert_tidy(repo)
    repo.git(*shlex.split(said.partition("`git ")[2].partition("`")[0]))
    assert (repo.status(), repo.read("src/app.py")) == ([" M src/app.py"], "edited\n")
    assert (repo.ledger().run_folder(1) / "patches/try-1.files/notes.local").read_text() == "ignored\n"


def test_edits_that_conflict_with_a_revision_are_set_aside(repo, agents):
    deliver(repo, "one")
    place = Path(repo.ok("try").out.strip())
    (place / "src/flags.txt").write_text("mine\n")
    on_revision(agents, "Say more", write=with_flag("more"))
    repo.ok("revise", "Say more")
    assert "were set aside" in repo.ok("try").err
    assert "more" in (place / "src/flags.txt").read_text()
    assert "+mine" in Path(*repo.ok("show", "--json").json["patches"]).read_text()


def test_try_runs_a_script_there_and_the_checkout_outlasts_an_answer_meanwhile(repo):
    deliver(repo, "one")
    repo.script("serve", f"bus-dev -C {repo.root} reject 1 >&2; cat src/one.txt; exit 7")
    wrong = repo.run("try", "nothing")
    assert (wrong.code, worktrees(repo)) == (2, [])
    result = repo.run("try", "serve")
    assert (result.code, result.out) == (7, "hello\n"), result.err
    assert (branches(repo), worktrees(repo), repo.ok("show", "--json").json["state"]) == ([], [], "rejected")
    assert "has no branch that waits" in repo.run("try", "1").err


def test_the_checkout_is_not_taken_for_a_branch_that_the_user_deleted(repo):
    branch = deliver(repo, "one")["branch"]
    repo.ok("try")
    repo.git("branch", "-D", branch)
    assert (kinds(repo)[-1], branches(repo), worktrees(repo)) == ("abandoned", [], [])


@pytest.mark.parametrize("name", ["show", "diff", "try"])
def test_a_projects_own_action_of_that_name_still_runs(repo, name):
    assert "there is no change yet" in repo.run(name).err
    repo.script(name, "echo ours")
    assert repo.ok(name).out == "ours\n"
    result = repo.run(f"@{name}", "1")
    assert (result.code, "is not a change" in result.err) == (2, True)


def test_a_change_that_is_begun_in_a_trial_builds_on_what_is_tried(sandbox):
    repo = ready(sandbox.repo())
    deliver(repo, "one")
    teach(repo, "two")
    repo.at(repo.ok("try").out.strip()).ok("do", "Add two.")
    repo.ok("accept", "1", "2")
    assert on_main(repo) == {"one", "two"}
