"""`retry`: attempts, the fallback, and the delays between them."""

import signal

import pytest

from busdev_runner import Clock


class Instant(Clock):
    def __init__(self):
        self.slept = []

    def sleep(self, seconds, cancel):
        self.slept.append(seconds)


@pytest.fixture
def clock():
    return Instant()


@pytest.fixture
def retry(repo, clock):
    """Runs retry among scripts that print their names. `test` fails until `fix` has run."""
    repo.script("test", "echo test; test -e fixed || exit 5")
    repo.script("fix", "echo fix; touch fixed")
    repo.script("broken", "echo broken; exit 9")
    for name in ("a", "b"):
        repo.script(name, f"echo {name}")
    repo.commit()
    return lambda *args: repo.run("retry", *args, clock=clock)


@pytest.mark.parametrize(
    ("args", "code", "ran", "delays"),
    [
        ("-f fix a", 0, "a", []),
        ("-f fix test", 0, "test fix test", [1]),
        ("--on-fail=fix --attempts 9 test", 0, "test fix test", [1]),
        ("test -ffix", 0, "test fix test", [1]),
        ("-f a test", 5, "test a test", [1]),
        ("-f fix --attempts 0 test", 5, "test", []),
        ("--on-fail a,b --attempts 2 test", 5, "test a b test a b test", [1, 2]),
        ("-f a --attempts 4 test", 5, "test a test a test a test a test", [1, 2, 4, 8]),
        ("-f a -f fix b test a", 0, "b test a fix b test a", [1]),
        ("-f broken,fix --attempts 3 test", 9, "test broken", []),
    ],
)
def test_the_sequence_of_attempts(retry, clock, args, code, ran, delays):
    result = retry(*args.split())
    assert (result.code, result.out.split(), clock.slept) == (code, ran.split(), delays)


def test_it_reports_attempts_and_delays(retry):
    err = retry("-f", "a", "--attempts", "2", "test").err
    for said in ("attempt 1 of 3", "waiting 1s", "waiting 2s", "attempt 3 of 3", "gave up after 3 attempts: test"):
        assert said in err


def test_the_last_failure_gives_the_code(retry):
    assert retry("-f", "fix", "test", "broken").code == 9


@pytest.mark.parametrize(
    "args",
    [
        ["test"],
        ["-f", "fix"],
        ["test", "-f"],
        ["-f", "", "test"],
        ["-f", "fix,,a", "test"],
        ["-f", "nope", "test"],
        ["-f", "nope", "--attempts", "0", "test"],
        ["-f", "@fix", "test"],
        ["-f", "fix", "nope"],
        *(["-f", "fix", "--attempts", count, "test"] for count in ("-1", "two", "1.5", "")),
    ],
)
def test_bad_usage_runs_nothing(retry, args):
    result = retry(*args)
    assert (result.code, result.out) == (2, "")
    assert "hint: " in result.err


def test_retry_is_not_a_step(retry, repo):
    assert repo.run("a", "retry", "test").code == 2


def test_the_fallback_is_expanded_and_normalized(retry, repo, agents):
    repo.write({".bus/dev/mend.yml": "- work\n- a\n- work\n"})
    assert retry("-f", "mend, e2e, e2e", "test").code == 5
    assert agents.steps() == ["work", "e2e"]


def test_a_built_in_fallback(retry, repo):
    repo.script("clean", "git diff --cached --quiet")
    repo.git("add", "-A")
    assert retry("-f", "@commit", "clean").code == 0
    assert repo.subjects()[0] == "Add a greeting"


def test_a_prompt_action_is_told_what_failed_after_its_own_text(retry, repo, agents):
    repo.script("noisy", "test -e fixed && exit; seq 100000; echo 'want {{1}}' >&2; exit 4")
    repo.write({".bus/dev/fix-tests.txt": "Mend {{MODULE_NAME}}.\n"})
    agents.on("fix-tests", write={"fixed": ""})
    assert retry("-f", "fix-tests", "noisy").code == 0
    prompt = agents.calls()[0].prompt
    assert prompt.startswith("Mend app.\n")
    for told in ("`noisy` failed with exit code 4", "\n100000\n", "want {{1}}"):
        assert told in prompt
    assert len(prompt) < 20_000


def test_a_fallback_script_gets_the_log_and_the_workflow_does_not(retry, repo):
    repo.script("fails", 'echo "saw ${BUS_DEV_FAILURE_LOG:-nothing}" >&2; exit 3')
    repo.script("show", 'cat "$BUS_DEV_FAILURE_LOG"')
    result = retry("-f", "show", "fails")
    assert result.out == "saw nothing\nerror: fails exited with code 3\n"
    assert result.err.count("saw nothing") == 2


def test_a_failed_agent_is_retried_and_its_cause_is_in_the_log(retry, repo, agents):
    repo.script("show", 'cat "$BUS_DEV_FAILURE_LOG"')
    agents.on("work", {"write": {".bus/dev/test.sh": "true"}}, {})
    result = retry("-f", "show", "work")
    assert (result.code, agents.steps()) == (0, ["work", "work"])
    assert "put back: .bus/dev/test.sh" in result.out


def test_a_fallback_that_cannot_run_needs_no_agent(retry, agents):
    agents.install()
    assert retry("-f", "work", "--attempts", "0", "a").code == 0
    assert retry("-f", "work", "a").code == 1


def test_check_only_validates(retry):
    result = retry("--check", "-f", "snapshot", "test")
    assert (result.code, result.out) == (0, "")
    assert "check passed: test; on failure: stage commit" in result.err


def test_it_holds_the_lock_between_attempts_and_a_signal_ends_the_wait(retry, repo):
    first = repo.spawn("retry", "-f", "a", "--attempts", "20", "test")
    next(line for line in first.stderr if "waiting 1s" in line)
    second = repo.spawn("b")
    assert "held by bus-dev retry" in second.stderr.readline()
    first.send_signal(signal.SIGTERM)
    assert (first.wait(), second.wait()) == (143, 0)


def test_each_retries_in_every_module_that_is_not_skipped(repo, agents, clock):
    files = {".bus/dev/unit-test.sh": "#!/bin/sh\ntest -e fixed\n", ".bus/dev/fix-tests.txt": "Mend {{MODULE_NAME}}."}
    modules = [repo.add_submodule(name, files) for name in ("bus-a", "bus-b")]
    repo.add_submodule("docs", {"Makefile": ""})
    agents.on("fix-tests", write={"fixed": ""})
    repo.ok("each", "--skip", "docs", "retry", "-f", "fix-tests", "unit-test", clock=clock)
    assert [(call.cwd, call.prompt.splitlines()[0]) for call in agents.calls()] == [
        (str(module.root), f"Mend {module.root.name}.") for module in modules
    ]
