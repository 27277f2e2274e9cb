"""An agent step through the CLI: who runs it, what is shown, how it fails and how it ends."""

import json
import re
import signal
from pathlib import Path

import pytest

from busdev_agentbridge import ProcessRef
from harness import until

STREAMS = Path(__file__).parents[1] / "packages/busdev-agentbridge/tests/streams"
RECORDED = ["claude", "codex", "gemini"]
RESULT = {"type": "result", "is_error": False, "result": "ok", "usage": {"input_tokens": 5, "output_tokens": 2}}
STUBBORN_CHILD = "(trap '' TERM; while :; do echo x >> ../growing; sleep 0.05; done) & echo $! > ../pid; wait"


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


def said(text):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


def install_raw(sandbox, body):
    """A `claude` that is only this shell text."""
    (sandbox.bin / "claude").write_text(f"#!/bin/sh\n{body}\n")


def child_of(repo):
    return ProcessRef.of(int(repo.read("../pid")))


@pytest.mark.parametrize("recording", sorted(path.stem for path in STREAMS.glob("*.ndjson")))
def test_every_recording_gives_its_result(repo, agents, recording):
    runtime, _, scenario = recording.partition("-")
    agents.install(runtime)
    agents.on("work", replay=scenario)
    expected = {
        "401": "not logged in.*401",
        "429-rate": "out of quota.*429",
        "429-quota": "out of quota.*429",
        "denied": "denied (Write|apply_patch|write_file).* changed nothing",
    }.get(scenario)

    result = repo.run("work")

    if expected:
        assert result.code == 1
        assert re.search(f"bus-dev: error: work: .*{expected}.*\nhint: ", result.err), result.err
    else:
        assert result.code == 0, result.err
        assert result.out.endswith("Done.\n") and '"type"' not in result.out


def test_a_denied_tool_is_no_failure_when_the_work_got_done(repo, agents):
    agents.on("work", write={"new.txt": "x"}, replay="denied")
    assert "Write was denied" in repo.ok("work").err


def test_an_error_result_fails_the_step_despite_exit_0(repo, agents):
    agents.on("work", stdout=lines(RESULT | {"subtype": "success", "is_error": True, "result": "Refused"}))
    result = repo.run("work", "e2e")
    assert (result.code, agents.steps()) == (1, ["work"])
    assert "claude failed (Refused)" in result.err


def test_a_crash_is_exit_1_with_the_agents_last_words(sandbox, repo):
    install_raw(sandbox, "echo 'error: unknown option' >&2; exit 42")
    result = repo.run("work")
    assert result.code == 1 and "claude failed (error: unknown option)" in result.err


@pytest.mark.parametrize("runtime", RECORDED)
def test_text_output_is_what_was_said_and_a_line_for_each_tool(repo, agents, runtime):
    agents.install(runtime)
    agents.on("work", replay="shell")
    assert re.fullmatch(r"> \w+ git status\n> \w+ make test\nDone.\n", repo.ok("work").out)


@pytest.mark.parametrize("runtime", RECORDED)
def test_ndjson_output_is_the_raw_stream(repo, agents, runtime):
    agents.install(runtime)
    agents.on("work", replay="shell")
    result = repo.ok("work", env={"BUS_DEV_OUTPUT_FORMAT": "ndjson"})
    assert result.out == (STREAMS / f"{runtime}-shell.ndjson").read_text()


def test_output_comes_as_it_happens_after_the_disclosure(sandbox, repo):
    install_raw(sandbox, f"echo '{json.dumps(said('Started'))}'; until test -e ../go; do sleep 0.05; done")
    process = repo.spawn("--model", "big", "--sandbox", "off", "work")
    assert process.stderr.readline() == "bus-dev: work: agent claude, model big\n"
    assert process.stdout.readline() == "Started\n"
    (sandbox.root / "go").touch()
    assert process.wait() == 0


def test_an_agents_control_codes_are_not_passed_on(repo, agents):
    codes = "\x1b]0;title\x07\x1b[2J\r\x9b1m"
    failed = RESULT | {"is_error": True, "result": f"{codes}no"}
    agents.on("work", stdout=lines(said(f"{codes}hi")) + f"{codes}plain\n" + lines(failed), shell="printf '\\033[2J'")
    result = repo.run("-v", "work")
    assert result.out == "hi\nplain\n"
    assert not set(result.err) & set("\x1b\x07\r\x9b")


def test_quiet_shows_nothing_and_only_verbose_shows_the_agents_stderr(repo, agents):
    agents.on("work", shell="echo chatter")
    quiet = repo.ok("-q", "work")
    assert (quiet.out, quiet.err) == ("", "")
    assert "chatter" not in repo.ok("work").err
    assert "chatter" in repo.ok("-v", "work").err


def test_a_closed_pipe_ends_the_agent_quietly(sandbox, repo):
    install_raw(sandbox, "echo $$ > ../pid; while :; do echo line; sleep 0.05; done")
    process = repo.spawn("work")
    process.stdout.readline()
    process.stdout.close()
    assert process.wait() == 141
    assert "Traceback" not in process.stderr.read()
    assert not child_of(repo).alive()


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_timeout_or_signal_ends_a_child_that_ignores_term(sandbox, repo, agents, ending):
    agents.on("work", shell=STUBBORN_CHILD)
    process = repo.spawn("--timeout", "0" if ending else "4s", "work", "e2e")
    until(lambda: (sandbox.root / "growing").exists() and (sandbox.root / "pid").exists())
    if ending:
        process.send_signal(ending)

    _, err = process.communicate()

    assert process.returncode == (128 + ending if ending else 1), err
    assert ending or "claude timed out (the limit is 4s)" in err
    assert not child_of(repo).alive()
    assert agents.steps() == ["work"]
    assert "waiting" not in repo.ok("e2e").err


def test_an_agent_that_lingers_after_its_result_has_succeeded(sandbox, repo):
    install_raw(sandbox, f"sleep 300 & echo $! > ../pid; echo '{json.dumps(RESULT)}'; wait")
    repo.ok("work")
    assert not child_of(repo).alive()


def test_a_long_prompt_reaches_an_agent_that_writes_first(sandbox, repo):
    repo.commit({".bus/dev/ask.txt": "a long prompt\n" * 65_000})
    install_raw(sandbox, "seq 170000; cat > ../prompt")
    repo.ok("ask")
    assert repo.read("../prompt").count("a long prompt") == 65_000


@pytest.mark.parametrize("noise", ["head -c 70000000 /dev/zero | tr '\\0' x", "printf '\\377\\376'"])
def test_the_result_is_read_after_a_huge_or_broken_line(sandbox, repo, noise):
    install_raw(sandbox, f"{noise}; echo; echo '{json.dumps(RESULT)}'")
    assert "7 tokens" in repo.ok("work").err


def test_the_sources_of_the_agent_have_their_order(sandbox, repo, agents):
    agents.install("claude", "codex", "gemini", "cursor")
    preferences = sandbox.home / "preferences.json"
    env, stored = {"BUS_PREFERENCES_PATH": str(preferences)}, {}
    weakest_first = [
        (env, "BUS_AGENT_ORDER", "gemini"),
        (stored, "bus-agent.runtime", "codex"),
        (stored, "bus-dev.agent", "cursor"),
        (stored, "bus-dev.agent_for.work", "gemini"),
        (stored, "bus-dev.agent_for.builtin.work", "codex"),
        (env, "BUS_AGENT", "cursor"),
        (env, "BUS_DEV_AGENT", "gemini"),
    ]
    repo.ok("work")
    for source, key, runtime in weakest_first:
        source[key] = runtime
        preferences.write_text(json.dumps({"version": 1, "values": stored}))
        repo.ok("work", env=env)
    repo.ok("--agent", "codex:local", "work", env=env)

    assert [call.runtime for call in agents.calls()] == ["claude", *(row[2] for row in weakest_first), "codex"]
    assert "--oss" in agents.calls()[-1].argv


def test_a_disabled_choice_gives_way_with_one_warning(repo, agents):
    agents.install("claude", "codex")
    result = repo.ok("--agent", "claude", "work", "e2e", env={"BUS_AGENT_DISABLE": "claude"})
    assert [call.runtime for call in agents.calls()] == ["codex", "codex"]
    assert result.err.count("warning: claude (from --agent) is disabled") == 1


@pytest.mark.parametrize(
    ("env", "code", "words"),
    [
        ({"BUS_AGENT": "gpt"}, 2, '"gpt" (BUS_AGENT)'),
        ({"BUS_AGENT_ORDER": "gpt"}, 2, "BUS_AGENT_ORDER"),
        ({"BUS_AGENT": "gemini"}, 1, "geminicli.com"),
        ({"BUS_AGENT_DISABLE": "claude"}, 1, "developers.openai.com/codex/cli"),
    ],
)
def test_a_choice_that_cannot_work_stops_the_run_before_its_first_step(repo, env, code, words):
    repo.script("first", "touch ran")
    result = repo.run("first", "work", env=env)
    assert result.code == code and words in result.err
    assert not (repo / "ran").exists()


def test_allowed_dirs_are_said_to_be_ignored_for_cursor(repo, agents):
    agents.install("cursor")
    repo.ok("set", "allow-dirs-for", "work", "src")
    assert "allowed dirs are ignored for cursor" in repo.ok("work").err


def test_only_the_steps_in_allow_network_can_push(sandbox, repo, agents):
    remote = sandbox.repo("remote", {}, init=["--bare"])
    repo.git("remote", "add", "origin", str(remote.root))
    repo.commit({".bus/dev.yml": "allow_network: [e2e]\n"})
    agents.on("*", shell="git push -q origin main:$BUS_DEV_STEP || true; git clone -q . ../fixture-$BUS_DEV_STEP")

    repo.ok("work", "e2e")

    assert remote.git("branch", "--format=%(refname:short)") == "e2e"
    assert (sandbox.root / "fixture-work/README.md").exists()
    assert ["--disallowedTools" in call.argv for call in agents.calls()] == [True, False]


def test_the_guard_keeps_the_users_own_git_settings(repo, agents):
    agents.on("work", shell="git config my.key > seen; git config protocol.allow >> seen")
    repo.ok("work", env={"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "my.key", "GIT_CONFIG_VALUE_0": "mine"})
    assert repo.read("seen") == "mine\nnever\n"


def test_a_refusal_with_exit_0_is_a_failure(repo, agents):
    agents.install("cursor")
    agents.on("work", stdout="Workspace Trust Required\n")
    result = repo.run("work")
    assert (result.code, "failed (Workspace Trust Required)" in result.err) == (1, True)
