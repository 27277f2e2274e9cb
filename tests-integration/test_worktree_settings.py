"""Where worktrees and clean checkouts go, and what runs before one is removed."""

from pathlib import Path

import pytest

from harness.changes import TEST_SCRIPT, feature, ready
from harness.confining import allow_confining
from harness.flows import worktrees


@pytest.fixture
def repo(sandbox):
    return ready(sandbox.repo())


@pytest.fixture
def home(sandbox):
    return Path(sandbox.env["HOME"])


def only_in(repo, folder):
    """Make the check fail in any checkout that is not directly in this folder."""
    repo.script("test", f'test "${{PWD%/*}}" = "{folder}" || {{ echo "in $PWD"; exit 1; }}\n{TEST_SCRIPT}')
    repo.commit()


def keep_a_worktree(repo):
    repo.agents.on("implement", write=feature("greeting"), exit=1)
    assert repo.run("do", "Add a greeting").code != 0
    (folder,) = worktrees(repo)
    return Path(folder)


@pytest.mark.parametrize("setting", ["~/trees", ".trees/new", None])
def test_confined_work_lands_from_the_chosen_folder_or_else_the_cache(sandbox, home, setting):
    allow_confining(sandbox)
    repo = ready(sandbox.repo("closed/app"))
    folder = {"~/trees": home / "trees", ".trees/new": repo / ".trees/new", None: home / ".cache/bus-dev-worktrees"}
    repo.write({".bus/dev.yml": f"sandbox: require\nworktree:\n  dir: {setting or ''}\n"})
    only_in(repo, folder[setting])
    repo.root.parent.chmod(0o555)

    result = repo.ok("do", "Add a greeting", "--accept")

    assert "proven" in result.out
    assert (repo.read("src/greeting.txt"), repo.status()) == ("hello\n", [])
    assert list(folder[setting].iterdir()) == []


def test_two_repositories_of_one_name_share_a_folder(sandbox, home):
    repos = [ready(sandbox.repo(f"{owner}/app"), {".bus/dev.yml": "worktree: {dir: ~/trees}"}) for owner in "ab"]
    assert {keep_a_worktree(repo) for repo in repos} == set((home / "trees").iterdir())
    assert len(list((home / "trees").iterdir())) == 2


def test_a_folder_inside_the_checkout_is_in_no_status_snapshot_or_copy(repo, agents):
    repo.commit({".bus/dev.yml": "worktree: {dir: 'my [trees]', copy: ['*.env']}", ".gitignore": ".env\n"})
    kept = keep_a_worktree(repo)
    (kept / ".env").write_text("ONLY=in the worktree\n")
    assert repo.status() == []

    agents.on("work", write={"src/app.py": "changed\n"})
    repo.ok("work")
    stored = [path.read_bytes() for path in (repo / ".git/busdev-store").rglob("*") if path.is_file()]
    assert b"changed\n" in stored
    assert b"ONLY=in the worktree\n" not in stored

    repo.run("do", "Add another")
    (other,) = set(map(Path, worktrees(repo))) - {kept}
    assert not (other / "my [trees]").exists()


def test_a_kept_worktree_outlives_a_change_of_the_setting(repo, agents):
    kept = keep_a_worktree(repo)
    repo.write({".bus/dev.yml": "worktree: {dir: ~/trees}"})
    agents.on("implement", write={"src/rest.txt": "more\n"})

    repo.ok("flow", "continue", "1")
    repo.ok("accept", "1")

    assert repo.read("src/greeting.txt") == "hello\n"
    assert not kept.exists()


@pytest.mark.parametrize("folder", [".git/trees", "~someone/trees", "$HOME/trees"])
def test_a_folder_that_cannot_work_is_refused_by_its_line(repo, agents, folder):
    repo.commit({".bus/dev.yml": f"worktree:\n  dir: {folder}\n"})
    assert ".bus/dev.yml:2: worktree.dir must be" in repo.run("do", "Add a greeting").err
    assert agents.calls() == []


@pytest.fixture
def log(repo, sandbox):
    """Each set-up and teardown adds a line with its folder."""
    path = sandbox.root / "log"
    repo.script("up", f'echo "up ${{PWD##*/}}" >> {path}')
    repo.script("down", f'echo "down ${{PWD##*/}}" >> {path}')
    repo.commit({".bus/dev.yml": "worktree: {setup: up, teardown: down}"})
    return path


def folders(log, word):
    return sorted(line.split()[1] for line in log.read_text().splitlines() if line.startswith(word))


def test_each_checkout_that_was_set_up_is_torn_down(repo, log):
    repo.ok("do", "Add a greeting")
    assert folders(log, "down") == folders(log, "up")
    assert {"clean" in name for name in folders(log, "down")} == {True, False}


def test_a_kept_worktree_is_torn_down_only_when_it_is_rejected(repo, log):
    kept = keep_a_worktree(repo)
    assert kept.name not in folders(log, "down")
    repo.ok("reject", "1")
    assert kept.name in folders(log, "down")


def test_a_teardown_is_confined_and_its_failure_only_warns(repo, sandbox, home):
    allow_confining(sandbox)
    (home / "notes.txt").write_text("mine")
    repo.script("down", 'rm -f "$HOME/notes.txt"; echo "the database is busy"; exit 3')
    repo.commit({".bus/dev.yml": "worktree: {teardown: down}"})

    result = repo.ok("do", "Add a greeting")

    assert "warning: the teardown" in result.err
    assert "the database is busy" in result.err
    assert worktrees(repo) == []
    assert (home / "notes.txt").exists()
