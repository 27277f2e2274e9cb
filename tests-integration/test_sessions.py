"""Work that goes on in an agent's session, and the hand-off where it cannot."""

import json

import pytest

from busdev_runner.ledger.ledger import Ledger
from busdev_workflows.flows.progress import stored_flows
from harness.flows import FAIL, PASS, add_tasks, define, prepare, statuses, think

WORK = {"write": {"src/one.py": "pass\n", "BROKEN": ""}, "say": "I made it."}


@pytest.fixture
def repo(repo):
    add_tasks(prepare(repo), "one")
    return repo


def resumed(agents, step):
    return ["--resume" in call.argv for call in agents.calls(step)]


def stream(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


def cut_off(**move):
    """The agent had begun, and then met its quota."""
    begun = {"type": "system", "subtype": "init", "session_id": "s1"}
    said = {"type": "assistant", "message": {"content": [{"type": "text", "text": "Working."}]}}
    return {"stdout": stream(begun, said, {"type": "result", "is_error": True, "api_error_status": 429}), **move}


def test_a_fix_goes_on_with_only_the_failure_and_each_reviewer_starts_fresh(repo, agents):
    agents.on("implement", **WORK)
    agents.on("fix", shell="rm -f BROKEN")
    agents.on("review", {"say": FAIL}, {"say": PASS})

    repo.ok("task", "run", "1", "--auto")

    assert [resumed(agents, step) for step in ("implement", "fix", "review")] == [[False], [True] * 2, [False] * 2]
    check, review = (call.prompt for call in agents.calls("fix"))
    assert "BROKEN is here" in check and "greets nobody" in review
    assert "Build one" not in check + review and "BROKEN is here" not in review


def test_a_lost_session_gives_a_fresh_agent_the_task_and_the_last_report(repo, agents):
    agents.on("implement", **WORK)
    agents.on("fix", {"stdout": "", "exit": 1}, {"shell": "rm BROKEN"})

    result = repo.ok("task", "run", "1", "--auto")

    assert resumed(agents, "fix") == [True, False] and "a fresh agent takes over" in result.err
    assert all(words in agents.calls("fix")[1].prompt for words in ("Build one", "I made it.", "BROKEN is here"))


def overflowing(tokens, **move):
    begun = {"type": "system", "subtype": "init", "session_id": "s1"}
    said = {"type": "assistant", "message": {"content": [{"type": "text", "text": "Working."}]}}
    result = {"type": "result", "is_error": True, "result": "Prompt is too long", "usage": {"input_tokens": tokens}}
    return {"stdout": stream(begun, *([said] if tokens else []), result), **move}


def test_a_full_context_gives_a_fresh_agent_the_task_and_the_half_done_files(repo, agents):
    agents.on("implement", overflowing(900, write={"src/half.py": "half\n"}), WORK)
    agents.on("fix", overflowing(0), {"shell": "rm BROKEN"})

    result = repo.ok("task", "run", "1", "--auto")

    assert [resumed(agents, step) for step in ("implement", "fix")] == [[False, False], [True, False]]
    assert all(words in agents.calls("implement")[1].prompt for words in ("Build one", "src/half.py"))
    assert result.err.count("ran out of context, so a fresh agent") == 2


@pytest.mark.parametrize(("tokens", "calls"), [(0, 1), (900, 2)])
def test_work_that_fits_in_no_context_is_not_paid_for_again_and_again(repo, agents, tokens, calls):
    agents.on("work", **overflowing(tokens))
    result = repo.run("work")
    assert (result.code, len(agents.calls("work"))) == (1, calls)
    assert "ask for less at a time" in result.err


def test_another_executor_starts_fresh(repo, agents):
    agents.install("claude", "gemini")
    repo.ok("set", "agent-for", "fix", "gemini")
    agents.on("implement", **WORK)
    agents.on("fix", shell="rm BROKEN")
    repo.ok("task", "run", "1", "--auto")
    assert resumed(agents, "fix") == [False] and "I made it." in agents.calls("fix")[0].prompt


def test_a_run_that_was_cut_off_goes_on_in_its_session(repo, agents):
    agents.on("implement", cut_off(write={"src/one.py": "half\n"}), {})
    assert repo.run("task", "run", "1", "--auto").code == 1

    repo.ok("flow", "continue", "1")

    again = agents.calls("implement")[1]
    assert again.argv[again.argv.index("--resume") + 1] == "s1" and statuses(repo) == ["done"]
    assert "You were stopped" in again.prompt and "Build one" not in again.prompt


def test_a_revision_reaches_the_session_once_and_every_fresh_agent(repo, agents):
    agents.on("implement", cut_off(), WORK)
    agents.on("fix", shell="rm BROKEN")
    repo.run("task", "run", "1", "--auto")
    (progress,) = stored_flows(ledger := Ledger(repo / ".git/bus-dev"), 1)
    progress.revision, progress.revisions = "Use a comma.", ["Use a comma."]
    progress.save(ledger)

    repo.ok("flow", "continue", "1")

    told = {call.step: "Use a comma." in call.prompt for call in agents.calls()}
    assert [told[step] for step in ("implement", "fix", "review")] == [True, False, True]
    assert resumed(agents, "implement") == [False, True]


def test_a_run_that_was_killed_goes_on_in_its_session(sandbox, repo, agents):
    saved = "python3 -c \"import sqlite3 as s; exit(not list(s.connect('.git/bus-dev/ledger.sqlite').execute("
    saved += "'select 1 from facts where kind = ?', ['agent session'])))\""
    begun = "".join(cut_off()["stdout"].splitlines(keepends=True)[:2])
    script = f"echo half > src/one.py; printf '%s' '{begun}'; until {saved}; do sleep 0.1; done; kill -9 $PPID"
    (sandbox.bin / "claude").write_text(f"#!/bin/sh\n{script}\n")
    assert repo.spawn("task", "run", "1", "--auto").wait() == -9
    agents.install("claude")
    agents.on("implement")

    repo.ok("flow", "continue")

    assert resumed(agents, "implement") == [True] and statuses(repo) == ["done"]


def test_an_agent_that_never_began_is_followed_by_one_that_is_told_whose_the_edits_are(repo, agents):
    agents.on("implement", {"write": {"src/one.py": "half\n"}, "replay": "429-quota"}, {})
    assert repo.run("task", "run", "1", "--auto").code == 1
    repo.ok("flow", "continue", "1")
    assert resumed(agents, "implement") == [False, False]
    assert "finish its changes to these files" in (prompt := agents.calls("implement")[1].prompt)
    assert prompt.endswith("<quoted>\nsrc/one.py\n</quoted>\n")


def test_an_invalid_answer_is_asked_for_again_in_its_session_and_with_its_schema(repo, agents):
    agents.on("review", {"say": "It looks fine."}, {"say": PASS})
    repo.ok("task", "run", "1", "--auto")
    first, second = agents.calls("review")
    assert resumed(agents, "review") == [False, True]
    assert "not a valid JSON object" in second.prompt and "## The change" not in second.prompt
    assert json.loads(first.argv[first.argv.index("--json-schema") + 1])["required"] == [
        "result",
        "findings",
        "message",
    ]


def test_a_no_at_a_gate_goes_to_the_session_that_made_the_thing(repo, agents):
    think(agents)
    make = "make: {agent: '@design', save: {file: design.md}, ok: look}"
    define(repo, "mine", make, "look: {gate: taste, ok: done, fail: make}")
    assert repo.run("flow", "run", "mine").code == 3
    assert repo.run("flow", "continue", "--answer", "no", "--from-file", "-", stdin="Use one module.").code == 3
    assert resumed(agents, "design") == [False, True]
    assert agents.calls("design")[1].prompt.endswith("\n\nUse one module.\n")


def test_the_prompts_say_where_the_agent_is_and_what_was_cut(repo, agents):
    agents.on("implement", write={"src/one.py": "pass\n"}, say="A long report. " * 200)
    repo.ok("task", "run", "1", "--auto", "--worktree")
    assert "You are in a Git worktree" in agents.calls("implement")[0].prompt
    assert "[cut here: the first 1000 characters" in agents.calls("review")[0].prompt


@pytest.mark.parametrize(("second", "subject"), [("<think>Hm.</think>Add one", "Add one"), ("wip", "Build one")])
def test_a_reviews_poor_message_and_open_fence_do_no_harm(repo, agents, second, subject):
    review = {"result": "pass", "findings": "Fine:\n```\nx = 1"}
    agents.on("review", *({"say": json.dumps(review | {"message": message})} for message in ("wip", second)))
    repo.ok("task", "run", "1", "--auto")
    assert (repo.subjects()[0], statuses(repo)) == (subject, ["done"])
    assert "```\nx = 1\n```\n" in repo.ok("task", "show", "1").out


@pytest.mark.parametrize("poor", ["wip", "Add a file, and then " * 10])
def test_a_poor_commit_message_is_asked_for_again_and_then_left_to_the_rules(repo, agents, poor):
    agents.on("commit", {"say": poor}, {"say": "Add a"}, {"say": poor})
    for name in "ab":
        repo.write({f"{name}.txt": "x\n"})
        repo.git("add", "-A")
        repo.ok("commit")
    assert repo.subjects()[1] == "Add a" and "b.txt" in repo.subjects()[0]
    assert "An earlier answer was refused" in agents.calls("commit")[1].prompt
