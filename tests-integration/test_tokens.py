"""Tokens from the command line to what runs: order, refusals, scripts, prompts, `list` and `context`."""

import fcntl
import pty
import termios

import pytest

CYCLE = ["spec", "plan", "work", "e2e", "stage", "commit"]
BUILT_IN = ["plan", "spec", "work", "e2e", "triage", "stage", "commit"]
BUILT_IN += ["snapshot", "refresh", "round", "cycle", "iterate"]
BROKEN = {
    "unknown token": ({}, "x", "is not a step or pipeline"),
    "unknown built-in": ({"x.txt": "Hi"}, "@x", "not a built-in"),
    "ambiguous": ({"x.txt": "Hi", "x.yml": "- work"}, "x", ".bus/dev/x.txt and .bus/dev/x.yml"),
    "cycle": ({"x.yml": "- y", "y.yml": "- x"}, "x", "x -> y -> x"),
    "too deep": ({f"p{n}.yml": f"- p{n + 1}" for n in range(40)}, "p0", "limit of 32"),
    "too long": ({"x.yml": "- y\n" * 200, "y.yml": "- work\n" * 200}, "x", "limit of 10,000"),
    "not a list": ({"x.yml": "steps: [work]"}, "x", "flat list"),
    "a command": ({}, "list", "is a command"),
}


def context(project, **options):
    return dict(line.split("=", 1) for line in project.ok("context", **options).out.splitlines())


def ran(project):
    return [step["name"] for step in project.ok("runs", "show", "--json").json["steps"]]


@pytest.mark.parametrize(
    ("tokens", "steps"),
    [
        ("work plan spec", ["work", "plan", "spec"]),
        ("commit commit commit", ["commit"]),
        ("commit snapshot", ["commit", "stage", "commit"]),
        ("iterate iterate iterate", CYCLE * 3),
        ("test test ask", ["test", "test", "ask"]),
        ("round", ["ask", "test", "commit"]),
        ("@round", CYCLE[2:]),
    ],
)
def test_a_run_takes_the_steps_that_preview_prints(repo, agents, tokens, steps):
    repo.script("test", "true")
    repo.commit({".bus/dev/ask.txt": "Look.", ".bus/dev/round.yml": "- ask\n- mine\n- ask\n"})
    repo.ok("pipeline", "set", "prefs", "mine", "test", "@commit")

    assert repo.ok("pipeline", "preview", *tokens.split()).out == "".join(f"{step}\n" for step in steps)
    assert agents.calls() == []
    repo.ok(*tokens.split())
    assert ran(repo) == steps


@pytest.mark.parametrize("before", [[], ["--check"], ["pipeline", "preview"]])
@pytest.mark.parametrize("fault", BROKEN)
def test_a_bad_token_stops_the_run_before_any_step_or_write(repo, agents, fault, before):
    files, token, cause = BROKEN[fault]
    repo.write({f".bus/dev/{name}": text for name, text in files.items()})
    everything = sorted(repo.root.rglob("*"))

    result = repo.run(*before, "plan", token)

    assert (result.code, result.out) == (2, "")
    assert cause in result.err
    assert "\nhint: " in result.err
    assert agents.calls() == []
    assert sorted(repo.root.rglob("*")) == everything


@pytest.mark.parametrize("before", [[], ["--check"]])
@pytest.mark.parametrize(
    ("file", "content", "mode", "cause"),
    [
        ("x.sh", "#!/bin/sh\r\ntrue\r\n", 0o755, "CRLF line ends"),
        ("x.sh", "#!/bin/sh\ntrue\n", 0o644, "chmod +x"),
        ("x.txt", "One\nSee {{NO_SUCH}}", 0o644, "NO_SUCH"),
        ("x.txt", "See {{ not a name }}", 0o644, ".bus/dev/x.txt"),
        ("x.txt", b"caf\xe9", 0o644, "not UTF-8"),
    ],
)
def test_an_action_that_cannot_run_stops_the_steps_before_it(repo, agents, before, file, content, mode, cause):
    repo.write({f".bus/dev/{file}": content})
    (repo / f".bus/dev/{file}").chmod(mode)
    result = repo.run(*before, "plan", "x")
    assert result.code == 2
    assert cause in result.err
    assert agents.calls() == []


@pytest.mark.parametrize("suffix", [".txt", ".sh", ".yml"])
def test_a_definition_linked_from_outside_is_refused(repo, sandbox, suffix):
    outside = sandbox.folder("outside")
    outside.write({"x.sh": "- work\n"})
    (repo / ".bus/dev").mkdir(parents=True)
    (repo / f".bus/dev/x{suffix}").symlink_to(outside / "x.sh")
    result = repo.run("x")
    assert result.code == 2
    assert "outside the repository" in result.err


def test_a_broken_definition_stops_only_its_own_token(repo):
    repo.write({".bus/dev/broken.yml": "a: b", ".bus/dev/commit.yml": "- broken"})
    repo.ok("commit")
    assert ran(repo) == ["commit"]


def test_check_runs_nothing(repo, agents):
    repo.script("test", "touch ran")
    repo.ok("--check", "test", "stage", "commit")
    assert agents.calls() == []
    assert repo.status() == ["?? .bus/dev/test.sh"]


def test_a_step_dropped_far_from_its_twin_is_noted(repo):
    assert '"plan" is repeated' in repo.ok("--check", "plan", "work", "plan").err
    assert "repeated" not in repo.ok("--check", "plan", "plan", "iterate").err


def test_the_first_failure_ends_the_run_with_its_code(repo, agents):
    repo.script("fail", "exit 7")
    assert repo.run("plan", "fail", "work").code == 7
    agents.on("work", exit=9)
    assert repo.run("spec", "work", "e2e").code == 1
    assert agents.steps() == ["plan", "spec", "work"]


def test_a_script_killed_by_a_signal_gives_the_shells_code(repo):
    repo.script("die", "kill -TERM $$")
    assert repo.run("die").code == 143


@pytest.mark.parametrize("token", ["plan", "spec", "work", "e2e", "triage", "stage", "commit", "context"])
def test_outside_a_repository_is_a_usage_error(sandbox, token):
    result = sandbox.folder("plain").run(token)
    assert (result.code, result.out) == (2, "")
    assert "not in a Git repository" in result.err


def test_without_git_is_a_failure(repo, sandbox):
    result = repo.run("commit", env={"PATH": str(sandbox.bin)})
    assert result.code == 1
    assert "git is not installed" in result.err


def test_a_script_runs_at_the_root_with_every_variable_overriding_the_environment(repo):
    repo.write({".bus/dev/show.sh": 'echo "HERE=$(pwd -P)"; env; echo noise >&2'})
    result = repo.at("src").ok("show", env={"MODULE_NAME": "stale", "DOCS_REPO_ROOT": "stale", "OTHER": "kept"})
    seen = dict(line.split("=", 1) for line in result.out.splitlines())
    assert seen.items() >= {**context(repo), "HERE": str(repo.root), "OTHER": "kept"}.items()
    assert "noise" in result.err


def test_a_script_is_part_of_a_pipe(repo):
    repo.script("upper", "tr a-z A-Z")
    process = repo.spawn("upper", stdin=-1)
    assert process.communicate("abc\n")[0] == "ABC\n"


def test_a_prompt_action_is_rendered_and_its_output_goes_to_stdout(repo, agents):
    repo.write({".bus/dev/ask.txt": "\ufeff{{MODULE_NAME}} and {{MODULE_NAME}} at {{MAIN_SDD_URL}}\r\nDone?"})
    agents.on("ask", say="All good")
    result = repo.ok("ask", env={"BUS_DEV_DOCS_BASE_URL": "http://docs.invalid/"})
    assert "app and app at http://docs.invalid/sdd\nDone?" in agents.calls()[0].prompt
    assert result.out == "All good\n"
    assert "ask: agent claude, model auto" in result.err


def test_a_users_definition_wins_over_an_added_command_but_not_a_specified_one(repo):
    for name in ("runs", "context"):
        repo.script(name, f"echo my {name}")
    assert repo.ok("runs").out == "my runs\n"
    assert repo.ok("@runs", "--json").json[0]["command"] == "runs"
    assert "MODULE_NAME=app" in repo.ok("context").out
    assert repo.ok("runs", "context").out == "my runs\nmy context\n"


def test_context_is_the_whole_catalog_sorted(sandbox):
    repo = sandbox.repo("bus-accounts")
    assert list(context(repo).items()) == [
        ("AGENTS_FILE_PATH", f"{repo.root}/AGENTS.md"),
        ("DEV_STATUS_PATH", ""),
        ("DOCS_BASE_URL", "https://docs.busdk.com"),
        ("DOCS_CONTENT_ROOT", ""),
        ("DOCS_MODULES_DIR", ""),
        ("DOCS_REPO_ROOT", ""),
        ("DOCS_REPO_SIBLING_PATH", ""),
        ("DOCS_SDD_DIR", ""),
        ("E2E_SCRIPT", "e2e_bus_accounts.sh"),
        ("E2E_SCRIPT_PATH", "tests/e2e_bus_accounts.sh"),
        ("E2E_WORKSPACE_DIR", str(repo.root)),
        ("MAIN_SDD_URL", "https://docs.busdk.com/sdd"),
        ("MODULE_DOCS_URL", "https://docs.busdk.com/modules/bus-accounts"),
        ("MODULE_NAME", "bus-accounts"),
        ("MODULE_SDD_URL", "https://docs.busdk.com/sdd/bus-accounts"),
        ("MODULE_SUFFIX", "accounts"),
        ("PLAN_FILE", "PLAN.md"),
        ("PLAN_FILE_PATH", f"{repo.root}/PLAN.md"),
    ]
    assert repo.at("src").ok("context", "--json").json == context(repo)


def test_list_outside_a_repository_has_only_the_built_ins(sandbox):
    folder = sandbox.folder("plain")
    folder.ok("pipeline", "set", "prefs", "mine", "work")
    rows = [line.split("\t") for line in folder.ok("list").out.splitlines()]
    assert [row[0] for row in rows] == BUILT_IN
    assert rows[0][1:3] == ["operation", "builtin"]
    assert rows[-1][1:4] == ["pipeline", "builtin", " ".join(CYCLE)]
    assert all(len(row[-1].split()) > 3 for row in rows)


def test_list_shows_every_kind_and_warns_of_what_cannot_run(repo, agents):
    files = {"ask.txt": "Review it.", "test.sh": "touch ran", "test.bat": "", "ci.yml": "[test, snapshot]"}
    files |= {"broken.yml": "1", "commit.yml": "- work"}
    repo.write({f".bus/dev/{name}": text for name, text in files.items()})
    repo.ok("pipeline", "set", "prefs", "mine", "ci", "ask")

    result = repo.ok("list")

    assert result.out.splitlines()[len(BUILT_IN) :] == [
        "ask\taction prompt\t.bus/dev/ask.txt\tReview it.",
        "ci\tpipeline\t.bus/dev/ci.yml\ttest stage commit",
        "mine\tpipeline\tbus-dev.pipeline.mine\ttest stage commit ask",
        "test\taction script\t.bus/dev/test.sh\tvariants: .sh .bat",
    ]
    assert 'warning: "broken" cannot run' in result.err
    assert ".bus/dev/commit.yml is ignored" in result.err
    assert repo.ok("list", "--json").json[-2]["steps"] == ["test", "stage", "commit", "ask"]
    assert agents.calls() == []
    assert not (repo / "ran").exists()


@pytest.mark.parametrize("line", ["list work", "context work", "pipeline work", "script work", "pipeline preview"])
def test_a_management_command_is_not_chained(repo, agents, line):
    assert repo.run(*line.split()).code == 2
    assert agents.calls() == []


def test_a_repositorys_own_help_wins(repo):
    repo.script("help", "echo ours")
    assert repo.ok("help").out == "ours\n"
    assert repo.ok("@help").out == repo.ok("--help").out


def test_broken_preferences_do_not_turn_a_script_into_the_command_of_its_name(repo):
    repo.write({".bus/dev/runs.sh": "true\n", "broken.json": "{"})
    result = repo.run("runs", env={"BUS_PREFERENCES_PATH": str(repo / "broken.json")})
    assert (result.code, "broken.json" in result.err) == (2, True)


def test_an_unknown_token_outside_a_repository_is_told_so(sandbox):
    result = sandbox.folder("plain").run("unit-test")
    assert (result.code, "outside a repository" in result.err, "-C DIR" in result.err) == (2, True, True)


@pytest.mark.parametrize(
    ("line", "code"),
    [("work", 2), ("retry -f work e2e", 2), ("retry -f commit work", 0), ("retry -f work snapshot", 0)],
)
def test_a_message_needs_a_step_that_commits(repo, line, code):
    assert repo.run("--check", "-m", "opus", *line.split()).code == code


def test_a_script_can_ask_at_the_terminal(repo):
    repo.script("login", "read word </dev/tty; echo $word > said")
    keyboard, terminal = pty.openpty()

    def own_the_terminal():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb"):  # noqa: PTH123
        streams = {"stdin": terminal, "stderr": terminal, "start_new_session": True, "preexec_fn": own_the_terminal}
        process = repo.spawn("-q", "login", **streams)
        keys.write(b"sesame\n")
        process.communicate()
    assert (process.returncode, repo.read("said")) == (0, "sesame\n")
