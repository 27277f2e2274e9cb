"""`each` over a superproject's submodules and plain folders."""

import os
import signal

import pytest

from harness import until

NAME = {".bus/dev/name.sh": '#!/bin/sh\necho "$MODULE_NAME"\n'}
MODULES = ["bus", "alpha", "bus-b", "libs/zed"]


def superproject(sandbox, modules, files=NAME):
    top = sandbox.repo("top")
    for name in modules:
        sandbox.repo(f"top/{name}", files)
        top.git("config", "--file", ".gitmodules", f"submodule.{name}.path", name)
    top.commit()
    return top


@pytest.fixture
def top(sandbox):
    return superproject(sandbox, reversed(MODULES))


def everywhere(top, name, body):
    for module in MODULES:
        top.at(module).script(name, body)


def table(result):
    lines = result.err[result.err.index("MODULE ") :].splitlines()[1:]
    return [line.split()[:3] for line in lines if not line.startswith(("bus-dev:", "hint:"))]


def test_modules_are_submodules_and_folders_with_definitions_bus_first(top, sandbox):
    top.write({"plain/.bus/dev/x.txt": "x", "made/Makefile": "", "not/top/.bus/dev/x.txt": "x", "bus-no/Makefile": ""})
    sandbox.folder("top/empty")
    sandbox.repo("outside", NAME)
    (top / "link").symlink_to("alpha")
    for path in ("made", "empty", "gone", "../outside", "./alpha/"):
        top.git("config", "--file", ".gitmodules", f"submodule.{path}.path", path)

    assert top.ok("each", "--list").out.split() == [*MODULES, "made", "plain"]
    assert top.at("not").ok("each", "--list", "--json", "--skip", "made,plain").json == MODULES


def test_each_module_runs_in_order_with_its_own_name(top):
    result = top.ok("each", "name")
    assert result.out == "bus\nalpha\nbus-b\nzed\n"
    assert table(result) == [[name, "ok", "0"] for name in MODULES]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("--skip alpha,bus --skip zed", "bus-b"),
        ("--skip=libs/zed/", "bus alpha bus-b"),
        ("--only bus-b,bus --only alpha --skip alpha", "bus bus-b"),
    ],
)
def test_skip_and_only(top, options, names):
    assert top.ok("each", *options.split(), "name").out.split() == names.split()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "needs a token"),
        ("--check --skip alpha", "needs a token"),
        ("--skip alpah name", 'did you mean "alpha"'),
        ("--only nope name", "not a module"),
        ("--only= name", "not a module"),
        ("--skip bus,alpha,bus-b,zed name", "no module is left"),
        ("-j 0 name", "--jobs"),
        ("--skpi alpha name", "not an option"),
        ("--list name", "takes no token"),
        ("each name", "not a superproject"),
        ("-C alpha name", "not a superproject"),
    ],
)
def test_bad_usage_runs_nothing(top, line, cause):
    result = top.run("each", *line.split())
    assert (result.code, result.out) == (2, "")
    assert cause in result.err


@pytest.mark.parametrize(
    "line", ["name", "--keep-going -j 2 name", "retry -f name commit", "--check name", "loop name"]
)
def test_one_module_that_cannot_run_stops_all_beforehand(top, line):
    (top / "libs/zed/.bus/dev/name.sh").chmod(0o644)
    result = top.run("each", *line.split())
    assert (result.code, result.out) == (2, "")
    assert "[libs/zed] bus-dev: error: .bus/dev/name.sh is disabled" in result.err
    assert top.at("bus").ok("runs", "--json").json == []


@pytest.mark.parametrize(
    "settings",
    ["[broken", "[core]\nignorecase = maybe", "[core]\nrepositoryformatversion = 1\n[extensions]\nunheardof = true"],
)
def test_a_module_that_git_refuses_is_named_beside_the_other_faults(top, settings):
    top.write({"alpha/.git/config": top.read("alpha/.git/config") + settings})
    (top / "bus-b/.bus/dev/name.sh").chmod(0o644)
    result = top.run("each", "name")
    assert result.code and result.out == ""
    assert "[alpha] bus-dev: error:" in result.err
    assert "failed in 2 of 4 modules" in result.err


def test_a_definition_that_shadows_a_command_is_checked_too(top):
    everywhere(top, "status", "echo mine")
    top.write({"alpha/.bus/dev/status.txt": "Two of one name."})
    result = top.run("each", "status")
    assert (result.code, result.out) == (2, "")


def test_a_fault_that_all_modules_share_is_said_once(top):
    assert top.run("each", "nmae").err.count('did you mean "name"') == 1


@pytest.mark.parametrize("line", ["each --check name stage commit", "--check each name"])
def test_check_runs_nothing(top, line):
    result = top.ok(*line.split())
    assert result.out == ""
    assert "check passed in 4 modules" in result.err


def test_check_never_runs_a_command_that_changes_something(top):
    assert top.run("each", "--check", "script", "unset", "name").code == 2
    assert (top / "bus/.bus/dev/name.sh").exists()


def test_the_first_failure_ends_it_with_that_code_unless_it_keeps_going(top):
    top.at("alpha").script("name", "exit 7")
    top.at("bus-b").script("name", "exit 8")

    result = top.run("each", "name")
    assert (result.code, result.out) == (7, "bus\n")
    assert [row[1] for row in table(result)] == ["ok", "failed", "skipped", "skipped"]
    assert "--only alpha,bus-b,libs/zed" in result.err

    result = top.run("each", "--keep-going", "name")
    assert (result.code, result.out) == (7, "bus\nzed\n")
    assert [row[2] for row in table(result)] == ["0", "7", "8", "0"]


def test_stage_and_commit_in_each_with_the_global_flags_passed_on(top, agents):
    for name in MODULES:
        top.write({f"{name}/new.txt": "new"})
    top.ok("--model", "small", "each", "--skip", "alpha", "stage", "commit", "-m", "Add a file")
    assert [top.at(name).subjects()[0] == "Add a file" for name in MODULES] == [True, False, True, True]
    assert all("small" in call.argv for call in agents.calls("stage"))


def test_retry_with_its_own_short_flag(sandbox, agents):
    files = {".bus/dev/unit-test.sh": "test -e fixed\n", ".bus/dev/fix-tests.txt": "Fix them."}
    top = superproject(sandbox, ["docs", "lib"], files)
    agents.on("fix-tests", write={"fixed": ""})
    top.ok("each", "--skip", "docs", "retry", "-f", "fix-tests", "unit-test")
    assert [call.cwd for call in agents.calls()] == [str(top / "lib")]


def test_changed_takes_the_modules_with_uncommitted_work(top):
    top.commit({f"{folder}/{name}": text for folder in ("p1", "p2") for name, text in NAME.items()})
    assert top.ok("each", "--changed", "name").out == ""
    assert top.ok("each", "--changed", "--list", "--json").json == []
    top.write({"alpha/untracked": "", "p2/staged": ""})
    top.git("add", "p2")
    assert top.ok("each", "--changed", "name").out == "alpha\np2\n"


def test_json_is_one_document_with_each_modules_output(top):
    top.at("alpha").script("name", "exit 4")
    result = top.run("each", "--json", "name")
    assert result.json["ok"] is False
    assert [(one["result"], one["exit_code"], one["output"]) for one in result.json["modules"][:3]] == [
        ("ok", 0, "bus\n"),
        ("failed", 4, ""),
        ("skipped", None, ""),
    ]
    modules = top.ok("each", "-j", "3", "context", "--json").json["modules"]
    assert [one["output"]["MODULE_NAME"] for one in modules] == ["bus", "alpha", "bus-b", "zed"]


def test_modules_run_side_by_side_after_bus_with_whole_labelled_lines(top):
    meeting = top.sandbox.folder("meeting").root
    wait = f'until [ "$(ls "{meeting}" | wc -l)" -eq 4 ]; do sleep 0.02; done'
    everywhere(top, "meet", f'cd "{meeting}"; test -e bus || exit 1; printf half; touch "$MODULE_NAME"; {wait}; echo 2')
    top.at("bus").script("meet", f'sleep 0.2; printf half2; echo warned >&2; touch "{meeting}/bus"')

    result = top.ok("each", "-j", "4", "meet")

    assert sorted(result.out.splitlines()) == sorted(f"[{name}] half2" for name in MODULES)
    assert "[bus] warned\n" in result.err


def test_plain_folders_share_a_working_tree_and_so_take_turns(sandbox):
    script = 'mkdir ../inside || exit 1; sleep 0.1; rmdir ../inside; bus-dev context | grep "^MODULE_NAME="\n'
    top = sandbox.repo("top", {f"{name}/.bus/dev/go.sh": script for name in "abc"})
    result = top.ok("each", "-j", "3", "go")
    assert result.out.splitlines() == [f"[{name}] MODULE_NAME={name}" for name in "abc"]
    assert "waiting" not in result.err


def test_plain_folders_may_link_to_definitions_that_they_share(sandbox):
    top = sandbox.repo("top", {**NAME, "a/.bus/keep": ""})
    (top / "a/.bus/dev").symlink_to("../../.bus/dev")
    assert top.ok("each", "name").out == "a\n"


def test_a_plain_folder_stages_and_commits_only_its_own_files(sandbox):
    top = sandbox.repo("top", {f"{name}/.bus/dev/x.txt": "x" for name in "ab"})
    top.write({"a/new": "", "b/new": "", "mine": ""})
    top.ok("each", "--only", "a", "stage", "commit")
    assert top.git("show", "--name-only", "--format=") == "a/new"
    assert top.status() == ["?? b/new", "?? mine"]


@pytest.mark.parametrize("token", ["triage", "@triage", "status-page"])
def test_modules_that_write_to_one_docs_repository_take_turns(sandbox, agents, token):
    top = superproject(sandbox, ["bus-a", "bus-b"], {".bus/dev/status-page.yml": "- triage\n"})
    sandbox.repo("top/docs", {"docs/modules/bus-a.md": "", "docs/sdd/index.md": ""})
    agents.on("*", shell='mkdir "$TMPDIR/inside"; sleep 0.2; rmdir "$TMPDIR/inside"')
    assert "waiting" not in top.ok("each", "-j", "2", token).err
    assert len(agents.calls()) == 2


def test_an_interrupt_ends_every_module(top):
    pids = top.sandbox.folder("pids").root
    everywhere(top, "hang", f'echo $$ > pid; mv pid "{pids}/$MODULE_NAME"; exec sleep 600')
    process = top.spawn("each", "-j", "2", "--keep-going", "--skip", "bus", "hang")
    until(lambda: len(list(pids.iterdir())) == 2)

    process.send_signal(signal.SIGINT)

    report = process.communicate()[1]
    assert process.returncode == 130
    assert [line.split()[1] for line in report.splitlines() if line.startswith(tuple(MODULES[1:]))] == [
        "cancelled",
        "cancelled",
        "skipped",
    ]
    for file in pids.iterdir():
        with pytest.raises(ProcessLookupError):
            os.kill(int(file.read_text()), 0)


def test_from_a_git_hook_each_acts_on_the_modules_and_not_on_the_hooks_repository(repo):
    child = repo.add_submodule("lib", {".bus/dev/where.sh": "git rev-parse --show-toplevel\n"})
    child.write({"new.txt": "new"})
    index = repo.git("ls-files", "--stage")
    hook = {"GIT_DIR": str(repo / ".git"), "GIT_INDEX_FILE": str(repo / ".git/index"), "GIT_WORK_TREE": str(repo.root)}

    result = repo.ok("each", "--changed", "where", "stage", "commit", "-m", "Add a file", env=hook)

    assert result.out.splitlines()[0] == str(child.root)
    assert child.subjects()[0] == "Add a file"
    assert repo.git("ls-files", "--stage") == index


def test_a_paused_flow_is_not_a_failure_but_a_scripts_exit_3_is(top):
    gate = "description: Ask\nstart: ask\nstates:\n  ask: {gate: taste, ask: Go on, ok: done}\n"
    top.at("bus").write({".bus/dev/flows/ask.yml": gate})
    result = top.run("each", "--only", "bus,alpha", "flow", "run", "ask")
    assert (result.code, table(result)) == (3, [["bus", "paused", "3"], ["alpha", "skipped", "-"]])
    assert "`bus-dev -C bus flow status`" in result.err
    assert "`--only alpha`" in result.err
    assert "Go on" in top.ok("-C", "bus", "flow", "status").out

    everywhere(top, "three", "exit 3")
    assert table(top.run("each", "three"))[0] == ["bus", "failed", "3"]


@pytest.mark.parametrize("line", ["name -j4", "name --skip=bus", "retry -f name name --keep-going"])
def test_an_option_after_the_tokens_is_told_where_it_goes(top, line):
    result = top.run("each", *line.split())
    assert (result.code, result.out) == (2, "")
    assert f'put it before "{line.split()[0]}"' in result.err


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_every_module_gets_a_definition_from_standard_input(top, jobs):
    top.ok("each", "-j", jobs, "action", "set", "fix", stdin="Fix it.\n")
    assert {top.read(f"{module}/.bus/dev/fix.txt") for module in MODULES} == {"Fix it.\n"}


def test_many_skipped_modules_share_one_row(repo):
    repo.write({f"m{number:02}/.bus/dev/test.sh": "exit 1\n" for number in range(12)})
    assert table(repo.run("each", "test")) == [["m00", "failed", "1"], ["11", "others", "skipped"]]


def test_no_changed_module_gives_no_table(top):
    assert top.ok("each", "--changed", "name").err == "bus-dev: no module has uncommitted changes\n"
