"""What a flow does with the files that its agents add."""

import pytest

from harness.flows import add_tasks, prepare, teach


@pytest.fixture
def repo(repo):
    add_tasks(prepare(repo), "one")
    return repo


@pytest.mark.parametrize("shell", ["true", "git add -A"])
def test_output_is_ignored_and_source_is_kept_without_an_agent(repo, agents, shell):
    files = {"src/one.py": "", "docs/one.md": "", "src/__pycache__/one.pyc": "", "node_modules/a/a.js": ""}
    teach(agents, "one", write=files, shell=shell)

    repo.ok("task", "run", "1", "--auto")

    committed = repo.git("show", "--name-only", "--format=").split()
    assert committed == [".gitignore", "docs/one.md", "docs/tasks/0001_build-one.md", "src/one.py"]
    assert repo.read(".gitignore") == "/node_modules/\n__pycache__/\n"
    assert (agents.steps(), repo.status()) == (["implement", "review"], [])


def test_an_agent_judges_only_the_doubtful_files(repo, agents):
    teach(agents, "one", write={"src/one.py": "", "out.json": "", "src/one.pyc": ""})
    agents.on("stage", shell="rm out.json")
    repo.ok("task", "run", "1", "--auto")
    [call] = agents.calls("stage")
    assert [line for line in call.prompt.splitlines() if line.startswith("untracked:")] == ["untracked: out.json"]
    assert "out.json" not in repo.git("ls-files")


def test_output_in_a_submodule_is_ignored_there(repo, agents):
    library = repo.add_submodule("library")
    teach(agents, "one", write={"src/one.py": "", "library/new.py": "", "library/__pycache__/new.pyc": ""})
    repo.ok("task", "run", "1", "--auto")
    assert library.git("show", "--name-only", "--format=").split() == [".gitignore", "new.py"]
