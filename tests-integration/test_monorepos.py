"""A change gets the checks of each package that it touches, and `do` says what it cannot check."""

import pytest

from harness.calculators import GO, NODE, PYTEST
from harness.changes import REVIEW
from harness.confining import allow_confining

RED = {"tests/test_old.py": "def test_old():\n    assert False\n"}
# A runner that bus-dev does not know. Each line of tests/cases is a name and a command.
RUNNER = """\
#!/bin/sh
status=0
echo '<testsuite name="suite">' >"$1"
while read -r name command; do
  if sh -c "$command"; then failure=; else failure='<failure/>' status=1; fi
  echo "<testcase name=\\"$name\\">$failure</testcase>" >>"$1"
done <tests/cases
echo '</testsuite>' >>"$1"
exit $status
"""
JUNIT = {"Makefile": 'test:\n\tsh run.sh "$$BUS_DEV_REPORTS/tests.xml"\n', "run.sh": RUNNER}


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


@pytest.fixture
def monorepo(sandbox, agents):
    def make(change, more=None):
        sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        package = PYTEST.files | {"pyproject.toml": "[tool.pytest.ini_options]\n"}
        agents.on("implement", write=change)
        agents.on("review", say=REVIEW)
        return sandbox.repo(files=under("web", package) | under("libs/types", package) | (more or {}))

    return make


def test_a_regression_in_another_package_is_refused_and_flow_continue_says_what_is_next(monorepo, agents):
    repo = monorepo(under("libs/types", PYTEST.broken_feature))
    assert repo.at("web").run("do", "Add sub").code == 1
    prompt = agents.calls("fix")[0].prompt
    assert "FAILED libs/types/tests/test_calc.py::test_add" in prompt
    assert "cd ./libs/types && python -m pytest tests/test_calc.py::test_add" in prompt
    again = repo.run("flow", "continue", "1")
    assert (again.code, "bus-dev reject 1" in again.out) == (1, True)


def test_from_the_top_only_the_touched_package_is_checked_and_again_in_the_queue(monorepo):
    repo = monorepo(under("libs/types", PYTEST.feature), under("web", RED))
    result = repo.ok("do", "Add sub", "--json")
    assert result.err.index("libs/types, web") < result.err.index("implement")
    assert result.json["proving_tests"] == ["libs/types/tests/test_sub.py::test_sub"]
    assert result.json["known_failures"] == []
    repo.commit(under("libs/types", RED))
    assert "libs/types/tests/test_old.py::test_old" in repo.run("accept").err
    assert "def sub" not in repo.read("libs/types/calc.py")


def test_a_new_package_waits_for_a_person_though_the_rest_is_proven(monorepo, agents):
    new = PYTEST.files | PYTEST.broken_feature | {"pyproject.toml": "[tool.pytest.ini_options]\n"}
    repo = monorepo(under("web", PYTEST.feature) | under("new", new))
    result = repo.run("do", "Add sub", "--accept")
    assert "no check is known to run the tests of new" in result.out + result.err
    assert ((repo.root / "new").exists(), agents.calls("fix")) == (False, [])
    repo.ok("accept", "--reason", "I ran them")
    assert (repo.root / "new").exists()


def test_the_hint_in_a_package_gives_it_a_report_and_the_others_keep_their_checks(sandbox, agents):
    files = {"Makefile": "test:\n\tsh run.sh /dev/null\nlint:\n\ttrue\n", "run.sh": RUNNER, "tests/cases": "old true\n"}
    repo = sandbox.repo(files=under("a", files) | under("b", files))
    findings = repo.at("a").run("doctor", "--json").json["findings"]
    hint, *lines = next(one["remedy"] for one in findings if one["subject"] == "report").splitlines()
    assert f"`cd {repo.root}/a && mkdir -p .bus/dev`; run `bus-dev adopt`" in hint
    (repo.root / "a/.bus/dev").mkdir(parents=True)
    repo.at("a").ok("adopt")
    script = "\n".join(lines).replace("YOUR-TEST-COMMAND", 'sh run.sh "$reports/tests.xml"')
    repo.at("a").ok("script", "set", "test", stdin=f"{script}\n")
    repo.commit(message="Add a check")
    agents.on("implement", write={"a/x": "x\n", "a/tests/cases": "old true\nnew test -e x\n", "b/notes.txt": "b\n"})
    agents.on("review", say=REVIEW)
    result = repo.ok("do", "Add x", "--json")
    assert result.json["proving_tests"] == ["a/suite::new"]
    assert "check test--b: passed" in result.err and "check lint--a: passed" in result.err


def test_doctor_does_not_call_a_project_with_no_test_ready(sandbox, agents):
    result = sandbox.repo().run("doctor", "--sandbox", "off", env={"ANTHROPIC_API_KEY": "dummy"})
    assert "no test was found" in result.out and result.out.endswith("see the remedy for checks\n")


def test_a_change_cannot_choose_the_checks_of_a_package(monorepo, agents):
    repo = monorepo(under("libs/types", PYTEST.broken_feature | {"Makefile": "test:\n\ttrue\n"}))
    assert repo.run("do", "Add sub").code == 1
    assert "test_calc.py::test_add" in agents.calls("fix")[0].prompt


def test_tests_of_one_name_stay_apart_and_a_package_keeps_its_own_script(sandbox, agents):
    cases = {"tests/cases": "same false\nother true\n"}
    repo = sandbox.repo(files=under("a", JUNIT | cases) | under("b", cases | {"run.sh": RUNNER}))
    repo.commit({"b/.bus/dev/test.sh": '#!/bin/sh\nexec sh run.sh "$BUS_DEV_REPORTS/tests.xml"\n'})
    agents.on("implement", write={"b/notes.txt": "b\n"})
    agents.on("review", say=REVIEW)
    result = repo.at("a").ok("do", "Add notes", "--json")
    assert result.json["known_failures"] == ["a/suite::same", "b/suite::same"]


@pytest.mark.parametrize(("other", "proof"), [(NODE, "b/test/sub.test.js::"), (GO, "b/example.com/calc::TestSub")])
def test_a_package_in_another_language_proves_and_lands_confined(sandbox, agents, other, proof):
    allow_confining(sandbox)
    other.install(sandbox)
    sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    repo = sandbox.repo(files=PYTEST.files | under("b", other.files) | {".bus/dev.yml": "sandbox: require\n"})
    agents.on("implement", write=under("b", other.feature))
    agents.on("review", say=REVIEW)
    result = repo.ok("do", "Add sub", "--accept", "--json").json
    assert (result["status"], [test.startswith(proof) for test in result["proving_tests"]]) == ("landed", [True])


@pytest.mark.parametrize(("message", "is_blamed"), [("1 is not 2", False), ("Read-only file system", True)])
def test_a_known_failure_is_put_down_to_the_sandbox_only_if_it_points_there(sandbox, monorepo, message, is_blamed):
    allow_confining(sandbox)
    red = {"web/tests/test_old.py": f"def test_old():\n    raise OSError({message!r})\n"}
    repo = monorepo({"web/notes.txt": "web\n"}, red | {".bus/dev.yml": "sandbox: require\n"})
    said = repo.at("web").ok("do", "Add notes").err
    assert ("1 known failure" in said, "sandbox is in their way" in said) == (True, is_blamed)


def test_a_package_whose_tests_the_top_runs_is_not_tested_twice(sandbox, agents):
    sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    package = under("web", PYTEST.files | {"pyproject.toml": "[tool.pytest.ini_options]\n"})
    repo = sandbox.repo(files=package | {"Makefile": "test:\n\tcd web && python3 -m pytest\n"})
    agents.on("implement", write={"web/notes.txt": "web\n"})
    agents.on("review", say=REVIEW)
    result = repo.ok("do", "Add notes")
    assert ("check test: passed" in result.err, "test--web" in result.err) == (True, False)


@pytest.mark.parametrize(
    ("files", "said"),
    [({}, "nothing can be checked"), ({"Makefile": "test:\n\tsh run.sh /dev/null\n"}, "gives no report")],
)
def test_the_script_in_the_hint_gives_a_report(sandbox, agents, files, said):
    repo = sandbox.repo(files=files | {"run.sh": RUNNER, "tests/cases": "old true\n"})
    agents.on("implement", write={"a.txt": "a\n", "tests/cases": "old true\nnew test -e a.txt\n"})
    agents.on("review", say=REVIEW)
    before_cost = repo.ok("do", "Add a").err.partition("implement")[0]
    assert said in before_cost and "`bus-dev script set test < FILE`" in before_cost
    lines = before_cost[before_cost.index("#!/bin/sh") :].splitlines()[:3]
    script = "\n".join(lines).replace("YOUR-TEST-COMMAND", 'sh run.sh "$reports/tests.xml"')
    repo.ok("script", "set", "test", stdin=f"{script}\n")
    repo.ok("test")
    result = repo.ok("do", "Add a again", "--json")
    assert (result.json["proving_tests"], said in result.err) == (["suite::new"], False)


def test_doctor_names_the_checks_and_the_report(monorepo, sandbox):
    def found(place):
        findings = place.run("doctor", "--json").json["findings"]
        return [(one["status"], one["detail"]) for one in findings if one["subject"] in ("checks", "report")]

    repo = monorepo({}, {"plain/Makefile": "test:\n\ttrue\n", "made/Makefile": "test:\n\tpytest -q\n"})
    assert found(repo.at("web")) == [
        ("ok", "`do` runs test (guessed for web)"),
        ("ok", "a change is also tested in each package that it touches: libs/types, made, plain"),
        ("ok", "test names the result of each test"),
    ]
    assert [found(repo.at(folder))[-1][0] for folder in ("made", "plain")] == ["ok", "absent"]
