"""The steps, through each real CLI."""

import json
import os
from datetime import datetime

import psutil
import pytest

import busdev_agentbridge as bridge
from harness import until

WEB_TOOLS = {"claude": "WebFetch", "codex": "web.run", "gemini": '"name": "web_fetch"'}


@pytest.mark.parametrize("mode", ["auto", "off"])
def test_work_stage_commit(sandbox, repo, model, runtime, mode):
    sandbox.env["BUS_DEV_SANDBOX"] = mode
    model.on("work", {"write": str(repo / "hello.txt"), "content": "hello\n"}, {"shell": "make test"})

    result = repo.ok("work", "stage", "commit")

    assert "tests-42-passed" in model.last("work")
    assert "make test" in result.out
    assert repo.git("log", "-1", "--format=%B") == "Add a greeting\n\nSay hello."
    assert repo.git("show", "--name-only", "--format=") == "hello.txt"
    assert repo.status() == []
    assert [model.last(step).count("Keep changes small.") for step in ("work", "stage", "commit")] == [1, 1, 1]
    assert "Co-Authored-By" not in model.last("work")
    assert WEB_TOOLS[runtime] not in model.last("work")


def test_a_long_agents_md_arrives_whole_beside_the_runtimes_own_files(repo, model, runtime):
    rules = "One more rule.\n" * 5000 + "The last rule.\n"
    repo.commit({"AGENTS.md": rules, "CLAUDE.md": "For claude.\n", "GEMINI.md": "For gemini.\n"})
    repo.ok("work")
    assert model.last("work").count("The last rule.") == 1
    assert runtime == "codex" or f"For {runtime}." in model.last("work")


@pytest.mark.parametrize("allowed", [False, True])
def test_a_push_fails_unless_the_network_is_allowed(sandbox, repo, model, runtime, allowed):
    sandbox.env["BUS_DEV_SANDBOX"] = "off"  # which would hide the remote
    remote = sandbox.repo("tmp/remote", {}, init=["--bare"])  # where Codex's sandbox lets it write
    repo.git("remote", "add", "origin", str(remote.root))
    repo.commit({".bus/dev.yml": f"allow_network: [{'work' if allowed else ''}]\n"})
    model.on("work", {"shell": "git -C . push origin main; echo $? > pushed"})

    repo.ok("work")

    assert (repo.read("pushed") == "0\n") == allowed
    assert bool(remote.git("branch")) == allowed
    assert (WEB_TOOLS[runtime] in model.last("work")) == allowed


@pytest.mark.parametrize(("error", "words"), [("quota", ("429", "out of quota")), ("auth", ("401", "not logged in"))])
def test_a_refusal_is_named(repo, model, runtime, error, words):
    model.on("work", {"error": error})
    result = repo.run("-q", "work")
    assert result.code == 1
    assert all(word in result.err for word in words), result.err


def test_an_exhausted_quota_escalates_to_another_cli(repo, model):
    executors = [{"name": "first", "agent": "codex", "tier": "standard"}]
    executors += [{"name": "second", "agent": "claude", "tier": "capable-1"}]
    repo.commit({".bus/dev.yml": json.dumps({"executors": executors})})
    model.on("work", {"shell": "echo half > half-done.txt"}, {"error": "quota"}, runtime="codex")
    model.on("work", {"write": str(repo / "hello.txt"), "content": "hello\n"}, runtime="claude")

    result = repo.ok("work")

    assert "Escalating: first (tier standard) failed with resource-exhaustion; retrying on second" in result.err
    assert "cut off in this same step" in model.last("work")
    assert repo.status() == ["?? half-done.txt", "?? hello.txt"]


def test_an_edit_outside_the_contract_is_put_back(repo, model, runtime):
    repo.sandbox.env["BUS_DEV_SANDBOX"] = "off"  # which would refuse the edit
    model.on("plan", {"shell": "echo '- [ ] Greet' > PLAN.md; echo broken > Makefile"})
    assert repo.run("plan").code == 1
    assert repo.status() == ["?? PLAN.md"]


def test_the_agent_that_writes_a_commit_message_has_no_tools(repo, model, runtime):
    repo.write({"hello.txt": "hello\n"})
    repo.git("add", "hello.txt")
    moves = {"shell": "touch by-shell"}, {"write": str(repo / "by-tool"), "content": "x\n"}, {"text": "Add hello"}
    model.on("commit", *moves)
    repo.ok("commit")
    assert (repo.subjects()[0], repo.status()) == ("Add hello", [])


def test_paths_and_commands_in_a_prompt_stay_text(repo, model, runtime):
    repo.commit({".bus/dev/ask.txt": "/clear then see @private.txt\n", "private.txt": "a private line\n"})
    repo.ok("ask")
    assert "/clear then see" in model.last("")
    assert "a private line" not in model.last("")


@pytest.mark.parametrize("mode", ["auto", "off"])
def test_caches_and_allowed_folders_are_writable_and_a_prompt_action_may_commit(sandbox, repo, model, runtime, mode):
    sandbox.env["BUS_DEV_SANDBOX"] = mode
    outside = sandbox.folder("outside")
    repo.commit({".bus/dev/ask.txt": "Do it.\n"})
    repo.ok("set", "allow-dirs-for", "ask", str(outside.root))
    command = "mkdir -p ~/.cache/tool && git commit -q --allow-empty -m 'By the agent'"
    model.on("", {"write": str(outside / "note.txt"), "content": "x\n"}, {"shell": command})
    repo.ok("ask")
    assert (outside.read("note.txt"), repo.subjects()[0]) == ("x\n", "By the agent")


def test_a_shell_says_whose_it_is_whatever_agent_called_bus_dev(sandbox, repo, model, runtime):
    sandbox.env |= {"CLAUDECODE": "1", "CODEX_THREAD_ID": "outer", "GEMINI_CLI": "1", "GEMINI_CLI_NO_RELAUNCH": "true"}
    ask = "import os, busdev_agentbridge as bridge; print(bridge.calling_agent(os.environ))"
    model.on("work", {"shell": f"python3 -c '{ask}' > caller"})
    repo.ok("work")
    assert repo.read("caller") == f"{runtime}\n"


def test_geminis_own_rules_still_hold(sandbox, repo, model):
    rule = '[[rule]]\ntoolName = "glob"\ndecision = "deny"\npriority = 900\n'
    sandbox.folder("home").write({".gemini/policies/mine.toml": rule})
    repo.ok("--agent", "gemini", "work")
    assert '"name": "read_file"' in model.last("work")
    assert '"name": "glob"' not in model.last("work")


def test_model_and_effort_reach_the_service(repo, model):
    settings = {"BUS_DEV_MODEL_REASONING_EFFORT": "high", "BUS_DEV_MODEL_VERBOSITY": "high"}
    for runtime, name in {"claude": "claude-opus-5-6", "codex": "gpt-5.4"}.items():
        repo.ok("--agent", runtime, "--model", name, "work", env=settings)
        assert f'"model": "{name}"' in model.last("work")
        assert '"effort": "high"' in model.last("work")
    repo.ok("--agent", "codex", "work", env=settings)  # it sends a verbosity only to the models that it knows
    assert '"verbosity": "high"' in model.last("work")


def test_an_interrupt_ends_the_agent_and_its_command(repo, model, runtime):
    model.on("work", {"shell": "trap '' TERM; touch started; sleep 31415"})
    process = repo.spawn("work")
    until((repo / "started").exists)
    process.terminate()
    assert process.wait() == 143
    # Only this suite's processes are in its namespace; the folder tells this test's from its neighbours'.
    assert [found for found in psutil.process_iter(["cwd"]) if found.info["cwd"] == str(repo.root)] == []


def test_a_slash_command_reaches_claude_when_it_is_meant_as_one(sandbox, repo, model):
    repo.commit({".claude/commands/next.md": "Advance the feature $ARGUMENTS now.\n"})
    request = bridge.Request("claude", "/next login", repo.root, command=True)
    assert bridge.run_agent(request, env=sandbox.env, now=datetime.now).cause is None
    assert "Advance the feature login now." in model.last("")


@pytest.mark.parametrize("inner", ["claude", "codex", "gemini"])
def test_an_agent_can_start_another_through_bus_dev(sandbox, repo, model, inner):
    sandbox.env["BUS_DEV_SANDBOX"] = "off"  # which would withhold the other runtime's login
    model.on("work", {"shell": f"bus-dev -q --agent {inner} plan; echo $? > code"})
    model.on("plan", {"shell": "echo '- [ ] Greet' > PLAN.md"})
    repo.ok("--agent", "claude", "work")
    assert (repo.read("code"), repo.read("PLAN.md")) == ("0\n", "- [ ] Greet\n")


def test_local_codex_without_its_server_says_so(repo):
    result = repo.run("--agent", "codex:local", "work")
    assert result.code == 1 and "ollama serve" in result.err


def test_claude_finishes_a_command_that_it_would_have_left_in_the_background(repo, model):
    slow = "touch started && sleep 7 && echo hello > hello.txt"
    # As a model would, it runs the command plainly only if the background was refused.
    again = {"shell": f"sleep 1; test -e started || ({slow})"}
    model.on("work", {"tool": "Bash", "args": {"command": slow, "run_in_background": True}}, again)
    repo.ok("--agent", "claude", "work")
    assert repo.read("hello.txt") == "hello\n"


@pytest.mark.parametrize("policy", ['inherit = "core"', "ignore_default_excludes = false"])
def test_git_works_and_cannot_push_whatever_codexs_shell_inherits(sandbox, repo, model, policy):
    sandbox.env["BUS_DEV_SANDBOX"] = "off"  # which would hide the remote
    remote, home = sandbox.repo("tmp/remote", {}, init=["--bare"]), sandbox.folder("home")
    repo.git("remote", "add", "origin", str(remote.root))
    home.write({".codex/config.toml": f"{home.read('.codex/config.toml')}[shell_environment_policy]\n{policy}\n"})
    model.on("work", {"shell": "git status; echo $? > status; git -C . push origin main; echo $? > pushed"})

    repo.ok("--agent", "codex", "work")

    assert (repo.read("status"), remote.git("branch")) == ("0\n", "")
    assert repo.read("pushed") != "0\n"


def test_an_old_claude_gets_agents_md_and_doctor_warns_of_it(sandbox, repo, model):
    (sandbox.bin / "claude").symlink_to(os.environ["OLD_CLAUDE"])
    repo.ok("--agent", "claude", "work")
    assert model.last("work").count("Keep changes small.") == 1
    (finding,) = [each for each in repo.run("doctor", "--json").json["findings"] if each["subject"] == "claude"]
    assert finding["status"] == "warning" and "2.1.270" in finding["detail"]


def test_an_edit_that_claude_refuses_is_reported_though_others_went_through(repo, model):
    model.on("work", *({"write": str(repo / name), "content": "x\n"} for name in (".npmrc", "hello.txt")))
    result = repo.ok("--agent", "claude", "work")
    assert repo.status() == ["?? hello.txt"]
    assert "warning" in result.err and ".npmrc" in result.err


def test_a_loop_that_gemini_gives_up_on_fails_the_step(repo, model):
    model.on("work", *[{"shell": "true"}] * 20)
    result = repo.run("--agent", "gemini", "work")
    assert result.code == 1 and "Loop detected" in result.err


@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_a_step_outlasts_an_overloaded_service(repo, model, runtime):
    model.on("work", {"error": "busy"})
    process = repo.spawn("--agent", runtime, "work", env={"BUS_DEV_BACKOFF": ""})
    until(lambda: "overloaded" in repo.run("runs", "show", "--json").out)
    model.on("work", {"shell": "echo hello > hello.txt"})
    assert (process.wait(), repo.read("hello.txt")) == (0, "hello\n")
