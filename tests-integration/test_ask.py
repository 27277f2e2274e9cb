"""An answer, and no change."""

import pytest

from harness.changes import branches, inbox, ready
from harness.flows import worktrees

ANSWER = "It starts in src/app.py:1."


@pytest.fixture
def repo(sandbox):
    return ready(sandbox.repo())


def test_ask_answers_from_the_working_tree_with_one_call_and_no_check(sandbox, repo, agents):
    repo.script("test", f"touch {sandbox.root}/checked")
    repo.write({"notes.txt": "mine\n"})
    status = repo.status()
    agents.on("ask", say=ANSWER)

    result = repo.ok("ask", "Where does {{it}} start?")

    (call,) = agents.calls()
    assert (result.out, ANSWER in result.err) == (f"{ANSWER}\n", False)
    assert (call.cwd, call.prompt.endswith("\nWhere does {{it}} start?\n")) == (str(repo.root), True)
    assert (repo.status(), branches(repo), worktrees(repo), inbox(repo)) == (status, [], [], [])
    assert not (sandbox.root / "checked").exists()
    assert ANSWER in repo.ok("logs").out
    assert repo.ok("ask", "-", "--json", stdin="\ufeffWhere?\r\n").json["answer"] == ANSWER


def test_what_the_agent_of_ask_changes_is_put_back(repo, agents):
    repo.write({"src/app.py": "mine\n"})
    agents.on("ask", write={"src/app.py": "theirs\n"}, say=ANSWER)
    result = repo.run("ask", "Where?")
    assert (result.code, result.out, repo.read("src/app.py"), inbox(repo)) == (1, f"{ANSWER}\n", "mine\n", [])


@pytest.mark.parametrize(("text", "said"), [(" ", "is empty"), ("x" * 32_001, "over the limit")], ids=["empty", "long"])
def test_a_bad_question_costs_nothing(repo, agents, text, said):
    result = repo.run("ask", text)
    assert (result.code, said in result.err, agents.calls()) == (2, True, [])


def test_a_do_that_changes_nothing_gives_its_answer_and_leaves_nothing(repo, agents):
    long = f"{ANSWER} {'More. ' * 500}".strip()
    agents.on("implement", say=long)

    result = repo.ok("do", "Where does it start?")

    assert (result.out, agents.steps()) == (f"{long}\n", ["implement"])
    assert "`bus-dev ask TEXT`" in result.err
    assert "error" not in result.err
    assert (repo.status(), branches(repo), worktrees(repo), inbox(repo)) == ([], [], [], [])
    assert repo.ok("report", "--json").json["failed"] == []
    data = repo.ok("do", "Where?", "--accept", "--json").json
    assert (data["status"], data["answer"], data["commits"]) == ("done", long, [])


@pytest.mark.parametrize("name", ["local.cfg", ".bus/dev/more.sh"])
def test_work_that_is_ignored_or_set_aside_is_no_answer(repo, agents, name):
    repo.commit({".gitignore": "local.cfg\n"})
    agents.on("implement", write={name: "true\n"}, say="I wrote it.")
    assert (repo.run("do", "Write it").code, inbox(repo)) == (1, [(1, "failed")])
