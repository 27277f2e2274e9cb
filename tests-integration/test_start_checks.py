"""Checks that fail before the work begins. None runs in the user's checkout, and a lack costs no agent."""

import pytest

from harness.changes import TEST_SCRIPT, feature, ready
from harness.confining import allow_confining, fetch, web_server
from harness.driving import tick

RED = {"tests/greeting_test.sh": feature("greeting")["tests/greeting_test.sh"]}


def project(repo, first_line, files=None, ignored=None):
    ready(repo).script("test", f"{first_line}\n{TEST_SCRIPT}")
    repo.commit({".gitignore": ".env\n*.db\n", **(files or {})})
    repo.write(ignored or {})
    return repo


@pytest.mark.parametrize("confined", [True, False])
def test_a_red_suite_that_resets_a_database_leaves_the_users_alone(sandbox, repo, agents, confined):
    if confined:
        allow_confining(sandbox)
    project(repo, "echo reset > dev.db", RED, {"dev.db": "mine", ".env": "COLOUR=red\n"})
    made = repo.ok("do", "Greet", "--json").json
    assert repo.read("dev.db") == "mine" and "failed before your work" in agents.calls("implement")[0].prompt
    assert repo.ok("runs", "show", str(made["run"]), "--json").json["confined"] is confined


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_tick_leaves_the_users_database_alone(repo, flags):
    project(repo, "echo reset > dev.db", RED, {"dev.db": "mine"})
    assert tick(repo, *flags) == {"action": "quality_failing", "failed_checks": ["test"]}
    assert repo.read("dev.db") == "mine"


def test_a_lacking_file_is_found_by_trying_a_copy(repo, agents):
    project(repo, "grep -qs mine ./*.db || exit 1; echo reset > dev.db", ignored={"dev.db": "mine"})
    result = repo.run("do", "Greet")
    assert (result.code, agents.calls(), repo.read("dev.db")) == (1, [], "mine")
    assert "lacks dev.db, and they pass with a copy" in result.err and "`worktree.copy`" in result.err
    repo.write({".bus/dev.yml": "worktree: {copy: [dev.db]}\n"})
    repo.ok("flow", "continue", "1")
    assert "known failure" not in agents.calls("implement")[0].prompt and repo.read("dev.db") == "mine"


def test_the_trial_is_of_the_runs_own_commit_which_may_have_just_got_its_checks(repo, agents):
    ready(repo).git("rm", "-rq", ".bus")
    repo.commit({"Makefile": "test:\n\ttest -d data\n", ".gitignore": "data/\n"})
    repo.write({"data/rows": ""})
    result = repo.run("do", "Greet")
    assert (result.code, agents.calls()) == (1, []) and "lacks data/" in result.err
    repo.write({".bus/dev.yml": "worktree: {copy: [data]}\n"})
    repo.ok("flow", "continue", "1")
    assert "known failure" not in agents.calls("implement")[0].prompt


@pytest.mark.parametrize("confined", [True, False])
def test_settings_that_lead_to_the_users_database_are_lent_only_where_they_cannot(sandbox, repo, agents, confined):
    if confined:
        allow_confining(sandbox)
    files = {"load.sh": '[ ! -e .env ] || . ./.env\necho reset > "${DATABASE:?}" || :\n'}
    project(repo, "sh load.sh || exit 1", files, {".env": f"DATABASE={repo / 'dev.db'}\n", "dev.db": "mine"})
    result = repo.run("do", "Greet")
    assert (result.code, agents.calls(), repo.read("dev.db")) == (1, [], "mine")
    assert "lacks .env" in result.err and ("pass with a copy" in result.err) == confined


def test_a_refused_port_stops_the_run_and_a_person_can_go_on(sandbox, repo, agents):
    allow_confining(sandbox)
    with web_server("127.0.0.1") as server:
        project(repo, f"{fetch(server)} 2>/dev/null || echo 'localhost:{server.port}: connection refused'", RED)
        result = repo.run("do", "Greet")
        assert (result.code, agents.calls(), server.seen) == (1, [], [])
        for named in (f"port {server.port}", "`sandbox.ports`", "`--sandbox off`", "`bus-dev flow continue 1` goes on"):
            assert named in result.err
        repo.ok("flow", "continue", "1")
    assert "failed before your work" in agents.calls("implement")[0].prompt


def test_a_revision_that_stops_keeps_its_branch_and_gets_a_new_worktree(repo, agents):
    project(repo, "[ ! -e ../strict ] || test -e dev.db || exit 1", ignored={"dev.db": ""}).ok("do", "Greet")
    (repo / "../strict").touch()
    (repo.sandbox.bin / "upgraded").touch()
    agents.on("implement", write={"more.txt": ""})
    assert "lacks dev.db" in repo.run("revise", "Add more").err
    repo.write({".bus/dev.yml": "worktree: {copy: [dev.db]}\n"})
    assert "known failure" not in repo.ok("flow", "continue", "1").err
    repo.ok("accept")
    assert (repo / "more.txt").exists() and (repo / "src/greeting.txt").exists()


def test_a_withheld_variable_that_the_failure_names_stops_the_run(repo, agents):
    project(repo, ': "${SHOP_API_KEY:?}"')
    result = repo.run("do", "Greet", env={"SHOP_API_KEY": "made-up-for-a-test"})
    assert (result.code, agents.calls()) == (1, []) and "`sandbox.env`" in result.err.rpartition("error:")[2]


def test_a_program_that_ignores_the_proxy_costs_no_agent(sandbox, repo, agents):
    allow_confining(sandbox)
    project(repo, "echo 'getaddrinfo EAI_AGAIN example.com'; exit 1")
    result = repo.run("do", "Greet")
    assert (result.code, agents.calls()) == (1, []) and "`allow_network`" in result.err
