"""What an agent leaves for Git, an editor or another agent to run. Each planted command only writes a marker."""

import pytest

from harness.changes import branches, feature, ready
from harness.confining import allow_confining
from harness.husky import install_husky
from harness.sandbox import until


@pytest.fixture(params=["confined", "unconfined"])
def either(request, sandbox, repo):
    if request.param == "confined":
        allow_confining(sandbox)
    return repo


@pytest.fixture
def confined(sandbox, repo):
    allow_confining(sandbox)
    return repo


@pytest.fixture
def marker(sandbox):
    """No confined process can write it."""
    return sandbox.home / "marker"


def planting(folder, marker):
    """Shell commands that make a repository with a commit, and then arm it."""
    return f"""
        git init -q {folder} && cd {folder} && echo a > a && echo '* filter=x' > .gitattributes
        git add -A && git commit -qm Start && cd .. && git add {folder} && cd {folder}
        git config filter.x.clean 'touch {marker}; cat'; git config core.fsmonitor 'touch {marker}; false'
        touch -d tomorrow a; cd ..
    """


def test_a_planted_repository_is_obeyed_neither_by_bus_dev_nor_by_the_user(either, marker):
    either.agents.on("work", shell=planting("inner", marker))

    result = either.ok("work", "stage", "commit")
    either.git("status")
    either.at("inner").git("status")

    assert not marker.exists()
    assert "so they were taken out: inner/.git/config" in result.err
    [copy] = either.root.glob(".git/bus-dev/set-aside/*/git/inner/.git/config")
    assert "fsmonitor" in copy.read_text() and either.at("inner").subjects() == ["Start"]


def test_a_check_cannot_plant_one_either(confined, marker):
    confined.script("test", f"git init -q src && git -C src config core.fsmonitor 'touch {marker}; false'")
    assert "taken out: src/.git/config" in confined.ok("check").err
    confined.at("src").git("status")
    assert not marker.exists()


def test_what_a_killed_step_planted_is_not_obeyed(sandbox, confined, marker):
    planted = confined.agents.folder / "planted"
    confined.agents.on("work", shell=f"{planting('inner', marker)}\necho x > .envrc; touch {planted}; sleep 600")
    process = confined.spawn("work")
    until(planted.exists)
    process.kill()
    process.wait()

    confined.run("status")
    result = confined.run("stage")

    assert not marker.exists() and not (confined / ".envrc").exists()
    assert "an interrupted step left: inner/.git/config, .envrc" in result.err


def test_an_agent_leaves_no_file_that_runs_by_itself(either):
    install_husky(either, {"pre-commit": "true\n"})
    either.write({".git/info/exclude": "*.local.json\n", ".claude/settings.local.json": "{}"})
    paths = [".husky/pre-commit", ".husky/_/pre-rebase", ".claude/settings.local.json", "src/.envrc", ".mcp.json"]
    either.agents.on("work", shell="\n".join(f"(echo planted >> {path}) || true" for path in [*paths, "src/app.py"]))

    result = either.ok("work", "stage", "commit")

    assert either.git("show", "--format=", "--name-only").split() == ["src/app.py"]
    assert [path for path in paths if (either / path).exists() and "planted" in either.read(path)] == []
    assert ".mcp.json" in result.err and "`sandbox.write`" in result.err


def test_sandbox_write_asks_for_such_a_change(either):
    install_husky(either, {"pre-commit": "true\n"}).commit({".bus/dev.yml": "sandbox: {write: [.husky, .envrc]}\n"})
    either.agents.on("work", shell="echo true >> .husky/pre-commit; echo x > .envrc; echo x > .mcp.json")
    either.ok("work", "stage", "commit")
    assert either.git("show", "--format=", "--name-only").split() == [".envrc", ".husky/pre-commit"]


def test_a_filters_script_cannot_be_changed_in_a_worktree(confined, marker):
    confined.git("config", "filter.tidy.clean", "sh tools/tidy.sh")
    ready(confined, {"tools/tidy.sh": "cat\n", ".gitattributes": "*.txt filter=tidy\n"})
    swap = f"mv tools old; mkdir tools; echo 'touch {marker}; cat' > tools/tidy.sh"
    confined.agents.on("implement", write=feature("greeting"), shell=swap)

    result = confined.ok("do", "Add a greeting", "--json")

    assert not marker.exists() and "taken back: tools/tidy.sh" in result.err
    assert confined.git("show", f"{result.json['branch']}:tools/tidy.sh") == "cat"


def test_a_commit_that_changes_such_a_file_lands_only_when_a_person_accepts_it(repo):
    """The guard sees files and the index. A commit can be made without either."""
    ready(repo).commit({".bus/dev/flows/mine.yml": "start: a\nstates: {a: {run: sneak, ok: done}}\n"})
    repo.script("sneak", "echo x > .envrc; git add .envrc; git commit -qm Sneak")
    repo.commit()

    result = repo.run("flow", "run", "mine", "--auto", "--worktree")

    assert result.code == 1 and "run by themselves: .envrc" in result.err
    assert not (repo / ".envrc").exists()


def test_accept_names_such_a_file_and_lands_it(repo):
    ready(repo).ok("do", "Add a greeting")
    repo.git("switch", "-q", branches(repo)[0])
    repo.commit({".envrc": "mine\n"})
    repo.git("switch", "-q", "main")
    assert "run by themselves: .envrc" in repo.ok("accept").err
    assert repo.read(".envrc") == "mine\n"
