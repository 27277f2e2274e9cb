"""The user's checkout is sparse, and may be a partial clone."""

import pytest

from harness.changes import branches, feature, ready
from harness.flows import add_tasks, prepare, statuses

FAR = {
    "far/away_test.sh": "grep -q hello src/app.py\n",
    "far/data/big.txt": "Only the remote has this.\n",
    "tests/far_test.sh": "test ! -e far/away_test.sh || sh far/away_test.sh\n",
}
NEW_FAR = {"far/new.txt": "A new file.\n", "tests/new_test.sh": "test -f far/new.txt\n"}


def narrowed(repo, *folders):
    repo.git("sparse-checkout", "init", "--cone")
    repo.git("sparse-checkout", "set", *folders)
    return repo


def sparse_settings(repo):
    return [repo.read(f".git/{name}") for name in ("config", "config.worktree", "info/sparse-checkout")]


def partial_clone(sandbox, source, *folders):
    """Each later contact with its remote adds a line to `contacts`."""
    source.git("config", "uploadpack.allowFilter", "true")
    source.git("clone", "-q", "--filter=blob:none", "--no-checkout", f"file://{source.root}", "../clone")
    clone = narrowed(source.at("../clone"), *folders)
    clone.git("checkout", "-q", "main")
    clone.git("config", "remote.origin.uploadpack", f"echo fetch >> {sandbox.root}/contacts; git upload-pack")
    return clone


def test_a_change_that_breaks_a_test_outside_the_cone_is_not_delivered(repo, agents):
    narrowed(ready(repo, FAR), ".bus", "src", "tests")
    before = sparse_settings(repo)
    agents.on("implement", write=feature("greeting") | {"src/app.py": "print('bye')\n"})
    result = repo.run("do", "Add a greeting", "--accept")
    assert result.code == 1 and "far_test.sh failed" in result.err
    assert sparse_settings(repo) == before and not (repo / "far").exists()


@pytest.mark.parametrize("index", ["--no-sparse-index", "--sparse-index"])
def test_a_file_that_is_added_outside_the_cone_lands(repo, agents, index):
    narrowed(ready(repo, FAR), ".bus", "src", "tests").git("sparse-checkout", "init", "--cone", index)
    before = sparse_settings(repo)
    agents.on("implement", write=NEW_FAR, shell="git add far/new.txt; test -f far/data/big.txt")
    repo.ok("do", "Add a file")
    repo.commit({"src/meanwhile.txt": "mine\n"})
    assert "proven" in repo.ok("accept").out
    assert repo.git("show", "main:far/new.txt") == "A new file."
    assert (sparse_settings(repo), repo.status(), (repo / "far").exists()) == (before, [], False)


def test_checks_outside_the_cone_still_count(repo, agents):
    narrowed(ready(repo), "src", "tests")
    repo.ok("do", "Add a greeting")
    assert repo.git("diff", "--name-only", "main", *branches(repo)).split() == list(feature("greeting"))
    repo.commit({"tests/later_test.sh": "test ! -e src/greeting.txt\n"})
    assert "later_test.sh failed" in repo.run("accept").err
    repo.ok("check")
    repo.write({"src/greeting.txt": ""})
    assert "checks failed" in repo.run("check").err
    assert "git sparse-checkout add .bus" in repo.run("loop", "work").err
    assert not (repo / ".bus/dev").exists()


@pytest.mark.parametrize(
    ("settings", "words"), [("sandbox: require", "requires a sandbox"), ("budget: {usd_per_day: 0}", "budget is spent")]
)
def test_settings_outside_the_cone_still_count(repo, agents, settings, words):
    narrowed(ready(repo, {".bus/dev.yml": settings}), "src", "tests")
    for command in (["do", "Add a greeting"], ["work"]):
        assert words in repo.run(*command).err
    assert agents.calls() == []


def test_a_partial_clone_fetches_nothing_and_says_what_was_left_out(sandbox, repo, agents):
    clone = partial_clone(sandbox, ready(repo, FAR), ".bus", "src", "tests")
    agents.on("implement", write=NEW_FAR)

    delivered = clone.ok("do", "Add a file")
    clone.commit({"src/meanwhile.txt": "mine\n"})
    landed = clone.ok("accept")

    assert "proven" in delivered.out and "the checks ran without far/" in delivered.out
    assert "the checks ran without far/away_test.sh, far/data/," in landed.err
    assert clone.git("diff-tree", "-r", "--name-status", "HEAD~", "HEAD").split() == [
        word for path in NEW_FAR for word in ("A", path)
    ]
    assert not (sandbox.root / "contacts").exists()


def test_tasks_run_side_by_side_in_a_partial_clone(sandbox, repo):
    add_tasks(prepare(repo, FAR), "one", "two")
    clone = partial_clone(sandbox, repo, ".bus", "src", "tests", "docs")
    clone.ok("task", "run", "1", "2", "-j", "2", "--auto", "--worktree")
    assert statuses(clone) == ["done", "done"] and clone.git("ls-files", "far").split() == list(FAR)[:2]
    assert not (sandbox.root / "contacts").exists()


def test_rules_that_a_partial_clone_lacks_are_asked_for(sandbox, repo, agents):
    clone = partial_clone(sandbox, ready(repo, FAR), "src", "tests")
    result = clone.run("do", "Add a greeting")
    assert result.code == 1 and "`git sparse-checkout add .bus`" in result.err
    assert agents.calls() == [] and not (sandbox.root / "contacts").exists()

    clone.git("sparse-checkout", "add", ".bus")
    clone.git("sparse-checkout", "set", "src", "tests")
    assert "proven" in clone.ok("do", "Add a greeting").out
