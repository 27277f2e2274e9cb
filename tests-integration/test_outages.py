"""Overloads, crashes and budgets: none is taken for a fault of the work."""

import json
from datetime import timedelta

import pytest

from harness.clock import START, FakeClock
from harness.driving import add_active_feature, tick
from harness.flows import add_tasks, prepare, statuses

OVERLOADED = {"stdout": json.dumps({"type": "result", "is_error": True, "api_error_status": 529}), "exit": 1}
CRASH = {"stdout": "", "exit": 139}


@pytest.fixture
def clock():
    return FakeClock()


def spending(tokens, usd=None, **move):
    usage = {"input_tokens": tokens, "output_tokens": 0}
    return {"stdout": json.dumps({"type": "result", "usage": usage, "total_cost_usd": usd}), **move}


def install_spender(sandbox, before=""):
    """A `claude` that would use ninety times 100,000 tokens, and knows no cap."""
    message = '{"id": "%s", "content": [{"type": "text", "text": "On."}], "usage": {"input_tokens": 100000}}'
    (sandbox.bin / "claude").write_text(f"""#!/bin/sh
{before}
echo '{{"type": "system", "subtype": "init", "session_id": "s1"}}'
for n in $(seq 90); do printf '{{"type": "assistant", "message": {message}}}\\n' $n; sleep 0.5; done
""")


def with_budget(repo, **budget):
    executors = [{"agent": "claude", "prices": {"input": 20, "output": 100}}]
    repo.commit({".bus/dev.yml": json.dumps({"executors": executors, "budget": budget})})


def test_an_overload_is_retried_with_growing_waits(repo, agents, clock):
    agents.on("work", OVERLOADED, OVERLOADED, {})
    result = repo.ok("work", clock=clock, env={"BUS_DEV_BACKOFF": ""})
    assert "trying again in 2s" in result.err and "trying again in 8s" in result.err
    assert (clock.time - START, len(agents.calls())) == (timedelta(seconds=10), 3)


@pytest.mark.parametrize(("waits", "code", "calls"), [("1m, 5M", 1, 3), ("None", 1, 1), ("soon", 2, 0)])
def test_the_waits_can_be_set(repo, agents, clock, waits, code, calls):
    agents.on("work", OVERLOADED)
    assert (repo.run("work", clock=clock, env={"BUS_DEV_BACKOFF": waits}).code, len(agents.calls())) == (code, calls)


def test_one_crash_does_not_end_a_loop_but_two_end_a_step(repo, agents, clock):
    agents.on("work", CRASH | {"write": {"half.py": "x\n"}}, {}, CRASH)
    repo.ok("loop", "work", clock=clock)
    assert "half.py" in agents.calls()[1].prompt
    assert (repo.run("work", clock=clock).code, len(agents.calls())) == (1, 4)


def test_a_lasting_overload_leaves_a_flow_where_it_is(repo, agents, clock):
    add_tasks(prepare(repo), "one")
    agents.on("implement", *[OVERLOADED] * 4, {"write": {"src/one.py": "pass\n"}})

    assert repo.run("task", "run", "1", "--auto", clock=clock).code == 1

    (run,) = repo.ok("flow", "status", "--json").json
    assert "overloaded" in run["outage"] and run["flows"][0]["state"] == "implement"
    repo.ok("flow", "continue", "1")
    assert statuses(repo) == ["done"]


def test_the_driver_counts_an_overload_against_no_task(repo, agents):
    add_active_feature(prepare(repo), "Base", "one")
    agents.on("implement", *[OVERLOADED] * 4, {"write": {"src/one.py": "pass\n"}})
    tick(repo)
    assert "cooldown" in tick(repo)["reason"]
    repo.ok("work")  # An executor's success ends its cooldown.
    tick(repo)
    assert statuses(repo) == ["done"]
    assert len({call.cwd for call in agents.calls("implement")}) == 1, "a failed attempt would lose its worktree"


def test_a_step_is_stopped_near_the_days_budget_and_goes_on_tomorrow(sandbox, repo, agents, clock):
    with_budget(repo, usd_per_day=5)
    install_spender(sandbox)

    result = repo.run("work", clock=clock)

    assert result.code == 1 and "work was stopped: the budget is spent" in result.err
    assert 6 <= repo.ok("runs", "show", "--json").json["cost_usd"] <= 10
    agents.install("claude")
    assert (repo.run("work", clock=clock).code, agents.calls()) == (1, [])
    clock.time += timedelta(days=1)
    repo.ok("work", clock=clock)
    repo.ok("work", clock=clock)
    assert ["--resume" in call.argv for call in agents.calls()] == [True, False]


def test_claude_is_told_its_share_of_the_day_or_what_is_left_of_the_run(repo, agents):
    repo.commit({".bus/dev.yml": "budget: {usd_per_day: 20, usd_per_run: 8}\n"})
    agents.on("*", **spending(10, 7))
    repo.ok("work")
    repo.ok("work", "e2e")
    caps = [float(call.argv[call.argv.index("--max-budget-usd") + 1]) for call in agents.calls()]
    assert caps == [6.6666, 4.3333, 1]


def test_claude_is_given_no_cap_for_an_infinite_limit(repo, agents):
    repo.commit({".bus/dev.yml": "budget: {usd_per_day: .inf}\n"})
    repo.ok("work")
    assert "--max-budget-usd" not in agents.calls()[0].argv


def test_a_runs_limit_stops_a_flow_which_a_person_can_let_go_on(repo, agents):
    add_tasks(prepare(repo, {".bus/dev.yml": "budget: {tokens_per_run: 1000}\n"}), "one")
    agents.on("implement", **spending(1000, write={"src/one.py": "pass\n"}))

    result = repo.run("task", "run", "1", "--auto")

    assert (result.code, agents.steps()) == (1, ["implement"]) and "tokens_per_run is 1,000" in result.err
    repo.ok("flow", "continue", "1")
    assert statuses(repo) == ["done"]


@pytest.fixture
def superproject(repo):
    repo.add_submodule("a", {"Makefile": ""})
    repo.add_submodule("b", {"Makefile": ""})
    repo.commit({"c/.bus/dev/x.txt": "x\n", ".bus/dev.yml": "budget: {usd_per_day: 5}\n"})
    return repo


def test_a_superprojects_budget_holds_for_its_modules_together(superproject, agents):
    agents.on("work", **spending(10, 3))
    result = superproject.run("each", "work")
    assert (result.code, len(agents.calls())) == (1, 2) and "$6.0000 today" in result.err
    assert [superproject.at(name).run("work").code for name in ("a", ".")] == [1, 1]
    assert len(agents.calls()) == 2


def test_agents_that_work_side_by_side_share_what_is_left(sandbox, superproject):
    superproject.commit({".bus/dev.yml": "budget: {tokens_per_day: 1000000}\n"})
    install_spender(
        sandbox, 'touch "$TMPDIR/$$.up"; until [ $(echo "$TMPDIR"/*.up | wc -w) -ge 2 ]; do sleep 0.1; done'
    )
    assert superproject.run("each", "-j", "2", "--only", "a,b", "work").code == 1
    assert 1_000_000 <= sum(superproject.at(name).tokens() for name in "ab") <= 1_500_000


@pytest.mark.parametrize(
    ("executor", "words"),
    [
        ("{agent: acp}", "executors[1].script must be"),
        ("{agent: codex, script: x}", "executors[1].script must be"),
        ("{agent: codex, prices: {input: 1}}", "executors[1].prices must be"),
        ("{agent: codex, prices: {input: one, output: 2}}", "executors[1].prices.input must be a number"),
    ],
)
def test_a_wrong_executor_is_refused(repo, agents, executor, words):
    repo.commit({".bus/dev.yml": f"executors: [{executor}]\n"})
    result = repo.run("work")
    assert (result.code, agents.calls()) == (2, []) and words in result.err
