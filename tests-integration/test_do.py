"""`do`: from a sentence to a branch, and what is seen of it meanwhile."""

import json
import os
import pty

import pytest

from harness import until
from harness.changes import REVIEW, branches, feature, inbox, on_revision, ready
from harness.driving import Door
from harness.flows import add_tasks, prepare, statuses, think, worktrees
from harness.trees import tree

BRANCH = "bus-dev/add-a-greeting"


@pytest.fixture
def repo(sandbox):
    return ready(sandbox.repo())


def test_it_leaves_a_proven_branch_for_two_agent_calls_and_touches_nothing_of_the_users(repo, agents):
    repo.write({"src/app.py": "print('mine')\n", "notes.txt": "mine\n"})
    repo.git("add", "notes.txt")
    before, status, head = tree(repo), repo.status(), repo.git("rev-parse", "HEAD")

    result = repo.ok("do", "Add a greeting")

    assert agents.steps() == ["implement", "review"]
    assert all("\nAdd a greeting\n" in call.prompt for call in agents.calls())
    assert (branches(repo), worktrees(repo), repo.status(), repo.git("rev-parse", "HEAD")) == (
        [BRANCH],
        [],
        status,
        head,
    )
    assert {name: data for name, data in tree(repo).items() if not name.startswith(".bus/")} == {
        name: data for name, data in before.items() if not name.startswith(".bus/")
    }
    assert "notes.txt, src/app.py" in result.err
    for part in (
        "I added the greeting.",
        "2 files changed",
        "proven",
        "Nothing is blocking",
        "$0.00",
        "bus-dev accept 1",
    ):
        assert part in result.out
    assert not (repo / "docs/tasks").exists()

    assert repo.ok("accept").out == "landed on main: 1 commit, proven\n"
    assert (repo.subjects()[0], repo.status(), branches(repo), inbox(repo)) == ("Add a greeting", status, [], [])


def test_json_has_the_outcome_alone(repo):
    data = repo.ok("do", "--json", "-", stdin="\ufeffAdd a greeting\r\n\r\nBe brief.\r\n").json
    commits = [repo.git("rev-parse", BRANCH)]
    assert data.pop("cost_usd") > 0
    assert [(one["text"], one["blocking"]) for one in data.pop("findings")] == [("Nothing is blocking.", False)]
    assert (data.pop("state"), data.pop("proving_tests"), data.pop("known_failures")) == ("ready", [], [])
    assert (data.pop("question"), data.pop("answer")) == (None, None)
    assert data == {"run": 1, "branch": BRANCH, "status": "delivered", "evidence": "proven", "commits": commits}
    assert repo.ok("runs", "show", "--json").json["commits"] == commits


def test_it_runs_the_suite_three_times_and_accept_does_not_run_it(sandbox, repo):
    count = sandbox.root / "count"
    repo.script("test", f"echo run >> {count}\n" + repo.read(".bus/dev/test.sh").partition("\n")[2])
    repo.commit()
    repo.ok("do", "Add a greeting")
    assert len(count.read_text().split()) <= 3
    count.unlink()
    repo.ok("accept")
    assert not count.exists()


def test_a_project_with_no_checks_is_lent_guessed_ones(sandbox, agents):
    repo = sandbox.repo(
        files={"Makefile": "test:\n\tfor t in tests/*.sh; do sh $$t || exit 1; done\n", "tests/a.sh": "true\n"}
    )
    agents.on("implement", write=feature("greeting"))
    agents.on("review", say=REVIEW)
    assert repo.ok("do", "Add a greeting", "--json").json["evidence"] == "proven"
    assert not (repo / ".bus/dev").exists()
    repo.commit({"tests/b.sh": "! test -e src/greeting.txt\n"})
    assert "checks failed" in repo.run("accept").err
    repo.git("rm", "-q", "tests/b.sh")
    repo.commit()
    repo.ok("accept")
    assert repo.subjects()[:2] == ["Add a greeting", "Change files"]
    repo.ok("reject", "1")
    assert ((repo / ".bus/dev/test.sh").exists(), (repo / "src/greeting.txt").exists()) == (False, False)


def test_it_says_before_it_spends_that_nothing_can_be_checked(sandbox, agents):
    repo = sandbox.repo()
    agents.on("implement", write={"a.txt": "a\n"})
    agents.on("review", say=REVIEW)
    result = repo.ok("do", "Add a greeting", "--json")
    assert result.err.index("nothing can be checked") < result.err.index("implement")
    assert result.json["evidence"] == "checked"


def test_accept_lands_it_at_once(repo):
    assert repo.ok("do", "Add a greeting", "--accept", "--json").json["status"] == "landed"
    assert (repo.subjects()[0], branches(repo)) == ("Add a greeting", [])


def test_a_failing_check_can_be_the_work(repo, agents):
    repo.commit({"tests/greeting_test.sh": feature("greeting")["tests/greeting_test.sh"]})
    assert repo.ok("do", "Fix the failing test", "--json").json["evidence"] == "proven"


def test_with_prove_required_a_refactoring_needs_its_tag(repo, agents):
    repo.commit({".bus/dev.yml": "prove: require\n"})
    agents.on("implement", write={"src/app.py": "print('tidy')\n"})
    assert [repo.run("do", "Tidy", *tag).code for tag in ([], ["--tag", "refactor"])] == [3, 0]


def test_work_starts_from_the_base_and_lands_there_whatever_is_checked_out(repo):
    repo.commit({".bus/dev.yml": "base: main\n"})
    repo.git("switch", "-qc", "side")
    repo.commit({"side.txt": "side\n"}, "Side work")
    repo.ok("do", "Add a greeting")
    repo.ok("accept")
    assert repo.git("log", "-2", "--format=%s", "main").splitlines() == ["Add a greeting", "Change files"]
    assert (repo.subjects()[0], repo.status()) == ("Side work", [])


def test_a_squash_merge_is_noticed(repo):
    repo.ok("do", "Add a greeting")
    repo.git("merge", "-q", "--squash", BRANCH)
    repo.git("commit", "-qm", "Squashed")
    assert (inbox(repo), branches(repo)) == ([], [])
    repo.ok("reject", "1")
    assert not (repo / "src/greeting.txt").exists()


def test_two_run_side_by_side_and_one_can_be_followed_and_stopped(repo, agents):
    door = Door(repo)
    agents.on(
        "implement", {"write": feature("slow"), "shell": door.shell}, {"write": feature("slow")}, containing="Slowly"
    )
    assert repo.ok("do", "Slowly", "--detach", "--json").json["branch"] == "bus-dev/slowly"
    door.wait()
    follower = repo.spawn("logs", "1", "-f")
    repo.ok("do", "Add a greeting")
    assert inbox(repo) == [(1, "running"), (2, "delivered")]
    assert "implement" in repo.ok("status").out.partition("Waiting")[0]

    repo.ok("stop")

    assert "agent claude" in follower.communicate()[0] and follower.returncode == 0
    assert (inbox(repo), len(worktrees(repo))) == ([(2, "delivered"), (1, "stopped")], 1)
    door.open()
    repo.ok("flow", "continue", "1")
    assert "more than one run" in repo.run("accept").err
    repo.ok("accept", "2")
    repo.ok("accept")
    assert [(repo / f"src/{name}.txt").exists() for name in ("slow", "greeting")] == [True, True]


def test_the_same_sentence_twice_gives_two_branches(repo):
    assert [repo.ok("do", "Add a greeting", "--json").json["branch"] for _ in range(2)] == [BRANCH, f"{BRANCH}-2"]


def test_logs_gives_an_event_a_line_as_json(repo):
    repo.ok("do", "Add a greeting")
    kinds = [json.loads(line)["kind"] for line in repo.ok("logs", "--json").out.splitlines()]
    assert "agent_started" in kinds and kinds[-1] == "run_ended"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["do", " "], "is empty"),
        (["do"], "one of a text"),
        (["do", "x", "--from-file", "README.md"], "one of a text"),
        (["do", "--from-file", "none"], "no file"),
        (["do", "x" * 40_000], "over the limit"),
        (["do", "x", "--tag", "bug"], "refactor"),
        (["accept", "7"], "no run 7"),
        (["accept", "--reason", "Because"], "would be ignored"),
        (["revise", "1"], "is empty"),
        (["stop", "1"], "not running"),
        (["logs", "7"], "no run 7"),
    ],
)
def test_bad_input_gets_one_sentence_and_changes_nothing(repo, agents, words, said):
    repo.ok("do", "Add a greeting")
    result = repo.run(*words)
    assert (result.code, result.out, result.err.count("bus-dev:")) == (2, "", 1)
    assert said in result.err
    assert (inbox(repo), len(agents.calls()), len(repo.ok("runs", "--json").json)) == ([(1, "delivered")], 2, 1)


@pytest.mark.parametrize("words", [["do", "More"], ["accept"], ["revise", "More"], ["reject"], ["stop"]])
def test_an_agent_that_we_started_gives_no_answer(repo, words):
    repo.ok("do", "Add a greeting")
    result = repo.run(*words, env={"BUS_DEV_STEP": "work"})
    assert (result.code, inbox(repo)) == (1, [(1, "delivered")])
    assert "may not" in result.err


def test_a_hint_says_at_where_the_user_has_a_token_of_that_name(repo):
    repo.script("accept", "true")
    assert "bus-dev @accept 1" in repo.ok("do", "Add a greeting").out


def test_a_failed_batch_is_in_the_inbox_until_its_task_is_done(sandbox, agents):
    repo = prepare(sandbox.repo("other"))
    add_tasks(repo, "one")
    agents.on("implement", {"exit": 1}, {"write": {"src/one.py": "pass\n"}})
    assert repo.run("task", "run", "1", "--auto").code == 1
    assert inbox(repo) == [(1, "failed")]
    assert "implement failed" in repo.ok("runs", "show").out
    repo.ok("task", "run", "1", "--auto")
    assert (inbox(repo), statuses(repo)) == ([], ["done"])


def on_a_terminal(repo, words, typed):
    ours, theirs = pty.openpty()
    process = repo.spawn(*words, stdin=theirs, stderr=theirs, env={"TERM": "dumb"})
    os.close(theirs)
    os.write(ours, typed.encode())
    screen = b""
    try:
        while chunk := os.read(ours, 4096):
            screen += chunk
    except OSError:  # The program has closed its side.
        pass
    until(lambda: process.poll() is not None)
    return process.returncode, screen.decode()


def test_a_terminal_is_asked_sees_the_diff_and_can_type_a_revision(repo, agents):
    on_revision(agents, "Say more", write=feature("more"))
    code, screen = on_a_terminal(repo, ["do", "Add a greeting"], "diff\nacept\nSay more\naccept\n")
    assert (code, (repo / "src/more.txt").exists(), len(agents.calls())) == (0, True, 4), screen
    assert "+hello" in screen


def test_a_gate_shows_the_design_and_takes_a_sentence_as_a_revision(sandbox, agents):
    repo = prepare(sandbox.repo("other"))
    think(agents)
    agents.on("*", containing="Use one module", say="A single module.")
    agents.on("decompose", containing="Use one module", exit=1)
    _, screen = on_a_terminal(
        repo, ["flow", "run", "idea", "--var=idea=Greet", "--auto", "--idea-approved"], "Use one module\ncancel\n"
    )
    assert "## Design\r\n\r\nOne module a greeting." in screen
    assert "## Design\r\n\r\nA single module." in screen


def test_a_terminal_can_allow_a_partial_change_with_a_reason(repo, agents):
    agents.on("implement", write=feature("greeting") | {"src/extra.py": "import os  # noqa\n"})
    code, screen = on_a_terminal(repo, ["do", "Add a greeting"], "allow\nNeeded\naccept\n")
    assert (code, (repo / "src/extra.py").exists()) == (0, True), screen
    assert "answered yes: Needed" in repo.ok("logs", "1").out
    assert "answered   yes: Needed" in repo.ok("show", "1").out
