"""Each test is judged against the start, and evidence names its tests. The runner is the real pytest."""

import json

import pytest

from harness.calculators import PYTEST
from harness.changes import REVIEW, inbox, on_revision
from harness.tasks import add_task, shown

RED = {"tests/test_old.py": "def test_old():\n    assert 'lacks its extras' == ''\n"}
OLD = "tests/test_old.py::test_old"
FIX = {
    "calc.py": PYTEST.code,
    "tests/test_three.py": "import calc\n\n\ndef test_three():\n    assert calc.add(3, 0) == 3\n",
}
WRONG_FOR_ZERO = {"calc.py": "def add(a, b):\n    return a + b if b else 0\n"}


@pytest.fixture
def project(sandbox):
    def make(start=None, change=None, script='python3 -m pytest "$@"'):
        sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        repo = sandbox.repo(files=PYTEST.files | (start or {}))
        if script:
            repo.script("test", script)
            repo.commit()
        sandbox.agents.on("implement", write=change or PYTEST.feature)
        sandbox.agents.on("review", say=REVIEW)
        return repo

    return make


def counted(sandbox, name, fails_when):
    """A test that counts its runs, in every checkout together."""
    counter = sandbox.root / f"{name}.count"
    body = f"with open({str(counter)!r}, 'a') as file:\n        file.write('x')\n        run = file.tell()"
    return {f"tests/test_{name}.py": f"def test_{name}():\n    {body}\n    assert not ({fails_when})\n"}


def test_known_failures_cost_nothing_and_need_a_persons_word(project, agents):
    repo = project(RED)
    result = repo.run("do", "Add sub", "--accept", "--json")
    assert (result.code, result.json["status"], result.json["evidence"]) == (3, "delivered", "proven")
    assert (result.json["known_failures"], result.json["proving_tests"]) == ([OLD], ["tests/test_sub.py::test_sub"])
    assert agents.steps() == ["implement", "review"]
    assert result.err.count(OLD) == 1
    assert f"for the branch {result.json['branch']}\n" in result.err
    assert f"do not count against it: {OLD}" in repo.ok("runs", "show").out
    repo.ok("accept")
    assert "def sub" in repo.read("calc.py")
    repo.ok("reject", "1")
    assert "def sub" not in repo.read("calc.py")


def test_fix_and_the_record_get_the_regression_and_not_the_known_failure(project, agents):
    repo = project(RED, PYTEST.broken_feature)
    assert repo.run("do", "Add sub").code == 1
    failure = agents.calls("fix")[0].prompt.rpartition("$ test")[2]
    for text in (failure, repo.ok("logs").out.rpartition("$ test")[2], repo.ok("runs", "show").out):
        assert "FAILED tests/test_calc.py::test_add" in text and "assert 2 == 3" in text and "To run it:" in text
        assert "lacks its extras" not in text and "short test summary" not in text


def test_a_task_with_known_failures_is_partial_until_a_person_gives_a_reason(project, agents):
    repo = project(RED)
    add_task(repo)
    repo.commit()
    result = repo.run("task", "run", "1", "--auto", "--worktree")
    assert (result.code, "fix" in agents.steps(), OLD in result.err) == (3, False, True)
    repo.ok("accept", "--reason", "They need the extras")
    assert shown(repo, "1")["status"] == "done"


def test_a_base_that_turns_red_is_shown_before_a_change_lands_on_it(project, agents):
    repo = project()
    repo.ok("do", "Add sub")
    repo.commit(RED)
    refused = repo.run("accept")
    assert (refused.code, OLD in refused.err, "def sub" in repo.read("calc.py")) == (1, True, False)
    repo.ok("accept", "1")
    assert "def sub" in repo.read("calc.py") and "fix" not in agents.steps()


def test_with_the_baseline_cached_a_good_change_runs_the_whole_suite_once(project, sandbox, agents):
    repo = project(counted(sandbox, "all", "False"))
    repo.ok("do", "Add sub", "--accept")
    (sandbox.root / "all.count").unlink()
    more = {"more.py": "def twice(a):\n    return 2 * a\n"}
    more["tests/test_more.py"] = "import more\n\n\ndef test_twice():\n    assert more.twice(2) == 4\n"
    agents.on("implement", write=more)
    result = repo.ok("do", "Add twice", "--accept", "--json").json
    assert (result["status"], result["evidence"], (sandbox.root / "all.count").read_text()) == ("landed", "proven", "x")


@pytest.mark.parametrize("parity", [0, 1])
def test_a_change_whose_own_test_fails_every_other_time_does_not_land(project, sandbox, parity):
    repo = project(change=PYTEST.feature | counted(sandbox, "own", f"run % 2 == {parity}"))
    result = repo.run("do", "Add sub", "--accept")
    assert (result.code, "own test is flaky" in result.err, "def sub" in repo.read("calc.py")) == (1, True, False)


def test_a_test_that_is_flaky_only_with_the_change_is_a_regression(project, sandbox):
    repo = project(counted(sandbox, "old", "hasattr(__import__('calc'), 'sub') and run in (2, 5)"))
    result = repo.run("do", "Add sub", "--accept")
    assert (result.code, "flaky only with the change" in result.err) == (1, True)


def test_a_test_that_only_fails_beside_the_others_is_no_flake(project):
    polluting = {"tests/test_a.py": "import calc\n\n\ndef test_a():\n    calc.add = max\n"}
    assert project(change=polluting).run("do", "Add a test", "--accept").code == 1


@pytest.mark.parametrize("run", [1, 2])
def test_a_flake_costs_no_agent_and_proves_nothing(project, sandbox, agents, run):
    change = {"calc.py": PYTEST.code + PYTEST.sub, "tests/test_new.py": "def test_new():\n    assert True\n"}
    result = project(counted(sandbox, "lucky", f"run == {run}"), change).ok("do", "Add sub", "--json")
    assert (result.json["evidence"], result.json["known_failures"]) == ("checked", [])
    assert (agents.steps(), "test_lucky is flaky" in result.err) == (["implement", "review"], True)


@pytest.mark.parametrize(
    ("start", "change"),
    [
        (
            {},
            {
                "calc.py": PYTEST.code + PYTEST.sub,
                "tests/test_sub.py": "from calc import sub\n\n\ndef test_sub():\n    assert sub\n",
            },
        ),
        (
            {},
            {
                "calc.py": PYTEST.code + PYTEST.sub,
                "tests/test_sub.py": "import calc\n\n\ndef test_sub():\n    calc.sub(1, 1)\n",
            },
        ),
        (
            {
                "limits.py": "MOST = 5\n",
                "tests/test_limits.py": "import limits\n\n\ndef test_most():\n    assert limits.MOST == 5\n",
            },
            {
                "limits.py": "TOP = 5\n",
                "tests/test_limits.py": "import limits\n\n\ndef test_most():\n    assert limits.TOP == 5\n",
            },
        ),
    ],
    ids=["imports a new name", "asserts nothing", "renames a constant"],
)
def test_a_test_that_only_needs_a_name_is_no_proof(project, start, change):
    result = project(start, change).ok("do", "Change it", "--json").json
    assert (result["evidence"], result["proving_tests"]) == ("checked", [])


def test_a_suite_that_hangs_at_the_start_costs_one_timeout_and_no_agent(project, sandbox, agents):
    repo = project(script=f"echo >> {sandbox.root}/runs; sleep 60")
    result = repo.run("--timeout", "1s", "do", "Add sub")
    assert (result.code, agents.steps(), (sandbox.root / "runs").read_text()) == (1, [], "\n")
    assert "timed out" in result.err and "flow continue 1" in result.err


def test_a_suite_that_fails_with_an_empty_report_at_the_start_costs_no_agent(project, agents):
    repo = project(script='echo "<testsuites/>" >"$BUS_DEV_REPORTS/none.xml"; exit 1')
    result = repo.run("do", "Add sub")
    assert (result.code, "test: it ran no test" in result.err, agents.calls()) == (1, True, [])


def test_checks_are_not_repeated_after_a_fix_that_changed_nothing(project, sandbox, agents):
    repo = project(counted(sandbox, "all", "False"), PYTEST.broken_feature)
    assert repo.run("do", "Add sub").code == 1
    assert (agents.steps().count("fix"), (sandbox.root / "all.count").read_text()) == (2, "xx")


def test_a_test_that_an_unknown_file_drops_needs_a_person(project):
    start = {"suite.list": "tests/test_calc.py\ntests/test_import.py\n"}
    repo = project(
        start, PYTEST.broken | {"suite.list": "tests/test_import.py\n"}, "python3 -m pytest $(cat suite.list)"
    )
    result = repo.run("do", "Speed it up", "--accept")
    assert (result.code, "dropped tests/test_calc.py::test_add" in result.err) == (3, True)
    assert repo.read("calc.py") == PYTEST.code


def test_a_renamed_test_whose_old_version_passes_is_harmless(project):
    result = project(change=PYTEST.editing("test_add", "test_sum")).ok("do", "Rename it", "--accept", "--json")
    assert result.json["status"] == "landed"


CASES = """\
import pytest

import calc


@pytest.mark.parametrize("a", [
    1,
{}])
def test_zero(a):
    assert calc.add(a, 0) == a
"""


@pytest.mark.parametrize(
    ("change", "options"),
    [
        ({"tests/test_zero.py": CASES.format("    2,\n")}, []),
        ({"README.md": "It adds.\n"}, []),
        ({"calc.py": "from operator import add\n"}, ["--tag", "refactor"]),
    ],
)
def test_work_that_needs_no_failing_test_costs_no_extra_run_and_gets_no_warning(
    project, sandbox, agents, change, options
):
    repo = project({"tests/test_zero.py": CASES.format("")} | counted(sandbox, "all", "False"), change)
    result = repo.ok("do", "Change it", *options)
    said = result.out + result.err + agents.calls("review")[0].prompt.rpartition("checked:")[2]
    assert "nothing shows" not in said and "were edited" not in said
    assert (sandbox.root / "all.count").read_text() == "xx"


def test_a_revisions_evidence_says_what_the_revision_has(project, agents):
    repo = project(WRONG_FOR_ZERO, FIX)
    assert "tests/test_three.py::test_three fails without the change" in repo.ok("do", "Fix zero").out
    on_revision(agents, "Add sub", write={"calc.py": PYTEST.code + PYTEST.sub})
    assert "The revision by itself is checked" in repo.ok("revise", "Add sub").out


def test_a_review_with_an_empty_list_of_findings_passes_a_task(project, agents):
    repo = project()
    add_task(repo)
    repo.commit()
    agents.on("review", say=json.dumps({"result": "pass", "findings": [], "message": "Add sub"}))
    repo.ok("task", "run", "1", "--auto", "--worktree")
    assert agents.steps().count("review") == 1


@pytest.mark.parametrize("rules", ["absent", "ignored", "untracked"])
def test_a_first_change_has_nothing_of_ours(project, rules):
    repo = project({".gitignore": "__pycache__/\n" + ".bus/\n" * (rules == "ignored")}, script="")
    if rules != "absent":
        repo.script("test", "python3 -m pytest")
    result = repo.ok("do", "Add sub", "--json")
    assert (result.json["evidence"], len(result.json["commits"])) == ("proven", 1)
    assert repo.git("diff", "--name-only", "main", result.json["branch"]).split() == ["calc.py", "tests/test_sub.py"]
    repo.write({"NOTES.md": "Mine.\n"})
    repo.git("add", "NOTES.md")
    repo.git("commit", "-qm", "Add notes")
    landed = repo.ok("accept")
    assert "check test: passed" in landed.err and "no commit holds" not in result.err + landed.err
    assert ((repo / ".bus/dev").exists(), inbox(repo)) == (rules != "absent", [])


def test_do_in_a_package_runs_the_packages_own_tests(sandbox, agents):
    sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    repo = sandbox.repo(files={f"packages/web/{name}": text for name, text in PYTEST.files.items()})
    agents.on("implement", write={f"packages/web/{name}": text for name, text in PYTEST.broken_feature.items()})
    result = repo.at("packages/web").run("do", "Add sub")
    assert (result.code, "test_calc.py::test_add" in agents.calls("fix")[0].prompt) == (1, True)


def test_a_guessed_linter_that_fails_on_untouched_code_is_left_out(project, sandbox):
    (sandbox.bin / "flake8").write_text("#!/bin/sh\necho 'calc.py:1: E501'; exit 1\n")
    (sandbox.bin / "flake8").chmod(0o755)
    repo = project({"tox.ini": "[flake8]\n[testenv]\ncommands =\n    flake8\n    pytest\n"}, script="")
    result = repo.ok("do", "Add sub", "--accept", "--json")
    assert (result.json["status"], "flake8 is left out" in result.err) == ("landed", True)


def test_an_old_test_that_needs_another_before_it_proves_nothing(project):
    needy = "import calc\n\n\ndef test_b():\n    assert vars(calc).get('ready')\n"
    start = {"tests/test_a.py": "import calc\n\n\ndef test_a():\n    calc.ready = True\n", "tests/test_b.py": needy}
    change = {"calc.py": PYTEST.code + PYTEST.sub, "tests/test_b.py": needy + "\n\ndef test_new():\n    assert True\n"}
    assert project(start, change).ok("do", "Add sub", "--json").json["evidence"] == "checked"


def test_a_dropped_test_needs_a_person_though_no_proof_is_sought(project):
    change = PYTEST.broken | PYTEST.editing('"-q"', '"-k import"', "pyproject.toml")
    result = project({".bus/dev.yml": "prove: off\n"}, change).run("do", "Speed it up", "--accept")
    assert (result.code, "dropped tests/test_calc.py::test_add" in result.err) == (3, True)


def test_an_old_failure_that_the_script_never_reached_is_known_too(project, agents):
    start = PYTEST.broken | {"slow/test_old.py": RED["tests/test_old.py"]}
    repo = project(start, {"calc.py": PYTEST.code}, "set -e; python3 -m pytest tests; python3 -m pytest slow")
    result = repo.ok("do", "Fix add", "--json").json
    assert (result["known_failures"], agents.steps()) == (["slow/test_old.py::test_old"], ["implement", "review"])


def test_an_old_flake_in_an_edited_file_is_not_the_changes_own(project, sandbox, agents):
    [(file, flake)] = counted(sandbox, "lucky", "run == 2").items()
    change = {"calc.py": PYTEST.code + PYTEST.sub, file: f"import calc\n\n\n{flake}{PYTEST.sub_test}"}
    project({file: flake}, change).ok("do", "Add sub")
    assert agents.steps() == ["implement", "review"]


def test_ids_that_vary_and_a_renamed_doctest_are_not_dropped_tests(project):
    varying = "import uuid\n\nimport pytest\n\n\n"
    varying += "@pytest.mark.parametrize('v', [str(uuid.uuid4())])\ndef test_v(v):\n    assert v\n"
    util = 'def twice(a):\n    """\n    >>> twice(2)\n    4\n    """\n    return 2 * a\n'
    start = {"tests/test_v.py": varying, "util.py": util}
    repo = project(start, {"util.py": util.replace("twice", "double")}, "python3 -m pytest --doctest-modules")
    assert repo.ok("do", "Rename it", "--accept", "--json").json["status"] == "landed"


def test_a_cached_baseline_that_has_turned_red_costs_no_agent(project, sandbox, agents):
    down = sandbox.root / "service-is-down"
    repo = project(
        {"tests/test_service.py": f"import os\n\n\ndef test_up():\n    assert not os.path.exists('{down}')\n"}
    )
    repo.ok("do", "Add sub")
    down.touch()
    agents.on("implement", write=PYTEST.feature | {"NOTES.md": "Other files than those whose pass is cached.\n"})
    assert repo.ok("do", "Add sub", "--json").json["known_failures"] == ["tests/test_service.py::test_up"]
    assert "fix" not in agents.steps()


def test_a_new_test_that_the_runner_passes_over_needs_a_person(project):
    old = "import unittest\n\n\nclass Old(unittest.TestCase):\n    def test_old(self):\n        self.assertTrue(1)\n"
    repo = project({"tests/test_old.py": old}, script='python3 -m unittest discover -s tests "$@"')
    repo.write({"tests/test_broken.py": "def test_broken():\n    assert 1 == 2\n"})
    result = repo.run("verify")
    assert result.code == 3 and "unittest did not run the new test_broken in tests/test_broken.py" in result.out
