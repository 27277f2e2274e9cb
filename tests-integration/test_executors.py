"""When a quota runs out: escalation, cooldowns and --wait."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from harness.clock import START, FakeClock

EXECUTORS = """\
executors:
  - {name: first, agent: codex, model: small, tier: standard}
  - {name: weak, agent: cursor, tier: cheap}
  - {name: best, agent: gemini, tier: capable-3}
  - {name: good, agent: claude, model: big, tier: capable-1}
"""
LIMIT = "You've hit your usage limit. Try again at Mar 12th, 2030 3:05 PM UTC."
EXHAUSTED = {"stdout": json.dumps({"type": "turn.failed", "error": {"message": LIMIT}}), "exit": 1}


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def repo(repo, agents):
    agents.install("claude", "codex", "gemini", "cursor")
    repo.commit({".bus/dev.yml": EXECUTORS})
    return repo


def runtimes(agents):
    return [call.runtime for call in agents.calls()]


def test_the_step_goes_on_with_the_next_executor_and_its_half_done_work(repo, agents, clock):
    agents.on("work", runtime="codex", write={"half.py": "x = 1\n"}, **EXHAUSTED)

    result = repo.ok("--model", "pinned", "work", "e2e", clock=clock)

    assert "Escalating: first (tier standard) failed with resource-exhaustion; retrying on good\n" in result.err
    assert "e2e: first is in a cooldown, so good takes its place" in result.err
    first, second, _ = agents.calls()
    assert runtimes(agents) == ["codex", "claude", "claude"]
    assert "pinned" in first.argv and "big" in second.argv
    assert "half.py" in second.prompt and "half.py" not in first.prompt
    repo.ok("undo")
    assert repo.status() == []


def test_the_contract_covers_what_the_exhausted_executor_did(repo, agents):
    agents.on("plan", runtime="codex", write={"README.md": "broken\n"}, replay="429-quota")
    assert repo.run("plan").code == 1
    assert repo.read("README.md") == "# App\n"


def test_escalation_never_goes_down_or_to_what_is_missing(repo, agents):
    agents.install("codex", "gemini", "cursor")
    agents.on("work", replay="429-quota")
    result = repo.run("work")
    assert (result.code, runtimes(agents)) == (1, ["codex", "gemini"])
    assert "best is out of quota" in result.err


def test_with_no_list_the_code_goes_to_no_other_vendor(repo, agents):
    repo.commit({".bus/dev.yml": ""})
    agents.on("work", replay="429-quota")
    assert (repo.run("work").code, runtimes(agents)) == (1, ["claude"])


def test_an_unlisted_runtime_is_not_picked_for_being_installed(repo, agents):
    repo.commit({".bus/dev.yml": "executors: [{agent: gemini}]\n"})
    agents.install("claude")
    result = repo.run("work")
    assert (result.code, agents.calls()) == (1, [])
    assert "gemini is not on PATH" in result.err


def test_a_pinned_executor_escalates_too(repo, agents):
    agents.on("work", runtime="claude", replay="429-rate")
    repo.ok("--agent", "good", "work")
    assert runtimes(agents) == ["claude", "gemini"]


def test_a_refused_login_does_not_escalate(repo, agents):
    agents.on("work", replay="401")
    assert (repo.run("work").code, runtimes(agents)) == (1, ["codex"])


def test_a_quoted_limit_before_a_hang_is_a_timeout(sandbox, repo, agents):
    item = {"type": "command_execution", "command": "cat log", "aggregated_output": "usage limit reached, 429"}
    event = json.dumps({"type": "item.completed", "item": item})
    (sandbox.bin / "codex").write_text(f"#!/bin/sh\necho '{event}'; sleep 300\n")
    result = repo.run("--timeout", "1s", "work")
    assert (result.code, agents.calls()) == (1, [])
    assert "first timed out" in result.err


def test_a_rest_lasts_across_runs_until_the_stated_reset(repo, agents, clock):
    agents.on("work", EXHAUSTED, {}, runtime="codex")
    agents.on("e2e", runtime="cursor", stdout="", shell="echo 'usage limit reached'", exit=1)
    repo.ok("work", clock=clock)

    clock.time = datetime(2030, 3, 12, 15, 4, tzinfo=UTC)
    assert "retrying on good" in repo.ok("--agent", "weak", "e2e", clock=clock).err
    clock.time += timedelta(minutes=2)
    assert "retrying on first" in repo.ok("--agent", "weak", "e2e", clock=clock).err


def test_a_rest_does_not_hold_back_a_typed_command(repo, agents, clock):
    agents.on("work", EXHAUSTED, {}, runtime="codex")
    repo.ok("work", clock=clock)
    repo.ok("work", clock=clock)
    assert runtimes(agents) == ["codex", "claude", "codex"]


def test_wait_sleeps_until_the_stated_reset(repo, agents, clock):
    agents.install("codex")
    agents.on("work", EXHAUSTED, {})
    result = repo.ok("--wait", "work", clock=clock)
    assert "first is in a cooldown until 2030-03-12 15:05; waiting" in result.err
    assert (clock.time, runtimes(agents)) == (datetime(2030, 3, 12, 15, 5, tzinfo=UTC), ["codex", "codex"])


def test_wait_takes_the_executor_that_is_back_first(repo, agents, clock):
    agents.install("codex", "claude")
    agents.on("work", runtime="codex", **EXHAUSTED)
    agents.on("work", {"replay": "429-quota"}, {}, runtime="claude")
    repo.ok("--wait", "work", clock=clock)
    assert (clock.time - START, runtimes(agents)) == (timedelta(minutes=30), ["codex", "claude", "claude"])
