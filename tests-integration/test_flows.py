"""The built-in flows other than `task`."""

import json
from pathlib import Path

import pytest

from harness.flows import FAIL, PASS, add_tasks, item, prepare, statuses, think, waiting_at, worktrees
from harness.tasks import add_feature, shown

IDEA = ("flow", "run", "idea", "--var", "idea=Greet people")


@pytest.fixture
def repo(sandbox):
    return prepare(sandbox.repo())


def test_one_sentence_becomes_three_verified_and_committed_tasks(repo, agents):
    think(agents)
    before = repo.git("rev-parse", "HEAD")

    assert "task run --feature F1" in repo.ok(*IDEA, "--auto", "--approve-taste").out
    repo.ok("task", "run", "--feature", "F1", "--auto", "--worktree", "-j", "2")
    repo.ok("flow", "run", "wrapup")

    assert (statuses(repo), statuses(repo, "feature")) == (["done"] * 3, ["verifying"])
    assert shown(repo, "3")["dependencies"] == ["0001"]
    assert {"Build one", "Build two", "Build three", "Plan feature F1: Greetings"} < set(repo.subjects())
    assert repo.git("rev-list", "--merges", "HEAD") == ""
    assert repo.git("merge-base", before, "HEAD") == before
    assert (worktrees(repo), repo.git("branch", "--format=%(refname:short)"), repo.status()) == ([], "main", [])
    assert "**Gotcha:** none." in repo.read(".bus/memory/learnings.md")
    assert "| 0003 |" in repo.read(".bus/memory/metrics.md")
    assert "| 220 | $0.0012 |" in repo.read(".bus/memory/metrics.md")
    assert "wrapup: skipped" in repo.ok("flow", "run", "wrapup").err


def test_without_flags_every_gate_of_idea_asks(repo, agents):
    think(agents)
    result, gates = repo.run(*IDEA), []
    while result.code == 3:
        assert "bus-dev accept 1" in result.err
        gates += waiting_at(repo)
        result = repo.run("flow", "continue", "--answer", "yes")
    assert (result.code, gates) == (0, ["approve-idea", "approve-feature", "approve-design", "approve-tasks"])
    assert agents.steps() == ["discovery", "criteria", "design", "decompose"]


@pytest.mark.parametrize(
    ("flags", "gate"),
    [
        (["--auto"], "approve-idea"),
        (["--approve-taste"], "approve-idea"),
        (["--auto", "--design-approved"], "approve-idea"),
        (["--auto", "--idea-approved"], "approve-design"),
    ],
)
def test_a_taste_gate_is_passed_only_by_its_own_flag_with_auto(repo, agents, flags, gate):
    think(agents)
    assert repo.run(*IDEA, *flags).code == 3
    assert waiting_at(repo) == [gate]


@pytest.mark.parametrize(
    ("signal", "options", "designed"),
    [({}, [], True), ({"needs_design": False}, [], False), ({"needs_design": True}, ["--var", "design=skip"], False)],
)
def test_design_is_skipped_only_when_someone_says_so(repo, agents, signal, options, designed):
    think(agents, **signal)
    repo.ok(*IDEA, "--auto", "--approve-taste", *options)
    assert ("design" in agents.steps()) == designed
    assert "Say hi." in shown(repo, "F1", "feature")["sections"]["Notes"]


def test_a_bad_batch_goes_back_to_the_agent_with_the_errors(repo, agents):
    think(agents)
    agents.on("decompose", say=json.dumps({"tasks": [item("one", dependencies=["nothing"])]}))
    assert repo.run(*IDEA, "--auto", "--approve-taste").code == 1
    assert len(agents.calls("decompose")) == 3
    assert 'depends on "nothing"' in agents.calls("decompose")[1].prompt
    assert statuses(repo) == []


def test_a_refused_idea_is_cancelled_and_its_summary_is_kept(repo, agents):
    think(agents)
    repo.run(*IDEA)
    result = repo.run("flow", "continue", "--answer", "no", "--json")
    assert (result.code, result.json["flows"][0]["state"]) == (1, "cancelled")
    assert result.json["flows"][0]["vars"]["summary"] == "Say hi."
    assert repo.status() == []
    assert repo.run("flow", "continue", "1").code == 2


def test_feature_dev_pauses_with_its_inner_flow_and_ends_released(repo, agents):
    think(agents)
    feature = add_feature(repo)
    repo.commit()
    assert repo.run("flow", "run", "feature-dev", "--var", f"feature={feature}", "--auto").code == 3
    assert waiting_at(repo) == ["approve-design"]

    repo.ok("flow", "continue", "--answer", "yes")

    assert (statuses(repo), statuses(repo, "feature"), repo.status()) == (["done"] * 3, ["done"], [])
    assert (len(agents.calls("design")), len(agents.calls("assess"))) == (1, 3)
    assert len(repo.ok("runs", "--json").json) == 1


def test_feature_dev_stops_at_a_failed_review(repo, agents):
    think(agents)
    agents.on("decompose", say=json.dumps({"tasks": [item("one")]}))
    agents.on("assess", say=FAIL)
    add_feature(repo)
    repo.commit()
    assert repo.run("flow", "run", "feature-dev", "--var", "feature=F1", "--auto", "--approve-taste").code == 1
    assert (statuses(repo), statuses(repo, "feature"), repo.status()) == (["done", "todo"], ["active"], [])

    agents.on("implement", write={"src/fixed.py": ""})
    agents.on("assess", say=PASS)
    repo.ok("flow", "run", "feature-dev", "--var", "feature=F1", "--auto")
    assert (statuses(repo, "feature"), len(agents.calls("design")), len(agents.calls("decompose"))) == (["done"], 1, 1)


def test_basic_commits_only_its_own_files(repo, agents):
    repo.write({"notes.txt": "a secret\n"})
    agents.on("implement", write={"src/hi.py": "greeting = 1\n"})
    repo.ok("flow", "run", "basic", "--vars", '{"goal": "Greet"}')
    assert (repo.subjects()[0], repo.status()) == ("Add a greeting", ["?? notes.txt"])
    assert "greeting = 1" in agents.calls("commit")[0].prompt
    assert "secret" not in agents.calls("commit")[0].prompt


def test_the_built_in_flows_are_valid(repo):
    names = [flow["name"] for flow in repo.ok("flow", "validate", "--json").json]
    assert names == ["basic", "do", "feature-dev", "idea", "planning", "task", "wrapup"]


def test_wrapup_asks_before_it_deletes_a_merged_branch(repo, agents):
    think(agents)
    add_tasks(repo, "one")
    repo.ok("task", "run", "1", "--auto")
    repo.git("branch", "bus-dev/run-1")
    repo.git("branch", "mine")

    assert repo.run("flow", "run", "wrapup", "--auto", "--approve-taste").code == 3
    assert "bus-dev/run-1" in repo.git("branch")
    repo.ok("flow", "continue", "--answer", "yes")

    assert repo.git("branch", "--format=%(refname:short)").split() == ["main", "mine"]


def test_the_docs_name_each_built_in_flow_and_each_can_be_drawn(repo):
    page = (Path(__file__).parents[1] / "docs/flows.md").read_text()
    for flow in repo.ok("flow", "list", "--json").json:
        assert f"- `{flow['name']}`" in page
        assert repo.ok("flow", "show", flow["name"], "--format", "mermaid").out.startswith("flowchart TD\n  s_")


def test_a_design_signal_that_is_neither_true_nor_false_is_asked_for_again(repo, agents):
    think(agents, needs_design="probably")
    assert "must be true or false" in repo.run(*IDEA, "--auto", "--approve-taste").err
    assert agents.steps() == ["discovery"] * 3


def test_a_proof_that_names_no_script_goes_back_to_the_agent(repo, agents):
    think(agents)
    agents.on("decompose", say=json.dumps({"tasks": [item("one", acceptance_criteria=["So. verify: `pytest -k a`"])]}))
    assert repo.run(*IDEA, "--auto", "--approve-taste").code == 1
    assert "the script actions are test" in agents.calls("decompose")[1].prompt


def test_wrapup_keeps_every_branch_of_a_run_that_has_unmerged_work(repo):
    add_tasks(repo, "one")
    repo.agents.on("review", exit=1)
    assert repo.run("task", "run", "1", "--auto", "--worktree", "-j", "2").code == 1
    assert repo.ok("lifecycle", "branches").out == ""


def test_planning_with_no_script_action_warns_that_the_tasks_cannot_run(sandbox, agents):
    think(agents)
    assert "`bus-dev adopt` writes one" in sandbox.repo().ok(*IDEA, "--auto", "--approve-taste").err


def test_the_last_gate_of_idea_and_show_have_each_tasks_criteria(repo, agents):
    think(agents)
    repo.run(*IDEA)
    for _ in range(3):
        asked = repo.run("accept").err
    assert waiting_at(repo) == ["approve-tasks"]
    for text in (asked, repo.ok("show").out):
        assert (text.count("Acceptance criteria:"), "verify: `test two`" in text) == (3, True)
