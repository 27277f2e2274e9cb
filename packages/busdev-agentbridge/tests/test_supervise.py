import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from busdev_agentbridge import AgentError, Exit, ProcessRef, supervise

STUBBORN = "import signal, time; signal.signal(15, signal.SIG_IGN); print(flush=True); time.sleep(300)"
# Each way to start a child leaves its pid in `pid`.
CHILDREN = {
    "in the group": "pid = start()",
    "in its own session": "pid = start(start_new_session=True)",
    "with no environment": "pid = start(start_new_session=True, env={})",
    "as a daemon": "r, w = os.pipe()\n"
    "if not os.fork(): os.write(w, b'%d' % start(start_new_session=True)); os._exit(0)\n"
    "os.wait(); pid = int(os.read(r, 20))",
}


def parent_of(child, then="time.sleep(300)"):
    return f"""
def start(**options):
    child = subprocess.Popen([sys.executable, '-c', {STUBBORN!r}], stdout=subprocess.PIPE, **options)
    child.stdout.readline()
    return child.pid
{CHILDREN[child]}
print(pid, flush=True)
{then}
"""


def run(bench, code, **options):
    out, err = bytearray(), bytearray()
    options = {"stdout": out.extend, "stderr": err.extend} | options
    return supervise([bench.install("program", code)], cwd=bench.cwd, env=bench.env, **options), out, err


def noting(children):
    return lambda chunk: children.extend(ProcessRef.of(int(pid)) for pid in chunk.split())


def test_streams_and_exit_code_are_passed_on(bench):
    code = "print(sys.stdin.read().upper()); print('oh', file=sys.stderr); sys.exit(7)"
    assert run(bench, code, stdin=b"hi") == (Exit(7), b"HI\n", b"oh\n")


@pytest.mark.parametrize("stdin", [None, b""])
def test_no_input_is_an_end_of_file(bench, stdin):
    assert run(bench, "print(repr(sys.stdin.read()))", stdin=stdin)[1] == b"''\n"


def test_descriptors_are_inherited(bench):
    (bench.cwd / "in").write_text("text")
    with (bench.cwd / "in").open() as source, (bench.cwd / "out").open("w") as target:
        run(bench, "print(sys.stdin.read())", stdin=source.fileno(), stdout=target.fileno())
    assert (bench.cwd / "out").read_text() == "text\n"


def test_a_signal_gives_128_plus_its_number(bench):
    assert run(bench, "os.kill(os.getpid(), 9)")[0] == Exit(137)


def test_a_program_that_writes_before_it_reads_gets_its_whole_input(bench):
    code = "sys.stdout.write('x' * 2**20); sys.stdout.flush(); print(len(sys.stdin.read()), file=sys.stderr)"
    _, out, err = run(bench, code, stdin=b"p" * 900_000)
    assert (len(out), err) == (2**20, b"900000\n")


def test_a_program_need_not_read_its_input(bench):
    assert run(bench, "os.close(0)", stdin=b"p" * 900_000)[0] == Exit(0)


@pytest.mark.parametrize("child", CHILDREN)
def test_cancelling_ends_a_child_that_ignores_term(bench, child):
    children = []
    ended, _, _ = run(bench, parent_of(child), stdout=noting(children), cancelled=lambda: bool(children))
    assert ended == Exit(128 + signal.SIGTERM, cancelled=True)
    assert not children[0].alive()


def test_a_timeout_ends_a_program_that_never_stops_writing(bench):
    assert run(bench, "while True: print('x')", timeout=0.2)[0] == Exit(143, timed_out=True)


def test_an_error_in_a_callback_ends_the_program(bench):
    started = []

    def refuse(_):
        raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        run(bench, "print(flush=True); time.sleep(300)", stdout=refuse, on_start=started.append)
    assert not started[0].alive()


def test_no_input_is_sent_if_the_start_cannot_be_recorded(bench):
    def refuse(_):
        time.sleep(0.2)
        raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        run(bench, "if sys.stdin.read(): open('worked', 'w')", stdin=b"go", on_start=refuse)
    assert not (bench.cwd / "worked").exists()


@pytest.mark.parametrize("end_leftovers", [False, True])
def test_a_background_child_that_holds_the_pipe_is_not_waited_for(bench, end_leftovers):
    ended, out, _ = run(bench, parent_of("in its own session", then=""), end_leftovers=end_leftovers)
    child = ProcessRef.of(int(out))
    alive = child.alive()
    child.end()
    assert (ended, alive) == (Exit(0), not end_leftovers)


def test_runs_in_other_threads_are_left_alone(bench):
    def sleep(seconds, timeout):
        argv = [sys.executable, "-c", f"import time; time.sleep({seconds})"]
        return supervise(argv, cwd=bench.cwd, env={}, stdout=print, stderr=print, timeout=timeout)

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(sleep, (300, 0.6), (0.1, None))) == [Exit(143, timed_out=True), Exit(0)]


@pytest.mark.parametrize(
    ("content", "mode", "message"),
    [
        ("#!/no/such/python -u\n", 0o755, "its interpreter '/no/such/python' was not found"),
        ("#!/bin/sh\r\n", 0o755, r"its interpreter '/bin/sh\r'"),
        ("#!/bin/sh\n", 0o644, "permission denied"),
        (None, None, "it was not found"),
    ],
)
def test_a_program_that_cannot_start_is_explained(bench, content, mode, message):
    script = bench.cwd / "script"
    if content:
        script.write_text(content)
        script.chmod(mode)
    with pytest.raises(AgentError) as caught:
        supervise([script], cwd=bench.cwd, env={}, stdout=print, stderr=print)
    assert message in str(caught.value)


def test_survivors_are_ended_when_their_leader_is_gone(bench):
    leaders = []
    _, out, _ = run(bench, parent_of("in the group", then=""), on_start=leaders.append)
    child = ProcessRef.of(int(out))
    assert child.alive() and not leaders[0].alive()
    leaders[0].end()
    assert not child.alive()


def test_a_stranger_with_the_same_pid_is_left_alone(bench):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, start_new_session=True) as other:
        real = ProcessRef.of(other.pid)
        earlier = ProcessRef(real.pid, real.started - 5)
        earlier.end()
        assert real.alive() and not earlier.alive()
        real.end()
        assert not real.alive()


def test_the_orphans_of_a_stranger_with_the_same_pid_are_left_alone(bench):
    program = bench.install("program", parent_of("in the group", then=""))
    with subprocess.Popen([program], stdout=subprocess.PIPE, start_new_session=True, env={}) as other:
        orphan = ProcessRef.of(int(other.stdout.readline()))
    ProcessRef(other.pid, orphan.started).end()
    alive = orphan.alive()
    os.kill(orphan.pid, signal.SIGKILL)
    assert alive
