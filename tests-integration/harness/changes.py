"""A project in which the stub agents can carry out `do`."""

import json

from harness.flows import PASS, worktrees

# It runs each tests/*.sh, so a new test proves a change.
TEST_SCRIPT = 'for test in tests/*.sh; do sh "$test" || { echo "$test failed"; exit 1; }; done'
REVIEW = json.dumps({**json.loads(PASS), "message": "Add a greeting"})


def feature(name):
    """The files of a change that comes with its test."""
    return {f"src/{name}.txt": "hello\n", f"tests/{name}_test.sh": f"grep -q hello src/{name}.txt\n"}


def ready(repo, files=None):
    repo.script("test", TEST_SCRIPT)
    repo.commit({"tests/app_test.sh": "test -f src/app.py\n", **(files or {})}, "Add the check")
    repo.agents.on("implement", write=feature("greeting"), say="I added the greeting.")
    repo.agents.on("review", say=REVIEW)
    return repo


def on_revision(agents, text, **move):
    """What the agent that is not the reviewer does when it is given this text."""
    agents.on("*", containing=text, **move)
    agents.on("review", containing=text, say=REVIEW)


def branches(repo):
    return repo.git("branch", "--format=%(refname:short)", "--list", "bus-dev/*").split()


def inbox(repo):
    return [(entry["run"], entry["status"]) for entry in repo.ok("status", "--json").json["inbox"]]


FLAGS = "def run(\n):\n"
JOIN = "grep -v '^[<=>]' src/flags.txt >merged; mv merged src/flags.txt"


def teach(repo, name, files=None):
    repo.agents.on("implement", containing=f"Add {name}.", write=feature(name) | (files or {}))


def deliver(repo, name, files=None, *options):
    teach(repo, name, files)
    return repo.ok("do", f"Add {name}.", "--json", *options).json


def on_main(repo):
    return {name.removesuffix(".txt") for name in repo.git("ls-tree", "--name-only", "main:src").split()} - {
        "app.py",
        "flags",
    }


def with_flag(name):
    return {"src/flags.txt": f"def run(\n    {name},\n):\n"}


def assert_tidy(repo):
    assert (branches(repo), worktrees(repo), inbox(repo), repo.status()) == ([], [], [], [])
    assert repo.git("rev-list", "--merges", "main") == ""
