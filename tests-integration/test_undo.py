"""`undo` takes back what a run's agents did, and nothing else."""

import random
import shlex
import shutil

import pytest

from harness import until
from harness.trees import follow_hint, tree


def test_undo_restores_uncommitted_work_and_can_be_undone(repo, agents):
    repo.write({"README.md": "mine\r\n", "notes": b"\0mine"})
    before = tree(repo)
    agents.on("work", write={"README.md": "agent\n", "new/file": "x"}, shell="rm notes; chmod +x src/app.py")
    repo.ok("work")
    after = tree(repo)
    assert repo.ok("undo", "--json").json["restored"] == ["README.md", "new/file", "notes", "src/app.py"]
    assert tree(repo) == before
    assert not (repo / "new").exists()
    repo.ok("undo")
    assert tree(repo) == after


def test_every_step_of_a_run_is_undone_but_no_commit(repo, agents):
    before = tree(repo)
    agents.on("work", write={"PLAN.md": "- [x] Add a greeting\n", "src/app.py": "greet()\n"})
    repo.ok("plan", "work", "stage", "commit")
    repo.ok("undo")
    assert tree(repo) == before
    assert repo.subjects() == ["Add a greeting", "Start the project"]
    assert repo.status() == [" D PLAN.md", " M src/app.py"]


def test_what_was_undone_is_not_left_staged(repo, agents):
    repo.write({"README.md": "staged\n"})
    repo.git("add", "README.md")
    agents.on("work", write={"README.md": "agent\n", "new": "x"})
    repo.ok("work", "stage")
    repo.ok("undo")
    assert (repo.status(), repo.git("show", ":README.md")) == (["M  README.md"], "staged")
    repo.ok("undo")
    assert repo.status() == ["M  README.md", "A  new"]


@pytest.mark.parametrize("ignored", [False, True])
def test_a_file_edited_since_is_left_alone_unless_forced(repo, agents, ignored):
    agents.on("work", write={"one": "agent", "two": "agent"})
    repo.ok("work")
    repo.write({"one": "mine", ".git/info/exclude": "one\ntwo\n" if ignored else ""})
    result = repo.run("undo")
    assert result.code == 1
    assert "left alone: one" in result.err
    assert (repo.read("one"), (repo / "two").exists()) == ("mine", False)
    follow_hint(repo, result, "bus-dev undo")
    assert not (repo / "one").exists()
    repo.ok("undo")
    assert repo.read("one") == "mine"


def test_force_after_a_partial_undo_finishes_it(repo, agents):
    before = tree(repo)
    agents.on("work", write={"one": "agent", "two": "agent"})
    repo.ok("work")
    repo.write({"one": "mine"})
    assert repo.run("undo").code == 1
    assert "undo: run 1 (work)" in repo.ok("undo", "--force").err
    assert tree(repo) == before


def test_undo_works_while_the_settings_are_broken(repo, agents):
    agents.on("work", write={"new": "x"})
    repo.ok("work")
    repo.write({".bus/dev.yml": "checks: ["})
    assert repo.ok("undo").out == "removed new\n"


def test_an_untracked_file_that_the_agent_hid_and_edited_comes_back(repo, agents):
    repo.write({"notes": "mine"})
    before = tree(repo)
    agents.on("work", write={".gitignore": "notes\n", "notes": "agent"})
    repo.ok("work", "stage")
    repo.ok("undo")
    assert tree(repo) == before


def test_an_older_run_is_undone_after_commits_and_gc(repo, agents):
    repo.write({"README.md": "staged\n"})
    repo.git("add", "README.md")
    agents.on("work", {"write": {"README.md": "first\n"}}, {"write": {"src/app.py": "second\n"}})
    for _ in range(2):
        repo.ok("work")
        repo.commit()
    repo.git("gc", "-q", "--prune=now")
    repo.ok("undo", "1")
    assert (repo.read("README.md"), repo.read("src/app.py")) == ("staged\n", "second\n")


def test_a_file_that_cannot_come_back_is_a_failure(repo, agents):
    agents.on("work", shell="rm README.md")
    repo.ok("work")
    repo.write({"README.md/mine": "x"})
    result = repo.run("undo")
    assert (result.code, repo.read("README.md/mine")) == (1, "x")
    assert "not restored: README.md" in result.err


def test_uncommitted_work_in_a_submodule_comes_back(repo, agents):
    library = repo.add_submodule("lib")
    library.write({"README.md": "mine\n", "draft": "mine\n"})
    before = tree(repo)
    agents.on("work", write={"lib/README.md": "agent\n"}, shell="rm lib/draft")
    assert "2 files" in repo.ok("work").err
    repo.ok("undo")
    assert tree(repo) == before


def test_with_nothing_to_undo_it_says_so(repo, agents):
    assert "no run has changed a file" in repo.run("undo").err
    assert repo.run("undo", "99").code == 2
    agents.on("work", write={"new": "x"})
    repo.ok("work")
    run = repo.ok("undo", "--json").json["run"]
    assert repo.ok("undo", str(run), "--json").json["restored"] == []
    shutil.rmtree(repo / f".git/bus-dev/runs/{run}/snapshots")
    assert "pruned" in repo.run("undo", str(run)).err


@pytest.mark.parametrize("another_run_first", [False, True])
def test_a_killed_run_is_taken_back_with_force(repo, agents, sandbox, another_run_first):
    repo.write({"README.md": "mine\n"})
    repo.script("hello", "echo hello")
    before = tree(repo)
    ready = sandbox.root / "ready"
    agents.on(
        "work",
        shell=f"echo agent > README.md; while :; do echo x >> log; touch {shlex.quote(str(ready))}; sleep 0.05; done",
    )
    process = repo.spawn("work")
    until(ready.exists)
    process.kill()
    process.wait()
    if another_run_first:
        assert "run 1 (work) was killed" in repo.ok("hello").err
    result = repo.run("undo")
    assert (result.code, repo.read("README.md")) == (1, "agent\n")
    assert "README.md, log" in result.err
    follow_hint(repo, result, "bus-dev undo")
    assert tree(repo) == before


def test_git_shows_nothing_of_snapshots_violations_or_undo(repo, agents):
    repo.write({"notes": "mine"})

    def seen():
        return [repo.git(*command.split()) for command in ("log --all --reflog", "stash list", "status -uall", "fsck")]

    before = seen()
    agents.on("plan", write={"PLAN.md": "- [ ] One\n", "notes": "agent", "new": "x"})
    assert repo.run("plan").code == 1
    repo.ok("undo")
    assert seen() == before


def random_edits(chance):
    """Shell lines that write, delete, link and change modes, also turning files into folders and back."""
    lines = []
    for _ in range(10):
        parts = chance.choices(["a b", "é", "-x", "*", "n\nl"], k=chance.randint(1, 3))
        *folders, path = (shlex.quote("./" + "/".join(parts[: n + 1])) for n in range(len(parts)))
        lines += [f"test -d {folder} || {{ rm -f {folder}; mkdir {folder}; }}" for folder in folders]
        content = chance.choice(["", r"text\r\nmore", r"\000\377", r"line\n"]) + str(chance.randrange(3))
        write = f"printf '{content}' > {path}"
        lines += [
            f"rm -rf {path}",
            chance.choice([write, write, f"{write}; chmod +x {path}", f"ln -s far {path}", ":"]),
        ]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_are_undone_and_brought_back(repo, agents, seed):
    chance = random.Random(seed)
    repo.write({"PLAN.md": "- [ ] One\n"})
    repo.script("mess", f"{random_edits(chance)}\ngit add -A; git commit -qm Mess\n{random_edits(chance)}")
    repo.ok("mess")
    before = tree(repo)
    agents.on("*", shell=random_edits(chance))
    repo.ok("work")
    after = tree(repo)
    assert after != before
    repo.ok("undo")
    assert tree(repo) == before
    result = repo.run("plan")
    assert tree(repo) == before
    follow_hint(repo, result)
    assert tree(repo) == after
