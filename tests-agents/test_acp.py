"""The real CLIs that are driven through the Agent Client Protocol."""

import pytest

from harness.flows import PASS, TEST_SCRIPT, item, statuses
from harness.tasks import add_task

# Without these, a CLI retries a 429 for a minute or more.
AT_ONCE = {"retry-after": "0", "retry-after-ms": "1", "x-should-retry": "false"}


def test_work_stage_commit(repo, model, acp_runtime):
    repo.commit({"private.txt": "a private line\n", "PLAN.md": "- [ ] Greet, as @private.txt says\n"})
    model.on("work", {"write": str(repo / "hello.txt"), "content": "hello\n"}, {"shell": "make test"})

    result = repo.ok("work", "stage", "commit")

    assert "tests-42-passed" in model.last("work") and "make test" in result.out
    assert "a private line" not in model.last("work")
    assert repo.git("log", "-1", "--format=%B") == "Add a greeting\n\nSay hello."
    assert (repo.git("show", "--name-only", "--format="), repo.status()) == ("hello.txt", [])
    assert [model.last(step).count("Keep changes small.") for step in ("work", "commit")] == [1, 1]
    assert repo.tokens() == 110 * len(model.requests)


def test_the_task_flow_fixes_a_check_in_the_implementers_session(repo, model, acp_runtime):
    repo.script("test", TEST_SCRIPT)
    add_task(repo, **item("one"))
    repo.commit(message="Add a task")
    model.on("implement", {"shell": "mkdir src && echo pass > src/one.py && touch BROKEN"}, {"text": "I made it."})
    model.on("fix", {"shell": "rm BROKEN"})
    model.on("review", {"text": PASS})

    repo.ok("task", "run", "1", "--auto", "--worktree")

    assert (statuses(repo), repo.status(), repo.read("src/one.py")) == (["done"], [], "pass\n")
    assert all(words in model.last("fix") for words in ("# bus-dev: implement", "I made it.", "BROKEN is here"))
    assert "# bus-dev: implement" not in model.last("review")
    assert repo.tokens() == 110 * len(model.requests)


def test_an_edit_outside_the_contract_is_refused_before_it_happens(repo, model, acp_runtime):
    stray, plan = {"write": str(repo / "stray.txt"), "content": "x\n"}, "- [ ] Greet\n"
    model.on(
        "plan", stray, {"shell": "test -e stray.txt; echo exit-$?"}, {"write": str(repo / "PLAN.md"), "content": plan}
    )

    result = repo.ok("plan")

    assert (repo.status(), repo.read("PLAN.md")) == (["?? PLAN.md"], plan)
    # Kimi does not ask, so its file is set aside afterwards.
    seen, said = ("exit-0", "set aside") if acp_runtime == "kimi" else ("exit-1", "was refused")
    assert seen in model.last("plan")
    assert said in result.err and "stray.txt" in result.err


def test_the_agent_that_writes_a_commit_message_changes_nothing(repo, model, acp_runtime):
    repo.write({"hello.txt": "hello\n"})
    repo.git("add", "hello.txt")
    moves = {"write": str(repo / "by-tool"), "content": "x\n"}, {"shell": f"touch {repo / 'by-shell'}"}
    model.on("commit", *moves, {"text": "Add hello"})
    repo.ok("commit")
    assert repo.status() == []


@pytest.mark.parametrize(("error", "words"), [("rate", "out of quota or rate-limited"), ("auth", "not logged in")])
def test_a_429_and_a_401_are_failures_with_their_causes(repo, model, acp_runtime, error, words):
    model.on("work", {"error": error, "headers": AT_ONCE})
    result = repo.run("-q", "work")
    assert result.code == 1 and words in result.err, result.err


def test_any_agent_can_be_started_by_a_script(repo, model):
    repo.script("gemini-acp", "exec gemini --acp --skip-trust -m flash")
    repo.commit(
        {".bus/dev.yml": "executors: [{name: mine, agent: acp, script: gemini-acp}]\nsandbox: {write: [~/.gemini]}\n"}
    )
    model.on("work", {"write": str(repo / ".bus/dev/x.txt"), "content": "x\n"}, {"shell": "echo hello > hello.txt"})

    result = repo.ok("work")

    assert repo.status() == ["?? hello.txt"] and "was refused" in result.err
    assert model.last("work").count("Keep changes small.") == 1
