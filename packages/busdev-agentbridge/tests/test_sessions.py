"""Sessions, schemas, caps and what is counted, for the runtimes that have a stream of their own."""

import json

import pytest

from busdev_agentbridge import Prices, Usage

HANG = "\ntime.sleep(300)"
CODEX_LOG = """
log = pathlib.Path(os.environ['HOME'], '.codex/sessions/2030/03/10/rollout-T-s1.jsonl')
log.parent.mkdir(parents=True, exist_ok=True)
def total(tokens):
    usage = dict(input_tokens=tokens, output_tokens=tokens // 10, cached_input_tokens=tokens // 2)
    info = dict(total_token_usage=usage)
    with log.open('a') as file: print(json.dumps(dict(payload=dict(type='token_count', info=info))), file=file)
emit(type='thread.started', thread_id='s1')
"""
GEMINI_LOG = """
log = pathlib.Path(os.environ['HOME'], '.gemini/tmp/app/chats/session-T-12345678.jsonl')
log.parent.mkdir(parents=True, exist_ok=True)
def message(id):
    with log.open('a') as file: print(json.dumps(dict(id=id, tokens=dict(input=100, output=10, thoughts=5))), file=file)
emit(type='init', session_id='12345678-abcd')
"""


@pytest.mark.parametrize(
    ("runtime", "first", "words"),
    [
        ("claude", "type='system', subtype='init', session_id='s1'", "--resume s1 "),
        ("codex", "type='thread.started', thread_id='s1'", "-C {} resume s1 - "),
        ("gemini", "type='init', session_id='s1'", "--resume s1 "),
    ],
)
def test_a_session_is_named_at_once_and_can_go_on(bench, runtime, first, words):
    named = []
    options = {"on_session": named.append, "cancelled": lambda: bool(named)}
    assert bench.run(runtime, f"emit({first})" + HANG, options=options).session == "s1" == named[0]
    assert words.format(bench.cwd) in bench.call(runtime, session="s1")["line"]
    assert bench.run(runtime, f"emit({first})", text_only=True).session is None


def test_a_session_is_lost_only_if_nothing_else_explains_its_failure(bench):
    assert bench.run("gemini", "sys.exit(42)", session="s1").cause == "lost"
    assert bench.run("gemini", "sys.exit(173)", session="s1").cause == "quota"
    assert bench.run("gemini", "emit(type='tool_use', tool_name='x'); sys.exit(1)", session="s1").cause == "other"
    assert bench.run("gemini", "", session="--yolo").cause == "lost"


@pytest.mark.parametrize(
    "more", ["usage=dict(input_tokens=100)", "model_usage_since_last_result=dict(m=dict(inputTokens=100, costUSD=1))"]
)
def test_claudes_earlier_runs_are_not_counted_again(bench, more):
    stub = f"emit(type='result', total_cost_usd=3, modelUsage=dict(m=dict(inputTokens=300)), {more})"
    assert bench.run("claude", stub, session="s1", counted=Usage(200, 0, 2)).usage == Usage(100, 0, 1)


def test_codexs_earlier_turns_are_not_counted_again(bench):
    completed = "emit(type='turn.completed', usage=dict(input_tokens=300, output_tokens=30))"
    assert bench.run("codex", completed, session="s1", counted=Usage(200, 20)).usage == Usage(100, 10)
    bench.run("codex", CODEX_LOG + "total(250)")
    assert bench.run("codex", completed, session="s1", counted=Usage(200, 20)).usage == Usage(50, 5)


@pytest.mark.parametrize("end", ["emit(type='turn.failed', error=dict(message='No'))", HANG])
def test_a_codex_turn_that_fails_or_times_out_is_counted(bench, end):
    outcome = bench.run("codex", CODEX_LOG + "total(100); total(300)\n" + end, timeout=1.5)
    assert outcome.cause in ("other", "timeout") and outcome.usage == Usage(300, 30)


def test_geminis_thinking_is_counted_and_each_message_once(bench):
    stats = "dict(total_tokens=227, input_tokens=200, output_tokens=20)"
    assert bench.run("gemini", f"emit(type='result', status='success', stats={stats})").usage == Usage(200, 27)
    assert bench.run("gemini", GEMINI_LOG + "message('a'); message('a'); message('b')").usage == Usage(200, 30)
    assert bench.run("gemini", GEMINI_LOG + "message('b'); message('c')", session="12345678").usage == Usage(100, 15)


def test_a_run_is_stopped_at_its_cap_by_the_given_prices(bench):
    stub = CODEX_LOG + "total(1_000_000)" + HANG
    outcome = bench.run("codex", stub, max_usd=5, prices=Prices(4, 30, cached_input=1), timeout=30)
    assert (outcome.cause, outcome.usage.cost_usd, outcome.session) == ("budget", 5.5, "s1")


def test_more_cached_tokens_than_input_give_no_negative_cost():
    usage = Usage(1_000_000, 0, cached_tokens=9_000_000)
    assert Prices(4, 30, cached_input=1).applied_to(usage).cost_usd == 1


def test_a_run_that_passes_its_cap_with_its_last_event_has_succeeded(bench):
    stub = "emit(type='turn.completed', usage=dict(input_tokens=300)); time.sleep(0.3)"
    assert bench.run("codex", stub, max_tokens=100).cause is None


def test_claude_keeps_to_a_money_cap_itself(bench):
    assert "--max-budget-usd 5.0000 " in bench.call("claude", max_usd=5)["line"]
    stub = "emit(type='result', subtype='error_max_budget_usd', is_error=True, total_cost_usd=5.1); sys.exit(1)"
    outcome = bench.run("claude", stub, max_usd=5)
    assert (outcome.cause, outcome.usage.cost_usd) == ("budget", 5.1)


SCHEMA = {"type": "object", "properties": {"a": {"type": "string", "minLength": 1}, "b": {"type": "integer"}}}


def test_claudes_structured_output_is_its_answer(bench):
    assert json.dumps(SCHEMA) in bench.call("claude", schema=SCHEMA)["args"]
    assert bench.run("claude", "emit(type='result', result='', structured_output=dict(a='é'))").answer == '{"a": "é"}'


def test_codex_gets_a_strict_schema_or_none(bench):
    stub = """
pathlib.Path('schema').write_text(open(sys.argv[sys.argv.index('--output-schema') + 1]).read())
emit(type='item.completed', item=dict(type='agent_message', text='{"a": "x", "b": null}'))
emit(type='turn.completed')
"""
    assert bench.run("codex", stub, schema=SCHEMA | {"required": ["a"]}).answer == '{"a": "x"}'
    assert json.loads((bench.cwd / "schema").read_text()) == {
        "type": "object",
        "properties": {"a": {"type": "string"}, "b": {"anyOf": [{"type": "integer"}, {"type": "null"}]}},
        "required": ["a", "b"],
        "additionalProperties": False,
    }
    assert "--output-schema" not in bench.call("codex", schema={"type": "object", "properties": {"a": {}}})["args"]
