"""An earlier result is reused only for the same files in the same environment."""

import re
import shlex
from datetime import datetime, timedelta

import pytest

from busdev_runner import Workspace
from busdev_runner.checks.in_flows import check_commit
from harness.changes import TEST_SCRIPT, branches, feature, on_revision, ready
from harness.clock import FakeClock
from harness.confining import allow_confining

PACKAGE = "node_modules/left/index.js"
NEEDS_THE_OLD_PACKAGE = {"tests/package_test.sh": f"grep -q old {PACKAGE}\n"}


@pytest.fixture
def repo(sandbox):
    repo = ready(sandbox.repo(), {".gitignore": "node_modules/\n"})
    repo.script("test", f"echo run >> {sandbox.root}/suite.log\n{TEST_SCRIPT}")
    repo.commit({PACKAGE: "old\n"})
    return repo


def suite_runs(repo):
    return len(repo.read("../suite.log").split())


def test_accept_from_another_terminal_reuses_the_pass(repo):
    repo.ok("do", "Add a greeting", env={"SHLVL": "1", "TERM_SESSION_ID": "a", "API_TOKEN": "withheld-1"})
    assert suite_runs(repo) == 3
    repo.write({"node_modules/.cache/build": "mine\n"})
    repo.ok("accept", env={"SHLVL": "2", "TMUX_PANE": "%4", "OLDPWD": "/", "API_TOKEN": "withheld-2"})
    assert suite_runs(repo) == 3


def test_a_change_that_an_upgrade_breaks_does_not_land_and_the_hint_mends_it(repo, agents):
    agents.on("implement", write=feature("greeting") | NEEDS_THE_OLD_PACKAGE)
    repo.ok("do", "Add a greeting")
    repo.write({PACKAGE: "new\n"})

    result = repo.run("accept")

    assert result.code == 1 and "package_test.sh failed" in result.err
    assert branches(repo) and not (repo / "src/greeting.txt").exists()
    on_revision(agents, "Make the checks pass", write={"tests/package_test.sh": f"grep -q new {PACKAGE}\n"})
    for line in re.findall("`bus-dev (.*?)`", result.err.rpartition("hint:")[2]):
        repo.ok(*shlex.split(line))
    assert (repo / "src/greeting.txt").exists()


@pytest.mark.parametrize("changed", ["variable", "program", "day"])
def test_accept_checks_again_in_another_environment(sandbox, repo, changed):
    repo.ok("do", "Add a greeting", env={"DATABASE": "first-value"})
    assert suite_runs(repo) == 3
    if changed == "program":
        (sandbox.bin / "node").write_text("")
    clock = FakeClock()
    clock.time = datetime.now().astimezone() + timedelta(days=changed == "day")
    repo.ok("accept", env={"DATABASE": "other" if changed == "variable" else "first-value"}, clock=clock)
    assert suite_runs(repo) == 4
    assert b"first-value" not in (repo / ".git/bus-dev/ledger.sqlite").read_bytes()


def test_a_pass_at_the_start_is_not_kept_for_a_package_that_was_installed_meanwhile(sandbox, repo):
    upgrade = f"grep -q new {repo / PACKAGE} || echo new > {repo / PACKAGE}"
    repo.commit({"tests/package_test.sh": f"{upgrade}\ngrep -q old {PACKAGE}\n"})
    repo.agents.on("implement", say="Nothing to do.")
    repo.run("do", "Add a greeting")
    assert repo.agents.steps() == ["implement"]
    assert not check_commit(Workspace.open(repo.root, env=sandbox.env), repo.git("rev-parse", "HEAD")).passed


@pytest.mark.parametrize(("mode", "runs"), [("auto", []), ("off", ["test"])])
def test_a_confined_pass_holds_only_in_the_sandbox(sandbox, mode, runs):
    allow_confining(sandbox)
    repo = ready(sandbox.repo())
    repo.ok("do", "Add a greeting")
    repo.ok("--sandbox", mode, "accept")
    assert [step.name for step in repo.ledger().steps(2)] == runs
