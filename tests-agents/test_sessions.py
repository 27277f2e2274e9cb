"""Sessions, schemas and budgets, with the real CLIs."""

import json

import pytest

from harness.flows import PASS, TEST_SCRIPT, item, statuses
from harness.tasks import add_task

WORK = {"shell": "mkdir src && echo pass > src/one.py && touch BROKEN"}


@pytest.fixture
def task(repo, model):
    repo.script("test", TEST_SCRIPT)
    add_task(repo, **item("one"))
    repo.commit(message="Add a task")
    model.on("review", {"text": PASS})


def test_a_fix_goes_on_in_the_implementers_session_and_worktree(repo, model, runtime, task):
    model.on("implement", WORK, {"text": "I made it."})
    model.on("fix", {"shell": "rm BROKEN && pwd > src/where.txt"})
    model.on(
        "review", {"tool": "StructuredOutput", "args": json.loads(PASS) | {"message": "Add one"}}, runtime="claude"
    )

    repo.ok("--model", "flash" if runtime == "gemini" else "auto", "task", "run", "1", "--auto", "--worktree")

    assert (statuses(repo), repo.status()) == (["done"], [])
    assert repo.read("src/where.txt").strip() != str(repo.root)
    fix, review = model.last("fix"), model.last("review")
    assert all(words in fix for words in ("# bus-dev: implement", "I made it.", "BROKEN is here"))
    assert (fix.count("## The task"), fix.count("Keep changes small.")) == (1, 1)
    assert "# bus-dev: implement" not in review
    assert {"claude": "StructuredOutput", "codex": '"type": "json_schema"', "gemini": "One JSON object"}[
        runtime
    ] in review
    assert repo.tokens() == 110 * len(model.requests)


def stopped_near_the_budget_and_goes_on(repo, model, runtime):
    """Each request costs $2, and there would be ninety."""
    executor = {"agent": runtime} | ({} if runtime == "claude" else {"prices": {"input": 222, "output": 0}})
    repo.commit({".bus/dev.yml": json.dumps({"executors": [executor], "budget": {"usd_per_run": 5}})})
    # Copilot is counted by its own measure of the request, which is about this.
    tokens = 500_000 if runtime == "claude" else 9_000
    slow = "python3 -c 'import time; time.sleep(1)'"
    model.on("work", *({"shell": f"echo {n} >> half.txt; {slow}", "tokens": tokens} for n in range(90)))

    result = repo.run("work")

    assert result.code == 1 and "usd_per_run is 5" in result.err
    assert 3 <= len(model.requests) <= 5
    model.on("work", {"text": "Finished."})
    repo.ok("work")
    assert "echo 0 >> half.txt" in model.last("work") and "You were stopped" in model.last("work")


def test_a_step_is_stopped_near_its_budget_and_can_go_on(repo, model, runtime):
    stopped_near_the_budget_and_goes_on(repo, model, runtime)


def test_so_is_one_through_the_agent_client_protocol(repo, model, acp_runtime):
    stopped_near_the_budget_and_goes_on(repo, model, acp_runtime)


# Claude compacts its session and goes on.
@pytest.mark.parametrize("runtime", ["codex", "gemini"], indirect=True)
def test_a_full_context_is_known_and_one_fresh_agent_takes_over(repo, model, runtime):
    model.on("work", {"shell": "echo half > half.txt"}, {"error": "context"})
    result = repo.run("work")
    assert result.code == 1 and "ask for less at a time" in result.err, result.err
    assert result.err.count("so a fresh agent takes over") == 1
    assert any("An earlier agent was cut off" in seen.text for seen in model.requests)
    assert repo.tokens() >= 2 * 110


def test_geminis_silent_stop_at_a_full_context_is_no_success(repo, model):
    model.on("work", {"shell": "echo half > half.txt", "tokens": 2_000_000})
    result = repo.run("--agent", "gemini", "work")
    assert "ran out of context, so a fresh agent" in result.err, result.err
