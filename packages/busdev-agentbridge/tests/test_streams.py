import random
import re
import tracemalloc
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from busdev_agentbridge import Line, Notice, ProcessRef, Said, ToolCall, Usage

STREAMS = Path(__file__).with_name("streams")
RECORDED = ["claude", "codex", "gemini"]
RESULT = "emit(type='result', is_error=False, result='ok', usage=dict(input_tokens=5, output_tokens=2))\n"


def replay(bench, runtime, scenario):
    recording = STREAMS / f"{runtime}-{scenario}.ndjson"
    summary, _, stderr = recording.with_suffix(".txt").read_text().partition("stderr:\n")
    code = re.search(r"exit: (\d+)", summary)[1]
    stub = f"os.write(2, {stderr.encode()!r}); sys.stdout.buffer.write({recording.read_bytes()!r}); sys.exit({code})"
    raw = bytearray()
    outcome = bench.run(runtime, stub, options={"on_raw": raw.extend})
    assert raw == recording.read_bytes()
    assert not bench.seen(Line)
    return outcome


@pytest.mark.parametrize("runtime", RECORDED)
def test_the_answer_is_read(bench, runtime):
    outcome = replay(bench, runtime, "text")
    assert (outcome.cause, outcome.answer) == (None, "Add a greeting\n\nSay hello on start-up.")
    assert "\n".join(said.text for said in bench.seen(Said)) == outcome.answer


@pytest.mark.parametrize(
    ("runtime", "usage", "model"),
    [
        ("claude", Usage(300, 30, pytest.approx(0.0018)), "claude-opus-5-6"),
        ("codex", Usage(300, 30), None),
        ("gemini", Usage(400, 40), "gemini-3.8-flash"),
    ],
)
def test_commands_and_usage_are_read(bench, runtime, usage, model):
    outcome = replay(bench, runtime, "shell")
    assert [call.summary for call in bench.seen(ToolCall)] == ["git status", "make test"]
    assert (outcome.usage, bench.seen(Usage)[-1], outcome.model) == (usage, usage, model)


@pytest.mark.parametrize("runtime", RECORDED)
def test_the_answer_is_what_was_said_last(bench, runtime):
    assert replay(bench, runtime, "write").answer == "Done."
    shown = [getattr(event, "text", None) or event.summary for event in bench.seen(Said | ToolCall)]
    assert shown == ["I will add the file.", "/repo/hello.txt", "Done."]


@pytest.mark.parametrize("runtime", RECORDED)
def test_a_failed_command_is_neither_a_failure_nor_a_denial(bench, runtime):
    outcome = replay(bench, runtime, "shell-fails")
    assert (outcome.cause, outcome.denied) == (None, ())


@pytest.mark.parametrize(
    ("runtime", "tools"),
    [("claude", ("Write", "Bash")), ("codex", ("apply_patch",)), ("gemini", ("write_file", "run_shell_command"))],
)
def test_denied_tools_are_named(bench, runtime, tools):
    outcome = replay(bench, runtime, "denied")
    assert (outcome.cause, outcome.denied) == (None, tools)


@pytest.mark.parametrize("runtime", RECORDED)
@pytest.mark.parametrize(("scenario", "cause"), [("401", "login"), ("429-rate", "quota"), ("429-quota", "quota")])
def test_a_refusal_names_its_status(bench, runtime, scenario, cause):
    outcome = replay(bench, runtime, scenario)
    assert (outcome.cause, outcome.resets_at) == (cause, None)
    assert scenario[:3] in outcome.detail and "\n" not in outcome.detail


def test_cursor_is_read_as_its_documentation_says(bench):
    stub = """
emit(type='system', subtype='init', model='M')
emit(type='assistant', message=dict(content=[dict(type='text', text='Looking.')]))
emit(type='tool_call', subtype='started', tool_call=dict(readToolCall=dict(args=dict(path='a.py'))))
emit(type='assistant', message=dict(content=[dict(type='text', text='Done.')]))
emit(type='result', subtype='success', is_error=False, result='Looking.Done.')
"""
    outcome = bench.run("cursor", stub)
    assert (outcome.cause, outcome.answer, outcome.model, outcome.usage) == (None, "Done.", "M", Usage())
    assert bench.events == [Said("Looking."), ToolCall("read", "a.py"), Said("Done.")]


def test_an_error_result_fails_whatever_its_subtype_and_exit_code(bench):
    outcome = bench.run("claude", "emit(type='result', subtype='success', is_error=True, result='Bad request')")
    assert (outcome.cause, outcome.detail) == ("other", "Bad request")


def test_an_agent_that_lingers_after_its_result_is_ended_and_has_succeeded(bench):
    started = []
    outcome = bench.run("claude", RESULT + "time.sleep(300)", options={"on_start": started.append})
    assert (outcome.cause, outcome.answer, started[0].alive()) == (None, "ok", False)


def test_a_turn_that_follows_a_result_may_take_its_time(bench):
    stub = RESULT + "emit(type='assistant', message=dict(content=[])); time.sleep(1.3)\n" + RESULT.replace("ok", "2")
    assert bench.run("claude", stub).answer == "2"


def test_what_an_agent_leaves_running_is_ended(bench):
    stub = "print(subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(300)'], start_new_session=True).pid)"
    assert not ProcessRef.of(int(bench.run("claude", stub).answer)).alive()


def test_a_huge_line_is_skipped_without_being_held(bench):
    tracemalloc.start()
    try:
        outcome = bench.run("claude", "for _ in range(70): sys.stdout.write('x' * 2**20)\nprint()\n" + RESULT)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (outcome.answer, outcome.usage) == ("ok", Usage(5, 2))
    assert bench.seen(Notice) == [Notice("a line of more than 4 MB was not parsed")]
    assert peak < 20 * 2**20


def test_lines_that_are_not_events_pass_through(bench):
    outcome = bench.run("claude", r"os.write(1, b'caf\xe9\r\n[1]\n{\"type\": \"assistant\"}\n')" + "\n" + RESULT)
    assert bench.seen(Line) == [Line("caf\ufffd"), Line("[1]"), Line('{"type": "assistant"}')]
    assert (outcome.answer, outcome.usage) == ("ok", Usage(5, 2))


def test_plain_output_is_the_answer_only_when_there_are_no_events(bench):
    assert bench.run("codex", "print('Add x\\n\\nWhy.', end='')").answer == "Add x\n\nWhy.\n"
    assert bench.run("codex", "print('Update available'); emit(type='turn.completed')").answer == ""


@pytest.mark.parametrize("runtime", RECORDED)
def test_damaged_events_give_well_typed_results(bench, runtime):
    rng = random.Random(1)
    lines = [line for path in sorted(STREAMS.glob(f"{runtime}-*.ndjson")) for line in path.read_text().splitlines()]
    junk = ["null", "[]", "{}", "1e999", "7", '"\\ud83d"', "[null]"]
    damaged = [
        re.sub(r'(?<=":)("[^"\\]*"|\d+)', lambda value: rng.choice(junk) if rng.random() < 0.2 else value[0], line)
        for line in lines * 20
    ]
    (bench.cwd / "stream").write_text("\n".join(damaged))
    outcome = bench.run(runtime, "sys.stdout.write(open('stream').read())")
    texts = [value for event in bench.seen(Said | ToolCall | Notice) for value in vars(event).values()]
    assert "".join([*texts, outcome.answer, outcome.detail, *outcome.denied]).encode()


def test_what_the_agent_read_or_said_is_no_cause_and_usage_counts_at_a_timeout(bench):
    stub = """
for _ in range(2):
    emit(type='assistant', message=dict(
        id='m', content=[dict(type='text', text='usage limit reached, 429')],
        usage=dict(input_tokens=5, cache_read_input_tokens=10, output_tokens=1)))
emit(type='user', message=dict(content=[dict(type='tool_result', content='usage limit reached, 429')]))
"""
    crashed = bench.run("claude", stub + "sys.exit(3)")
    assert (crashed.cause, crashed.detail) == ("other", "exit code 3")
    hung = bench.run("claude", stub + "time.sleep(300)", timeout=1.5)
    assert (hung.cause, hung.usage) == ("timeout", Usage(15, 1))


def test_a_timeout_while_waiting_for_the_service_is_a_network_failure(bench):
    waiting = "emit(type='error', message='Reconnecting... waiting for network')\n"
    assert bench.run("codex", waiting + "time.sleep(300)", timeout=1.5).cause == "network"
    resumed = "emit(type='item.started', item=dict(type='reasoning'))\n"
    assert bench.run("codex", waiting + resumed + "time.sleep(300)", timeout=1.5).cause == "timeout"


def test_a_result_that_comes_only_with_the_timeouts_signal_is_no_success(bench):
    stub = f"import signal; signal.signal(15, lambda *_: {RESULT.strip()} or sys.exit()); time.sleep(300)"
    assert bench.run("claude", stub, timeout=1.5).cause == "timeout"


def test_cancelling_is_reported(bench):
    assert bench.run("codex", "time.sleep(300)", options={"cancelled": lambda: True}).cause == "cancelled"


@pytest.mark.parametrize(
    ("stderr", "cause"),
    [
        ("Not logged in · Please run /login", "login"),
        ("Please set an Auth method in your settings.json", "login"),
        ("Error: connect ECONNREFUSED\n    at connect (net.js:429:1)", "network"),
        ("Your credit balance is too low", "quota"),
        ("Your access token could not be refreshed because it was revoked.", "login"),
        ("You hit your spend cap set by the owner of your workspace.", "quota"),
        ("API Error: 529 {'type': 'error'}", "overloaded"),
        ("API Error: 500 Try again", "overloaded"),
        ("Selected model is at capacity. Please try a different model.", "overloaded"),
        ("We're currently experiencing high demand, which may cause temporary errors.", "overloaded"),
        ("unexpected status 503: You have hit your usage limit", "quota"),
        ("wrote 500 files", "other"),
        ("write failed: Disk quota exceeded", "other"),
        ("panic in main.rs:429", "other"),
        ("Error executing tool read_file: usage limit reached", "other"),
    ],
)
def test_stderr_gives_the_cause_when_no_event_does(bench, stderr, cause):
    assert bench.run("gemini", f"os.write(2, {stderr.encode()!r}); sys.exit(1)").cause == cause


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Try again at Mar 12th, 2030 3:05 PM.", datetime(2030, 3, 12, 15, 5).astimezone()),
        ("try again at Jan 2, 12:30 AM UTC", datetime(2031, 1, 2, 0, 30, tzinfo=UTC)),
        ("resets 3pm (Europe/Helsinki)", datetime(2030, 3, 10, 13, tzinfo=UTC)),
        ("resets 9am (UTC)", datetime(2030, 3, 11, 9, tzinfo=UTC)),
        ("resets Mar 14 at 9am (UTC)", datetime(2030, 3, 14, 9, tzinfo=UTC)),
        ("try again at 2030-04-01T08:00:00Z", datetime(2030, 4, 1, 8, tzinfo=UTC)),
        ("Your limit resets on 2031-01-01 at 00:00 UTC.", datetime(2031, 1, 1, tzinfo=UTC)),
        ("You will regain access on 2031-01-01 at 00:00 UTC.", datetime(2031, 1, 1, tzinfo=UTC)),
        ("try again at 2031-01-01 08:00+02:00", datetime(2031, 1, 1, 6, tzinfo=UTC)),
        ("reached|1900000000", datetime.fromtimestamp(1900000000, UTC)),
        ("Try again in 2 days 3 hours 4 minutes.", timedelta(days=2, hours=3, minutes=4)),
        ("Your quota will reset after 1h2m3s.", timedelta(hours=1, minutes=2, seconds=3)),
        ("Please retry in 7.5s", timedelta(seconds=7.5)),
        ("Try again at Feb 31st, 2030 3:05 PM.", None),
        ("resets 3pm (No/Where)", None),
        ("Try again later.", None),
    ],
)
def test_a_stated_reset_is_read(bench, words, expected):
    outcome = bench.run("codex", f"emit(type='turn.failed', error=dict(message={'Hit the usage limit. ' + words!r}))")
    assert outcome.cause == "quota"
    assert outcome.resets_at == (bench.now + expected if isinstance(expected, timedelta) else expected)


def test_claude_states_its_reset_in_an_event(bench):
    stub = """
emit(type='rate_limit_event', rate_limit_info=dict(status='rejected', resetsAt=1900000000))
emit(type='result', is_error=True, api_error_status=429, result='Limit reached')
"""
    assert bench.run("claude", stub).resets_at == datetime.fromtimestamp(1900000000, UTC)


@pytest.mark.parametrize("status", [500, 529])
def test_a_server_error_is_an_overload(bench, status):
    outcome = bench.run("claude", f"emit(type='result', is_error=True, api_error_status={status}, result='No')")
    assert (outcome.cause, outcome.detail) == ("overloaded", f"No (HTTP {status})")


@pytest.mark.parametrize(
    ("stub", "crashed"),
    [("os.kill(os.getpid(), 9)", True), ("sys.exit(1)", True), ("sys.exit(2)", False), (RESULT + "sys.exit(1)", False)],
)
def test_a_crash_is_a_failure_with_no_result(bench, stub, crashed):
    outcome = bench.run("claude", stub)
    assert (outcome.cause, outcome.crashed) == ("other", crashed)


def test_a_loop_that_gemini_gave_up_on_is_a_failure(bench):
    stub = "emit(type='error', message='Loop detected, stopping execution'); emit(type='result', status='success')"
    outcome = bench.run("gemini", stub)
    assert (outcome.cause, outcome.detail) == ("other", "Loop detected, stopping execution")


@pytest.mark.parametrize(("chars", "said", "cause"), [(5 << 20, "", "context"), (5 << 20, "Ok", None), (9, "", None)])
def test_gemini_has_overflowed_if_it_says_nothing_in_a_large_context(bench, chars, said, cause):
    stub = f"emit(type='message', role='assistant', content={said!r}); emit(type='result', status='success')"
    assert bench.run("gemini", stub, prompt="x" * chars).cause == cause
