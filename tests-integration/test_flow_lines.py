"""How a flow's lines, and a command line's words, reach what they name."""

import shutil

import pytest

from busdev_cli.command_table import own_flags
from busdev_runner import Workspace
from busdev_workflows.flows import run_line
from harness.flows import add_tasks, define, prepare, think


def titles(repo):
    return [task["name"] for task in repo.ok("task", "list", "--json").json]


@pytest.mark.parametrize("title", ["-oREADME.md", "--help", "-q", "--", "retry"])
def test_a_variable_is_never_a_flag(repo, title):
    define(repo, "file", 'a: {run: "@task create {{title}} -f json", ok: done}', variables="{title: null}")
    repo.ok("flow", "run", "file", f"--var=title={title}")
    assert (titles(repo), repo.read("README.md")) == ([title], "# App\n")


@pytest.mark.parametrize(("line", "value"), [("{{x}}", "undo"), ("@task {{x}} 1", "show"), ("@runs {{x}}", "show")])
def test_a_variable_is_never_a_command(repo, line, value):
    repo.ok("task", "create", "One")
    define(repo, "odd", f'a: {{run: "{line}", ok: done}}', variables="{x: null}")
    result = repo.run("flow", "run", "odd", f"--var=x={value}")
    assert (result.code, result.out) == (1, "")
    assert f'"{value}"' in result.err


def test_a_variable_may_name_a_token(repo):
    repo.script("greet", "echo hello")
    define(repo, "any", 'a: {run: "{{x}}", ok: done}', variables="{x: null}")
    assert repo.ok("flow", "run", "any", "--var=x=greet").out == "hello\n"


def test_a_title_does_not_change_what_a_flag_means(repo):
    assert repo.ok("task", "create", "retry", "-f", "json").json["name"] == "retry"


def test_a_line_has_every_flag_of_its_command(repo):
    workspace = Workspace.open(repo.root, env=repo.sandbox.env)
    for name in ("task update", "task verify", "task run", "feature check", "lifecycle judge"):
        flags = own_flags(name.split())
        line = " ".join(f"{flag} x" if takes == "value" else flag for flag, takes in flags.items())
        assert len(run_line.parse_line(workspace, f"{name} {line}").flags) == len(flags) > 0, name


def test_a_state_with_the_plan_prompt_has_the_contract_of_plan(repo, agents):
    define(repo, "think", "a: {agent: plan, ok: done}")
    agents.on("plan", write={"PLAN.md": "- [ ] One\n", "src/app.py": "broken\n"})
    result = repo.run("flow", "run", "think")
    assert (result.code, repo.read("src/app.py"), repo.read("PLAN.md")) == (1, "print('hello')\n", "- [ ] One\n")


@pytest.mark.parametrize("words", [["@script", "set", "x"], ["-j", "2", "script", "set", "x"]])
def test_every_module_gets_what_is_on_standard_input(repo, words):
    repo.commit({"one/.bus/dev/a.txt": "Hi.\n", "two/.bus/dev/a.txt": "Hi.\n"})
    repo.ok("each", *words, stdin="echo hi\n")
    assert [repo.read(f"{name}/.bus/dev/x.sh").endswith("echo hi\n") for name in ("one", "two")] == [True, True]


@pytest.mark.parametrize(("folder", "words", "made"), [(".", ["new", "ps"], "new"), ("src", ["ps"], "src")])
def test_init_finds_a_pipeline_where_preview_does(repo, agents, folder, words, made):
    repo.commit({".bus/dev/ps.yml": "- spec\n- plan\n"})
    here = repo.at(folder)
    here.ok("init", *words)
    assert agents.steps() == here.ok("pipeline", "preview", "ps").out.split() == ["spec", "plan"]
    assert (repo / made / "PLAN.md").exists()


@pytest.mark.parametrize("line", ["list", "pipeline preview ps"])
def test_list_and_preview_need_no_git(sandbox, repo, line):
    repo.commit({".bus/dev/ps.yml": "- spec\n- plan\n"})
    path = str(sandbox.bin)
    assert shutil.which("git", path=path) is None
    assert repo.at("src").ok(*line.split(), env={"PATH": path}) == repo.ok(*line.split())


def test_a_flow_leaves_one_copy_of_its_checkpoint_and_that_is_current(repo, agents):
    think(prepare(repo).agents)
    repo.ok("flow", "run", "idea", "--var=idea=Greet", "--auto", "--approve-taste")
    (copy,) = (repo / ".bus/memory/sessions").glob("*.md")
    assert copy.name.endswith("-F1.md") and 'phase: "handoff"' in copy.read_text()


def test_the_record_names_the_session_of_the_calling_agent(repo):
    add_tasks(prepare(repo), "one")
    flow = repo.run("task", "run", "1", "--json", env={"CODEX_THREAD_ID": "thr-77"}).json["flows"][0]
    assert "stage implement executed inline in session thr-77" in flow["log"]


def test_runs_show_gives_each_state(repo):
    add_tasks(prepare(repo), "one")
    history = repo.ok("task", "run", "1", "--auto", "--json").json["flows"][0]["history"]
    assert [state["name"] for state in repo.ok("runs", "show", "--json").json["states"]] == [
        one["state"] for one in history
    ]


def test_flags_after_two_dashes_are_the_modules_own(repo):
    repo.commit({"one/.bus/dev/a.txt": "Hi.\n", "two/.bus/dev/a.txt": "Hi.\n"})
    assert repo.ok("each", "--", "task", "list", "--ready", "--json").out == "[]\n[]\n"


def test_a_variables_value_is_no_option_of_each(repo):
    repo.commit({"one/.bus/dev/a.txt": "Hi.\n"})
    repo.ok("each", "set", "env-for", "show", "MAKEFLAGS", "-j4")
    repo.script("show", 'echo "$MAKEFLAGS"')
    assert repo.ok("show").out == "-j4\n"


@pytest.mark.parametrize("flag", ["--agent", "--timeout"])
def test_a_line_with_a_wrong_value_runs_nothing(repo, flag):
    repo.script("greet", "echo hello")
    define(repo, "odd", f'a: {{run: "{flag} nope greet", ok: done}}')
    result = repo.run("flow", "run", "odd")
    assert (result.code, result.out, repo.ok("runs", "show", "--json").json["steps"]) == (1, "", [])


@pytest.mark.parametrize("code", [0, 1])
def test_a_quiet_flow_shows_what_a_state_printed_only_if_it_fails(repo, code):
    repo.script("noisy", f"echo said; echo complained >&2; exit {code}")
    define(repo, "one", "a: {run: noisy, ok: done}")
    result = repo.run("-q", "flow", "run", "one")
    assert (result.out, "said" in result.err, "complained" in result.err) == ("", bool(code), bool(code))
