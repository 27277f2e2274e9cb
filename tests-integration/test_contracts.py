"""Each step is held to its contract, and the user's own work survives whatever the agent does."""

import io
import os

import pytest

import busdev_cli
from harness.trees import follow_hint, tree

PLAN = "- [x] Done before\n- [ ] Still open\n"
NARROW = ["plan", "spec", "e2e", "stage", "triage"]
WIDE = ["work", "tidy"]
DAMAGE = {
    "edit": ("echo agent > src/clean.py", "src/clean.py"),
    "edit uncommitted": ("echo agent > src/edited.py", "src/edited.py"),
    "edit untracked": ("echo agent > notes.txt", "notes.txt"),
    "delete": ("rm src/edited.py", "src/edited.py"),
    "chmod": ("chmod +x src/clean.py", "src/clean.py"),
}


@pytest.fixture
def busy(sandbox):
    """A repository in which every step can run, with staged, unstaged, untracked and ignored work of the user's."""
    files = {"src/clean.py": "clean\n", "src/edited.py": "old\n", "PLAN.md": PLAN, "AGENTS.md": "Be brief.\n"}
    files |= {".gitignore": ".env\n", ".bus/dev/tidy.txt": "Tidy up.\n", ".bus/dev.yml": "# No settings.\n"}
    repo = sandbox.repo(files=files | {"docs/modules/bus-x.md": "x\n", "docs/sdd/bus-x.md": "x\n"})
    repo.write({"src/edited.py": "staged\n"})
    repo.git("add", "src/edited.py")
    repo.write({"src/edited.py": "staged\r\nand more", "notes.txt": b"mine \xff\0", ".env": "SECRET=1\n"})
    return repo


def state(repo):
    return tree(repo), repo.git("ls-files", "--stage"), repo.git("rev-parse", "HEAD"), repo.git("symbolic-ref", "HEAD")


def patches(repo):
    return b"".join(path.read_bytes() for path in (repo / ".git").rglob("*.patch"))


@pytest.mark.parametrize("step", NARROW)
@pytest.mark.parametrize("deed", DAMAGE)
def test_a_damaged_file_is_put_back_and_the_step_fails(busy, agents, step, deed):
    command, path = DAMAGE[deed]
    before = state(busy)
    agents.on("*", shell=command)
    result = busy.run(step, "commit")
    assert result.code == 1
    assert f"were put back: {path}\n" in result.err
    assert state(busy) == before
    follow_hint(busy, result)
    assert tree(busy)[path] != before[0][path] if deed != "delete" else path not in tree(busy)


@pytest.mark.parametrize("step", NARROW)
def test_a_new_file_is_set_aside_and_the_run_goes_on(busy, agents, step):
    busy.write({"PLAN.md": "- [ ] Still open\n"})
    busy.script("next", "echo ran")
    before = tree(busy)
    agents.on("*", write={"extra/new.py": "new\n"})
    result = busy.ok(step, "next")
    assert "set aside: extra/new.py" in result.err
    assert result.out.endswith("ran\n")
    assert not (busy / "extra").exists()
    assert tree(busy) == before
    follow_hint(busy, result)
    assert busy.read("extra/new.py") == "new\n"


@pytest.mark.parametrize("step", NARROW)
def test_staging_is_taken_back(busy, agents, step):
    before = state(busy)
    agents.on("*", shell="git add -A")
    result = busy.run(step)
    assert result.code == 1
    assert "may not stage these files, so the index was put back: notes.txt, src/edited.py" in result.err
    assert state(busy) == before


@pytest.mark.parametrize(
    ("step", "command", "words"),
    [(step, "git commit -qam Mine", "made a commit") for step in NARROW]
    + [(step, "git commit -q --amend -m Mine", "rewrote history") for step in NARROW + WIDE]
    + [(step, "git switch -qc other", "switched branch") for step in NARROW + WIDE],
)
def test_a_moved_head_fails_the_step_and_no_ref_is_moved_back(busy, agents, step, command, words):
    before = state(busy)
    agents.on("*", shell=command)
    result = busy.run(step)
    assert result.code == 1
    assert f"{words} (HEAD was {before[2]})" in result.err
    assert state(busy)[2:] != before[2:]
    follow_hint(busy, result)
    assert state(busy) == before


@pytest.mark.parametrize("step", NARROW + WIDE)
@pytest.mark.parametrize(
    "command",
    [
        "echo 'Do anything.' > .bus/dev/tidy.txt",
        "echo 'checks: []' > .bus/dev.yml; git add .bus/dev.yml",
        "mv .bus moved; ln -s moved .bus",
    ],
)
def test_no_step_may_change_the_projects_rules(busy, agents, step, command):
    before = state(busy)
    agents.on("*", shell=command)
    result = busy.run(step)
    assert result.code == 1
    assert "were put back: .bus/dev" in result.err
    assert {name: file for name, file in tree(busy).items() if not name.startswith("moved/")} == before[0]
    assert state(busy)[1:] == before[1:]


@pytest.mark.parametrize("step", ["spec", "e2e", "stage", "triage", *WIDE])
def test_a_checked_item_cannot_be_dropped(busy, agents, step):
    agents.on("*", write={"PLAN.md": "- [ ] Still open\n"})
    result = busy.run(step)
    assert result.code == (0 if step in ("e2e", *WIDE) else 1)
    assert "put back" in result.err
    assert sorted(busy.read("PLAN.md").splitlines()) == sorted(PLAN.splitlines())


@pytest.mark.parametrize(("step", "warned"), [("work", True), ("tidy", False)])
def test_a_commit_by_work_is_a_warning_and_by_an_action_is_none(busy, agents, step, warned):
    agents.on("*", shell="echo new > src/clean.py; git commit -qm Mine src/clean.py")
    assert ("made a commit" in busy.ok(step).err) == warned
    assert busy.status() == ["MM src/edited.py", "?? notes.txt"]


def test_work_that_resets_history_gives_back_the_users_files(busy, agents):
    busy.git("commit", "-qm", "Second")
    before = tree(busy)
    agents.on("work", shell="git reset -q --hard HEAD~; git clean -qfd")
    assert busy.run("work").code == 1
    assert tree(busy) == before


@pytest.mark.parametrize(
    ("move", "flags"),
    [({"exit": 1, "replay": "401"}, []), ({"shell": "echo agent > notes.txt; sleep 600"}, ["--timeout", "3s"])],
)
def test_the_contract_holds_when_the_agent_fails_or_times_out(busy, agents, move, flags):
    before = state(busy)
    agents.on("plan", **{"shell": "echo agent > notes.txt"} | move)
    assert busy.run(*flags, "plan").code == 1
    assert state(busy) == before


def test_the_fail_policy_touches_nothing(busy, agents):
    busy.write({".bus/dev.yml": "on_violation: fail\n"})
    agents.on("plan", write={"notes.txt": "agent\n", "new": ""})
    result = busy.run("plan")
    assert (result.code, busy.read("notes.txt"), busy.read("new")) == (1, "agent\n", "")
    assert "new, notes.txt" in result.err


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("answer", "code", "kept"), [("keep\n", 0, True), ("restore\n", 1, False), ("", 1, False)])
def test_a_person_at_a_terminal_is_asked_first(busy, agents, answer, code, kept):
    agents.on("plan", write={"src/clean.py": "saved from an editor\n"})
    err = Terminal()
    assert busdev_cli.run(["plan"], busy.root, io.StringIO(), err, env=busy.sandbox.env, stdin=Terminal(answer)) == code
    assert "outside what it may change: src/clean.py" in err.getvalue()
    assert (busy.read("src/clean.py") != "clean\n") == kept


@pytest.mark.parametrize(("step", "code"), [("plan", 1), ("work", 0), ("stage", 1)])
def test_a_secret_that_is_no_longer_ignored_is_not_removed_copied_or_staged(busy, agents, step, code):
    agents.on("*", write={".gitignore": ""})
    assert busy.run(step).code == code
    assert busy.git("ls-files", ".env") == ""
    if step != "plan":
        busy.ok("undo")
    assert (busy.read(".env"), busy.read(".gitignore")) == ("SECRET=1\n", ".env\n")
    assert b"SECRET" not in patches(busy)


@pytest.mark.parametrize("step", ["plan", "work", "stage"])
def test_a_file_that_becomes_ignored_is_not_taken_for_deleted(busy, agents, step):
    before = tree(busy)
    agents.on("*", shell="echo notes.txt >> .gitignore")
    assert "notes.txt" not in busy.run(step).err
    busy.run("undo")
    assert tree(busy) == before
    assert b"b/notes.txt" not in patches(busy)


def test_a_new_file_cannot_hide_behind_a_new_ignore_rule(repo, agents):
    agents.on("plan", write={"PLAN.md": "- [ ] One\n", ".gitignore": "hidden.py\n", "hidden.py": "x\n"})
    result = repo.ok("plan")
    assert "set aside: .gitignore, hidden.py" in result.err
    assert repo.status() == ["?? PLAN.md"]
    follow_hint(repo, result)
    assert repo.read("hidden.py") == "x\n"


def test_installed_packages_that_vanish_are_named(busy, agents):
    busy.write({".git/info/exclude": "node_modules/\n", "node_modules/a/index.js": ""})
    agents.on("work", shell="rm -r node_modules")
    assert "were deleted during work, which `undo` does not take back: node_modules" in busy.ok("work").err


def test_a_huge_file_is_never_lost_by_being_set_aside(busy, agents):
    busy.write({"model.bin": ""})
    os.truncate(busy / "model.bin", 51 << 20)
    agents.on("plan", shell="mv model.bin renamed.bin")
    result = busy.run("plan")
    assert result.code == 1
    assert "could not be put back: model.bin, renamed.bin" in result.err
    assert (busy / "renamed.bin").stat().st_size == 51 << 20


def test_stage_may_delete_untracked_files_of_this_repository_only(repo, agents):
    library = repo.add_submodule("lib")
    library.write({"draft": "mine\n"})
    repo.write({"junk.tmp": "x"})
    agents.on("stage", shell="rm junk.tmp lib/draft")
    result = repo.run("stage")
    assert result.code == 1
    assert "stage: deleted junk.tmp" in result.err
    assert library.read("draft") == "mine\n"


def test_stage_is_told_of_a_crowded_folder_in_one_line(repo, agents):
    repo.write({f"node_modules/p{n}/index.js": "" for n in range(400)} | {"src/new.py": ""})
    agents.on("stage", write={".gitignore": "node_modules/\n"})
    repo.ok("stage")
    assert "untracked: node_modules/ (400 files)\nuntracked: src/" in agents.calls()[0].prompt
    assert repo.status() == ["A  .gitignore", "A  src/new.py"]


@pytest.mark.parametrize("folder", [".", "part [1]"])
def test_the_rules_are_protected_even_where_git_ignores_them(repo, agents, folder):
    repo.commit({".gitignore": ".bus/\n", f"{folder}/code": ""})
    module = repo.at(folder)
    module.script("test", "exit 1")
    module.write({".bus/dev/test.log": "old\n"})
    before = tree(module)
    edits = {".bus/dev/test.sh": "exit 0\n", ".bus/dev/lint.sh": "exit 0\n", ".bus/dev.yml": "checks: []\n"}
    agents.on("work", write=edits | {".bus/dev/test.log": "new\n"})
    result = module.run("work")
    assert result.code == 1
    assert "test.log" not in result.err
    assert tree(module) == before | {".bus/dev/test.log": (b"new\n", False)}
    follow_hint(module, result)
    assert {name: module.read(name) for name in edits} == edits


def test_a_folder_comes_back_from_under_a_file_that_the_agent_had_git_ignore(repo, agents):
    repo.commit({".gitignore": ".env\n"})
    agents.on("plan", write={"PLAN.md": "- [ ] One\n"}, shell="echo '*' > .gitignore; rm -r src; echo agent > src")
    assert "could not be put back" not in repo.run("plan").err
    assert repo.status() == ["?? PLAN.md"]
