"""What a person reads while a flow runs."""

import pytest

from harness.flows import add_tasks, prepare, teach, think


@pytest.fixture
def repo(repo):
    repo.script("lint", "echo 12 files are fine")
    add_tasks(prepare(repo), "one")
    return repo


@pytest.mark.parametrize("verbose", [False, True])
def test_states_triggers_and_the_output_of_a_passing_check_are_details(repo, verbose):
    result = repo.ok(*["-v"] * verbose, "task", "run", "1", "--auto")
    text = result.out + result.err
    assert [word in text for word in ("precheck", "trigger 2", "passed by flag", "12 files")] == [verbose] * 4
    assert "check lint: passed" in text
    assert "review: passed\nFindings:\n- Nothing is blocking." in text
    assert '"result"' not in text


def test_a_failing_check_shows_its_output_to_the_person_and_the_agent(repo, agents):
    teach(agents, "one", write={"src/one.py": "", "BROKEN": ""})
    result = repo.run("task", "run", "1", "--auto")
    assert "BROKEN is here" in result.out
    assert "BROKEN is here" in agents.calls("fix")[0].prompt
    assert "run 1 failed" in result.err


def test_the_answers_of_an_idea_are_prose(repo, agents):
    think(agents)
    result = repo.ok("flow", "run", "idea", "--var", "idea=Greet", "--auto", "--approve-taste")
    assert "{" not in result.out + result.err
    assert result.out.count("- Build one") == 1
    assert "Goal: Greet.\nScope: In: all.\nCriteria:\n- It greets.\n" in result.out


@pytest.mark.parametrize("answer", ["no", "cancel"])
def test_a_run_is_waiting_and_then_cancelled(repo, answer):
    waiting = repo.run("task", "run", "1").err
    assert ("bus-dev: waiting: task 0001: Task 0001 passed" in waiting, "run 1 waiting" in waiting) == (True, True)
    assert "run 1 cancelled" in repo.run("flow", "continue", "--answer", answer).err
    assert repo.ok("runs", "show", "--json").json["status"] == "failed"


def test_a_run_that_met_a_quota_has_stopped(repo, agents):
    teach(agents, "one", replay="429-quota")
    assert "run 1 stopped" in repo.run("task", "run", "1", "--auto").err
