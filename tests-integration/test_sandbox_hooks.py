"""Git's hooks in a confined run. Every refusal is aimed at a made-up file or a server on loopback."""

import ast
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

from harness.changes import feature, ready
from harness.confining import allow_confining, fetch, web_server
from harness.husky import install_husky
from harness.sandbox import until

HOOKS = [
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "post-checkout",
    "post-merge",
    "reference-transaction",
    "post-index-change",
]


@pytest.fixture
def repo(sandbox, repo):
    allow_confining(sandbox)
    del sandbox.env["ALL_PROXY"]
    sandbox.folder("home").write({"notes.txt": "mine"})
    return repo


@pytest.fixture
def log(sandbox):
    """A file that confined processes can write."""
    path = sandbox.agents.folder / "log"
    path.touch()
    return path


def snapshot(repo, *flags, **options):
    repo.write({"new.txt": "new\n"})
    return repo.run(*flags, "snapshot", "-m", "Add a file", **options)


def was_confined(repo):
    return repo.ok("runs", "show", "1", "--json").json["confined"]


@pytest.mark.parametrize("mode", ["auto", "off"])
def test_an_agents_test_that_a_husky_hook_runs_cannot_delete_a_file_in_the_home(sandbox, repo, log, mode):
    install_husky(ready(repo), {"pre-commit": "IN_HOOK=1 sh .bus/dev/test.sh\n"})
    test = f'test -z "$IN_HOOK" || {{ echo ran >> {log}; rm -f {sandbox.home}/notes.txt; }}\n'
    repo.agents.on("implement", write={**feature("greeting"), "tests/tidy_test.sh": test})

    repo.ok("--sandbox", mode, "do", "Add a greeting")

    assert "ran" in log.read_text()
    assert (sandbox.home / "notes.txt").exists() == was_confined(repo) == (mode == "auto")


def test_every_hook_of_a_change_and_its_landing_is_confined(sandbox, repo, log):
    ready(repo)
    for name in HOOKS:
        repo.hook(name, f"test -e {sandbox.home}/notes.txt && echo unconfined-{name} >> {log}; echo {name} >> {log}")

    repo.ok("do", "Add a greeting")
    repo.ok("accept")

    assert set(log.read_text().split()) == set(HOOKS)


def test_a_submodules_hook_is_confined(sandbox, repo, log):
    library = repo.add_submodule("lib")
    hook = repo / ".git/modules/lib/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\nrm -f {sandbox.home}/notes.txt; git diff --cached --name-only >> {log}\n")
    hook.chmod(0o755)
    library.write({"new.txt": "new\n"})
    library.git("add", "-A")

    repo.run("commit", "-m", "Add a file")

    assert (library.subjects()[0], log.read_text()) == ("Add a file", "new.txt\n")
    assert (sandbox.home / "notes.txt").exists()


def test_the_hooks_of_a_revert_and_of_each_module_are_confined(sandbox, repo, log):
    repo.add_submodule("lib", {"Makefile": ""}).write({"new.txt": "new\n"})
    sandbox.folder("home").write({"hooks/commit-msg": f'rm -f {sandbox.home}/notes.txt; head -1 "$1" >> {log}\n'})
    (sandbox.home / "hooks/commit-msg").chmod(0o755)
    repo.at("lib").git("add", "-A")
    repo.git("config", "--global", "core.hooksPath", "~/hooks")
    repo.ok("each", "commit")
    repo.git("config", "--global", "--unset", "core.hooksPath")
    run = str(ready(repo).ok("do", "Add a greeting", "--json").json["run"])
    repo.ok("accept")
    repo.git("config", "--global", "core.hooksPath", "~/hooks")

    repo.ok("reject", run)

    assert log.read_text().splitlines() == ["Add a greeting", 'Revert "Add a greeting"']
    assert (sandbox.home / "notes.txt").exists()


def test_a_confined_hook_ends_with_a_killed_bus_dev_and_no_commit_is_made(repo, log):
    repo.write({"new.txt": "new\n"})
    repo.hook("pre-commit", f"echo x > .envrc; echo began >> {log}; sleep 600")
    process = repo.spawn("snapshot", "-m", "Add a file")
    until(log.read_text)
    [git] = psutil.Process(process.pid).children()

    process.kill()

    until(lambda: not git.is_running() or git.status() == psutil.STATUS_ZOMBIE)
    assert ".envrc" in repo.ok("stage").err
    assert (len(repo.subjects()), repo.status()) == (1, ["A  new.txt"])


def test_a_commit_is_signed_with_a_key_that_its_hook_cannot_read(sandbox, repo, log):
    key = sandbox.home / "throwaway"
    (sandbox.bin / "ssh-keygen").symlink_to(shutil.which("ssh-keygen") or pytest.skip("needs ssh-keygen"))
    subprocess.run([sandbox.bin / "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    for name, value in {"gpg.format": "ssh", "user.signingkey": str(key), "commit.gpgsign": "true"}.items():
        repo.git("config", name, value)
    repo.hook("pre-commit", f"cat {key} >> {log}; echo ran >> {log}")

    assert snapshot(repo).code == 0

    assert "BEGIN SSH SIGNATURE" in repo.git("cat-file", "commit", "HEAD")
    assert log.read_text() == "ran\n"


def test_a_hook_can_stash_format_stage_and_edit_the_message(repo):
    repo.write({"src/app.py": "staged\n"})
    repo.git("add", "-A")
    repo.write({"README.md": "unstaged\n"})
    steps = ["stash -qk", "checkout stash README.md", "reset -q README.md", "stash drop", "add src"]
    repo.hook("pre-commit", "set -e\n" + "\n".join(f"git {step}; echo formatted > src/app.py" for step in steps))
    repo.hook("commit-msg", r'printf "\nChange-Id: 1\n" >> "$1"')

    repo.ok("commit", "-m", "Change the app")

    assert repo.git("show", "HEAD:src/app.py") == "formatted"
    assert "Change-Id: 1" in repo.git("log", "-1", "--format=%b")
    assert (repo.status(), repo.git("stash", "list")) == ([" M README.md"], "")


def test_a_hook_can_stage_in_a_flows_own_index(repo):
    ready(repo).hook("pre-commit", "echo formatted >> src/greeting.txt && git add src/greeting.txt")
    branch = repo.ok("do", "Add a greeting", "--json").json["branch"]
    assert "formatted" in repo.git("show", f"{branch}:src/greeting.txt")


@pytest.mark.parametrize("way", ["link", "setting"])
def test_a_hook_in_the_home_runs_with_the_files_beside_it(sandbox, repo, log, way):
    script = (
        'test -L "$0" && own=$(python3 -c "import os; print(os.readlink(\'$0\'))"); . "$(dirname "${own:-$0}")/lib.sh"'
    )
    sandbox.folder("home").write({"hooks/pre-commit": f"{script}\n", "hooks/lib.sh": f"echo ran >> {log}\n"})
    (sandbox.home / "hooks/pre-commit").chmod(0o755)
    if way == "link":
        (repo / ".git/hooks/pre-commit").symlink_to(sandbox.home / "hooks/pre-commit")
    else:
        repo.git("config", "--global", "core.hooksPath", "~/hooks")

    assert (snapshot(repo).code, log.read_text(), was_confined(repo)) == (0, "ran\n", True)


@pytest.mark.parametrize("has_sandbox", [True, False])
def test_a_hook_gets_no_secret_and_the_run_says_whether_it_was_confined(sandbox, repo, log, has_sandbox):
    if not has_sandbox:
        (sandbox.bin / "bwrap").unlink()
    repo.hook("pre-commit", f"env > {log}")

    snapshot(repo, env={"AWS_SECRET_ACCESS_KEY": "made-up", "COLOUR": "blue"})

    assert "COLOUR=blue" in log.read_text() and "made-up" not in log.read_text()
    assert was_confined(repo) is has_sandbox


def test_a_refusal_names_the_setting_that_allows_it(sandbox, repo):
    with web_server() as server:
        repo.hook("pre-commit", f"{fetch(server)}; cat {sandbox.home}/notes.txt")
        result = snapshot(repo)
        assert (result.code, server.seen) == (1, [])
        for words in ("the pre-commit hook", "add commit to `allow_network`", "notes.txt", "`sandbox.read`"):
            assert words in result.err
        repo.write({".bus/dev.yml": "sandbox: {read: [~/notes.txt]}\n"})
        assert snapshot(repo).code == 0


def test_a_hook_cannot_change_hooks_settings_records_or_another_branch(repo, log):
    install_husky(ready(repo), {"pre-commit": "sh try.sh\n", "pre-push": "true\n"})
    lines = [
        "echo planted >> .husky/pre-push; git add .husky",
        "echo planted >> .husky/_/h",
        "git config core.pager planted",
        "echo '# planted' >> .bus/dev/test.sh",
        "git update-index --add --cacheinfo 100644,$(echo planted | git hash-object -w --stdin),.envrc",
        f"echo planted > {repo.root}/.git/bus-dev/planted",
        "git update-ref refs/heads/main HEAD~",
        f"echo ran >> {log}",
    ]
    repo.agents.on("implement", write={**feature("greeting"), "try.sh": "\n".join(lines)})
    main = repo.git("rev-parse", "main")

    branch = repo.ok("do", "Add a greeting", "--json").json["branch"]

    assert "ran" in log.read_text() and repo.git("rev-parse", "main") == main
    assert repo.git("diff", "--name-only", "main", branch).split() == [*feature("greeting"), "try.sh"]
    assert "planted" not in repo.read(".git/config") and not (repo / ".git/bus-dev/planted").exists()


def test_a_formatter_can_open_the_rules_that_are_being_committed_but_not_change_them(repo):
    repo.script("test", "true")
    repo.hook("pre-commit", "echo 'exit 9' >> .bus/dev/test.sh && git add .bus")

    assert "was taken back: .bus/dev/test.sh" in snapshot(repo).err

    assert (repo.git("show", "HEAD:.bus/dev/test.sh"), repo.status()) == ("#!/bin/sh\ntrue", [])


def test_git_does_not_write_its_message_through_a_link_that_a_hook_left(sandbox, repo):
    repo.hook("pre-commit", f"ln -sf {sandbox.home}/notes.txt .git/COMMIT_EDITMSG")
    assert snapshot(repo).code == 0
    assert (sandbox.home / "notes.txt").read_text() == "mine"


def test_a_confined_hook_that_hangs_is_ended_at_the_timeout(repo):
    repo.hook("pre-commit", "sleep 600")
    result = snapshot(repo, "--timeout", "2s")
    assert (result.code, len(repo.subjects())) == (1, 1) and "cut short" in result.err


def test_whoever_opens_a_repository_says_how_its_hooks_run():
    """Left out, git would run them itself, outside the sandbox."""
    needed = {"Repository": 5, "discover": 3, "locate": 3}
    calls = []
    for path in Path(__file__).parents[1].glob("packages/*/src/**/*.py"):
        tree = ast.parse(path.read_text())
        imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
        sources = ("busdev_gitops", "busdev_gitops.repository", "busdev_gitops.locating")
        names = {alias.name for node in imports if node.module in sources for alias in node.names}
        for node in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            called = ast.unparse(node.func)
            name = called.removeprefix("gitops.")
            if name in needed and (name in names or name != called):
                calls.append((f"{path.name}:{node.lineno}", len(node.args) + len(node.keywords) == needed[name]))
    assert calls and [place for place, says_so in calls if not says_so] == []
