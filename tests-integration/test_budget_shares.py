"""Agents that work at the same time share a budget, and none is failed for what another merely holds."""

import json

import pytest

from harness import until
from harness.changes import branches, feature, ready
from harness.flows import add_tasks, prepare

SESSION = {"type": "system", "subtype": "init", "session_id": "s1"}


def caps(agents, step=None):
    return [float(call.argv[call.argv.index("--max-budget-usd") + 1]) for call in agents.calls(step)]


def stream(*messages):
    return "".join(json.dumps(message) + "\n" for message in messages)


def said(number, tokens):
    content = [{"type": "text", "text": "On."}]
    return {"type": "assistant", "message": {"id": str(number), "content": content, "usage": {"input_tokens": tokens}}}


def out_of_money(total):
    result = {"type": "result", "subtype": "error_max_budget_usd", "total_cost_usd": total}
    return {"stdout": stream(SESSION, said(1, 10), result), "exit": 1}


def until_released(sandbox):
    return f"until test -e {sandbox.root}/released; do sleep 0.1; done"


def until_all_work(sandbox, count):
    folder = sandbox.root / "tmp"
    return f"touch {folder}/$$.up; until test $(ls {folder} | grep -c '[.]up$') -ge {count}; do sleep 0.1; done"


def test_the_caps_of_three_changes_add_up_to_the_days_budget(sandbox, repo, agents):
    ready(repo, {".bus/dev.yml": "budget: {usd_per_day: 0.3}\n"})
    agents.on("implement", write=feature("greeting"), shell=until_released(sandbox))
    runs = [repo.spawn("do", f"Greet in {language}") for language in ("Finnish", "Swedish", "Danish")]
    until(lambda: len(agents.calls()) == 3)

    assert sum(caps(agents)) == pytest.approx(0.3)

    (sandbox.root / "released").touch()
    assert [run.wait() for run in runs] == [0, 0, 0] and len(branches(repo)) == 3


def test_modules_side_by_side_share_their_superprojects_budget(sandbox, repo, agents):
    for name in "abc":
        repo.add_submodule(name, {"Makefile": ""})
    repo.commit({".bus/dev.yml": "budget: {usd_per_day: 0.3}\n"})
    agents.on("work", shell=until_all_work(sandbox, 3))
    repo.ok("each", "-j", "3", "work")
    assert sum(caps(agents)) == pytest.approx(0.3)


def test_tasks_side_by_side_share_their_runs_budget(sandbox, repo, agents):
    add_tasks(prepare(repo, {".bus/dev.yml": "budget: {usd_per_run: 0.3}\n"}), "one", "two")
    agents.on("implement", shell=until_all_work(sandbox, 2))
    repo.run("task", "run", "1", "2", "-j", "2", "--auto", "--worktree")
    assert sum(caps(agents, "implement")[:2]) <= 0.3


def test_a_lone_claude_goes_on_in_its_session_until_all_is_spent(repo, agents):
    repo.commit({".bus/dev.yml": "budget: {usd_per_day: 30}\n"})
    agents.on("work", out_of_money(10), out_of_money(20), out_of_money(30))
    result = repo.run("work")
    assert result.code == 1 and "$30.0000 today" in result.err
    assert caps(agents) == [10, 10, 10]
    assert ["--resume" in call.argv for call in agents.calls()] == [False, True, True]


def test_a_share_of_tokens_grows_while_the_agent_works(repo, agents):
    repo.commit({".bus/dev.yml": "budget: {tokens_per_day: 1000}\n"})
    steps = "".join(f"echo '{json.dumps(said(number, 300))}' > /proc/$PPID/fd/1; sleep 0.3; " for number in range(3))
    agents.on("work", shell=steps)
    repo.ok("work")
    assert agents.steps() == ["work"]


@pytest.mark.parametrize(("limit", "end"), [("usd_per_day: 0.3", "finishes"), ("tokens_per_day: 9000", "is killed")])
def test_a_run_waits_for_a_share_that_another_holds_and_does_not_use(sandbox, repo, agents, limit, end):
    ready(repo, {".bus/dev.yml": f"budget: {{{limit}}}\n"})
    agents.on("implement", write=feature("greeting"), shell=until_released(sandbox))
    holders = [repo.spawn("do", f"Greet {number} people") for number in range(3)]
    until(lambda: len(agents.calls()) == 3)
    agents.on("implement", write=feature("greeting"))
    last = repo.spawn("do", "Greet everybody")
    assert any("waiting, since what is left" in line for line in last.stderr)
    assert len(agents.calls()) == 3

    if end == "is killed":
        for holder in holders:
            holder.kill()
    else:
        (sandbox.root / "released").touch()

    code = last.wait()
    (sandbox.root / "released").touch()
    assert code == 0


def test_a_limit_that_cannot_hold_is_named_without_waiting_for_a_step_to_succeed(repo, agents):
    repo.commit({".bus/dev.yml": "budget: {usd_per_day: 5}\n"})
    agents.install("codex")
    agents.on("work", stdout="", exit=1)
    assert "codex reports no cost, so usd_per_day cannot limit" in repo.run("work").err
