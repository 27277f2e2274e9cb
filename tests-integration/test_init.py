"""`init`: the first files of a module, with no git."""

import subprocess

import pytest

from busdev_lock import directory_lock


@pytest.fixture
def here(sandbox):
    """A plain folder, where any use of git is noted."""
    (sandbox.bin / "git").write_text(f'#!/bin/sh\necho "$@" >> "{sandbox.root}/git-calls"\nexit 1\n')
    (sandbox.bin / "git").chmod(0o755)
    yield sandbox.folder("widgets")
    assert not (sandbox.root / "git-calls").exists()


def names(project):
    return sorted(path.name for path in project.root.iterdir())


def test_init_writes_two_files_and_needs_no_agent(here, agents):
    agents.install()
    result = here.ok("init")
    assert names(here) == ["AGENTS.md", "Makefile"]
    assert here.read("AGENTS.md").startswith("# widgets\n")
    assert "gofmt" in here.read("AGENTS.md")
    assert result.out == ""
    assert subprocess.run(["make", "-s"], cwd=here.root, env=here.sandbox.env, check=False).returncode == 0


def test_init_makes_the_folder_and_names_the_module_after_it(here, agents):
    here.ok("init", "new/../deep/my tool/")
    assert names(here) == ["deep"]
    assert here.read("deep/my tool/AGENTS.md").startswith("# my tool\n")
    assert agents.calls() == []


@pytest.mark.parametrize(("lang", "word"), [("python", "pytest"), ("Rust", "cargo"), ("node", "package.json")])
def test_the_language_decides_both_files(here, lang, word):
    here.ok("init", "--lang", lang)
    assert word in here.read("AGENTS.md")
    assert word in here.read("Makefile")


def test_existing_files_are_kept(here):
    here.write({"Makefile": "mine"})
    assert here.ok("init", "--json").json == {"root": str(here.root), "created": ["AGENTS.md"], "kept": ["Makefile"]}
    here.write({"AGENTS.md": "mine too"})
    here.ok("init", "--lang", "generic")
    assert (here.read("Makefile"), here.read("AGENTS.md")) == ("mine", "mine too")


def test_nothing_is_written_through_a_dangling_link(here, sandbox):
    (here / "Makefile").symlink_to(sandbox.root / "elsewhere")
    here.ok("init")
    assert not (sandbox.root / "elsewhere").exists()


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["file"], "is not a folder"),
        (["file/below"], "is not a folder"),
        ([""], "empty name"),
        (["new", "--lang", "cobol"], '"cobol" is not a supported language'),
        (["new", "plan", "tset"], '"tset"'),
        (["round"], "stage, commit cannot follow init"),
        (["new", "plan", "snapshot"], "stage, commit cannot follow init"),
        (["triage"], "triage cannot follow init"),
        (["@commit"], "commit cannot follow init"),
        (["plan", "tidy"], "tidy cannot follow init"),
        (["tidy"], "./NAME"),
    ],
)
def test_bad_usage_writes_nothing(here, agents, args, said):
    here.write({"file": "", ".bus/dev/tidy.txt": "Tidy up."})
    result = here.run("init", *args)
    assert (result.code, agents.calls()) == (2, [])
    assert said in result.err
    assert names(here) == [".bus", "file"]


@pytest.mark.parametrize("folder", [[], ["./plan"]])
def test_appended_steps_run_in_the_target_in_the_order_given(here, agents, folder):
    here.ok("init", *folder, "work", "plan", "e2e", "spec", "work")
    target = here.at(folder[0]) if folder else here
    assert agents.steps() == ["work", "plan", "e2e", "spec"]
    assert {call.cwd for call in agents.calls()} == {str(target.root)}
    assert names(target) == ["AGENTS.md", "Makefile", "PLAN.md"]


def test_a_pipeline_of_allowed_steps_may_follow(here, agents):
    here.write({".bus/dev/think.yml": "- spec\n- '@plan'\n"})
    here.ok("init", "think")
    assert agents.steps() == ["spec", "plan"]
    assert not (here / "think").exists()


def test_appended_steps_stop_at_the_first_failure(here, agents):
    agents.on("spec", exit=1)
    result = here.run("init", "plan", "spec", "work")
    assert result.code == 1
    assert agents.steps() == ["plan", "spec"]
    assert "runs show" not in result.err


def test_appended_steps_need_an_agent_before_anything_is_written(here, agents):
    agents.install()
    assert here.run("init", "new", "plan").code == 1
    assert names(here) == []


def test_check_only_validates(here, agents):
    assert "check passed: init plan" in here.ok("--check", "init", "new", "plan").err
    assert (names(here), agents.calls()) == ([], [])


def test_inside_a_repository_init_leaves_git_alone(repo):
    before = {path: path.read_bytes() for path in (repo / ".git").rglob("*") if path.is_file()}
    repo.at("src").ok("init", "plan")
    assert {path: path.read_bytes() for path in (repo / ".git").rglob("*") if path.is_file()} == before
    assert repo.status() == ["?? src/AGENTS.md", "?? src/Makefile", "?? src/PLAN.md"]


def test_init_waits_for_the_lock_of_its_target(here):
    with directory_lock(here.root, twin_dir=None, holder="a test"):
        process = here.spawn("init")
        assert "waiting for the lock" in process.stderr.readline()
        assert not (here / "Makefile").exists()
    assert process.wait() == 0
    assert (here / "Makefile").exists()
