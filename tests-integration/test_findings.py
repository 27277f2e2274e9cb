"""A reviewer's finding may bring a test, which decides whether it blocks. The runner is the real pytest."""

import json

import pytest

from busdev_runner import Workspace
from busdev_runner.review import Finding, FindingTest, try_findings
from harness.calculators import PYTEST
from harness.changes import REVIEW, on_revision
from harness.tasks import add_task, shown

PATH = "tests/test_other_numbers.py"
FAILS = "import calc\n\n\ndef test_other_numbers():\n    assert calc.sub(9, 2) == 7\n"
PASSES = FAILS.replace("(9, 2) == 7", "(3, 2) == 1")
WRONG = FAILS.replace("== 7", "== 8")
HARD_CODED = PYTEST.feature | {"calc.py": PYTEST.code + "\n\ndef sub(a, b):\n    return 1\n"}
RIGHT = {"calc.py": PYTEST.code + PYTEST.sub}
DISPUTE = f"I added sub.\n\nDISPUTE: {PATH} expects 8, and 9 - 2 is 7."


def blocking(content=None):
    finding = {"blocking": True, "file": "calc.py", "line": 6, "text": "It is hard-coded."}
    finding |= {"test": {"path": PATH, "content": content}} if content else {}
    return {"say": json.dumps({"result": "fail", "findings": [finding], "message": "Add sub"})}


def states(result):
    return [finding["state"] for finding in result.json["findings"] if finding["state"] != "note"]


@pytest.fixture
def repo(sandbox):
    sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    repo = sandbox.repo(files=PYTEST.files)
    repo.script("test", 'python3 -m pytest "$@"')
    repo.commit()
    sandbox.agents.on("implement", write=HARD_CODED)
    return repo


def delivered(repo, result):
    return repo.git("show", f"{result.json['branch']}:{PATH}") + "\n"


def test_a_test_that_fails_confirms_its_finding_and_joins_the_change(repo, agents):
    agents.on("review", blocking(FAILS), {"say": REVIEW})
    agents.on("fix", write=RIGHT)
    result = repo.ok("do", "Add sub", "--json")
    assert agents.steps() == ["implement", "review", "fix", "review"]
    prompt = agents.calls("fix")[0].prompt
    assert "blocking, confirmed: calc.py:6: It is hard-coded." in prompt
    assert "assert 1 == 7" in prompt and prompt.count("DISPUTE:") == 1
    assert result.json["findings"][0] == {
        "blocking": False,
        "file": "calc.py",
        "line": 6,
        "text": "It is hard-coded.",
        "state": "fixed",
        "test": PATH,
        "why": f"{PATH} failed, and passes now",
    }
    assert delivered(repo, result) == FAILS
    assert f"{PATH}::test_other_numbers" in result.json["proving_tests"]


def test_a_test_that_passes_is_shown_and_does_not_block(sandbox, repo, agents):
    body = sandbox.root / "body.md"
    repo.script("open-pr", f'cp "$BUS_DEV_BODY_FILE" {body}')
    repo.commit({".bus/dev.yml": "publish: open-pr\n"})
    agents.on("review", blocking(PASSES))
    result = repo.ok("do", "Add sub")
    assert agents.steps() == ["implement", "review"]
    line = f"- not reproduced: calc.py:6: It is hard-coded. (its test {PATH} passes)"
    assert f"Review    {line}" in result.out and line in body.read_text()
    repo.ok("accept")
    assert not (repo.root / PATH).exists()


@pytest.mark.parametrize("content", [None, "import nothing_of_the_kind\n"])
def test_a_test_that_is_absent_or_does_not_load_blocks(repo, agents, content):
    agents.on("review", blocking(content))
    agents.on("fix", say="It is right.")
    result = repo.run("do", "Add sub", "--json")
    assert (result.code, states(result), result.json["findings"][0]["blocking"]) == (1, ["unconfirmed"], True)
    assert agents.steps() == ["implement", "review", "fix", "review"]
    result = repo.ok("accept", "--reason", "It will do", "--json")
    assert states(result) == ["overruled"]
    assert PATH not in repo.git("ls-tree", "-r", "--name-only", result.json["branch"])


@pytest.mark.parametrize(
    ("move", "kept"),
    [
        ({"shell": f"rm {PATH}", "write": RIGHT}, FAILS),
        ({"write": RIGHT | {PATH: PASSES}}, FAILS),
        ({"write": RIGHT | {PATH: f"# Tidied.\n{FAILS}"}}, f"# Tidied.\n{FAILS}"),
    ],
    ids=["dropped", "weakened", "reformatted"],
)
def test_the_implementer_can_tidy_the_test_and_no_more(repo, agents, move, kept):
    agents.on("review", blocking(FAILS), {"say": REVIEW})
    agents.on("fix", move)
    result = repo.ok("do", "Add sub", "--json")
    assert (delivered(repo, result), "so it is put back" in result.err) == (kept, kept == FAILS)


def test_a_test_that_is_switched_off_from_elsewhere_still_blocks(repo, agents):
    agents.on("review", blocking(FAILS), {"say": REVIEW})
    agents.on("fix", write={"tests/conftest.py": "collect_ignore = ['test_other_numbers.py']\n"})
    result = repo.run("do", "Add sub", "--json")
    assert (result.code, states(result)) == (1, ["confirmed"])


def test_a_person_who_agrees_with_a_dispute_drops_the_test(repo, agents):
    agents.on("implement", write=PYTEST.feature)
    agents.on("review", blocking(WRONG))
    agents.on("fix", say=DISPUTE)
    result = repo.run("do", "Add sub", "--accept", "--json")
    assert (result.code, result.json["state"], states(result)) == (3, "waiting", ["disputed"])
    assert "It is hard-coded." in result.err and "9 - 2 is 7" in result.err
    assert repo.run("flow", "continue").code == 3
    result = repo.ok("accept", "--reason", "It is 7", "--json")
    assert (result.json["state"], states(result)) == ("landed", ["overruled"])
    assert agents.steps() == ["implement", "review", "fix", "review"]
    assert "overruled: calc.py:6" in agents.calls("review")[1].prompt
    assert not (repo.root / PATH).exists()


def test_a_person_who_keeps_a_disputed_test_sends_the_agent_back(repo, agents):
    agents.on("review", blocking(FAILS), {"say": REVIEW})
    agents.on("fix", say=DISPUTE)
    assert repo.run("do", "Add sub").code == 3
    # Each no pays for one more try, even if the same question comes back.
    assert repo.run("flow", "continue", "--answer", "no").code == 3
    assert agents.steps().count("fix") == 2
    on_revision(agents, "Subtract for real", write=RIGHT)
    result = repo.ok("revise", "Subtract for real", "--json")
    assert (states(result), delivered(repo, result)) == (["fixed"], FAILS)


def test_a_tasks_review_is_tried_in_the_users_checkout_too(repo, agents):
    add_task(repo)
    repo.commit()
    agents.on("review", blocking(FAILS), {"say": REVIEW})
    agents.on("fix", write=RIGHT)
    repo.ok("task", "run", "1", "--auto")
    assert "- fixed: calc.py:6: It is hard-coded." in shown(repo, "1")["sections"]["Review"]
    assert (repo.git("show", f"HEAD:{PATH}") + "\n", repo.status()) == (FAILS, [])


def tried(repo, *tests):
    workspace = Workspace.open(repo.root, env=repo.sandbox.env)
    findings = [Finding("Wrong.", "unconfirmed", test=FindingTest(*test)) for test in tests]
    return try_findings(workspace, findings, "HEAD")


def test_the_library_needs_only_a_workspace_and_a_commit(repo):
    repo.commit(HARD_CODED)
    found = tried(
        repo,
        (PATH, FAILS),
        (PATH, PASSES),
        ("tests/other_numbers.py", FAILS),
        ("tests/test_typo.py", FAILS.replace("calc.sub", "calc.subb")),
        ("tests/test_skips.py", "import pytest\n\n\ndef test_it():\n    pytest.skip()\n"),
        ("tests/test_passes.py", PASSES),
        ("tests/test_sixth.py", FAILS),
    )
    assert [one.state for one in found] == ["confirmed", *["unconfirmed"] * 4, "not_reproduced", "unconfirmed"]
    causes = ["fails", "another finding's", "not collected", "does not load", "skipped", "passes", "at most 5"]
    assert [cause for cause, one in zip(causes, found, strict=True) if cause not in one.why] == []
    assert repo.status() == []


def test_a_test_that_may_not_be_added_gets_a_sentence_and_runs_nothing(sandbox, repo):
    outside = sandbox.root / "outside"
    outside.mkdir()
    (repo.root / "linked").symlink_to(outside)
    repo.script("test", f"touch {outside}/ran")
    repo.commit()
    refused = {
        "../outside/test_a.py": "is outside the project",
        f"{outside}/test_a.py": "is outside the project",
        "linked/test_a.py": "linked is a link or a file",
        ".git/hooks/pre-commit": "is in .git",
        "lib/.GIT/config": "is in .git",
        ".bus/dev/lint.sh": "is in .bus",
        ".envrc": "runs by itself",
        "tests/.husky/pre-commit": "runs by itself",
        "tests/test_calc.py": "exists already",
        "tests/Test_Calc.py": "exists already",
        "tests": "exists already",
        "local_test.py": "Git ignores",
        "tests/a\n.py": "is not a plain path",
        "a" * 300: "over the limit of 250 bytes",
    }
    found = tried(repo, *((path, FAILS) for path in refused), (PATH, "#" * 32_001))
    causes = [*refused.values(), "over the limit of 32,000 bytes"]
    assert [cause for cause, one in zip(causes, found, strict=True) if cause not in one.why] == []
    assert {(one.state, one.test) for one in found} == {("unconfirmed", None)}
    assert (list(outside.iterdir()), repo.status()) == ([], [])


def test_a_dispute_comes_with_any_question_and_can_be_repeated_after_a_revision(repo, agents):
    agents.on("implement", {"write": PYTEST.feature}, {"say": DISPUTE})
    agents.on("review", blocking(WRONG), {"say": REVIEW})
    agents.on("fix", say=f"{DISPUTE}\n\nQUESTION: Floats too?")
    assert "It also asks: Floats too?" in repo.run("do", "Add sub").err
    assert states(repo.run("revise", "No, and the test is right", "--json")) == ["disputed"]
    assert "Summary   I added sub.\nChanges" in repo.ok("accept", "--reason", "It is 7").out


def test_a_delivered_test_follows_a_revision_like_any_other(repo, agents):
    agents.on("review", blocking(FAILS), {"say": REVIEW})
    agents.on("fix", write=RIGHT)
    repo.ok("do", "Add sub")
    on_revision(agents, "Call it minus", shell="sed -i 's/\\bsub(/minus(/' calc.py tests/*.py")
    assert delivered(repo, repo.ok("revise", "Call it minus", "--json")) == FAILS.replace("sub(", "minus(")
