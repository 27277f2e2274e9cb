import json
import sys
from pathlib import Path

import pytest

from busdev_agentbridge import AgentError, Notice, Request, Said, ToolCall, Usage, run_agent
from busdev_agentbridge.runtimes import acp

AGENT = Path(__file__).with_name("acp_agent.py")
DONE = {"say": "Done."}


@pytest.fixture
def run(bench):
    def run(*turns, runtime="acp", prompt="Do it.", script=None, **fields):
        path = bench.home / "script.json"
        path.write_text(json.dumps({"turns": turns, **(script or {})}))
        request = Request(runtime, prompt, bench.cwd, program=[sys.executable, "-S", AGENT, path], timeout=30, **fields)
        return run_agent(request, env=bench.env, now=lambda: bench.now, on_event=bench.events.append)

    return run


def sent(bench, method):
    messages = map(json.loads, (bench.home / "script.log").read_text().splitlines())
    return [message["params"] for message in messages if message.get("method") == method]


def test_a_turn_gives_the_usual_events_and_its_last_words(bench, run):
    end = {"result": {"stopReason": "end_turn", "usage": {"inputTokens": 7, "outputTokens": 2, "totalTokens": 19}}}
    moves = [{"say": "I will"}, {"say": " edit."}, {"ask": "edit", "paths": ["a"]}, {"request": "x/y"}, DONE, end]
    outcome = run(moves, script={"exit": 1})
    assert (outcome.cause, outcome.answer, outcome.session, outcome.usage) == (None, "Done.", "s1", Usage(17, 2))
    assert bench.seen(Said | ToolCall) == [Said("I will edit."), ToolCall("edit", "a"), Said("Done.")]


def test_a_prompt_larger_than_a_pipe_arrives_whole_and_stays_text(bench, run):
    run([DONE], prompt="/clear " + "é" * 300_000)
    assert sent(bench, "session/prompt")[0]["prompt"][0]["text"] == "Task:\n/clear " + "é" * 300_000


@pytest.mark.parametrize("path", ["no", "src/../no", "src/link"])
def test_an_edit_that_is_not_allowed_is_refused_and_the_agent_is_told_to_go_on(bench, run, path):
    (bench.cwd / "src").mkdir()
    (bench.cwd / "src/link").symlink_to("../no")
    first, second = [{"ask": "move", "paths": ["src/a", path]}], [{"ask": "edit", "paths": ["src/b"]}, DONE]
    outcome = run(first, second, may_edit=lambda file: file.parent.name == "src")
    assert (outcome.cause, outcome.refused) == (None, (str(bench.cwd / "no"),))
    assert sorted(file.name for file in bench.cwd.rglob("*")) == ["b", "link", "src"]
    assert f"may not change {path}." in sent(bench, "session/prompt")[1]["prompt"][0]["text"]


def test_an_agent_that_keeps_asking_has_failed(run):
    outcome = run(*[[{"ask": "fetch"}]] * 4)
    assert outcome.cause == "other" and "may not use the network" in outcome.detail
    assert run([{"ask": "fetch"}, DONE], network=True).cause is None


def test_a_text_only_turn_is_allowed_nothing_and_keeps_no_session(bench, run):
    outcome = run([{"ask": "execute", "paths": ["a"]}], [DONE], text_only=True)
    assert (outcome.answer, outcome.session, list(bench.cwd.iterdir())) == ("Done.", None, [])


@pytest.mark.parametrize(
    ("moves", "cause"),
    [
        ([{"error": {"code": -32000, "message": "No"}}], "login"),
        ([{"error": {"code": 429, "message": "No"}}], "quota"),
        ([{"error": {"code": -32603, "message": "Internal error", "data": {"errorKind": "rate_limit"}}}], "quota"),
        ([{"error": {"code": -32603, "message": "Internal error", "data": {"details": "401 Bad."}}}], "login"),
        ([{"error": {"code": -32603, "message": "Internal error"}}], "other"),
        ([{"say": "Error: 429 Rate limit reached."}], "quota"),
        ([{"ask": "execute"}, {"say": "exceeded retry limit, last status: 503"}], "overloaded"),
        ([{"say": "Now the rest."}, {"say": "Error: Authentication failed (HTTP 401)."}], "login"),
        ([DONE, {"result": {"stopReason": "max_tokens"}}], "context"),
        ([DONE, {"result": {"stopReason": "refusal"}}], "other"),
        ([DONE, {"result": {}}], "other"),
        ([], "other"),
        ([{"say": "Error: 429 is what"}, {"say": " the client now raises."}], None),
        ([{"say": "It now raises Value"}, {"say": "Error: empty input"}], None),
        ([{"say": "It handles the rate limit. Error: 429"}], None),
    ],
)
def test_a_failure_is_known_even_when_it_is_dressed_as_an_answer(run, moves, cause):
    assert run(moves).cause == cause


def test_copilots_notices_are_no_part_of_its_answer(bench, run):
    outcome = run([{"say": "Info: /a"}, {"say": "Info: It failed. Retrying..."}, DONE], runtime="copilot")
    assert (outcome.answer, bench.seen(Notice)) == ("Done.", [Notice("Info: It failed. Retrying...")])


def test_a_loaded_sessions_past_is_neither_shown_nor_counted(bench, run):
    cost = {"update": "usage_update", "with": {"used": 0, "cost": {"amount": 3.5, "currency": "USD"}}}
    outcome = run([DONE, cost], session="s0", counted=Usage(cost_usd=3))
    assert (outcome.session, outcome.usage.cost_usd, bench.seen(Said)) == ("s0", 0.5, [Said("Done.")])
    assert sent(bench, "session/load")[0]["cwd"] == str(bench.cwd)


def test_a_session_that_cannot_be_loaded_is_lost(run):
    replies = {"session/load": {"error": {"code": -32002, "message": "Not found"}}}
    assert run(session="s0", script={"replies": replies}).cause == "lost"


def test_an_agent_that_cannot_load_sessions_gives_none(run):
    assert run([DONE], script={"replies": {"initialize": {"result": {"protocolVersion": 1}}}}).session is None


def test_the_sizes_of_the_context_count_against_a_cap(run):
    sizes = [{"update": "usage_update", "with": {"used": used}} for used in (600, 600, 700)]
    outcome = run([*sizes, {"hang": True}], max_tokens=1000)
    assert (outcome.cause, outcome.usage.input_tokens, outcome.session) == ("budget", 1300, "s1")


def test_model_and_effort_are_set_as_the_agent_offers(bench, run):
    options = [
        {"id": "m", "category": "model"},
        {"id": "e", "category": "thought_level", "options": [{"value": "low"}]},
    ]
    replies = {"session/new": {"result": {"sessionId": "s1", "configOptions": options}}}
    run([DONE], script={"replies": replies}, model="big", effort="low")
    listing = {"session/new": {"result": {"sessionId": "s1", "models": {"currentModelId": "big"}}}}
    run([DONE], script={"replies": listing}, model="small", effort="low")
    assert bench.seen(Notice) == [Notice("the agent does not offer the effort low, so it keeps its own")]
    assert [(each["configId"], each["value"]) for each in sent(bench, "session/set_config_option")] == [
        ("m", "big"),
        ("e", "low"),
    ]
    assert sent(bench, "session/set_model")[0]["modelId"] == "small"


def test_instructions_go_in_the_first_prompt_of_an_unknown_agent(bench, run):
    (bench.cwd / "AGENTS.md").write_text("Keep it small.")
    for session in (None, "s1"):
        run([DONE], instructions=bench.cwd / "AGENTS.md", session=session)
    assert ["Keep it small." in str(each) for each in sent(bench, "session/prompt")] == [True, False]


def test_a_program_that_does_not_speak_the_protocol_has_failed(bench, run, monkeypatch):
    assert bench.run("kimi", "print('Usage: kimi')").cause == "other"
    assert "version 2" in run(script={"replies": {"initialize": {"result": {"protocolVersion": 2}}}}).detail
    monkeypatch.setattr(acp, "HANDSHAKE_SECONDS", 0.1)
    assert "opened no Agent Client Protocol session" in bench.run("kimi", "sys.stdin.read()").detail


def test_the_bare_runtime_needs_a_program(bench):
    with pytest.raises(AgentError, match="no program of its own"):
        bench.run("acp", "")


def test_a_cap_still_holds_after_a_refusal_has_ended_a_turn(run):
    sizes = [{"update": "usage_update", "with": {"used": used}} for used in (90, 600, 700)]
    stated = {"result": {"stopReason": "end_turn", "usage": {"inputTokens": 100, "outputTokens": 10}}}
    first = [sizes[0], {"ask": "fetch", "refused": stated}]
    outcome = run(first, [*sizes[1:], {"hang": True}], runtime="copilot", max_tokens=1000)
    assert (outcome.cause, outcome.usage) == ("budget", Usage(1400, 10))


def test_the_size_of_the_context_is_not_added_to_tokens_that_were_stated(run):
    size, later = ({"update": "usage_update", "with": {"used": used}} for used in (90, 110))
    chunk = {"content": {"text": "Done."}, "_meta": {"usage": {"inputTokens": 100, "outputTokens": 10}}}
    assert run([size, {"update": "agent_message_chunk", "with": chunk}, later]).usage == Usage(100, 10)


def test_a_refusal_is_not_forgotten_when_a_call_beside_it_is_allowed(run):
    first = [{"ask": "fetch", "refused": None}, {"ask": "execute"}]
    assert run(first, [DONE]).answer == "Done."


def introduced(**fields):
    return {"replies": {"initialize": {"result": {"protocolVersion": 1, **fields}}}}


def test_an_agent_that_offers_no_models_is_not_asked_to_set_one(bench, run):
    assert "offers no choice of model" in run([DONE], model="big").detail
    assert sent(bench, "session/set_model") == sent(bench, "session/prompt") == []


def test_options_may_come_in_groups_and_depend_on_the_model(bench, run):
    def grouped(category, value):
        group = {"group": "g", "name": "Group", "options": [{"value": value, "name": value.title()}]}
        return {"id": category, "category": category, "currentValue": value, "options": [group]}

    replies = {
        "session/new": {"result": {"sessionId": "s1", "configOptions": [grouped("model", "small")]}},
        "session/set_config_option": {"result": {"configOptions": [grouped("thought_level", "high")]}},
    }
    assert run([DONE], script={"replies": replies}).model == "Small"
    run([DONE], script={"replies": replies}, model="big", effort="high")
    assert [each["value"] for each in sent(bench, "session/set_config_option")] == ["big", "high"]


@pytest.mark.parametrize("kind", ["fetch", "execute"])
def test_a_question_with_no_fitting_answer_cancels_the_turn_and_the_work_goes_on(bench, run, kind):
    outcome = run([{"ask": kind, "options": [{"optionId": "a", "kind": "allow_always"}]}], [DONE])
    assert (outcome.cause, outcome.answer) == (None, "Done.")
    assert sent(bench, "session/cancel") == [{"sessionId": "s1"}]


@pytest.mark.parametrize(("name", "second", "counted"), [("new", 250, 250), ("new", 40, 140), ("gemini-cli", 250, 350)])
def test_usage_is_a_running_total_unless_it_is_known_not_to_be(run, name, second, counted):
    first, last = ({"result": {"stopReason": "end_turn", "usage": {"inputTokens": n}}} for n in (100, second))
    outcome = run([{"ask": "fetch", "refused": first}], [DONE, last], script=introduced(agentInfo={"name": name}))
    assert outcome.usage.input_tokens == counted


def test_an_agent_that_only_resumes_sessions_goes_on_in_them(bench, run):
    script = introduced(agentCapabilities={"sessionCapabilities": {"resume": {}}})
    assert run([DONE], script=script).session == "s1"
    assert run([DONE], script=script, session="s1").cause is None
    assert run([DONE], script=introduced(), session="s1").cause == "lost"
    assert (len(sent(bench, "session/resume")), sent(bench, "session/load")) == (1, [])


def test_more_folders_are_named_only_to_an_agent_that_takes_them(bench, run):
    script = introduced(agentCapabilities={"sessionCapabilities": {"additionalDirectories": {}}})
    run([DONE], script=script, writable_dirs=[bench.home])
    run([DONE], writable_dirs=[bench.home])
    assert [each.get("additionalDirectories") for each in sent(bench, "session/new")] == [[str(bench.home)], None]


def test_a_missing_login_names_the_agents_ways_to_log_in_and_starts_none(bench, run):
    script = introduced(authMethods=[{"id": "a", "name": "Browser", "description": "Run `acme login`"}])
    script["replies"]["session/new"] = {"error": {"code": -32000, "message": "Authentication required"}}
    outcome = run(script=script)
    assert outcome.cause == "login" and "Run `acme login`" in outcome.detail
    assert sent(bench, "authenticate") == []
