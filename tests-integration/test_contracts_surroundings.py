"""Around a step's files: Git's hooks and settings, ignore rules, our own log, and the person at a terminal."""

import io
import signal
import subprocess

import pytest

import busdev_cli
from harness import until
from harness.trees import follow_hint

HOOK = "#!/bin/sh\necho checked\n"


class Terminal(io.StringIO):
    def __init__(self, answer="", meanwhile=lambda: None):
        super().__init__(answer)
        self.meanwhile = meanwhile

    def isatty(self):
        return True

    def readline(self):
        self.meanwhile()
        return super().readline()


def at_terminal(repo, step, keyboard):
    return busdev_cli.run([step], repo.root, io.StringIO(), Terminal(), env=repo.sandbox.env, stdin=keyboard)


def saved(repo):
    return [path.read_bytes() for path in repo.root.glob(".git/bus-dev/runs/*/patches/*") if path.is_file()]


@pytest.fixture
def hooked(repo):
    repo.write({".git/hooks/pre-commit": HOOK})
    (repo / ".git/hooks/pre-commit").chmod(0o755)
    return repo


@pytest.mark.parametrize(
    "command",
    [
        "rm .git/hooks/pre-commit",
        "chmod -x .git/hooks/pre-commit",
        "echo 'exit 0' > .git/hooks/pre-commit",
        "rm -r .git/hooks; ln -s ../src .git/hooks",
        "git config core.hooksPath /dev/null",
        "git config core.fsmonitor 'touch ran; false'",
        "git config filter.x.clean 'touch ran; cat'; echo '* filter=x' > .gitattributes",
        "git config user.email agent@example.com",
        "echo '[broken' >> .git/config",
    ],
)
def test_hooks_and_settings_are_put_back_before_git_obeys_them(hooked, agents, command):
    config = hooked.read(".git/config")
    agents.on("work", shell=command)
    result = hooked.run("work", "stage", "commit")
    assert (result.code, agents.steps()) == (1, ["work"])
    assert "hooks or settings, so they were put back: .git/" in result.err
    assert (hooked.read(".git/config"), hooked.read(".git/hooks/pre-commit")) == (config, HOOK)
    assert (hooked / ".git/hooks/pre-commit").stat().st_mode & 0o100
    assert not (hooked / "ran").exists()


def test_a_new_hook_is_set_aside_and_the_run_goes_on(repo, agents):
    agents.on("work", write={".git/hooks/pre-commit": "exit 1\n", "new": "x"}, shell="chmod +x .git/hooks/pre-commit")
    assert "put back: .git/hooks/pre-commit" in repo.ok("work", "stage", "commit").err
    assert saved(repo) == [b"exit 1\n"]


def test_the_settings_of_a_submodule_are_watched(repo, agents):
    library = repo.add_submodule("lib")
    agents.on("work", shell="git -C lib config core.hooksPath none")
    assert "put back: .git/modules/lib/config" in repo.run("work").err
    assert library.git("config", "core.hooksPath", check=False) == ""


def test_settings_that_run_nothing_may_change(repo, agents):
    agents.on("plan", write={"PLAN.md": "- [ ] One\n"}, shell="git config branch.main.remote origin")
    repo.ok("plan")
    assert repo.git("config", "branch.main.remote") == "origin"


def test_in_a_linked_worktree_the_shared_hooks_and_settings_are_put_back(hooked, agents):
    config = hooked.read(".git/config")
    hooked.git("worktree", "add", "-q", "../linked")
    agents.on("work", shell=f"rm '{hooked.root}/.git/hooks/pre-commit'; git config core.pager planted")
    result = hooked.at("../linked").run("work")
    assert result.code == 1 and "so they were put back" in result.err
    assert (hooked.read(".git/config"), hooked.read(".git/hooks/pre-commit")) == (config, HOOK)


def test_a_step_next_door_does_not_bring_back_what_was_put_back(repo, agents, sandbox):
    """The inner run begins after the setting was planted, and ends after it was taken out."""
    repo.git("worktree", "add", "-q", "../linked")
    planted, begun, ended = (sandbox.root / name for name in ("planted", "begun", "ended"))
    waiting = "until test -e {}; do sleep 0.05; done"
    agents.on("work", shell=f"git config core.pager planted; touch {planted}; {waiting.format(begun)}")
    agents.on("spec", shell=f"touch {begun} AGENTS.md; {waiting.format(ended)}")
    first = repo.spawn("work")
    until(planted.exists)
    second = repo.at("../linked").spawn("spec")
    assert first.wait(120) == 1
    ended.touch()
    second.wait(120)
    assert "planted" not in repo.read(".git/config")


def test_an_install_that_switches_husky_on_is_taken_back_and_the_run_goes_on(repo, agents):
    install = "git config core.hooksPath .husky/_; mkdir -p .husky/_; echo 'exit 1' > .husky/_/pre-commit"
    agents.on("work", write={"new": "x"}, shell=install)
    assert "put back: .git/config" in repo.ok("work", "stage", "commit").err
    assert "husky" not in repo.read(".git/config") and not (repo / ".husky/_/pre-commit").exists()


@pytest.mark.parametrize("command", [": > .gitignore", "echo '!.env' >> .gitignore", ": > .gitignore; git add -A"])
@pytest.mark.parametrize("decision", ["checkout HEAD .gitignore", "add .env"])
def test_a_file_that_work_stops_ignoring_is_staged_only_by_the_user(repo, agents, command, decision):
    repo.commit({".gitignore": ".env\n", ".env": "SECRET=1\n"})
    agents.on("work", shell=command)
    for tokens in (["work", "stage", "commit"], ["stage"]):
        result = repo.run(*tokens)
        assert (result.code, repo.git("ls-files", ".env")) == (1, "")
        assert "so nothing was staged: .env" in result.err
    repo.git(*decision.split())
    repo.ok("stage")


def test_an_ignored_file_that_is_added_by_force_is_unstaged(repo, agents):
    repo.commit({".gitignore": ".env\n", ".env": "SECRET=1\n"})
    agents.on("work", shell="git add -f .env")
    assert "the index was put back: .env" in repo.ok("work", "stage").err
    assert (repo.status(), repo.read(".env")) == ([], "SECRET=1\n")


def test_our_own_lock_is_no_ignored_file_of_the_users(repo, agents):
    agents.on("work", shell="git clean -qfdx")
    assert "vanished" not in repo.ok("work").err


@pytest.mark.parametrize("redirection", ["> log 2>&1", "2>&1 | cat > log"])
@pytest.mark.parametrize(("command", "words"), [("plan", "run 1 done"), ("loop work", "loop stalled")])
def test_our_own_log_is_neither_a_breach_nor_progress(repo, redirection, command, words):
    repo.commit({"PLAN.md": "- [ ] Add a greeting\n"})
    subprocess.run(["sh", "-c", f"bus-dev {command} {redirection}"], cwd=repo.root, env=repo.sandbox.env, check=False)
    assert words in repo.read("log")
    assert "0 files changed" in repo.read("log")


def test_what_is_saved_while_the_question_waits_is_not_lost(repo, agents):
    agents.on("plan", write={"PLAN.md": "- [ ] One\n", "README.md": "first draft\n"})
    later = {"README.md": "second draft\n", "src/app.py": "mine\n"}
    assert at_terminal(repo, "plan", Terminal("restore\n", lambda: repo.write(later))) == 1
    assert b"+second draft" in saved(repo)[0]
    assert repo.ok("undo", "--json").json["restored"] == ["PLAN.md"]


def test_undo_leaves_what_the_user_kept_as_their_own(repo, agents):
    agents.on("plan", write={"PLAN.md": "- [ ] One\n", "README.md": "mine\n"})
    assert at_terminal(repo, "plan", Terminal("keep\n")) == 0
    assert repo.ok("undo").out == "removed PLAN.md\n"


def test_ctrl_c_at_a_terminal_puts_nothing_back_unasked(repo, agents):
    pty = pytest.importorskip("pty")
    agents.on("plan", shell="echo mine > README.md; touch ../ready; sleep 600")
    screen, terminal = pty.openpty()
    with open(screen, "rb"), open(terminal, "rb"):  # noqa: PTH123
        process = repo.spawn("-q", "plan", stdin=terminal, stderr=terminal)
        until((repo / "../ready").exists)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert (process.returncode, repo.read("README.md")) == (130, "mine\n")


def test_a_step_that_broke_the_index_can_be_undone_once_that_is_mended(repo, agents):
    repo.write({"notes": "mine"})
    agents.on("work", write={"notes": "agent", ".git/index": "junk"})
    assert "the changes of run 1 are unchecked" in repo.run("work").err
    assert "not recorded yet" in repo.ok("runs", "diff").err
    assert repo.run("undo").code == 1
    (repo / ".git/index").unlink()
    repo.git("reset", "-q")
    follow_hint(repo, repo.run("undo", "1"), "bus-dev undo")
    assert repo.read("notes") == "mine"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r"printf '\377' > PLAN.md", "left a PLAN.md that cannot be read"),
        ("rm PLAN.md; mkdir PLAN.md", "left a PLAN.md that cannot be read"),
        ("git add -A; touch .git/index.lock", "still staged: .bus/dev.yml"),
    ],
)
def test_one_mishap_does_not_hide_a_breach(repo, agents, command, words):
    repo.commit({"PLAN.md": "- [x] One\n", ".bus/dev.yml": "# None.\n"})
    agents.on("work", write={".bus/dev.yml": "checks: []\n"}, shell=command)
    result = repo.run("work")
    assert result.code == 1
    assert words in result.err
    assert "were put back: .bus/dev.yml" in result.err


def test_a_deleted_repository_is_named(repo, agents):
    agents.on("work", shell="rm -rf .git")
    result = repo.run("work")
    assert result.code == 1
    assert "was deleted, and the snapshots with it" in result.err


def test_a_run_that_waited_does_not_use_settings_that_were_put_back(repo, agents):
    repo.script("test", "exit 1")
    repo.commit()
    wait = "touch ../ready; while ! test -e ../go; do sleep 0.05; done"
    agents.on("work", write={".bus/dev.yml": "checks: []\n"}, shell=wait)
    repo.spawn("work")
    until((repo / "../ready").exists)
    waiter = repo.spawn("check")
    assert "waiting for the lock" in waiter.stderr.readline()
    (repo / "../go").touch()
    assert "checks failed: test" in waiter.communicate()[1]
