"""What an agent added and should not be committed is held back; what the user staged is not."""

import random
import re
import string
import subprocess

import pytest

from harness.changes import branches, ready
from harness.flows import add_tasks, prepare, teach

LETTERS = random.Random(0).choices(string.ascii_letters + string.digits, k=700)
TOKEN = "gh" + "p_" + "".join(LETTERS[:36])
KEY_BODY = "\n".join("".join(LETTERS[start : start + 64]) for start in range(0, 640, 64))
KEY = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{KEY_BODY}\n-----END RSA " + "PRIVATE KEY-----\n"
STRAYS = {".env": "PASSWORD=swordfish\n", "node_modules/a/index.js": "", "node_modules/b.js": ""}
SECRETS = {"deploy_key": KEY, "src/app.py": f'print("hello")\nTOKEN = "{TOKEN}"\n'}
BASIC = ("flow", "run", "basic", "--var", "goal=Greet", "--auto")


def committed(repo):
    return repo.git("show", "--format=", "--name-only").split()


@pytest.mark.parametrize("shell", [":", "git add -A"])
def test_they_are_named_without_the_secret_and_not_staged(repo, agents, shell):
    agents.on("work", write={**STRAYS, **SECRETS, "good.py": "pass\n"}, shell=shell)
    repo.ok("work")
    said = repo.ok("stage", "commit").err
    assert committed(repo) == ["good.py"]
    for name in (".env (an environment file)", "node_modules/ (", "deploy_key:1 (private-key)", "src/app.py:2 ("):
        assert name in said
    for secret in (TOKEN, "swordfish", KEY_BODY[:30]):
        assert secret not in said + agents.calls("commit")[0].prompt
    assert (repo.read("deploy_key"), repo.read(".env")) == (KEY, STRAYS[".env"])


def test_a_file_is_staged_once_the_secret_is_out_of_it(repo, agents):
    agents.on("work", write={"src/app.py": SECRETS["src/app.py"]})
    repo.ok("work")
    repo.write({"src/app.py": "TOKEN = read_token()\n"})
    assert "not staged" not in repo.ok("stage").err
    assert repo.status() == ["M  src/app.py"]


def test_what_the_user_staged_or_wrote_is_committed_with_a_warning(repo, agents):
    repo.write({".env": "MINE=1\n"})
    agents.on("work", write={"deploy_key": KEY})
    repo.ok("work")
    repo.git("add", "deploy_key")
    said = repo.ok("stage", "commit").err
    assert committed(repo) == [".env", "deploy_key"]
    assert "may not belong in Git: .env (an environment file), deploy_key:1" in said


def test_a_setting_allows_them(repo, agents):
    repo.commit({".bus/dev.yml": "allow_secrets: [tests/fixtures]\n"})
    agents.on("work", write={"tests/fixtures/key": KEY, ".env": "A=1\n"})
    said = repo.ok("work", "stage", "commit").err
    assert (committed(repo), "fixtures/key" in said) == (["tests/fixtures/key"], False)


def test_a_flow_leaves_stray_files_out_of_its_commit(repo, agents):
    prepare(repo)
    agents.on("implement", write={**STRAYS, "good.py": "pass\n"}, shell="git add -A")
    assert "left out" in repo.ok(*BASIC).err
    assert (committed(repo), repo.git("diff", "--cached")) == ([".gitignore", "good.py"], "")


def test_a_flow_commits_nothing_while_a_file_of_its_work_has_a_secret(repo, agents):
    head = prepare(repo).git("rev-parse", "HEAD")
    agents.on("implement", write={"src/app.py": SECRETS["src/app.py"], "good.py": "pass\n"})
    result = repo.run(*BASIC)
    assert (result.code, repo.git("rev-parse", "HEAD")) == (1, head)
    assert "nothing was committed, because an agent added src/app.py:2" in result.err


def test_a_stray_file_does_not_land_from_a_worktree(repo, agents):
    add_tasks(prepare(repo), "one")
    teach(agents, "one", write={"src/one.py": "pass\n", ".env": STRAYS[".env"]})
    said = repo.ok("task", "run", "1", "--auto", "--worktree").err
    assert (repo.git("ls-files", "src/one.py", ".env"), "left out" in said) == ("src/one.py", True)


@pytest.mark.parametrize("name", ["deploy_key", "local.yml"])
def test_an_agents_own_commit_of_one_stops_the_run_and_can_be_taken_back(sandbox, repo, agents, name):
    repo.commit({".gitignore": "local.yml\n"})
    repo.write({"local.yml": "password: swordfish\n"})
    repo.script("push", "touch pushed")
    repo.commit(message="Add the script")
    head = repo.git("rev-parse", "HEAD")
    agents.on("work", write={"deploy_key": KEY}, shell=f"git add -f {name}; git commit -qm Add")
    result = repo.run("work", "push")
    assert result.code == 1 and f"the agent committed {name}" in result.err and not (repo / "pushed").exists()
    subprocess.run(re.search(r"do not push; `(.*?)`", result.err)[1], shell=True, env=sandbox.env, check=True)
    assert (repo.git("rev-parse", "HEAD"), repo.git("ls-files", name), (repo / name).exists()) == (head, "", True)


def test_one_that_the_agent_staged_after_its_own_commit_is_not_committed(repo, agents):
    shell = "git add good.py; git commit -qm Add; git add -A"
    agents.on("work", write={"deploy_key": KEY, "good.py": "", "other.py": ""}, shell=shell)
    repo.ok("work", "commit")
    assert committed(repo) == ["other.py"]


def test_an_agents_commit_that_holds_one_is_not_delivered(repo, agents):
    ready(repo)
    shell = "git add -A; git commit -qm Add; git rm -q deploy_key; git commit -qm Remove"
    agents.on("implement", write={"deploy_key": KEY, "src/hello.txt": "hello\n"}, shell=shell)
    repo.ok("do", "Greet")
    assert repo.git("log", "--format=", "--name-only", "--branches", "^main") == "src/hello.txt"


@pytest.mark.parametrize("command", ["accept", "publish"])
def test_a_branch_with_an_ignored_file_goes_nowhere_until_it_is_allowed(repo, command):
    repo.script("open-pr", 'touch "$HOME/published"')
    ready(repo, {".gitignore": "local.yml\n"})
    repo.ok("do", "Greet")
    repo.commit({".bus/dev.yml": "publish: open-pr\n"})
    repo.git("switch", "-q", *branches(repo))
    repo.write({"local.yml": "password: swordfish\n"})
    repo.git("add", "-f", "local.yml")
    repo.git("commit", "-qm", "Add")
    repo.git("switch", "-q", "main")
    repo.write({"local.yml": "password: swordfish\n"})
    head, published = repo.git("rev-parse", "HEAD"), repo.sandbox.home / "published"
    result = repo.run(command)
    assert result.code == 1 and "local.yml (an ignored file)" in result.err
    assert (repo.git("rev-parse", "HEAD"), published.exists()) == (head, False)
    repo.commit({".bus/dev.yml": "publish: open-pr\nallow_secrets: [local.yml]\n"})
    assert "an ignored file)" not in repo.run(command).err
    assert published.exists() is (command == "publish")
