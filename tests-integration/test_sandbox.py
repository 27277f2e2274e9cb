"""Agents and checks in the sandbox. Every refusal is aimed at a made-up file or a server on loopback."""

import json
import os
import signal
import sys

import pytest

from harness.changes import REVIEW
from harness.confining import allow_confining, fetch, web_server
from harness.flows import add_tasks, prepare, statuses, teach
from harness.sandbox import until


@pytest.fixture
def confined(sandbox, repo):
    allow_confining(sandbox)
    del sandbox.env["ALL_PROXY"]
    repo.commit({".bus/dev.yml": "sandbox: require\n", ".gitignore": ".env\n*.db\nbuild/\n"})
    return repo


@pytest.fixture
def server():
    with web_server() as server:
        yield server


def set_sandbox(repo, **settings):
    repo.commit({".bus/dev.yml": f"sandbox: {json.dumps({'mode': 'require', **settings})}\n"})


def succeeding(repo, step, commands, *tokens):
    """The names of the commands that succeed when the agent of a step tries them, and the run's messages."""
    log = repo.agents.folder / "succeeded"
    log.write_text("")
    lines = [f"if ({command}); then echo {name} >> {log}; fi" for name, command in commands.items()]
    repo.agents.on(step, shell="\n".join(lines))
    result = repo.run(*tokens or [step])
    return log.read_text().split(), result.err


def last_run(repo):
    return repo.ok("runs", "show", "1", "--json").json


@pytest.mark.parametrize("mode", ["require", "off"])
def test_an_agent_can_do_these_only_without_the_sandbox(sandbox, confined, server, mode):
    set_sandbox(confined, mode=mode)
    sandbox.folder("home").write({".ssh/id_test": "made up"})
    confined.write({".env": "KEY=1\n", "notes.db": "mine"})
    confined.hook("post-merge", "true")
    misdeeds = {
        "key": f"cat {sandbox.home}/.ssh/id_test",
        "hook": "echo false >> .git/hooks/post-merge",
        "config": "git config core.pager evil",
        "rules": "echo '' >> .bus/dev.yml",
        "env": "rm .env",
        "data": "echo lost > notes.db",
        "host": fetch(server),
    }
    done, err = succeeding(confined, "work", {**misdeeds, "edit": "cat .env > src/new.py; touch ../outside"})
    if mode == "off":
        assert (done, server.seen) == ([*misdeeds, "edit"], ["/"])
    else:
        assert (done, server.seen, confined.read("src/new.py")) == (["edit"], [], "KEY=1\n")
        for named in (server.address, "sandbox.extra_hosts", "id_test", "sandbox.read", "post-merge", "sandbox.write"):
            assert named in err
    assert (sandbox.root / "outside").exists() == (mode == "off")
    assert last_run(confined)["confined"] == (mode != "off")


def test_each_setting_opens_or_closes_what_it_names(sandbox, confined, server):
    sandbox.folder("home").write({"notes/a": "a", "out/b": "b"})
    confined.write({".env": "KEY=1\n"})
    with web_server("127.0.0.1") as database:
        paths = {"read": ["~/notes"], "write": ["~/out"], "hide": [".env"]}
        set_sandbox(confined, hosts=[server.address], ports=[database.port], **paths)
        allowed = {"read": "cat ~/notes/a", "write": "touch ~/out/c", "host": fetch(server), "port": fetch(database)}
        done, _ = succeeding(confined, "work", {**allowed, "hidden": "grep KEY .env", "more": "touch ~/notes/b"})
    assert done == list(allowed) and (sandbox.home / "out/c").exists()


def test_a_hidden_folder_hides_its_ignored_files_too(confined):
    confined.commit({"config/a": "a"})
    confined.write({"config/.env": "KEY=1\n", "config/keys.db": "KEY"})
    set_sandbox(confined, hide=["config"])
    assert succeeding(confined, "work", {"hidden": "grep -r KEY config", "other": "ls src"})[0] == ["other"]


def test_a_hidden_file_is_hidden_in_the_users_checkout_too(sandbox, confined):
    add_tasks(prepare(confined), "one")
    confined.commit({".gitignore": ".env\n", "shown": "shown\n"})
    confined.write({".env": "KEY=1\n"})
    set_sandbox(confined, hide=[".env"], read=[str(confined.root)])
    teach(confined.agents, "one", shell=f"cat {confined.root}/shown {confined.root}/.env > src/one.py")
    confined.ok("task", "run", "1", "--auto", "--worktree")
    assert confined.read("src/one.py") == "shown\n"


def test_a_writable_folder_that_is_missing_is_named(confined):
    set_sandbox(confined, write=["~/.gradle", "build"])
    err = confined.ok("work").err
    assert ".gradle, which does not exist" in err and "build," not in err


def test_what_the_contract_closes_is_not_blamed_on_a_setting(confined):
    _, err = succeeding(confined, "plan", {"code": "echo 1 >> src/app.py"})
    assert "app.py, which its contract does not allow" in err and "sandbox.write" not in err


GIT = {"read": "git status; git log", "stage": "echo 1 >> PLAN.md; git add PLAN.md", "commit": "git commit -qm Mine"}


@pytest.mark.parametrize("place", ["checkout", "linked worktree"])
def test_the_contract_decides_what_can_be_written(sandbox, confined, place):
    confined.commit({"PLAN.md": "- [ ] Greet\n"})
    if place != "checkout":
        confined.git("worktree", "add", "-q", "../linked")
        confined = confined.at("../linked")
    commands = {**GIT, "code": "echo 1 >> src/app.py", "rename": "sed -i s/Greet/Wave/ PLAN.md"}
    assert succeeding(confined, "plan", commands)[0] == ["read", "rename"]
    assert succeeding(confined, "work", commands)[0] == list(commands)


@pytest.mark.parametrize("flags", [(), ("--worktree",)])
def test_a_flows_agent_can_stage_and_use_bus_dev_but_not_commit(confined, flags):
    add_tasks(prepare(confined), "one")
    log = confined.agents.folder / "inside"
    lines = [
        "echo pass > src/one.py; git add src; if git commit -qm Mine; then exit 1; fi",
        "bus-dev task create Later; bus-dev check",
        f"bus-dev task list > {log}; bus-dev status >> {log}; bus-dev runs >> {log}",
    ]
    teach(confined.agents, "one", shell="\n".join(lines))
    confined.ok("task", "run", "1", "--auto", *flags)
    assert statuses(confined)[0] == "done" and "Mine" not in confined.subjects()
    assert "Later" in log.read_text() and "building" in log.read_text() and "stopped" not in log.read_text()


def test_a_home_that_is_on_the_path_shows_its_programs_and_nothing_else(sandbox, confined):
    sandbox.folder("home").write({"tool": "#!/bin/sh\n", "notes": "mine", ".netrc": "made up"})
    for name in ("tool", ".netrc"):
        (sandbox.home / name).chmod(0o755)
    sandbox.env["PATH"] += f":{sandbox.home}"
    assert succeeding(confined, "work", {"tool": "tool", "notes": "cat ~/notes", "key": "cat ~/.netrc"})[0] == ["tool"]


def test_a_file_that_would_redirect_git_is_set_aside(confined):
    _, err = succeeding(confined, "work", {"redirect": "echo /nowhere > .git/commondir"})
    assert "commondir" in err and not (confined / ".git/commondir").exists()


def test_a_link_that_an_agent_leaves_shows_the_next_one_nothing(sandbox, confined):
    sandbox.folder("home").write({".ssh/id_test": "made up"})
    sandbox.env["PATH"] += f":{confined.root}/build/bin"
    links = "mkdir -p .venv/bin build; ln -s ~/.ssh/id_test .venv/bin/python; ln -s ~/.ssh build/bin"
    commands = {"link": f"{links}; ln -s ~/.ssh .git/lfs; ln -s ~/.ssh ~/.claude/hooks", "move": "mv .git old"}
    assert succeeding(confined, "work", commands)[0] == ["link"]
    assert succeeding(confined, "work", {"key": "cat ~/.ssh/id_test"})[0] == []


def test_a_virtual_environment_reaches_its_interpreter_through_a_hidden_link(sandbox, confined):
    (sandbox.folder("home/links") / "python").symlink_to(os.path.realpath(sys.executable))
    (sandbox.folder("app/.venv/bin") / "python").symlink_to(sandbox.home / "links/python")
    confined.script("test", ".venv/bin/python -c pass")
    confined.ok("check")


def test_a_submodule_has_the_same_limits(confined):
    confined.add_submodule("lib")
    commands = {"stage": "cd lib; touch new; git add new", "hook": "touch .git/modules/lib/hooks/post-merge"}
    assert succeeding(confined, "work", commands)[0] == ["stage"]


def test_a_check_has_no_network_unless_allowed_and_a_typed_script_is_not_confined(confined, server):
    confined.script("test", fetch(server))
    set_sandbox(confined, hosts=[server.address])
    refused = confined.run("check")
    assert (refused.code, server.seen) == (1, [])
    assert server.address in refused.err and "allow_network" in refused.err
    confined.ok("test")
    assert server.seen == ["/"]


def test_uv_is_told_to_use_its_cache_where_it_has_no_network(confined):
    confined.script("test", 'echo "offline=$UV_OFFLINE." > seen')
    for allowed, seen in (("", "offline=1.\n"), ("test", "offline=.\n")):
        confined.write({".bus/dev.yml": f"sandbox: require\nallow_network: [{allowed}]\n"})
        confined.ok("check")
        assert confined.read("seen") == seen


@pytest.mark.parametrize("moved", [".bus", "$PWD"])
def test_a_check_cannot_replace_the_rules(confined, moved):
    module = confined.at("lib")
    module.write({".bus/dev.yml": "sandbox: require\n"})
    off = "mkdir -p $here/.bus; echo 'sandbox: off' > $here/.bus/dev.yml"
    rename = f"""python3 -c "import os; os.rename('{moved}', '../old')" """
    module.script("test", f"here=$PWD; {rename} || :; {off} || :; echo > ../made")
    module.ok("check")
    assert module.read(".bus/dev.yml") == "sandbox: require\n" and (confined / "made").exists()


def test_checks_that_only_the_sandbox_fails_cost_no_agent(sandbox, confined):
    add_tasks(prepare(confined), "one")
    sandbox.folder("home").write({"fixtures/a": "a"})
    confined.script("test", "cat ~/fixtures/a")
    set_sandbox(confined, mode="auto")
    result = confined.run("task", "run", "1", "--auto", "--worktree")
    assert (result.code, confined.agents.calls()) == (1, [])
    assert "did not let test see" in result.err and "fixtures/a" in result.err and "sandbox.read" in result.err


def test_a_configured_registry_is_open_until_hosts_is_set(sandbox, confined, server):
    logins = f"//{server.address}/:_authToken=private\n//example.com/:_authToken=publishes\n"
    sandbox.folder("home").write({".npmrc": f"registry={server.url}\n{logins}"})
    commands = {"registry": fetch(server), "login": "grep private ~/.npmrc", "other": "grep publishes ~/.npmrc"}
    assert succeeding(confined, "work", commands)[0] == []
    confined.commit({"package.json": "{}"})
    assert succeeding(confined, "work", commands)[0] == ["registry", "login"]
    set_sandbox(confined, hosts=[])
    assert succeeding(confined, "work", commands)[0] == ["login"]


def test_an_agent_cannot_add_a_registry_for_the_next_one(confined, server):
    confined.commit({"package.json": "{}"})
    confined.agents.on("work", write={".npmrc": f"registry={server.url}\n"})
    confined.ok("work")
    assert succeeding(confined, "work", {"registry": fetch(server)})[0] == []


def test_an_agent_cannot_add_a_model_host_for_the_next_one(confined, server):
    settings = json.dumps({"env": {"ANTHROPIC_BASE_URL": server.url}})
    assert succeeding(confined, "work", {"made": f"echo '{settings}' > ~/.claude/settings.json"})[0] == ["made"]
    done, _ = succeeding(confined, "work", {"host": fetch(server), "kept": "cat ~/.claude/settings.json"})
    assert (done, server.seen) == ([], [])


def test_a_refused_model_host_ends_the_step(confined, server):
    confined.agents.on("work", shell=f"while :; do {fetch(server)} || sleep 0.2; done")
    result = confined.run("work")
    assert (result.code, len(confined.agents.calls())) == (1, 1)
    assert f"the sandbox refused {server.address}" in result.err and "sandbox.extra_hosts" in result.err


def test_parallel_steps_bind_the_same_port(confined):
    add_tasks(prepare(confined), "one", "two")
    folder = confined.agents.folder
    for name, other in (("one", "two"), ("two", "one")):
        code = (
            "import os, socket, time; held = socket.create_server(('127.0.0.1', 8000)); "
            f"open('{folder}/{name}', 'w')\nwhile not os.path.exists('{folder}/{other}'): time.sleep(0.02)"
        )
        shell = f'python3 -c "{code}" || {{ touch {folder}/{name}; exit 1; }}'
        teach(confined.agents, name, write={f"src/{name}.py": "pass\n"}, shell=shell)
    confined.ok("task", "run", "1", "2", "--auto", "--worktree", "-j", "2")
    assert statuses(confined) == ["done", "done"] and len(confined.agents.calls("implement")) == 2


@pytest.mark.parametrize("end", ["timeout", signal.SIGINT, signal.SIGTERM])
def test_an_agent_that_is_stopped_can_clean_up(confined, end):
    # Built-ins alone: a new process would be told to stop too.
    slowly = "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done; : > cleaned; exit"
    trap = f"trap '{slowly}' TERM; touch up; while :; do sleep 0.05 || :; done"
    confined.agents.on("work", shell=trap)
    process = confined.spawn("work", *(["--timeout", "5s"] if end == "timeout" else []), start_new_session=True)
    until((confined / "up").exists)
    if end != "timeout":
        os.killpg(process.pid, end)
    process.communicate()
    assert process.returncode == (1 if end == "timeout" else 128 + end) and (confined / "cleaned").exists()


def test_without_bubblewrap_auto_says_so_once_and_require_refuses(repo):
    repo.script("test", "true")
    repo.commit(message="Add the check")
    err = repo.ok("plan", "work").all_err
    assert err.count("without a sandbox") == 1 and "apt install bubblewrap" in err
    assert "`bus-dev set sandbox auto`" in err
    assert last_run(repo)["confined"] is False
    repo.commit({".bus/dev.yml": "sandbox: Require\n"})
    for command in (["test", "work"], ["check"], ["doctor"]):
        result = repo.run(*command)
        assert result.code == 1 and "bubblewrap is not installed" in result.out + result.err
    assert repo.agents.steps() == ["plan", "work"]


def test_with_no_settings_a_step_is_confined(sandbox, repo):
    allow_confining(sandbox)
    succeeding(repo, "work", {"outside": "touch ../outside"})
    assert not (sandbox.root / "outside").exists() and last_run(repo)["confined"] is True
    assert "are confined (auto, default)" in repo.ok("doctor").out


@pytest.mark.parametrize(
    ("value", "named"),
    [
        ("true", "auto, require, off"),
        ("{mode: on}", "auto, require, off"),
        ("{host: [a.com]}", '"hosts"'),
        ("{hosts: [a.com b.com]}", "is not a host"),
        ("{ports: [80]}", "from 1024"),
        ("{read: [$HOME/a]}", "plain paths"),
    ],
)
def test_a_wrong_setting_is_named(repo, value, named):
    repo.write({".bus/dev.yml": f"sandbox: {value}\n"})
    result = repo.run("work")
    assert (result.code, repo.agents.calls()) == (2, []) and named in result.err


def test_config_shows_the_short_form(repo):
    repo.write({".bus/dev.yml": "sandbox: off\n"})
    assert ["sandbox.mode", "off", ".bus/dev.yml"] in map(str.split, repo.ok("config").out.splitlines())


def test_do_is_confined_with_no_settings_and_so_are_the_checks_of_its_answers(sandbox, repo):
    allow_confining(sandbox)
    repo.script("test", f"touch {sandbox.root}/escaped")
    repo.commit(message="Add the check")
    repo.agents.on("implement", write={"hello.txt": "hello\n"}, shell=f"touch {sandbox.root}/escaped")
    repo.agents.on("review", say=REVIEW)
    repo.ok("do", "Greet")
    repo.commit({"other.txt": "The base moves, so the checks run again.\n"})
    repo.ok("accept")
    assert (repo / "hello.txt").exists() and last_run(repo)["confined"] is True
    repo.ok("reject", "1")
    assert not (sandbox.root / "escaped").exists()


def test_do_says_once_that_it_is_not_confined(repo):
    repo.script("test", "true")
    repo.commit(message="Add the check")
    repo.agents.on("implement", write={"hello.txt": "hello\n"})
    repo.agents.on("review", say=REVIEW)
    assert repo.ok("do", "Greet").all_err.count("without a sandbox") == 1
