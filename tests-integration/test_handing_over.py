"""What a person gives `do` beside a sentence: begun work, and attached files."""

import re
from pathlib import Path

import pytest

from harness.changes import assert_tidy, branches, feature, inbox, on_revision, ready
from harness.trees import tree

BRANCH = "bus-dev/add-a-greeting"
BEGUN = ("do", "Add a greeting", "--with-changes")


@pytest.fixture
def repo(sandbox):
    return ready(sandbox.repo(), {"old.txt": "old\n", "docs/README.md": "docs\n", "README.md": "top\n"})


def own_files(repo):
    return {name: data for name, data in tree(repo).items() if not name.startswith(".bus/")}


def test_begun_work_is_the_first_commit_is_judged_with_the_rest_and_gives_way(repo, agents):
    repo.write({"README.md": "staged\n"})
    repo.git("add", "README.md")
    repo.write({"src/app.py": "print('mine')\n", "tests/greeting_test.sh": "grep -q hello src/greeting.txt\n"})
    (repo / "old.txt").unlink()
    stays = {".env": "KEY=1\n", "src/__pycache__/app.pyc": "x", "crash.log": "boom\n"}
    repo.write(stays)
    agents.on("implement", write={"src/greeting.txt": "hello\n", "src/app.py": "print('finished')\n"})
    before = own_files(repo), repo.status()

    result = repo.ok(*BEGUN, "--attach", "crash.log", "--json")

    assert (own_files(repo), repo.status()) == before
    first, _ = result.json["commits"]
    changed = repo.git("show", "--name-status", "--format=", first).splitlines()
    assert changed == ["M\tREADME.md", "D\told.txt", "M\tsrc/app.py", "A\ttests/greeting_test.sh"]
    assert "not handed over: .env (an environment file)" in result.err
    # The person's failing test is no known failure of the base: it proves the change.
    assert (result.json["evidence"], result.json["known_failures"]) == ("proven", [])
    assert "+staged" in agents.calls("review")[0].prompt
    assert all(f"git show {first[:12]}" in call.prompt for call in agents.calls())

    copies = Path(re.search(r"copies are in (.+)", repo.ok("accept").err)[1])

    assert (repo.read("src/app.py"), (copies / "src/app.py").read_text()) == ("print('finished')\n", "print('mine')\n")
    assert {name: repo.read(name) for name in stays} == stays
    assert all(line.startswith("??") for line in repo.status()) and len(repo.status()) == len(stays)


def test_a_file_that_was_edited_since_stops_the_landing_until_it_is_stashed(repo):
    repo.write({"README.md": "begun\n", "src/new.txt": "begun\n"})
    repo.ok(*BEGUN)
    repo.write({"README.md": "edited since\n"})
    before = own_files(repo), repo.status()

    result = repo.run("accept")

    assert result.code == 1 and "are in the way: README.md" in result.err and "src/new.txt" not in result.err
    assert (own_files(repo), repo.status()) == before
    repo.git("stash")
    repo.ok("accept")
    assert_tidy(repo)


def test_begun_work_that_is_complete_needs_no_more_and_lands_on_a_base_that_has_moved(repo, agents):
    repo.write(feature("greeting"))
    agents.on("implement", say="It is complete as it is.")
    data = repo.ok(*BEGUN, "--json").json
    assert (data["evidence"], len(data["commits"]), agents.steps()) == ("proven", 1, ["implement", "review"])
    repo.git("commit", "--allow-empty", "-m", "Meanwhile")
    repo.ok("accept")
    assert repo.read("src/greeting.txt") == "hello\n"
    assert_tidy(repo)


def test_begun_work_that_breaks_a_check_is_the_changes_failure(repo, agents):
    (repo / "src/app.py").unlink()
    assert repo.run(*BEGUN).code == 1
    assert "tests/app_test.sh failed" in agents.calls()[1].prompt
    repo.ok("reject")
    assert repo.status() == [" D src/app.py"]


def test_changes_on_another_branch_than_the_base_are_refused(repo, agents):
    repo.commit({".bus/dev.yml": "base: main\n"})
    repo.git("switch", "-c", "other")
    repo.write({"README.md": "begun\n"})
    result = repo.run(*BEGUN)
    assert (result.code, agents.calls()) == (2, []) and "`git switch main`" in result.err


def test_a_request_that_names_an_uncommitted_file_stops_before_any_cost(repo, agents):
    repo.write({"src/parser.py": "begun\n", "docs/README.md": "mine\n", "notes": "mine\n", "crash.log": "boom\n"})
    for text in ("Finish src/parser.py.", "Finish `parser.py:3`", f"See {repo / 'docs/README.md'}", "Read `notes`"):
        result = repo.run("do", text)
        assert result.code == 2 and "--with-changes" in result.err
    assert (agents.calls(), branches(repo), inbox(repo)) == ([], [], [])
    repo.ok("do", "Add notes on crash.log to README.md, as myparser.py and lib/parser.py do", "--attach", "crash.log")


def attached(call):
    return [Path(path) for path in re.findall(r"^- (/.*/attached-.*)$", call.prompt, re.MULTILINE)]


def named_files(agents):
    """For a stub's shell: the attachments that its prompt names."""
    return f"$(tail -1 {agents.folder}/calls.ndjson | grep -oE '/[[:alnum:]_./-]+/attached-\\w+/[[:alnum:]_.-]+')"


def test_each_agent_of_a_detached_and_revised_run_can_read_what_was_attached(sandbox, repo, agents):
    given = sandbox.folder("given")
    given.write({"the log.txt": "first\n", "later/the log.txt": "second\n"})
    seen = sandbox.root / "seen"
    # It also spoils its copies, which no later agent may notice.
    look = f'for file in {named_files(agents)}; do cat "$file" >> {seen}; echo spoilt > "$file"; done'
    agents.on("implement", write=feature("greeting"), shell=look)
    on_revision(agents, "See this too", write=feature("farewell"), shell=look)

    repo.ok("do", "Add a greeting", "--attach", str(given / "the log.txt"), "--detach")
    (given / "the log.txt").unlink()
    repo.ok("logs", "1", "-f")
    repo.ok("revise", "See this too", "--attach", str(given / "later/the log.txt"))

    assert sorted(seen.read_text().split()) == ["first", "first", "second"]
    names = [[path.name for path in attached(call)] for call in agents.calls()]
    assert names == [["the_log.txt"]] * 2 + [["the_log-2.txt", "the_log.txt"]] * 2
    assert not any(path.exists() for call in agents.calls() for path in attached(call))
    assert "the_log" not in repo.git("ls-tree", "-r", BRANCH)
    stored = (path for path in (repo / ".git/bus-dev").rglob("*") if path.is_file())
    assert not [path for path in stored if bytes(given.root) in path.read_bytes()]


def test_a_bad_attachment_changes_nothing(repo, agents):
    result = repo.run("do", "Add a greeting", "--attach", "README.md", "--attach", "gone.png")
    assert result.code == 2 and "there is no file gone.png to attach" in result.err
    assert (agents.calls(), branches(repo), inbox(repo)) == ([], [], [])
    repo.ok("do", "Add a greeting")
    before = repo.ok("status", "--json").json["inbox"]
    for words in (("revise", "See this"), ("ask", "What is this?")):
        assert repo.run(*words, "--attach", "gone.png").code == 2
    assert (repo.ok("status", "--json").json["inbox"], len(agents.calls())) == (before, 2)


def test_ask_takes_an_attachment(sandbox, repo, agents):
    sandbox.folder("given").write({"crash.log": "boom\n"})
    seen = sandbox.root / "seen"
    agents.on("ask", shell=f"cat {named_files(agents)} > {seen}", say="It went boom.")
    repo.ok("ask", "What happened?", "--attach", "../given/crash.log")
    assert (seen.read_text(), [path.name for path in attached(agents.calls()[0])]) == ("boom\n", ["crash.log"])


def test_the_agent_has_the_dependencies_that_were_handed_over(sandbox, agents):
    files = {"requirements.txt": "a\n", ".gitignore": "installed\n", ".bus/dev.yml": "worktree: {setup: setup}\n"}
    repo = sandbox.repo(files={"src/app.py": ""})
    repo.script("setup", "cp requirements.txt installed")
    ready(repo, files).write({"requirements.txt": "a\nb\n"})
    agents.on("implement", write=feature("greeting"), shell=f"cp installed {sandbox.root}/seen")
    repo.ok("do", "Add a greeting", "--with-changes")
    assert (sandbox.root / "seen").read_text() == "a\nb\n"
