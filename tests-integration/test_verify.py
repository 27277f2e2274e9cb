"""`verify`, with the real pytest and no agent on PATH."""

import json

import pytest
from markdown_it import MarkdownIt

from busdev_runner import Workspace
from busdev_workflows import verify
from harness.calculators import PYTEST
from harness.project import Project

PROOF = "tests/test_sub.py::test_sub"
RED = {"tests/test_red.py": "def test_red():\n    assert False\n"}


@pytest.fixture
def repo(sandbox):
    sandbox.agents.install()
    sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    repo = sandbox.repo(files=PYTEST.files)
    repo.script("test", 'python3 -m pytest "$@"')
    repo.commit()
    return repo


def judged(repo, *args, **options):
    result = repo.run("verify", "--json", *args, **options)
    assert result.out, result.err
    return result.code, result.json


def on_topic(repo, files):
    repo.git("switch", "-qc", "topic")
    repo.commit(files, "Do the work")


def state_of(repo):
    index = (repo / ".git/index").read_bytes()
    return index, repo.git("for-each-ref"), repo.git("worktree", "list"), sorted(repo.root.parent.iterdir())


def test_uncommitted_work_is_proven_beside_a_known_failure_and_nothing_changes(repo):
    repo.commit(RED)
    repo.write(PYTEST.feature)
    repo.git("add", "calc.py")
    files = repo.git("status", "--porcelain", "--ignored")
    before = state_of(repo)
    result = repo.at("tests").ok("verify")
    assert result.out.splitlines()[1:] == [
        "Checks    test: 3 passed, 1 known failure, none new",
        "Known     tests/test_red.py::test_red",
        f"Evidence  proven by {PROOF}",
        "Verdict   PASS: nothing regressed",
    ]
    assert (state_of(repo), repo.git("status", "--porcelain", "--ignored")) == (before, files)
    assert repo.ok("status", "--json").json["inbox"] == []


@pytest.mark.parametrize(
    ("files", "code", "verdict", "evidence"),
    [
        (PYTEST.broken_feature, 1, "FAIL", None),
        (PYTEST.weakened | {"calc.py": PYTEST.code.replace(" + ", " * ")}, 3, "PARTIAL", "checked"),
        ({"calc.py": PYTEST.code + PYTEST.sub}, 0, "PASS", "checked"),
    ],
    ids=["regression", "weakened", "untested"],
)
def test_the_exit_code_tells_the_verdict(repo, files, code, verdict, evidence):
    on_topic(repo, files)
    found, data = judged(repo)
    assert (found, data["verdict"], data["evidence"]) == (code, verdict, evidence)
    failing = [test["id"] for test in data["checks"][0]["failing_tests"]]
    assert failing == ["tests/test_calc.py::test_add"] * (code == 1)
    assert judged(repo, "--require", "Proven")[0] == 1


def test_a_range_is_judged_against_where_it_left_its_base(repo):
    start = repo.git("rev-parse", "HEAD")
    on_topic(repo, PYTEST.feature)
    repo.git("switch", "-q", "main")
    repo.commit({"later.py": ""})
    repo.write(PYTEST.broken)
    for commits in ("main..topic", "main...topic", "topic^!", "..topic"):
        code, data = judged(repo, commits, "--require", "proven")
        assert (code, data["start"], data["proving_tests"], data["uncommitted"]) == (0, start, [PROOF], False)


def test_a_detached_head_is_judged_against_the_newest_copy_of_the_base(repo):
    repo.git("remote", "add", "origin", str(repo.root))
    repo.git("switch", "-q", "--detach")
    repo.commit(PYTEST.broken, "Somebody else's")
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.commit(PYTEST.broken_feature)
    code, data = judged(repo)
    assert (code, data["known_failures"], data["proving_tests"]) == (0, ["tests/test_calc.py::test_add"], [PROOF])


def test_a_shallow_clone_is_told_what_to_fetch(sandbox, repo):
    on_topic(repo, PYTEST.feature)
    repo.git("switch", "-q", "main")
    clone = Project(sandbox, repo.root.with_name("clone"))
    repo.git("clone", "-q", "--depth=1", "--branch=topic", repo.root.as_uri(), str(clone.root))
    for commits in ((), ("HEAD^..HEAD",)):
        refused = clone.run("verify", *commits)
        assert (refused.code, len(refused.err.splitlines())) == (2, 2)
    clone.git(*(word.strip("'") for word in refused.err.split("`")[1].split()[1:]))
    assert judged(clone)[1]["proving_tests"] == [PROOF]


@pytest.mark.parametrize("commits", ["nope", "main..nope", "main^^^..main", "a\nb", "@{u}"])
def test_an_unknown_range_gets_a_sentence(repo, commits):
    result = repo.run("verify", commits)
    assert (result.code, result.out, len(result.err.splitlines())) == (2, "", 2)
    assert "there is no commit" in result.err


def test_nothing_to_verify_gets_a_sentence(repo):
    assert repo.ok("verify").out.startswith("there is nothing to verify: no file differs in main against HEAD")
    assert repo.run("verify", "--require", "proven").code == 1
    assert repo.run("verify", "--require", "sure").code == 2


@pytest.mark.parametrize(
    "rules", [{".bus/dev/test.sh": "#!/bin/sh\n"}, {".bus/dev.yml": "checks: []\n"}, {".bus/dev.yml": "no: ["}]
)
def test_a_change_cannot_choose_its_checks(repo, rules):
    on_topic(repo, rules)
    code, data = judged(repo, "main")
    assert (code, data["checks"][0]["tally"]) == (3, "2 passed")
    assert data["doubts"] == [f"the change edits the checks, and was judged without those edits: {next(iter(rules))}"]
    repo.write(PYTEST.broken)
    assert judged(repo, "main")[0] == 1


def test_neither_a_base_of_its_own_nor_untracked_settings_hide_a_regression(repo):
    repo.script("ok", "true")
    repo.write(PYTEST.broken | {".bus/dev.yml": "checks: [ok]\n"})
    code, data = judged(repo)
    assert (code, [check["command"] for check in data["checks"]]) == (1, ["test", "ok"])
    on_topic(repo, {".bus/dev.yml": "base: topic\n"})
    assert judged(repo)[0] == 1


def test_an_unfinished_merge_of_the_base_is_not_blamed_for_the_bases_failures(repo):
    on_topic(repo, PYTEST.feature)
    repo.git("switch", "-q", "main")
    assert "give the range HEAD..topic" in repo.ok("verify", "topic").out
    repo.commit(RED)
    repo.git("switch", "-q", "topic")
    repo.git("merge", "-q", "--no-commit", "main")
    code, data = judged(repo)
    assert (code, data["known_failures"]) == (0, ["tests/test_red.py::test_red"])


def test_what_cannot_be_judged_does_not_pass_for_nothing(repo):
    (repo / "lib").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    repo.git("commit", "-qm", "Pin a submodule")
    code, data = judged(repo, "HEAD^!")
    assert code == 3 and "submodules whose commits are not here: lib" in data["doubts"][0]
    repo.git("branch", "-m", "dev")
    repo.git("switch", "-qc", "topic")
    assert "no base branch is found" in repo.run("verify").err


def test_checks_are_guessed_from_the_base_unless_the_user_has_untracked_ones(repo):
    repo.git("rm", "-rq", ".bus")
    repo.commit()
    on_topic(repo, PYTEST.broken | {".bus/dev/test.sh": "#!/bin/sh\n"})
    assert judged(repo)[0] == 1
    repo.git("switch", "-q", "main")
    repo.script("test", "echo mine; test -f nothing")
    assert "nothing to verify" in repo.ok("verify").out
    repo.write({"nothing": ""})
    result = repo.ok("verify")
    assert "although no commit holds them: .bus/dev/test.sh" in result.out


@pytest.mark.parametrize("script", [None, "no-such-runner"])
def test_work_that_no_test_can_judge_needs_a_person(sandbox, script):
    repo = sandbox.repo(files={"main.c": "int x;\n"})
    if script:
        repo.script("test", script)
        repo.commit()
    repo.write({"main.c": "int y;\n"})
    code, data = judged(repo)
    assert (code, data["known_failures"]) == (3, [])
    assert ("cannot start" if script else "no test ran") in data["doubts"][0]


def test_mutants_name_the_lines_that_no_test_notices(repo):
    code = PYTEST.code + "\n\ndef sub(a, b):\n    if a > 100:\n        return 0\n    return a - b\n"
    repo.write(PYTEST.feature | {"calc.py": code})
    found, data = judged(repo, "--mutants")
    lines = {fault["line"] for fault in data["unnoticed"]}
    assert found == 0 and 7 in lines and 8 not in lines and data["mutants_run"] > len(data["unnoticed"])


def test_a_review_needs_an_agent_and_its_test_is_run(repo, agents):
    on_topic(repo, PYTEST.feature | {"calc.py": PYTEST.code + "\n\ndef sub(a, b):\n    return 1\n"})
    refused = repo.run("verify", "--review")
    assert refused.code == 2 and "check test" not in refused.err
    agents.install("claude")
    test = {
        "path": "tests/test_more.py",
        "content": "import calc\n\n\ndef test_more():\n    assert calc.sub(9, 2) == 7\n",
    }
    finding = {"blocking": True, "file": "calc.py", "line": 6, "text": "It is hard-coded.", "test": test}
    agents.on("review", {"say": "Hm."}, {"say": json.dumps({"result": "fail", "findings": [finding]})})
    code, data = judged(repo, "--review", env={"CLAUDECODE": "1"})
    (found,) = data["findings"]
    assert (code, found["state"], repo.read(found["test_copy"]), repo.status()) == (1, "confirmed", test["content"], [])
    prompt = agents.calls()[0].prompt
    assert "Do the work" in prompt and "return 1" in prompt and "No request is known" in prompt


HOSTILE = "::warning::a ##[error]b @all <img src=x> ``` [c](d) 100%"
HOSTILE_TEST = f"""import pytest


@pytest.mark.parametrize("x", [{HOSTILE!r}])
def test_it(x):
    pytest.fail("\\n" + x + "\\r" + x, False)
"""


def test_a_tests_text_becomes_no_workflow_command_and_no_markup(sandbox, repo):
    repo.write({"tests/test_a,b.py": HOSTILE_TEST})
    summary = sandbox.root / "summary.md"
    result = repo.run("verify", "--format", "github", "-v", env={"GITHUB_STEP_SUMMARY": str(summary)})
    commands = [line for line in result.out.splitlines() if not line.startswith("| ")]
    assert (result.code, result.all_err, "##[" in result.out, len(commands)) == (1, "", False, 2)
    assert commands[0].startswith("::error file=tests/test_a%2Cb.py,title=tests/test_a%2Cb.py%3A%3Atest_it[%3A%3Awarn")
    assert "100%25%0A" in commands[0] and commands[1].startswith("::error title=bus-dev verify%3A FAIL::")
    assert summary.read_text() == repo.run("verify", "--format", "markdown").out
    tokens = [child for token in MarkdownIt().parse(summary.read_text()) for child in token.children or [token]]
    assert {token.type for token in tokens if "@all" in token.content} == {"fence"}
    assert repo.run("verify", "##[error]", "--format", "github").out.endswith('::there is no commit "## [error]"\n')


def test_it_is_a_function_too(repo):
    repo.write(PYTEST.feature)
    result = verify(Workspace.open(repo.root, env=repo.sandbox.env), require="proven")
    assert (result.ok, result.exit_code, list(result.data["proving_tests"])) == (True, 0, [PROOF])
