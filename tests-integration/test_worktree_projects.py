"""Worktrees of projects that have installed dependencies, hooks and conventions of their own."""

import json
import os
import select
import sys

import pytest

from harness.confining import allow_confining
from harness.flows import TEST_SCRIPT, add_tasks, prepare, statuses, teach, worktrees
from harness.tasks import add_feature, add_task

RUN = ("task", "run", "0001", "--auto", "--worktree")
# Passes if the installed packages are those that package.json declares.
NEEDS_INSTALL = f'test "$(cat package.json)" = "$(cat node_modules/for)" || exit 1\n{TEST_SCRIPT}'
INSTALL = "cp package.json node_modules/for"
ONE, TWO = (json.dumps({"dependencies": {"dep": version}}) for version in "12")


def paid(agents):
    return [step for step in agents.steps() if step != "stage"]


def node_project(repo, setup=None):
    prepare(repo, {"package.json": ONE, ".gitignore": "node_modules\n.env\n"})
    repo.write({"node_modules/for": ONE})
    repo.script("test", NEEDS_INSTALL)
    if setup:
        repo.script("worktree-setup", setup)
    add_tasks(repo, "one")
    return repo


def test_installed_dependencies_need_no_settings_and_stay_the_users_own(repo, agents):
    node_project(repo, "exit 1")
    teach(agents, "one", write={"src/one.py": ""}, shell="echo changed >>node_modules/other")
    repo.write({"node_modules/other": "mine\n"})
    repo.ok(*RUN)
    assert (statuses(repo), paid(agents)) == (["done"], ["implement", "review"])
    assert repo.read("node_modules/other") == "mine\n"


def test_a_new_dependency_is_installed_and_so_is_one_that_the_user_still_lacks(repo, agents):
    node_project(repo, INSTALL)
    teach(agents, "one", write={"src/one.py": "", "package.json": TWO})
    repo.ok(*RUN)
    add_tasks(repo, "two")
    repo.ok("task", "run", "0002", "--auto", "--worktree")
    assert paid(agents) == ["implement", "review"] * 2
    assert (repo.read("package.json"), repo.read("node_modules/for")) == (TWO, ONE)


def test_a_users_install_that_is_out_of_date_costs_no_agent(repo, agents):
    node_project(repo, f"{INSTALL}; echo noise >>README.md").commit({"package.json": TWO})
    repo.ok(*RUN)
    assert paid(agents) == ["implement", "review"]
    assert "failed before your work" not in agents.calls("implement")[0].prompt


def test_a_dependency_that_cannot_be_installed_is_the_agents_to_fix(repo, agents):
    node_project(repo, f"! grep -q typo package.json || {{ echo no such package; exit 1; }}; {INSTALL}")
    teach(agents, "one", write={"src/one.py": "", "package.json": '{"dependencies": {"typo": "1"}}'})
    agents.on("fix", write={"package.json": TWO})
    repo.ok(*RUN)
    assert paid(agents) == ["implement", "fix", "review"]
    assert "no such package" in agents.calls("fix")[0].prompt


def test_a_new_dependency_with_no_set_up_script_pauses_until_there_is_one(repo, agents):
    node_project(repo)
    teach(agents, "one", write={"src/one.py": "", "package.json": TWO})
    result = repo.run(*RUN)
    assert (result.code, paid(agents)) == (3, ["implement"]), result.err
    assert "package.json" in result.err
    assert "worktree-setup" in result.err
    repo.script("worktree-setup", INSTALL)
    repo.ok("flow", "continue")
    assert (statuses(repo), paid(agents)) == (["done"], ["implement", "review"])


def test_a_missing_installer_pauses_and_costs_no_fix(repo, agents, sandbox):
    node_project(repo, "exec installer")
    teach(agents, "one", write={"src/one.py": "", "package.json": TWO})
    result = repo.run(*RUN)
    assert (result.code, paid(agents)) == (3, ["implement"]), result.err
    assert "does not find installer" in result.err
    (sandbox.bin / "installer").write_text(f"#!/bin/sh\n{INSTALL}\n")
    (sandbox.bin / "installer").chmod(0o755)
    repo.ok("flow", "continue")
    assert (statuses(repo), paid(agents)) == (["done"], ["implement", "review"])


def test_a_missing_file_of_the_project_is_the_agents_to_fix(repo, agents):
    node_project(repo, "./install.sh")
    teach(agents, "one", write={"src/one.py": "", "package.json": TWO})
    agents.on("fix", write={"package.json": ONE})
    repo.ok(*RUN)
    assert paid(agents) == ["implement", "fix", "review"]


def test_verify_gives_a_verdict_though_the_installer_is_missing(repo):
    node_project(repo, "exec installer").git("switch", "-qc", "topic")
    repo.commit({"package.json": TWO})
    repo.git("switch", "-q", "main")
    assert repo.run("verify", "main..topic", "--json").json["verdict"] == "FAIL"


def test_a_clean_checkout_gets_the_ignored_files_that_the_user_has_by_then(repo, agents):
    prepare(repo, {".gitignore": "*_pb2.py\n"}).write({"src/a_pb2.py": ""})
    repo.script("test", f"ls src/*_pb2.py || exit 1\n{TEST_SCRIPT}")
    add_tasks(repo, "one")
    teach(agents, "one", write={"src/one.py": ""}, shell=f"cd {repo.root}/src; mv a_pb2.py b_pb2.py")
    repo.ok(*RUN)
    assert paid(agents) == ["implement", "review"]


def test_a_folder_with_an_empty_submodule_is_not_taken_for_build_output(repo, agents):
    repo.add_submodule("dist/theme", {"a.txt": ""})
    repo.git("submodule", "deinit", "-f", "dist/theme")
    add_tasks(prepare(repo, {"pyproject.toml": ""}), "one")
    teach(agents, "one", write={"src/one.py": "", "dist/README.md": "About\n"})
    repo.ok(*RUN)
    assert "dist/README.md" in repo.git("ls-files").split()


def test_a_check_that_needs_an_ignored_file_stops_the_run_before_any_agent(repo, agents):
    prepare(repo, {".gitignore": ".env\n"}).write({".env": "KEY=made-up\n"})
    repo.script("test", f"test -e .env || exit 1\n{TEST_SCRIPT}")
    add_tasks(repo, "one")
    result = repo.run(*RUN)
    assert (result.code, paid(agents), worktrees(repo)) == (1, [], [])
    assert "lacks .env" in result.err
    assert "worktree.copy" in result.err
    repo.commit({".bus/dev.yml": "worktree: {copy: [.env]}\n"})
    repo.ok(*RUN)


@pytest.mark.parametrize("clean", [True, False])
def test_a_failure_of_the_code_is_told_to_the_agent(repo, agents, clean):
    add_tasks(prepare(repo, {"BROKEN": ""}), "one")
    if not clean:
        (repo / "BROKEN").unlink()
    teach(agents, "one", write={"src/one.py": ""}, shell="rm BROKEN")
    repo.run(*RUN)
    assert paid(agents) == ["implement", "review"]
    assert "BROKEN is here" in agents.calls("implement")[0].prompt


def test_ignored_checks_run_in_a_worktree(repo, agents):
    repo.commit({".gitignore": ".bus/\n", "Makefile": "test:\n\ttest ! -e bad\n"})
    repo.ok("adopt")
    agents.on("implement", write={"bad": ""})
    result = repo.run("flow", "run", "basic", "--var", "goal=Greet", "--worktree")
    assert (result.code, "checks failed: test" in result.err) == (1, True)


def test_the_worktrees_code_is_tested_and_not_an_editable_install_of_the_users(repo, agents, sandbox):
    prepare(repo, {"pyproject.toml": "", "src/greet/__init__.py": "", ".gitignore": "__pycache__\n"})
    site = f"home/.local/lib/python3.{sys.version_info.minor}/site-packages"
    sandbox.folder(site).write({"greet.pth": f"{repo.root}/src\n"})
    repo.script("test", f"{sys._base_executable} -c 'import greet'")
    add_tasks(repo, "one")
    repo.ok("check")
    teach(agents, "one", write={"src/greet/__init__.py": "raise SystemExit('broken in the worktree')\n"})
    assert (repo.run(*RUN).code, statuses(repo)) == (1, ["todo"])
    assert "broken in the worktree" in agents.calls("fix")[0].prompt


def test_hooks_in_an_ignored_folder_can_refuse_a_worktrees_commit(repo):
    add_tasks(prepare(repo), "one")
    repo.write({".husky/_/.gitignore": "*", ".husky/_/pre-commit": "#!/bin/sh\necho husky says no; exit 1\n"})
    (repo / ".husky/_/pre-commit").chmod(0o755)
    repo.git("config", "core.hooksPath", ".husky/_")
    result = repo.run(*RUN)
    assert (result.code, statuses(repo)) == (1, ["todo"])
    assert "husky says no" in result.err


@pytest.mark.parametrize("installer", ["the agent", "the set-up"])
def test_an_install_that_rewrites_the_shared_hook_is_undone_and_the_run_goes_on(repo, agents, installer):
    rewrite = 'printf "#!/bin/sh\\nexit 1\\n" >"$(git rev-parse --git-common-dir)/hooks/pre-commit"'
    node_project(repo, f"{INSTALL}; {rewrite}").hook("pre-commit", "true")
    move = {"shell": f"{rewrite}; touch src/one.py"}
    teach(agents, "one", **(move if installer == "the agent" else {"write": {"src/one.py": "", "package.json": TWO}}))
    assert "hooks" in repo.ok(*RUN).err
    assert (statuses(repo), repo.read(".git/hooks/pre-commit")) == (["done"], "#!/bin/sh\ntrue\n")


def test_our_own_messages_follow_the_history_and_the_users_do_not_have_to(sandbox, agents):
    repo = sandbox.repo(files={})
    repo.script("test", TEST_SCRIPT)
    feature = add_feature(repo)
    add_task(repo, "Build one", ["It exists. verify: `test one`"], feature_id=feature)
    repo.ok("feature", "update", feature, "active")
    repo.commit(message="feat: start")
    repo.hook("commit-msg", 'grep -Eq "^((feat|fix|docs|chore): [a-z]|Mine)" "$1"')
    agents.on("implement", write={"src/one.py": ""})
    agents.on("*", say=json.dumps({"result": "pass", "findings": "- None."}), containing='"result"')
    while statuses(repo, "feature") != ["done"]:
        before = repo.subjects()
        repo.ok("feature", "advance", feature)
        assert repo.subjects() != before
    assert "chore: build one" in repo.subjects()
    repo.write({"mine": ""})
    repo.ok("snapshot", "-m", "Mine")
    assert repo.subjects()[0] == "Mine"


def test_a_package_two_levels_down_is_a_module_of_its_own(repo, agents):
    makefile = 'test:\n\t@test -z "$(ARGS)" || test -e src/one.py; echo $(ARGS) >/dev/null; test -e package.json\n'
    repo.commit({"apps/web/package.json": "{}", "apps/web/Makefile": makefile, "apps/web/src/a.js": ""})
    repo.script("test", "exit 1")
    web = repo.at("apps/web")
    web.at("src").ok("adopt")
    web.at("src").ok("check")
    agents.on("review", say=json.dumps({"result": "pass", "findings": "- None."}))
    add_tasks(web, "one")
    web.ok(*RUN)
    assert (web / "src/one.py").exists()
    assert (statuses(web), statuses(repo), repo.run("check").code) == (["done"], [], 1)


def test_ids_on_a_fetched_branch_are_not_used_again(repo):
    repo.commit({"docs/tasks/0005_far.md": ""})
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.git("reset", "-q", "--hard", "HEAD~")
    assert add_task(repo) == "0006"


def test_another_tools_task_files_are_counted(repo):
    repo.write({f"docs/tasks/task-{number} - Piece.md": "" for number in (1, 2)})
    assert "skipped 2 files in docs/tasks" in repo.ok("task", "list").err


@pytest.fixture
def terminal(repo):
    """Starts bus-dev with a terminal of its own. Gives the process, and the side of the terminal that a person has."""
    import fcntl
    import pty
    import termios

    screen, inner = pty.openpty()

    def start(*args):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), inner)
        own = {"start_new_session": True, "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)}
        return repo.spawn(*args, env={"TERM": "xterm"}, **streams, **own), screen

    yield start
    os.close(screen)
    os.close(inner)


def wait_for(screen, text):
    seen = b""
    while text not in seen:
        assert select.select([screen], [], [], 60)[0], seen
        seen += os.read(screen, 4096)


@pytest.mark.parametrize("confined", [False, True])
def test_a_hooks_question_is_seen_on_the_terminal(sandbox, repo, terminal, confined):
    if confined:
        allow_confining(sandbox)
    repo.hook("pre-commit", 'printf "Commit to main? "; read -r answer </dev/tty; test "$answer" = yes')
    repo.write({"new.txt": ""})
    process, screen = terminal("snapshot", "-m", "Add a file")
    wait_for(screen, b"Commit to main? ")
    os.write(screen, b"yes\n")
    assert (process.wait(60), repo.subjects()[0]) == (0, "Add a file")


@pytest.mark.parametrize("command", [["check"], ["retry", "-f", "work", "test"]])
def test_a_test_runner_that_would_watch_on_a_terminal_ends(repo, terminal, command):
    repo.script("test", "if [ -t 0 ] || [ -t 1 ]; then echo watching; exit 9; fi; echo ran once")
    process, screen = terminal(*command)
    wait_for(screen, b"ran once")
    assert process.wait(60) == 0
