"""Who chooses the sandbox's mode, and where the choice reaches. No bubblewrap is on the PATH, so `require` refuses."""

import pytest

from harness import until
from harness.changes import REVIEW, inbox, ready
from harness.flows import define

REFUSED = "requires a sandbox, but bubblewrap is not installed"


def mode_of(repo, *flags, env=None):
    rows = repo.ok("config", "--json", *flags, env=env).json
    (row,) = (row for row in rows if row["setting"] == "sandbox.mode")
    return row["value"], row["source"]


def test_the_flag_wins_then_the_variable_then_the_preference_then_the_project(repo):
    assert mode_of(repo) == ("auto", "default")
    repo.write({".bus/dev.yml": "sandbox: off\n"})
    assert mode_of(repo) == ("off", ".bus/dev.yml")
    repo.ok("set", "sandbox", "Auto")
    assert mode_of(repo) == ("auto", "bus-dev.sandbox")
    variable = {"BUS_DEV_SANDBOX": " REQUIRE "}
    assert mode_of(repo, env=variable) == ("require", "BUS_DEV_SANDBOX")
    assert mode_of(repo, "--sandbox", "off", env=variable) == ("off", "--sandbox")
    repo.ok("unset", "sandbox")
    assert mode_of(repo, env={"BUS_DEV_SANDBOX": ""}) == ("off", ".bus/dev.yml")


@pytest.mark.parametrize("source", ["--sandbox", "BUS_DEV_SANDBOX", "preference"])
def test_nobody_lowers_a_projects_require(repo, source):
    repo.commit({".bus/dev.yml": "sandbox: require\n"})
    if source == "preference":
        repo.ok("set", "sandbox", "off")
    flags = ["--sandbox=off"] if source == "--sandbox" else []
    result = repo.run("work", *flags, env={source: "off"} if source == "BUS_DEV_SANDBOX" else {})
    assert (result.code, repo.agents.calls()) == (1, []) and f".bus/dev.yml {REFUSED}" in result.err
    assert result.err.count(f"so {source} cannot lower it to off") == (source != "preference")


def test_a_wrong_mode_is_bad_usage(repo):
    results = [
        repo.run("--sandbox", "no", "work"),
        repo.run("work", env={"BUS_DEV_SANDBOX": "0"}),
        repo.run("set", "sandbox", "false"),
    ]
    assert all(result.code == 2 and "auto, require, off" in result.err for result in results)
    assert repo.agents.calls() == []


def test_the_warning_comes_only_before_an_agent_or_a_check_and_its_hint_silences_it(repo):
    repo.script("hello", "true")
    repo.commit(message="Add a script")
    for command in (["hello"], ["stage", "commit"], ["-q", "work"]):
        assert "without a sandbox" not in repo.ok(*command).all_err
    assert "`bus-dev set sandbox auto`" in repo.ok("work").all_err
    repo.ok("set", "sandbox", "auto")
    assert "without a sandbox" not in repo.ok("work", env={"STRIPE_SECRET_KEY": "made-up-value"}).all_err
    assert "STRIPE_SECRET_KEY" not in repo.agents.calls()[-1].env


def test_config_shows_a_list_of_ports(repo):
    repo.write({".bus/dev.yml": "sandbox: {ports: [5432, 6379]}"})
    assert "5432, 6379" in repo.ok("config").out


def test_the_flag_reaches_each_module_a_schedule_and_a_bus_dev_that_a_script_starts(repo):
    repo.add_submodule("lib", {"Makefile": "all:\n"})
    assert REFUSED in repo.run("--sandbox", "require", "each", "work").err
    entry = repo.ok("--sandbox", "off", "drive", "schedule", env={"BUS_DEV_SANDBOX": "auto"}).out
    assert "--sandbox=off" in entry and "BUS_DEV_SANDBOX=auto" in entry
    repo.script("again", "bus-dev work")
    assert REFUSED in repo.run("--sandbox", "require", "again").err
    assert repo.agents.calls() == []


def test_a_change_keeps_its_flag_unless_that_is_given_again(repo):
    repo.script("test", "true")
    repo.commit(message="Add the check")
    repo.agents.on("implement", write={"hello.txt": "hello\n"})
    repo.agents.on("review", say=REVIEW)
    repo.ok("--sandbox", "off", "do", "Greet")
    repo.ok("set", "sandbox", "require")
    repo.commit({"other.txt": "The base moves, so the checks run again.\n"})
    assert REFUSED in repo.run("--sandbox", "require", "accept").err
    assert not (repo / "hello.txt").exists()
    repo.ok("accept")
    assert (repo / "hello.txt").exists()


def test_a_flows_line_cannot_choose_the_mode(repo):
    flow = "start: a\nstates:\n  a: {run: --sandbox off work, ok: done}\n"
    repo.commit({".bus/dev/flows/lower.yml": flow})
    result = repo.run("--sandbox", "require", "flow", "run", "lower")
    assert result.code and "cannot have --sandbox" in result.err and repo.agents.calls() == []


def test_the_default_that_an_earlier_release_stored_is_nobodys_choice(repo):
    repo.commit({".bus/dev.yml": "sandbox: off\n"})
    define(repo, "mine", "a: {gate: objective, ask: Begin, ok: b}", "b: {run: work, ok: done}")
    assert repo.run("flow", "run", "mine").code == 3
    launch = {"flow": "mine", "values": {}, "flags": {}, "tasks": [], "workers": 1, "keep_going": False, "onto": "main"}
    repo.ledger().remember("launch", "1", {**launch, "ended": None, "options": {"sandbox": "auto"}})
    assert "without a sandbox" not in repo.ok("flow", "continue", "1", "--answer", "yes").all_err
    assert repo.agents.steps() == ["work"]


def test_the_flag_reaches_a_detached_run(repo):
    ready(repo).ok("--sandbox", "off", "do", "--detach", "Greet", env={"BUS_DEV_SANDBOX": "require"})
    until(lambda: repo.ledger().run(1).state != "running")
    assert inbox(repo) == [(1, "delivered")]
