from datetime import timedelta

import pytest

from busdev_agentbridge import (
    AgentError,
    Executor,
    NoRuntime,
    Outcome,
    Selection,
    find_runtime,
    lowest_executor,
    next_executor,
    rest_until,
    runtime_version,
    select_runtime,
)

BIG, SMALL, MIDDLE, TWIN = EXECUTORS = [
    Executor("big", "claude", None, "capable-2"),
    Executor("small", "codex", "mini", "cheap"),
    Executor("middle", "codex", None, "standard"),
    Executor("twin", "gemini", None, "standard"),
]


@pytest.fixture
def env(bench):
    for name in ("claude", "codex", "gemini"):
        bench.install(name)
    return bench.env


def test_the_first_choice_wins(env):
    assert select_runtime([("--agent", "gemini"), ("BUS_AGENT", "codex")], env) == Selection("gemini", "--agent")


@pytest.mark.parametrize("setting", [{"BUS_AGENT_DISABLE": "gemini"}, {"BUS_AGENT_ENABLE": "claude, Codex"}])
def test_a_disabled_choice_is_passed_over_with_a_warning(env, setting):
    selection = select_runtime([("--agent", "gemini"), ("BUS_AGENT", "codex")], env | setting)
    assert (selection.runtime, selection.source) == ("codex", "BUS_AGENT")
    assert f"gemini (from --agent) is disabled by {next(iter(setting))}" in selection.warnings[0]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ({}, "claude"),
        ({"BUS_AGENT_ORDER": "cursor,gemini"}, "gemini"),
        ({"BUS_AGENT_ORDER": "cursor"}, "claude"),
        ({"BUS_AGENT_DISABLE": "claude"}, "codex"),
        ({"BUS_AGENT_ENABLE": "codex:local"}, "codex:local"),
    ],
)
def test_with_no_choice_the_first_found_is_taken(env, setting, expected):
    assert select_runtime([], env | setting) == Selection(expected, "first found on PATH")


def test_an_unknown_name_is_a_usage_error_that_names_its_source(env):
    with pytest.raises(AgentError, match=r'"cluade" \(from BUS_AGENT\)') as caught:
        select_runtime([("BUS_AGENT", "cluade")], env)
    assert caught.value.usage and 'did you mean "claude"' in caught.value.hint
    with pytest.raises(AgentError, match="BUS_AGENT_DISABLE"):
        select_runtime([], env | {"BUS_AGENT_DISABLE": "cluade"})


def test_a_chosen_runtime_that_is_missing_is_not_replaced(env):
    with pytest.raises(AgentError, match="cursor-agent is not on PATH") as caught:
        select_runtime([("--agent", "cursor")], env)
    assert "cursor.com" in caught.value.hint and not isinstance(caught.value, NoRuntime)


def test_with_none_installed_the_install_pages_are_given():
    with pytest.raises(NoRuntime) as caught:
        select_runtime([], {})
    assert caught.value.hint.count("https://") == 4


def test_with_all_disabled_the_setting_is_named(env):
    with pytest.raises(NoRuntime) as caught:
        select_runtime([], env | {"BUS_AGENT_ENABLE": "cursor"})
    assert "claude (disabled by BUS_AGENT_ENABLE)" in caught.value.hint


def test_a_program_called_agent_counts_only_if_it_leads_to_the_right_product(bench):
    program = bench.install("agent")
    assert find_runtime("cursor", bench.env) is None
    program.symlink_to(program.rename(bench.home / "cursor-agent"))
    assert find_runtime("cursor", bench.env) == program


def test_versions_are_read(bench):
    bench.install("codex", "print('codex-cli 0.177.3')")
    bench.install("gemini", "print('node 20.1 is too old'); sys.exit(1)")
    assert [runtime_version(name, bench.env) for name in ("codex", "gemini", "claude")] == ["0.177.3", None, None]


def test_escalation_takes_the_same_tier_then_higher_and_never_lower():
    assert next_executor(EXECUTORS, TWIN, ()) == MIDDLE
    assert next_executor(EXECUTORS, MIDDLE, {"twin"}) == BIG
    assert next_executor(EXECUTORS, BIG, ()) is None


def test_the_lowest_executor_that_is_good_enough_is_taken():
    assert lowest_executor(EXECUTORS, "cheap", ()) == SMALL
    assert lowest_executor(EXECUTORS, "capable-1", ()) == BIG
    assert lowest_executor(EXECUTORS, "capable-3", ()) is None
    with pytest.raises(AgentError, match='"best" is not a tier'):
        lowest_executor(EXECUTORS, "best", ())


@pytest.mark.parametrize(("stated", "cooldown"), [(None, 1800), (7200, 7200), (-20, 60), (-86400, 1800)])
def test_a_cooldown_lasts_until_the_stated_reset_or_half_an_hour(bench, stated, cooldown):
    outcome = Outcome("quota", resets_at=stated and bench.now + timedelta(seconds=stated))
    assert rest_until(outcome, bench.now) == bench.now + timedelta(seconds=cooldown)
