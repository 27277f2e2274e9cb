"""`commit` commits exactly what is staged; the agent only writes the message."""

import subprocess

import pytest


@pytest.fixture
def staged(repo):
    repo.write({"src/app.py": "print('hello')\nanswer = 42\n"})
    repo.git("add", "-A")
    return repo


def conflicted(repo):
    repo.git("switch", "-qc", "other")
    repo.commit({"README.md": "other\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"README.md": "main\n"})
    repo.git("merge", "other", check=False)


def message(repo):
    return repo.git("log", "-1", "--format=%B")


def test_nothing_staged_is_success_with_no_agent(repo, agents):
    repo.write({"README.md": "unstaged\n"})
    assert "nothing is staged" in repo.ok("commit").err
    assert (agents.calls(), len(repo.subjects())) == ([], 1)


@pytest.mark.parametrize(
    "answer",
    [
        "Here is the commit message:\n\n```text\nAdd the answer\n\n#1 asked for it.\n```\nHope that helps!",
        "Sure.\n<commit-message>\nAdd the answer\n\n#1 asked for it.\n</commit-message>",
    ],
)
def test_only_the_message_is_committed(staged, agents, answer):
    agents.on("commit", say=answer)
    result = staged.ok("commit")
    assert message(staged) == "Add the answer\n\n#1 asked for it."
    assert result.out == f"committed {staged.git('rev-parse', 'HEAD')[:7]}: Add the answer\n"
    assert "Start the project" in agents.calls()[0].prompt


@pytest.mark.parametrize("move", [{"say": ""}, {"say": "```\n```"}, {"replay": "401"}])
def test_no_message_commits_nothing(staged, agents, move):
    agents.on("commit", **move)
    assert staged.run("commit").code == 1
    assert staged.status() == ["M  src/app.py"]


def test_a_split_plan_is_shown_and_not_acted_on(staged, agents):
    agents.on("commit", say="<commit-message>Do two things</commit-message><split-plan>1. One\n2. Two</split-plan>")
    assert "1. One\n2. Two" in staged.ok("commit").err
    assert (message(staged), len(staged.subjects())) == ("Do two things", 2)


@pytest.mark.parametrize("filler", ["plain line\n", "@a @b @c @d\n", "`" * 900 + "\n", "é日本語\n"])
@pytest.mark.parametrize("runtime", ["claude", "gemini"])
def test_the_prompt_is_bounded_and_shows_the_source_line(staged, agents, filler, runtime):
    agents.install(runtime)
    staged.write({"package-lock.json": '"locked": 1,\n' * 400_000, "data.txt": filler * (200_000 // len(filler))})
    staged.git("add", "-A")
    staged.ok("commit")
    prompt = agents.calls()[0].prompt
    assert len(prompt.encode()) <= 64 * 1024
    assert "+answer = 42" in prompt
    assert "package-lock.json" in prompt
    assert '"locked"' not in prompt


def test_half_of_a_file_is_committed_as_staged(staged, agents):
    staged.write({"src/app.py": "print('hello')\nanswer = 42\nunfinished\n"})
    staged.ok("commit")
    assert "unfinished" not in staged.git("show", "HEAD") + agents.calls()[0].prompt
    assert staged.status() == [" M src/app.py"]


def test_a_hook_that_rewrites_a_file_is_reported_once_and_the_message_saved(staged, sandbox):
    staged.hook("pre-commit", "echo run >> .git/runs; echo tidy > src/app.py; echo 'reformatted app.py'; exit 1")
    result = staged.run("commit")
    assert (result.code, staged.read(".git/runs"), len(staged.subjects())) == (1, "run\n", 1)
    assert "reformatted app.py" in result.err
    assert "stage again" in result.err
    staged.hook("pre-commit", "")
    reuse = result.err.partition("saved message: ")[2].splitlines()[0]
    subprocess.run(["/bin/sh", "-c", reuse], env=sandbox.env, check=True)
    assert message(staged) == "Add a greeting"


def test_failed_signing_leaves_the_index_and_makes_no_commit(staged):
    staged.git("config", "commit.gpgSign", "true")
    staged.git("config", "gpg.program", "false")
    result = staged.run("commit")
    assert (result.code, staged.status(), len(staged.subjects())) == (1, ["M  src/app.py"], 1)
    assert "signing" in result.err


def test_a_hook_may_call_bus_dev(staged):
    staged.script("lint", "echo linted > .git/linted")
    staged.hook("pre-commit", "bus-dev lint")
    assert staged.spawn("commit").wait(120) == 0
    assert staged.read(".git/linted") == "linted\n"


def test_what_a_hook_leaves_running_is_not_waited_for(staged):
    staged.hook("post-commit", "(while test ! -e .git/stop; do sleep 0.1; done) &")
    try:
        assert staged.spawn("commit").wait(120) == 0
    finally:
        staged.write({".git/stop": ""})


def test_an_index_that_changed_meanwhile_is_refused(staged, agents):
    agents.on("commit", shell="echo more >> README.md; git add README.md", say="Add the answer")
    result = staged.run("commit")
    assert (result.code, len(staged.subjects())) == (1, 1)
    assert "index changed" in result.err
    assert staged.status() == ["M  README.md", "M  src/app.py"]


def test_a_given_message_needs_no_agent(staged, agents):
    staged.ok("commit", "-m", "--help `$(id)`")
    assert (message(staged), agents.calls()) == ("--help `$(id)`", [])


@pytest.mark.parametrize("text", ["", " \n"])
def test_an_empty_message_is_bad_input(staged, agents, text):
    assert staged.run("commit", "-m", text).code == 2
    assert (len(staged.subjects()), agents.calls()) == (1, [])


def test_with_no_runtime_rules_write_the_message(staged, agents):
    agents.install()
    assert "by rules" in staged.ok("commit").err
    assert message(staged) == "Update src/app.py\n\n- changed src/app.py (+1 -0)"


def test_a_selected_runtime_that_is_missing_is_an_error(staged):
    assert staged.run("--agent", "codex", "commit").code == 1
    assert len(staged.subjects()) == 1


@pytest.mark.parametrize("step", ["stage", "commit"])
def test_unresolved_conflicts_are_refused_by_name(repo, agents, step):
    conflicted(repo)
    result = repo.run(step)
    assert (result.code, repo.status(), agents.calls()) == (1, ["UU README.md"], [])
    assert "conflicts in README.md" in result.err


def test_submodules_go_first_and_their_gitlinks_are_left_to_the_user(repo):
    library = repo.add_submodule("lib")
    inner = library.add_submodule("inner")
    repo.commit()
    for each in (repo, library, inner):
        each.write({"new": "x"})
        each.git("add", "new")
    for committed, holder, name in ((inner, library, "inner"), (library, repo, "lib")):
        result = repo.run("commit")
        assert result.code == 1
        assert "unstaged gitlink" in result.err
        assert committed.status() == []
        assert holder.status() == [f" M {name}", "A  new"]
        holder.git("add", name)
    repo.ok("commit")
    assert repo.status() == []


def test_a_plain_folder_commits_only_its_own_files(repo):
    repo.write({"part/.bus/dev/note.txt": "Hello\n", "README.md": "outside\n"})
    part = repo.at("part")
    part.ok("stage")
    assert repo.status() == [" M README.md", "A  part/.bus/dev/note.txt"]
    repo.git("add", "README.md")
    result = part.run("commit")
    assert result.code == 1
    assert "outside part are staged: README.md" in result.err
    repo.git("reset", "-q", "README.md")
    part.ok("commit")
    assert repo.status() == [" M README.md"]


def test_a_script_may_resolve_a_merge_whose_message_is_then_gits(repo, agents):
    conflicted(repo)
    repo.script("resolve", "echo both > README.md; git add README.md")
    repo.ok("resolve", "commit")
    assert (message(repo), agents.calls()) == ("Merge branch 'other'", [])


def test_a_merge_that_changes_no_file_is_not_left_open_in_silence(repo):
    conflicted(repo)
    repo.git("checkout", "HEAD", "README.md")
    assert "a merge is still under way" in repo.ok("commit").err


def test_the_prompt_keeps_its_limit_with_a_long_agents_file(repo, agents):
    repo.commit({"AGENTS.md": "Keep changes small.\n" * 3000})
    repo.write({"numbers": "".join(f"{number}\n" for number in range(100_000))})
    repo.git("add", "-A")
    repo.ok("commit")
    (call,) = agents.calls()
    assert "Keep changes small." in call.prompt
    assert len(call.prompt.encode()) <= 64_000


def test_a_submodules_message_is_written_under_its_own_rules(repo, agents):
    library = repo.add_submodule("lib", {"AGENTS.md": "The library's rules.\n"})
    repo.commit({"AGENTS.md": "The parent's rules.\n"})
    library.write({"new": "x\n"})
    library.git("add", "-A")
    repo.run("commit")
    (call,) = agents.calls()
    assert "The library's rules." in call.prompt and "changes in lib," in call.prompt
    assert "The parent's rules." not in call.prompt


def test_what_a_passing_hook_says_is_shown(staged):
    staged.hook("pre-commit", "echo possible secret")
    assert "possible secret" in staged.ok("commit").err


def test_a_hook_that_hangs_is_ended_at_the_timeout(staged):
    staged.hook("pre-commit", "while kill -0 $PPID; do sleep 0.1; done")
    result = staged.run("--timeout", "1s", "commit", "-m", "Add the answer")
    assert (result.code, len(staged.subjects())) == (1, 1)
    assert "cut short" in result.err
    assert not (staged / ".git/index.lock").exists()


def test_a_raw_stream_is_not_followed_by_text(staged):
    result = staged.ok("commit", env={"BUS_DEV_OUTPUT_FORMAT": "ndjson"})
    assert (result.out, "committed" in result.err) == ("", True)


def test_what_commit_cannot_use_is_found_before_an_earlier_step_runs(staged):
    staged.script("first", "touch ran")
    assert "codex runtime is not installed" in staged.run("--agent", "codex", "first", "commit").err
    staged.write({"AGENTS.md": b"caf\xe9\n"})
    assert "AGENTS.md is not UTF-8" in staged.run("first", "commit").err
    assert not (staged / "ran").exists()
