import subprocess
import sys

import pytest

import busdev_sandbox
from busdev_sandbox import Policy, confined


@pytest.mark.parametrize(("script", "code"), [("exit 3", 3), ("kill -TERM $$", 143), ("kill -PIPE $$", 141)])
def test_the_exit_code_and_signals_are_the_commands_own(run, script, code):
    run(Policy(read=[run.cwd]), "sh", "-c", script)
    assert run.code == code


def test_a_missing_program_is_named(run):
    assert "cannot run absent" in run(Policy(read=[run.cwd]), "absent")
    assert run.code == 127


def test_a_daemon_can_clean_up_and_ends_with_the_command(run):
    daemon = "trap 'touch cleaned; exit' TERM; touch up; while :; do sleep 0.05; done"
    run(Policy(write=[run.cwd]), "sh", "-c", f'setsid sh -c "{daemon}" & until [ -e up ]; do sleep 0.01; done')
    assert (run.cwd / "cleaned").exists()


def test_a_request_to_stop_does_not_kill_what_is_inside(run):
    argv = ["sh", "-c", "echo up; read line; echo $line"]
    with confined(Policy(read=[run.cwd]), run.env).launch(argv, cwd=run.cwd, env=run.env) as launch:
        child = subprocess.Popen(launch.argv, env=launch.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert child.stdout.readline() == b"up\n"
        child.terminate()
        assert child.communicate(b"alive\n")[0] == b"alive\n"


def test_a_process_can_tell_that_it_is_inside(run):
    source = busdev_sandbox.__path__[0] + "/.."
    code = "import busdev_sandbox; print(busdev_sandbox.is_inside())"
    assert run(Policy(read=[run.cwd, sys.prefix, source]), sys.executable, "-c", code) == "True\n"
    assert not busdev_sandbox.is_inside()
