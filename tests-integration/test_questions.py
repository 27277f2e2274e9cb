"""An agent that stops for a person, with `QUESTION:` or `BLOCKED:`."""

import os
import pty
from contextlib import suppress

import httpx
import pytest

from harness import until
from harness.changes import FLAGS, JOIN, REVIEW, branches, feature, inbox, on_revision, ready, with_flag
from harness.driving import add_active_feature, night, notifying_repo, told
from harness.flows import FAIL, statuses, teach, worktrees
from harness.serving import Server

QUESTION = "Should the <b>greeting</b> be formal?"
ASKS = {"write": {"src/begun.txt": "begun\n"}, "say": f"I made a start.\n\n**Question:** {QUESTION}"}
FINISHES = {"write": feature("greeting"), "say": "I added the greeting."}


@pytest.fixture
def repo(sandbox, agents):
    repo = ready(sandbox.repo())
    agents.on("implement", ASKS, FINISHES)
    return repo


def is_in_the_same_session(call):
    return any(word.startswith("--resume") for word in call.argv)


def history(repo):
    events = repo.ok("runs", "show", "1", "--json").json["history"]
    return [event for event in events if event["event"] == "Paused" or "answer" in event]


def test_a_question_waits_at_no_cost_is_shown_everywhere_and_is_answered_in_the_same_session(repo, agents):
    result = repo.run("do", "Add a greeting", "--accept", "--json")
    assert (result.code, result.json["question"]) == (3, {"kind": "question", "text": QUESTION})
    assert result.err.count(QUESTION) == 1

    (entry,) = repo.ok("status", "--json").json["inbox"]
    assert (entry["state"], entry["commands"]) == ("waiting", ['bus-dev revise 1 "…"', "bus-dev reject 1"])
    assert [QUESTION in repo.ok(command).out for command in ("status", "report")] == [True, True]
    page = httpx.get(f"{Server(repo).url}runs/1", trust_env=False, timeout=120).text
    assert "Should the &lt;b&gt;greeting&lt;/b&gt; be formal?" in page
    tries = (["flow", "continue", "1"], ["accept", "1"], ["flow", "continue", "1", "--answer", "yes"])
    assert [repo.run(*words).code for words in tries] == [3, 2, 2]
    assert agents.steps() == ["implement"]

    assert repo.ok("revise", "Quite formal", "--json").json["status"] == "landed"

    _, answered, review = agents.calls()
    assert is_in_the_same_session(answered)
    assert ("Quite formal" in answered.prompt, "Add a greeting" in answered.prompt) == (True, False)
    assert (QUESTION in review.prompt, "Quite formal" in review.prompt) == (True, True)
    assert repo.read("src/begun.txt") == "begun\n"
    asked, *_, answered = history(repo)
    assert (asked["question"]["text"], answered["answer"]) == (QUESTION, "Quite formal")


def test_a_terminal_answers_at_once_and_can_leave_a_second_question_for_later(repo, agents):
    agents.on("implement", ASKS, {"say": "QUESTION: In which language?"}, FINISHES)
    ours, theirs = pty.openpty()
    process = repo.spawn("do", "Add a greeting", stdin=theirs, stderr=theirs, env={"TERM": "dumb"})
    os.close(theirs)
    os.write(ours, b"yes\n\x04")
    with suppress(OSError):  # The program has closed its side.
        while os.read(ours, 4096):
            pass
    os.close(ours)
    until(lambda: process.poll() is not None)

    assert (process.returncode, agents.steps()) == (3, ["implement", "implement"])
    assert is_in_the_same_session(agents.calls()[1])
    assert [event["event"] for event in history(repo)] == ["Paused", "Resumed", "Paused"]
    assert "In which language?" in repo.ok("status").out


def test_a_blocked_fix_goes_on_with_what_the_person_has_committed(repo, agents):
    agents.on("implement", write={"tests/key_test.sh": "test -f key.txt\n"})
    agents.on("fix", {"say": "BLOCKED: I have no key.txt."}, {"say": "It passes now."})
    assert repo.run("do", "Use the key").code == 3
    assert "bus-dev flow continue 1" in repo.ok("status").out

    repo.commit({"key.txt": "key\n"})
    repo.ok("flow", "continue", "1")

    assert (agents.steps(), inbox(repo)) == (["implement", "fix", "fix", "review"], [(1, "delivered")])
    assert is_in_the_same_session(agents.calls("fix")[1])


def test_a_question_in_a_revision_does_not_hold_back_the_delivered_branch(repo, agents):
    agents.on("implement", **FINISHES)
    repo.ok("do", "Add a greeting")
    on_revision(agents, "Say more", **ASKS)
    assert repo.run("revise", "Say more").code == 3
    assert repo.ok("accept", "--json").json["status"] == "landed"
    assert (len(agents.calls()), (repo / "src/begun.txt").exists()) == (3, False)


def test_rejecting_a_question_keeps_the_work_as_a_patch(repo):
    repo.run("do", "Add a greeting")
    assert "git apply" in repo.ok("reject").out
    assert (branches(repo), worktrees(repo), inbox(repo)) == ([], [], [])


@pytest.mark.parametrize(
    ("move", "words"),
    [
        ({"exit": 1}, ["flow", "continue", "1", "--from-file", "-"]),
        ({"say": "It is there already."}, ["revise", "1", "Formal"]),
    ],
)
def test_an_answer_to_a_run_that_asked_nothing_gets_one_sentence(repo, agents, move, words):
    agents.on("implement", **move)
    repo.run("do", "Add a greeting")
    before = repo.ok("runs", "show", "1", "--json").json
    result = repo.run(*words, stdin="Formal")
    assert (result.code, result.out, result.err.count("bus-dev:")) == (2, "", 1)
    assert repo.ok("runs", "show", "1", "--json").json == before


def test_a_night_tells_of_a_question_counts_no_failure_and_goes_on(sandbox, agents):
    repo = notifying_repo(sandbox)
    add_active_feature(repo, "Base", "one")
    add_active_feature(repo, "Other", "two")
    teach(agents, "one", **ASKS)

    night(repo)

    assert statuses(repo) == ["todo", "done"]
    assert len([call for call in agents.calls("implement") if 'name: "Build one"' in call.prompt]) == 1
    assert repo.ledger().facts("failures") == {}
    assert any(QUESTION in line and "bus-dev revise 1 TEXT" in line for line in told(repo))

    on_revision(agents, "Quite formal", write={"src/one.py": "pass\n"})
    repo.ok("revise", "1", "Quite formal")
    assert statuses(repo) == ["done", "done"]


def test_a_revision_that_comes_to_nothing_leaves_the_branch_as_it_was(repo, agents):
    repo.script("feedback", "echo 'Yes, do.'")
    repo.commit()
    agents.on("implement", FINISHES)
    before = repo.ok("do", "Add a greeting", "--json").json
    on_revision(agents, "Drop it", say="QUESTION: That loses data. Really?")
    assert "`bus-dev flow continue 1 --answer cancel` gives up" in repo.run("revise", "Drop it").err
    assert "waits for your own answer" in repo.run("revise", "--feedback").err
    on_revision(agents, "leave it", say="Left as it is.")
    after = repo.ok("revise", "No, leave it", "--json").json
    assert (after["state"], after["commits"], after["evidence"], worktrees(repo)) == (
        "ready",
        before["commits"],
        "proven",
        [],
    )
    history = [(moment["kind"], moment["text"]) for moment in repo.ok("show", "--json").json["history"]]
    assert history[-2:] == [("answered", "No, leave it"), ("unchanged", "Left as it is.")]
    on_revision(agents, "Say more", write=feature("more"))
    assert len(repo.ok("revise", "Say more", "--json").json["commits"]) == 2


def test_an_answer_that_was_killed_can_be_given_again(sandbox, repo, agents):
    begun = sandbox.root / "begun"
    agents.on("implement", write={"tests/key_test.sh": "test -f key.txt\n"})
    cut_short = {"write": {"key.txt": "blue\n"}, "shell": f"touch {begun}; sleep 3"}
    agents.on("fix", {"say": "QUESTION: Which key?"}, cut_short, {"say": "It is there."})
    assert repo.run("do", "Use the key").code == 3
    process = repo.spawn("revise", "The blue key")
    until(begun.exists)
    process.kill()
    process.wait()
    repo.ok("revise", "The blue key")
    assert agents.steps() == ["implement", "fix", "fix", "fix", "review"]


def test_a_repair_is_told_what_the_person_has_settled(sandbox, agents):
    repo = ready(sandbox.repo(), {"src/flags.txt": FLAGS})
    agents.on("implement", ASKS, {"write": feature("one") | with_flag("one")})
    agents.on("review", say=FAIL)
    repo.run("do", "Add one")
    assert repo.run("revise", "Yes, formal").code == 1
    assert "Review    - overruled: " in repo.ok("accept", "--reason", "It will do").out
    agents.on("review", say=REVIEW)
    agents.on("resolve", shell=JOIN)
    repo.commit(with_flag("two"))
    findings = repo.run("accept", "--json").json["findings"]
    prompt = agents.calls("review")[-1].prompt
    assert findings[0]["state"] == "overruled" and all(
        part in prompt for part in (QUESTION, "Yes, formal", "It will do")
    )
