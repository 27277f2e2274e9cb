"""Global flags, help and shell completion."""

import re
import shutil
import subprocess

import pytest

from busdev_agentbridge import runtime_names
from busdev_cli.command_table import COMMANDS

SUBCOMMANDS = ["pipeline set", "pipeline unset", "pipeline list"]
SUBCOMMANDS += [f"{kind} {verb}" for kind in ("action", "script") for verb in ("set", "unset", "list", "generate")]


def test_help_names_every_runtime(repo):
    assert f" {', '.join(runtime_names())}, or an executor" in repo.ok("--help").out


def test_help_shows_the_built_ins_anywhere_and_runs_no_git(sandbox):
    result = sandbox.folder("plain").ok("--help", env={"PATH": ""})
    for step in ("plan", "spec", "work", "e2e", "triage", "stage", "commit"):
        assert re.search(rf"^  {step} +\w+ \w+", result.out, re.MULTILINE)
    for name, steps in {
        "snapshot": "stage commit",
        "refresh": "spec plan stage commit",
        "round": "work e2e stage commit",
        "cycle": "spec plan work e2e stage commit",
        "iterate": "spec plan work e2e stage commit",
    }.items():
        assert re.search(rf"^  {name} +\w.* \({steps}\)$", result.out, re.MULTILINE)
    for text in ("Usage:", "--chdir", "bus-dev list", "pipeline list", "action list", "script list"):
        assert text in result.out
    assert result.err == ""


@pytest.mark.parametrize("command", [*COMMANDS, *SUBCOMMANDS, "work", "cycle"])
def test_every_command_has_help_with_an_example(sandbox, command):
    folder = sandbox.folder("plain")
    text = folder.ok(*command.split(), "-h").out
    assert text.startswith("Usage: bus-dev ")
    assert f"{command} " in text.partition("\n")[0] + " "
    assert re.search(r"Example:\n.*bus-dev ", text)
    assert folder.ok("help", *command.split()).out == text


@pytest.mark.parametrize("line", ["-V", "--version", "work -V", "-q -v -V"])
def test_version(repo, agents, line):
    assert re.fullmatch(r"bus-dev \d+\.\d+\.\d+\n", repo.ok(*line.split()).out)
    assert agents.calls() == []


def test_the_flags_as_the_bus_dispatcher_passes_them(repo, sandbox):
    flags = ["--no-color", "-v", "-v", "--chdir", "app", "--output", "list.json", "--format", "json"]
    assert sandbox.folder(".").ok(*flags, "list").out == ""
    assert repo.read("list.json") == repo.ok("list", "--json").out


@pytest.mark.parametrize("line", ["-C app name", "name -C app", "-Capp name", "--chdir=app -- name", "name -vvCapp"])
def test_flags_go_before_or_after_tokens(repo, sandbox, line):
    repo.script("name", 'echo "$MODULE_NAME"')
    assert sandbox.folder(".").ok(*line.split()).out == "app\n"


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        ("", 2, "no step or command"),
        ("--nope work", 2, "--nope is not a flag"),
        ("work -x", 2, "-x is not a flag"),
        ("-- work --help", 2, "--help"),
        ("work --agent", 2, "needs a value"),
        ("--agent nope work", 2, "nope"),
        ("--agent nope list", 2, "nope"),
        ("--timeout 5 work", 2, "not a duration"),
        ("--timeout 5 context", 2, "not a duration"),
        ("--format xml list", 2, "xml"),
        ("--color red list", 2, "red"),
        ("--check=no work", 2, "takes no value"),
        ("-q -v list", 2, "cannot be used together"),
        ("--check set agent codex", 2, "no --check"),
        ("lsit", 2, 'did you mean "list"'),
        ("-C nowhere work", 1, "nowhere"),
        ("-C README.md work", 1, "not a folder"),
        ("-o nowhere/out work", 1, "cannot write"),
    ],
)
def test_a_bad_flag_is_one_sentence_and_a_hint(repo, agents, line, code, cause):
    result = repo.run(*line.split())
    assert (result.code, result.out) == (code, "")
    assert re.fullmatch(r"bus-dev: error: .+\nhint: .+\n", result.err)
    assert cause in result.err
    assert agents.calls() == []


def test_output_takes_a_steps_result_but_not_the_progress(repo, sandbox):
    repo.script("say", "echo result; echo progress >&2")
    result = repo.ok("-o", "../out", "say", "work")
    assert (sandbox.root / "out").read_text() == "result\nDone.\n"
    assert result.out == ""
    assert "progress" in result.err


def test_quiet_leaves_only_errors_and_wins_over_output(repo):
    repo.write({"out": "kept"})
    result = repo.ok("-q", "-o", "out", "work")
    assert (result.out, result.err, repo.read("out")) == ("", "", "kept")
    assert "error" in repo.run("-q", "nope").err


def test_colour_is_for_terminals_or_on_request(repo):
    assert "\x1b" not in repo.run("nope").err
    assert "\x1b[" in repo.run("--color", "always", "nope").err
    assert "\x1b" not in repo.run("--color", "always", "--no-color", "nope").err
    assert "\x1b" not in repo.ok("--color", "always", "list").out


def test_a_closed_pipe_ends_quietly(repo):
    process = repo.spawn("list")
    process.stdout.close()
    assert process.stderr.read() == ""


@pytest.mark.parametrize("line", ["--help", "list", "context", "pipeline preview ci"])
def test_the_commands_that_must_start_quickly_load_nothing_heavy(repo, line):
    repo.write({".bus/dev/ci.yml": "- work\n"})
    imports = repo.spawn(*line.split(), env={"PYTHONVERBOSE": "1"}).communicate()[1]
    loaded = {row.split("'")[1] for row in imports.splitlines() if row.startswith("import '")}
    assert "busdev_runner.messages" in loaded
    assert not loaded & {"typer", "rich", "pydantic", "httpx", "pygit2", "filelock", "psutil", "sqlite3"}
    assert not loaded & {
        "busdev_gitops.snapshots.snapshot",
        "busdev_runner.events",
        "busdev_toolchains.python",
        "busdev_tasks",
    }


@pytest.fixture
def completing(repo):
    repo.write({".bus/dev/fix-tests.txt": "Fix.", "lib/.bus/dev/lib-only.txt": "Do.", ".bus/dev/broken.yml": "1"})
    repo.write({".bus/dev/flows/fmt.yml": "", ".bus/dev.yml": "executors: [{name: fast, agent: codex}]"})
    return repo


@pytest.mark.parametrize(
    ("line", "candidates"),
    [
        ("fi", "fix-tests"),
        ("co", "commit completion config context"),
        ("work co", "commit"),
        ("--model x work @co", "@commit"),
        ("-C lib lib", "lib-only"),
        ("--agent co", "codex codex:local copilot"),
        ("work --ch", "--chdir --check"),
        ("pipeline ", "list preview set unset"),
        ("pipeline set ", "prefs repo"),
        ("pipeline preview work fi", "fix-tests"),
        ("script set x --p", "--platform"),
        ("script set x --platform w", "windows windows-ps1"),
        ("retry -f fi", "fix-tests"),
        ("each --skip ", "lib"),
        ("each -j 2 retry -f lib", "lib-only"),
        ("each --k", "--keep-going"),
        ("set ag", "agent agent-for"),
        ("set agent-for fi", "fix-tests"),
        ("set agent-for work g", "gemini"),
        ("set output-format ", "ndjson text"),
        ("-C nowhere fi", ""),
        ("flow run f", "feature-dev fmt"),
        ("flow continue 3 --answer ", "cancel no yes"),
        ("drive ", "schedule"),
        ("@ta", "@task"),
        ("--agent f", "fast"),
        ("work --js", "--json"),
        (
            "each --list =--",
            "--agent --changed --chdir --check --color --format --help --jobs --json --keep-going --list "
            "--message --model --no-color --only --output --quiet --sandbox --skip --timeout --verbose --version "
            "--wait",
        ),
        ("action unset ", "fix-tests"),
        ("pipeline set repo ship work fi", "fix-tests"),
        ("loop --max 3 fi", "fix-tests"),
        ("init app --lang p", "python"),
    ],
)
def test_completion_knows_the_commands_and_the_repositorys_tokens(completing, line, candidates):
    result = completing.ok("--", "@completion", "words", *line.split(" "))
    assert (result.out.split(), result.err) == (candidates.split(), "")


@pytest.mark.parametrize(
    ("line", "word", "replies"),
    [
        ("bus-dev work fi", "fi", "fix-tests"),
        ("bus-dev --agent codex:", "", "local"),
        ("bus-dev work @co", "@co", "@commit"),
        ("bus-dev drive ", "", "schedule"),
    ],
)
def test_bash_completes_through_its_script(completing, line, word, replies):
    tab = 'eval "$(bus-dev completion bash)"; COMP_LINE=$1 COMP_POINT=${#1}; _bus_dev x "$2"; echo "${COMPREPLY[@]}"'
    command = [shutil.which("bash"), "-c", tab, "bash", line, word]
    assert (
        subprocess.check_output(command, cwd=completing.root, env=completing.sandbox.env, text=True).strip() == replies
    )


def test_completion_needs_a_known_shell(repo):
    assert "compdef" in repo.ok("completion", "zsh").out
    assert "complete -c bus-dev" in repo.ok("completion", "fish").out
    assert repo.run("completion", "csh").code == 2


def test_a_stream_that_the_caller_closed_is_no_crash(repo):
    repo.script("closed", "bus-dev list >&-; echo $?; bus-dev nope 2>&-; echo $?")
    assert repo.ok("closed").out == "0\n2\n"


@pytest.mark.parametrize("words", ["work", "check", "loop work", "retry -f plan work", "init"])
def test_check_answers_in_json(repo, words):
    assert repo.ok("--check", "--json", *words.split()).json == {"ok": True}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("loop --max x work", "'x' is not a whole number"),
        ("loop --max 0 work", "0 is less than 1"),
        ("runs show x", "for 'ID': 'x' is not a whole number"),
        ("milestone", "`milestone` needs one of the commands create, list, show"),
    ],
)
def test_usage_errors_are_in_plain_words(repo, words, message):
    result = repo.run(*words.split())
    assert (result.code, message in result.err) == (2, True), result.err
