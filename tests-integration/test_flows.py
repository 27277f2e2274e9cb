"""Users' own flows, gates, and the built-in flows other than `task`."""

import json
import os
import pty
from pathlib import Path

import pytest

from harness.flows import FAIL, add_tasks, item, prepare, statuses, teach, worktrees
from harness.tasks import add_feature, shown

OWN = """\
description: Implement, then fix until the checks pass
vars: {goal: null}          # null: required
start: implement
states:
  implement: {agent: implement, tier: standard, require_change: true, ok: test}
  test:      {run: "@check", ok: approve, fail: fix}
  fix:       {agent: fix, visits: 2, ok: test}
  approve:   {gate: taste, ask: "Commit {{goal}}?", ok: commit}
  commit:    {run: snapshot, ok: done}
"""
IDEA = ("flow", "run", "idea", "--var", "idea=Greet people")


@pytest.fixture
def repo(sandbox):
    return prepare(sandbox.repo())


def define(repo, name, *states, variables="{}"):
    start = states[0].partition(":")[0]
    text = f"vars: {variables}\nstart: {start}\nstates:\n" + "".join(f"  {state}\n" for state in states)
    repo.commit({f".bus/dev/flows/{name}.yml": text})


def think(agents, **discovery):
    agents.on("discovery", say="Here it is:\n" + json.dumps({"title": "Greetings", "summary": "Say hi.", **discovery}))
    agents.on("criteria", say=json.dumps({"goal": "Greet.", "scope": "In: all.", "criteria": ["It greets."]}))
    agents.on("design", say="One module a greeting.")
    batch = {"tasks": [item("one"), item("two"), item("three", dependencies=["one"])]}
    agents.on("decompose", say=f"```json\n{json.dumps(batch, indent=1)}\n```")
    agents.on("learnings", say="## Today — Task 0001\n\n- **Gotcha:** none.")
    for name in ("one", "two", "three"):
        teach(agents, name)


def waiting_at(repo):
    return [flow["state"] for flow in repo.ok("flow", "status", "--json").json[0]["flows"] if flow["waiting_for"]]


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
    assert "| 330 | $0.0018 |" in repo.read(".bus/memory/metrics.md")
    assert "wrapup: skipped" in repo.ok("flow", "run", "wrapup").err


def test_without_flags_every_gate_of_idea_asks(repo, agents):
    think(agents)
    result, gates = repo.run(*IDEA), []
    while result.code == 3:
        assert "bus-dev flow continue 1 --answer yes" in result.err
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


def test_basic_commits_only_its_own_files(repo, agents):
    repo.write({"notes.txt": "a secret\n"})
    agents.on("implement", write={"src/hi.py": "greeting = 1\n"})
    repo.ok("flow", "run", "basic", "--vars", '{"goal": "Greet"}')
    assert (repo.subjects()[0], repo.status()) == ("Add a greeting", ["?? notes.txt"])
    assert "greeting = 1" in agents.calls("commit")[0].prompt
    assert "secret" not in agents.calls("commit")[0].prompt


@pytest.mark.parametrize("spoil", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip()])
def test_a_users_flow_runs_pauses_and_commits(repo, agents, spoil):
    repo.commit({".bus/dev/flows/mine.yml": spoil(OWN)})
    agents.on("implement", write={"BROKEN": "", "src/hi.py": ""})
    agents.on("fix", shell="rm BROKEN")

    paused = repo.run("flow", "run", "mine", "--var", "goal=a $(b) {{c}}", "--auto")

    assert paused.code == 3
    assert "Commit a $(b) {{c}}?" in paused.err
    assert "bus-dev flow continue 1" in repo.ok("status").out
    (mirror,) = (repo / ".bus/memory/sessions").glob("*.md")
    assert 'phase: "approve"' in mirror.read_text()
    repo.ok("flow", "continue", "--answer", "YES")
    assert (repo.subjects()[0], repo.status()) == ("Add a greeting", [])
    assert 'last_gate: "approve-ok"' in mirror.read_text()


def test_a_users_flow_overrides_the_built_in_of_its_name(repo):
    repo.script("hello", "echo hello")
    define(repo, "basic", "a: {run: hello, ok: done}")
    assert repo.ok("flow", "run", "basic").out == "hello\n"
    assert ".bus/dev/flows/basic.yml" in repo.ok("flow", "list").out


def test_no_flag_passes_an_irreversible_gate(repo):
    define(repo, "x", "approve-idea: {gate: irreversible, ok: done}")
    assert repo.run("flow", "run", "x", "--auto", "--approve-taste", "--idea-approved", "--design-approved").code == 3
    assert repo.run("flow", "continue").code == 3
    assert repo.run("flow", "continue", "--answer", "cancel").code == 1


def test_a_gate_asks_on_a_terminal_also_from_an_inner_flow(repo):
    define(repo, "inner", "a: {gate: irreversible, ask: 'Really?', ok: done}")
    define(repo, "outer", 'a: {run: "@flow run inner", ok: done}')
    ours, theirs = pty.openpty()
    process = repo.spawn("flow", "run", "outer", stdin=theirs, stderr=theirs)
    os.write(ours, b"y\n")
    assert process.wait() == 0
    assert b"Really? [yes/no/cancel]" in os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)


def test_an_agent_that_we_started_cannot_answer_a_gate(repo, agents):
    define(repo, "x", "a: {gate: taste, ok: done}")
    repo.run("flow", "run", "x")
    attempts = ["flow continue 1 --answer yes", "flow run x --auto --approve-taste"]
    agents.on("work", shell="; ".join(f"bus-dev {line} 2>>said || true" for line in attempts))
    repo.ok("work")
    assert repo.read("said").count("an agent that bus-dev started may not") == 2
    assert waiting_at(repo) == ["a"]


def test_an_answer_needs_the_run_when_several_wait(repo):
    define(repo, "x", "a: {gate: taste, ok: done}")
    repo.run("flow", "run", "x")
    repo.run("flow", "run", "x")
    assert "more than one run is waiting" in repo.run("flow", "continue", "--answer", "yes").err
    repo.ok("flow", "continue", "1", "--answer", "yes")


def test_an_answer_is_saved_and_a_failure_is_handed_on(repo, agents):
    repo.write({".bus/dev/ask.txt": "Name a colour for {{thing}} in {{MODULE_NAME}}."})
    repo.script("boom", "echo it broke; exit 7")
    repo.script("mend", 'cp "$BUS_DEV_FAILURE_LOG" seen.log')
    define(
        repo,
        "x",
        "a: {agent: ask, may_change: [], save: [colour, {file: out/colour.txt}], ok: b}",
        "b: {run: boom, when: {colour: blue}, ok: failed, fail: c}",
        "c: {run: mend, ok: done}",
        variables="{thing: the sky}",
    )
    agents.on("ask", say="Blue")
    repo.ok("flow", "run", "x")
    assert agents.calls("ask")[0].prompt.startswith("Name a colour for the sky in app.")
    assert repo.read("out/colour.txt") == "Blue\n"
    assert "it broke" in repo.read("seen.log")


@pytest.mark.parametrize("path", ["../out.txt", ".git/hooks/pre-commit", ".bus/dev/test.sh"])
def test_an_answer_is_not_saved_outside_the_modules_own_files(repo, path):
    define(repo, "x", f"a: {{run: context, save: {{file: {path}}}, ok: done}}")
    result = repo.run("flow", "run", "x")
    assert result.code == 1
    assert "may not save to" in result.err


@pytest.mark.parametrize(
    ("state", "complaint"),
    [
        ("{run: tset, ok: done}", 'did you mean "test"'),
        ('{run: "@task vrify 1", ok: done}', 'did you mean "verify"'),
        ("{agent: implment, ok: done}", 'did you mean "implement"'),
        ("{agent: fix, tier: best, ok: done}", "not one of the tiers"),
        ('{run: "test {{nope}}", ok: done}', 'unknown variable "nope"'),
        ('{run: "@flow run x", ok: done}', "x -> x"),
        ('{run: "@flow run y", ok: done}', 'no flow "y"'),
        ("{run: @check, ok: done}", "x.yml:5 is not valid YAML"),
        ("&a {run: test, ok: done}\n  c: *a", "alias"),
    ],
)
def test_a_broken_flow_is_refused_before_anything_runs(repo, agents, state, complaint):
    define(repo, "x", "a: {agent: implement, ok: b}", f"b: {state}")
    for command in ("validate", "run"):
        result = repo.run("flow", command, "x")
        assert result.code == 2
        assert complaint in result.err
    assert agents.steps() == []


def test_the_built_in_flows_are_valid(repo):
    names = [flow["name"] for flow in repo.ok("flow", "validate", "--json").json]
    assert names == ["basic", "feature-dev", "idea", "planning", "task", "wrapup"]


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


def test_the_docs_show_each_built_in_flow_as_it_is(repo):
    page = (Path(__file__).parents[1] / "docs/flows.md").read_text()
    for flow in repo.ok("flow", "list", "--json").json:
        assert f"```mermaid\n{repo.ok('flow', 'show', flow['name'], '--format', 'mermaid').out}```" in page
