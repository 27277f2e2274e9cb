"""Work that is not specified yet."""

import json

import pytest

from harness.flows import prepare, statuses, teach, think, waiting_at
from harness.tasks import shown


@pytest.mark.parametrize("small", [True, False])
def test_the_idea_flow_says_when_do_is_enough(repo, agents, small):
    think(prepare(repo).agents, small=small)
    result = repo.run("flow", "run", "idea", "--var", "idea=--say $hi")
    assert (result.code, waiting_at(repo), agents.steps()) == (3, ["approve-idea"], ["discovery"])
    assert ("`bus-dev do -- '--say $hi'`" in result.err, "Build this?" in result.err) == (small, not small)


DRAFT = {"background": "Its own.", "criteria": "- [ ] It exists. verify: `test one`", "design": "-D", "plan": "Do."}


@pytest.fixture
def titled(repo):
    prepare(repo).ok("task", "create", "Build one", "--from-file", "-", stdin="My reason.")
    repo.commit()
    teach(repo.agents, "one")
    repo.agents.on("draft", say=json.dumps(DRAFT))
    return repo


@pytest.mark.parametrize("flags", [[], ["--worktree"]])
def test_a_task_gets_the_sections_that_it_lacks_and_is_built(titled, agents, flags):
    titled.ok("task", "run", "1", "--auto", *flags)
    task = shown(titled, "1")
    assert (task["status"], task["sections"]["Background"], task["sections"]["Design"]) == ("done", "My reason.", "-D")
    assert (agents.steps(), titled.status()) == (["draft", "implement", "review"], [])


def test_the_draft_is_shown_and_after_no_nothing_is_written(titled):
    asked = titled.run("task", "run", "1")
    assert (asked.code, "verify: `test one`" in asked.err, "Its own." in asked.err) == (3, True, False)
    assert titled.run("flow", "continue", "--answer", "no").code == 1
    assert (statuses(titled), titled.status()) == (["backlog"], [])


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ({"criteria": "- [ ] It exists."}, "ends in verify"),
        ({"criteria": "- [ ] It exists. verify: `pytest -k x`"}, "does not begin with a script action"),
        ({"plan": ""}, "has no Plan"),
    ],
)
def test_a_draft_that_could_never_pass_goes_back_to_its_agent(titled, agents, fault, told):
    agents.on("draft", {"say": json.dumps(DRAFT | fault)}, {"say": json.dumps(DRAFT)})
    assert titled.run("task", "run", "1").code == 3
    assert told in agents.calls("draft")[1].prompt


def test_with_no_script_action_no_draft_is_paid_for(repo, agents):
    repo.ok("task", "create", "Build one")
    result = repo.run("task", "run", "1", "--auto")
    assert (result.code, "bus-dev adopt" in result.err, agents.steps()) == (1, True, [])
