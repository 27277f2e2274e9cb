"""Variables that look like secrets reach neither agents nor checks. Every value here is made up."""

import json

import pytest

from harness.changes import REVIEW
from harness.confining import allow_confining

CLOUD = {"AWS_SECRET_ACCESS_KEY": "made-up-cloud", "DATABASE_URL": "postgres://app:made-up-db@db.example.test/app"}
LOGINS = {"ANTHROPIC_API_KEY": "made-up-claude", "OPENAI_API_KEY": "made-up-codex"}


@pytest.fixture(params=["confined", "with no sandbox"])
def either(request, sandbox, repo):
    if request.param == "confined":
        allow_confining(sandbox)
    return repo


def seen_by_check(repo):
    repo.script("test", 'python3 -c \'import json, os; json.dump(dict(os.environ), open("seen.json", "w"))\'')
    repo.ok("check")
    return json.loads((repo / "seen.json").read_text())


def seen_by_agent(repo, *flags):
    repo.ok(*flags, "work")
    return repo.agents.calls("work")[-1].env


def test_do_gives_the_agent_its_own_login_and_the_checks_none(sandbox, either):
    sandbox.env |= CLOUD | LOGINS
    either.script("test", "! env | grep made-up")
    either.commit(message="Add the check")
    either.agents.on("implement", write={"hello.txt": "hello\n"})
    either.agents.on("review", say=REVIEW)
    assert "known failure" not in either.ok("do", "Greet").err
    assert "implement" in either.agents.steps()
    for call in either.agents.calls():
        assert [name for name, value in call.env.items() if "made-up" in value] == ["ANTHROPIC_API_KEY"]


def test_no_process_in_the_sandbox_holds_one(sandbox, repo):
    allow_confining(sandbox)
    sandbox.env |= CLOUD | {"HTTPS_PROXY": "http://me:made-up-proxy@127.0.0.2:9", "PLAIN": "visible"}
    repo.agents.on("work", shell="cat /proc/[0-9]*/environ >environments || true")
    repo.ok("work")
    found = (repo / "environments").read_text()
    assert found.count("PLAIN=visible") >= 3 and "made-up" not in found


def test_with_the_sandbox_off_nothing_is_withheld(sandbox, repo):
    sandbox.env |= CLOUD | {"BUS_DEV_SANDBOX": "off"}
    assert seen_by_agent(repo).items() >= CLOUD.items() <= seen_by_check(repo).items()


def test_a_script_that_a_person_types_keeps_them(sandbox, repo):
    sandbox.env |= CLOUD
    repo.script("deploy", 'echo "$AWS_SECRET_ACCESS_KEY"')
    assert "made-up-cloud" in repo.ok("deploy").out


def test_the_runtime_that_takes_over_gets_only_its_own_login(sandbox, repo):
    sandbox.env |= LOGINS
    repo.agents.install("claude", "codex")
    repo.commit({".bus/dev.yml": "executors: [{agent: claude}, {agent: codex}]\n"})
    repo.agents.on("work", runtime="claude", replay="429-quota")
    repo.ok("work")
    seen = {call.runtime: sorted(call.env.keys() & LOGINS.keys()) for call in repo.agents.calls()}
    assert seen == {"claude": ["ANTHROPIC_API_KEY"], "codex": ["OPENAI_API_KEY"]}


def test_with_no_sandbox_the_proxy_stays_and_the_key_agent_goes(sandbox, repo):
    proxy = "http://me:made-up@127.0.0.2:9"
    sandbox.env |= {"HTTPS_PROXY": proxy, "SSH_AUTH_SOCK": str(sandbox.root / "no-such-socket")}
    seen = seen_by_agent(repo)
    assert seen["HTTPS_PROXY"] == proxy and "SSH_AUTH_SOCK" not in seen


def test_git_keeps_its_other_settings(sandbox, repo):
    sandbox.env |= {
        "GIT_CONFIG_COUNT": "2",
        "GIT_CONFIG_KEY_0": "http.extraHeader",
        "GIT_CONFIG_VALUE_0": "Authorization: Bearer made-up",
        "GIT_CONFIG_KEY_1": "app.colour",
        "GIT_CONFIG_VALUE_1": "blue",
    }
    repo.agents.on("work", shell="git config --list >settings")
    repo.ok("work")
    settings = (repo / "settings").read_text()
    assert "app.colour=blue" in settings and "protocol.allow=never" in settings and "made-up" not in settings


def test_registry_logins_go_only_to_what_installs(sandbox, repo):
    logins = {
        "NPM_TOKEN": "made-up-npm",
        "PACKAGES_TOKEN": "made-up-named",
        "UV_INDEX_URL": "https://me:made-up@packages.example.test/simple",
    }
    sandbox.env |= logins | {"GITHUB_TOKEN": "made-up-forge", "TWINE_PASSWORD": "made-up-publishing"}
    sandbox.folder("home").write({".npmrc": "//packages.example.test/:_authToken=${PACKAGES_TOKEN}\n"})
    # An agent could have written this one.
    repo.write({".npmrc": "//other.example.test/:_authToken=${GITHUB_TOKEN}\n"})
    assert {name: value for name, value in seen_by_agent(repo).items() if "made-up" in value} == logins
    seen = seen_by_check(repo)
    assert "made-up" not in str(seen)
    assert seen["UV_INDEX_URL"] == "https://packages.example.test/simple"
    assert seen["PACKAGES_TOKEN"] == seen["GITHUB_TOKEN"] == ""


def test_the_set_up_gets_the_login_that_the_users_checkout_names(sandbox, repo):
    sandbox.env |= CLOUD | {"GITHUB_TOKEN": "made-up-forge"}
    repo.script("install", 'test -n "$GITHUB_TOKEN" && test -z "$AWS_SECRET_ACCESS_KEY"')
    repo.script("test", 'test -z "$GITHUB_TOKEN"')
    npmrc = "//packages.example.test/:_authToken=${GITHUB_TOKEN}\n"
    repo.commit({".npmrc": npmrc, ".bus/dev.yml": "worktree: {setup: install}\n"})
    repo.agents.on("implement", write={"hello.txt": "hello\n"})
    repo.agents.on("review", say=REVIEW)
    err = repo.ok("do", "Greet").err
    assert "running install" in err and "known failure" not in err


@pytest.mark.parametrize("way", ["project", "preference", "variable", "env-for"])
def test_each_way_to_pass_one(sandbox, repo, way):
    sandbox.env |= CLOUD
    if way == "project":
        repo.commit({".bus/dev.yml": "sandbox:\n  env: [AWS_*]\n"})
    elif way == "preference":
        repo.ok("set", "sandbox-env", "OTHER", "aws_*")
    elif way == "variable":
        sandbox.env["BUS_DEV_SANDBOX_ENV"] = "OTHER,AWS_SECRET_ACCESS_KEY"
    else:
        for step in ("work", "test"):
            repo.ok("set", "env-for", step, "AWS_SECRET_ACCESS_KEY", "made-up-cloud")
    for seen in (seen_by_agent(repo), seen_by_check(repo)):
        assert seen.keys() & CLOUD.keys() == {"AWS_SECRET_ACCESS_KEY"}


@pytest.mark.parametrize("written", ["[API_KEY=made-up]", "{API_KEY: made-up}", "[$API_KEY]"])
def test_a_value_in_place_of_a_name_is_refused_and_not_repeated(repo, written):
    repo.commit({".bus/dev.yml": f"sandbox:\n  env: {written}\n"})
    result = repo.run("work")
    assert result.code == 2 and "sandbox.env" in result.err and "made-up" not in result.err


@pytest.mark.parametrize("command", [["check"], ["do", "Greet"]])
def test_a_check_that_fails_at_the_start_names_them(sandbox, repo, command):
    sandbox.env |= CLOUD
    repo.script("test", 'test -n "$DATABASE_URL"')
    repo.commit(message="Add the check")
    err = repo.run(*command).err
    assert "AWS_SECRET_ACCESS_KEY, DATABASE_URL" in err and "`sandbox.env`" in err and "made-up" not in err


def test_a_login_failure_names_them(sandbox, repo):
    sandbox.env["GATEWAY_TOKEN"] = "made-up"
    repo.agents.on("work", replay="401")
    err = repo.run("work").err
    assert "not logged in" in err and "GATEWAY_TOKEN" in err and "set sandbox-env" in err and "made-up" not in err
