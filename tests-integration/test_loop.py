"""`check`, `loop` and the budget."""

import json
from datetime import timedelta

import pytest

from busdev_runner import Clock

PLAN = "- [ ] One\n- [ ] Two\n"
TICK_ONE = {"write": {"PLAN.md": "- [x] One\n- [ ] Two\n"}}
TICK_BOTH = {"write": {"PLAN.md": "- [x] One\n- [x] Two\n"}}
BUSY = {"shell": "echo more >> README.md"}


class Tomorrow(Clock):
    def now(self):
        return super().now() + timedelta(days=1)


@pytest.fixture
def planned(repo):
    repo.script("test", "true")
    repo.commit({"PLAN.md": PLAN})
    return repo


def test_check_runs_lint_and_test_even_after_a_failure(repo):
    repo.script("lint", "echo linting; exit 4")
    repo.script("test", "echo testing")
    result = repo.run("check")
    assert (result.code, result.out) == (1, "linting\ntesting\n")
    assert "checks failed: lint (exit 4)" in result.err
    assert repo.run("check", "--json").json == {
        "ok": False,
        "known_failures": [],
        "checks": [
            {"command": "lint", "exit_code": 4, "problem": "exit 4", "output": "linting\n", "failing_tests": []},
            {"command": "test", "exit_code": 0, "problem": None, "output": "testing\n", "failing_tests": []},
        ],
    }


def test_the_settings_name_the_checks(repo):
    repo.script("test", "exit 1")
    repo.script("types", "echo typed")
    repo.write({".bus/dev.yml": "\ufeff# ours\r\nchecks: [types]"})
    assert repo.ok("check").out == "typed\n"


def test_no_checks_is_a_warning(repo):
    assert "bus-dev adopt" in repo.ok("check").err


@pytest.mark.parametrize("files", [{}, {".bus/dev/types.txt": "Say that it passed."}])
def test_a_check_that_is_no_script_has_failed(repo, agents, files):
    repo.write({".bus/dev.yml": "checks: [types]\n", **files})
    result = repo.run("check")
    assert (result.code, agents.calls()) == (1, [])
    assert "types (cannot run" in result.err
    assert repo.run("--check", "check").code == 2


def test_a_disabled_default_check_has_failed(repo):
    repo.script("test", "true")
    (repo / ".bus/dev/test.sh").chmod(0o644)
    assert repo.run("check").code == 1


def test_a_check_that_hangs_has_failed(repo):
    repo.script("test", "sleep 600")
    assert "test (timed out)" in repo.run("check", "--timeout", "200ms").err


def test_a_users_own_check_wins_and_at_forces_ours(repo):
    repo.script("check", "echo mine")
    repo.script("test", "echo ours")
    assert (repo.ok("check").out, repo.ok("@check").out) == ("mine\n", "ours\n")


def test_loop_repeats_until_the_plan_is_done(planned, agents):
    agents.on("work", TICK_ONE, TICK_BOTH)
    result = planned.ok("loop", "work", "stage", "commit")
    assert agents.steps() == ["work", "stage", "commit"] * 2
    assert "done after 2 rounds: no plan item is open, and the checks pass" in result.err
    assert (len(planned.subjects()), planned.status()) == (4, [])


def test_a_failing_check_goes_to_the_next_rounds_agent(planned, agents):
    planned.script("test", "test -e fixed || { echo 'want 2, got 3'; exit 1; }")
    agents.on("work", TICK_BOTH, {"write": {"fixed": ""}})
    planned.ok("loop", "work", "stage")
    assert [(call.step, "want 2, got 3" in call.prompt) for call in agents.calls()] == [
        ("work", False),
        ("stage", False),
        ("work", True),
        ("stage", False),
    ]


def test_an_agent_that_only_says_done_has_stalled(planned, agents):
    agents.on("work", say="All items are complete.")
    result = planned.run("loop", "work")
    assert (result.code, len(agents.calls())) == (1, 2)
    assert "stalled: 2 rounds in a row changed nothing (2 open plan items)" in result.err


def test_what_a_check_writes_is_not_progress(planned):
    planned.script("test", "echo ran >> test.log; exit 1")
    assert "failing checks: test" in planned.run("loop", "work").err.partition("stalled")[2]


def test_only_idle_rounds_in_a_row_count(planned, agents):
    agents.on("work", {}, BUSY, {}, TICK_BOTH)
    assert "done after 4 rounds" in planned.ok("loop", "work").err


def test_an_agent_that_commits_is_making_progress(planned, agents):
    agents.on("work", shell="echo more >> README.md && git commit -qam More")
    result = planned.run("loop", "--max", "3", "work")
    assert (result.code, len(agents.calls())) == (1, 3)
    assert "reached its limit of 3 rounds" in result.err


def test_the_default_limit_is_ten_rounds(planned):
    planned.script("busy", BUSY["shell"])
    assert "limit of 10 rounds" in planned.run("loop", "busy").err
    assert planned.read("README.md").count("more") == 10


@pytest.mark.parametrize(
    ("plan", "code"),
    [
        ("* [X] Star\n\n1. [x] Numbered\n\n```\n- [ ] An example\n```\n", 0),
        ("- [x] Parent\n  - [ ] Nested\n", 1),
        ("\ufeff1. [ ] First\r\n   line", 1),
    ],
)
def test_open_items_are_found_however_they_are_written(planned, plan, code):
    planned.write({"PLAN.md": plan})
    assert planned.run("loop", "--max", "1", "test").code == code


def test_deleting_the_plan_does_not_finish_it(planned, agents):
    agents.on("work", shell="rm PLAN.md")
    result = planned.run("loop", "work")
    assert result.code == 1
    assert "deleted PLAN.md" in result.err


def test_loop_does_not_claim_what_it_could_not_check(repo):
    assert "there is no PLAN.md, and there are no checks" in repo.ok("loop", "work").err


def test_a_failed_step_ends_the_loop_with_its_code(planned, agents):
    planned.script("build", "exit 6")
    assert (planned.run("loop", "build", "work").code, agents.calls()) == (6, [])


@pytest.mark.parametrize("args", [[], ["nope"], ["--max", "0", "work"], ["--max", "x", "work"]])
def test_bad_usage(planned, agents, args):
    assert (planned.run("loop", *args).code, agents.calls()) == (2, [])


def test_no_round_is_paid_for_while_a_check_cannot_run(planned, agents):
    planned.write({".bus/dev.yml": "checks: [tset]\n"})
    assert (planned.run("loop", "work").code, agents.calls()) == (2, [])


@pytest.mark.parametrize("limit", ["usd_per_day: 0.0001", "tokens_per_day: 1"])
def test_no_agent_starts_once_the_budget_is_spent(planned, agents, limit):
    planned.commit({".bus/dev.yml": f"budget: {{{limit}}}\n"})
    agents.on("work", BUSY)
    result = planned.run("loop", "work")
    assert result.code == 1
    assert "the budget is spent" in result.err
    assert limit.replace(":", " is") in result.err
    assert planned.run("e2e").code == 1
    assert agents.steps() == ["work"]
    planned.ok("check")
    planned.ok("e2e", clock=Tomorrow())


def test_a_runtime_that_reports_no_cost_is_said_to_be_uncounted(planned, agents):
    planned.commit({".bus/dev.yml": "budget: {usd_per_day: 0.000001}\n"})
    agents.install("codex")
    agents.on("work", TICK_ONE, TICK_BOTH)
    assert planned.ok("loop", "work").err.count("codex reports no cost") == 1


def test_a_step_that_ends_without_a_cost_is_priced_by_its_tokens(planned, agents):
    usage = {"input_tokens": 1000, "output_tokens": 0}
    whole = {"type": "result", "subtype": "success", "result": "Done.", "usage": usage, "total_cost_usd": 1}
    cut_off = {"type": "assistant", "message": {"id": "m", "content": [], "usage": usage}}
    planned.commit({".bus/dev.yml": "budget: {usd_per_day: 2.5}\n"})
    agents.on("work", {"stdout": json.dumps(whole) + "\n"}, {"stdout": json.dumps(cut_off) + "\n", "exit": 1})
    results = [planned.run("work") for _ in range(4)]
    assert len(agents.calls()) == 3
    assert "$1.0000 today and about $2.0000 for unfinished steps" in results[-1].err


@pytest.mark.parametrize("line", ["-[ ] x", "[ ] x", "• [ ] x", "-\xa0[ ] x"])
def test_an_item_that_was_typed_loosely_is_open(repo, line):
    repo.commit({"PLAN.md": f"{line}\n"})
    result = repo.run("loop", "--max", "1", "work")
    assert result.code == 1
    assert "1 open plan item" in result.err


def test_an_empty_box_that_is_no_item_is_not_taken_for_a_finished_plan(repo):
    repo.commit({"PLAN.md": "- [x] Read\n\n## [ ] Parse\n"})
    result = repo.run("loop", "work")
    assert result.code == 1
    assert "line 3 of the plan has an empty checkbox" in result.err
