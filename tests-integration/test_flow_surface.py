"""Who does a flow's work: the calling agent, or a subprocess."""

import pytest

from harness.flows import PASS, add_tasks, prepare, statuses

CLAUDE = {"CLAUDECODE": "1"}
EXECUTORS = """\
executors:
  - {name: small, agent: gemini, tier: cheap}
  - {name: big, agent: claude, model: opus, tier: capable-2}
  - {name: middle, agent: codex, tier: standard}
"""


@pytest.fixture
def repo(sandbox):
    sandbox.agents.install("claude", "codex", "gemini")
    repo = prepare(sandbox.repo())
    add_tasks(repo, "one")
    return repo


def runtimes(agents):
    return [call.runtime for call in agents.calls()]


@pytest.mark.parametrize("flags", [(), ("--agent", "inline"), ("--agent", "claude")])
def test_the_calling_agent_does_the_work(repo, agents, flags):
    first = repo.run("task", "run", "1", "--auto", *flags, env=CLAUDE)
    assert first.code == 3
    assert first.out.count("# bus-dev: implement") == 1
    assert "bus-dev flow continue 1" in first.out

    repo.write({"src/one.py": "pass\n"})
    second = repo.run("flow", "continue", env=CLAUDE)
    assert second.code == 3
    assert "# bus-dev: review" in second.out
    assert "# bus-dev: review" in repo.run("flow", "continue", env=CLAUDE).out
    assert repo.run("flow", "continue", "--from-file", "-", stdin="fine", env=CLAUDE).code == 1
    repo.ok("flow", "continue", "--from-file", "-", stdin=PASS, env=CLAUDE)

    assert (statuses(repo), repo.status(), agents.steps()) == (["done"], [], [])


def test_an_inline_violation_is_reported_and_nothing_is_put_back(repo):
    check = repo.read(".bus/dev/test.sh")
    repo.run("task", "run", "1", "--auto", env=CLAUDE)
    repo.write({"src/one.py": "pass\n", ".bus/dev/test.sh": "exit 0\n"})

    result = repo.run("flow", "continue", env=CLAUDE)

    assert result.code == 1
    assert ".bus/dev/test.sh" in result.err
    assert repo.read(".bus/dev/test.sh") == "exit 0\n"
    assert repo.run("flow", "continue", env=CLAUDE).code == 1
    repo.write({".bus/dev/test.sh": check})
    assert "# bus-dev: review" in repo.run("flow", "continue", env=CLAUDE).out


def test_a_relayed_answer_is_recorded_as_that(repo):
    repo.run("task", "run", "1")
    result = repo.ok("flow", "continue", "--answer", "yes", "--json", env=CLAUDE)
    assert any("claude, relaying a person's decision" in line for line in result.json["flows"][0]["log"])


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (("--agent", "codex"), "trigger 1"),
        (("--model", "opus"), "trigger 1"),
        (("--record",), "trigger 3"),
        (("--agent", "inline", "--worktree"), "trigger 4"),
        (("--agent", "auto"), "operator override"),
    ],
)
def test_a_subprocess_names_its_reason(repo, flags, reason):
    result = repo.ok("-v", "task", "run", "1", "--auto", *flags, env=CLAUDE)
    assert f"implement runs as a subprocess ({reason}" in result.err


def test_auto_takes_the_lowest_executor_of_each_states_tier(repo, agents):
    repo.commit({".bus/dev.yml": EXECUTORS})
    repo.ok("task", "run", "1", "--auto", "--agent", "auto")
    assert runtimes(agents) == ["codex", "claude"]


@pytest.mark.parametrize(
    ("flags", "used"),
    [
        (("--agent", "gemini", "--vars", '{"implementAgent": "codex"}'), ["codex", "gemini"]),
        (("--var", "reviewAgent=codex"), ["claude", "codex"]),
        (("--var", "agent=codex"), ["codex", "codex"]),
    ],
)
def test_a_variable_overrides_the_executor(repo, agents, flags, used):
    repo.ok("task", "run", "1", "--auto", *flags)
    assert runtimes(agents) == used


@pytest.mark.parametrize(
    ("flags", "env", "used"),
    [
        ((), {}, "gemini"),
        ((), {"BUS_DEV_AGENT": "codex"}, "codex"),
        (("--agent", "claude"), {"BUS_AGENT": "codex"}, "claude"),
    ],
)
def test_the_flag_then_the_settings_then_the_flows_own_variable(repo, agents, flags, env, used):
    repo.commit({".bus/dev/flows/x.yml": "vars: {agent: gemini}\nstart: a\nstates: {a: {agent: fix, ok: done}}\n"})
    repo.ok("flow", "run", "x", *flags, env=env)
    assert runtimes(agents) == [used]


def test_an_agent_that_we_started_starts_no_other(repo, agents):
    agents.on("work", shell="bus-dev task run 1 --auto --record --agent codex > said || echo $? >> said")
    repo.ok("work")
    assert agents.steps() == ["work"]
    assert repo.read("said").endswith("3\n")


def test_a_calling_agent_that_has_done_nothing_is_given_the_prompt_again(repo):
    repo.run("task", "run", "1", "--auto", env=CLAUDE)
    again = repo.run("flow", "continue", env=CLAUDE)
    assert again.code == 3
    assert "# bus-dev: implement" in again.out


def test_a_subprocess_takes_over_what_the_calling_agent_did_not_do(repo, agents):
    repo.run("task", "run", "1", "--auto", env=CLAUDE)
    repo.ok("flow", "continue", "--agent", "codex", env=CLAUDE)
    assert [(call.step, call.runtime) for call in agents.calls()] == [
        (step, "codex") for step in ("implement", "review")
    ]


def test_the_agent_set_for_a_prompt_takes_it_from_the_caller(repo, agents):
    repo.ok("set", "agent-for", "review", "codex")
    assert repo.run("task", "run", "1", "--auto", env=CLAUDE).code == 3
    repo.write({"src/one.py": ""})
    repo.ok("flow", "continue", env=CLAUDE)
    assert runtimes(agents) == ["codex"]
