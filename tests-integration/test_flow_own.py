"""Users' own flows: their gates, their answers, and flows inside flows."""

import os
import pty

import pytest

from harness.flows import define, prepare, waiting_at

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


@pytest.fixture
def repo(sandbox):
    return prepare(sandbox.repo())


@pytest.mark.parametrize("spoil", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip()])
def test_a_users_flow_runs_pauses_and_commits(repo, agents, spoil):
    repo.commit({".bus/dev/flows/mine.yml": spoil(OWN)})
    agents.on("implement", write={"BROKEN": "", "src/hi.py": ""})
    agents.on("fix", shell="rm BROKEN")

    paused = repo.run("flow", "run", "mine", "--var", "goal=a $(b) {{c}}", "--auto")

    assert paused.code == 3
    assert "Commit a $(b) {{c}}?" in paused.err
    assert "bus-dev accept 1" in repo.ok("status").out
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


def test_going_on_after_an_inner_flow_failed_repeats_none_of_its_states(repo, agents):
    define(repo, "inner", "a: {agent: fix, ok: b}", "b: {run: test, ok: done}")
    define(repo, "outer", "a: {run: context, ok: b}", 'b: {run: "@flow run inner", ok: done}')
    repo.write({"BROKEN": ""})
    assert repo.run("flow", "run", "outer").code == 1
    assert repo.run("flow", "continue", "1").code == 1
    (repo / "BROKEN").unlink()
    repo.ok("flow", "continue", "1")
    assert agents.steps() == ["fix"]


@pytest.mark.parametrize("answer", ["no", "cancel"])
def test_a_cancelled_inner_flow_cancels_the_outer(repo, agents, answer):
    define(repo, "inner", "a: {gate: taste, ok: done, fail: cancelled}")
    define(repo, "outer", 'a: {run: "@flow run inner", ok: done, fail: b}', "b: {agent: fix, ok: done}")
    repo.run("flow", "run", "outer")
    result = repo.run("flow", "continue", "--answer", answer, "--json")
    assert (result.code, [flow["state"] for flow in result.json["flows"]]) == (1, ["cancelled"] * 2)
    assert (agents.steps(), repo.run("flow", "continue", "1").code) == ([], 2)


@pytest.mark.parametrize("value", ["0010", "3.10", "1234e56", "1_000", "0x1F", "2026-01-02"])
def test_a_number_or_a_date_stays_as_it_was_typed(repo, value):
    gate = f"a: {{gate: irreversible, when: {{v: {value}}}, ask: 'Ship {{{{w}}}}?', visits: 1, ok: done}}"
    define(repo, "x", gate, variables=f"{{v: null, w: {value}}}\nversion: 1\nchoices: {{v: [{value}]}}")
    result = repo.run("flow", "run", "x", "--var", f"v={value}")
    assert result.code == 3
    assert f"Ship {value}?" in result.err


@pytest.mark.parametrize("default", ["false", "null"])
def test_a_switch_takes_only_true_or_false(repo, default):
    define(repo, "x", "a: {gate: irreversible, when: {go: true}, ok: done}", variables=f"{{go: {default}}}")
    result = repo.run("flow", "run", "x", "--var", "go=yes")
    assert result.code == 2
    assert "use one of true, false" in result.err
    assert [repo.run("flow", "run", "x", "--var", f"go={value}").code for value in ("FALSE", "True")] == [0, 3]


@pytest.mark.parametrize(
    ("variables", "when", "complaint"),
    [
        ("{v: yes}", "true", 'vars: "yes" is not a value for "v", which takes true or false'),
        ("{v: false}", "on", 'state a: "on" is not a value'),
        ("{v: auto}\nchoices: {v: [auto, skip]}", "atuo", "which takes auto or skip"),
    ],
)
def test_a_condition_that_could_not_be_met_is_refused(repo, variables, when, complaint):
    define(repo, "x", f"a: {{gate: irreversible, when: {{v: {when}}}, ok: done}}", variables=variables)
    result = repo.run("flow", "validate", "x")
    assert result.code == 2
    assert complaint in result.err


def test_an_answer_must_be_one_of_the_choices(repo, agents):
    repo.write({".bus/dev/ask.txt": "How large?"})
    states = "a: {agent: ask, may_change: [], save: size, ok: done}"
    define(repo, "x", states, variables="{size: small}\nchoices: {size: [small, large]}")
    agents.on("ask", say="huge")
    assert repo.run("flow", "run", "x").code == 1
    assert "must be small or large" in agents.calls("ask")[1].prompt


@pytest.mark.parametrize(("file", "name"), [("basic.yaml", "basic"), ("Basic.yml", "basic"), ("mine.YML", "mine")])
def test_a_misnamed_file_is_not_passed_over(repo, agents, file, name):
    repo.commit({f".bus/dev/flows/{file}": OWN})
    result = repo.run("flow", "run", name, "--var", "goal=x")
    assert (result.code, agents.steps()) == (2, [])
    assert f"rename it to {name}.yml" in result.err


def test_inner_flows_past_the_limit_are_refused_before_any_runs(repo):
    repo.script("hello", "echo hello")
    for level in range(9):
        define(repo, f"f{level}", f'a: {{run: "@flow run f{level + 1}", ok: done}}')
    define(repo, "f9", "a: {run: hello, ok: done}")
    assert repo.ok("flow", "run", "f1").out == "hello\n"
    assert "limit of 8" in repo.run("flow", "validate", "f0").err
