import pytest

from busdev_runner.checks.comparing import against, new_lines
from busdev_runner.checks.result import CheckResult
from busdev_toolchains.reports import Case, Report


def reported(code=1, flaw="", output="", **outcomes):
    cases = tuple(Case(name, "t.py", outcome, f"why {name}") for name, outcome in outcomes.items())
    return CheckResult("test", code, "failed" if code != 0 else None, output, (), Report(cases, flaw), output)


def plain(output, code=1):
    return CheckResult("lint", code, "failed" if code != 0 else None, output, whole_output=output)


RED = reported(old="failed", good="passed")


def test_what_failed_before_is_known_and_no_problem():
    judged = against(reported(old="failed", good="passed", new="passed"), RED)
    assert (judged.problem, judged.known, judged.tally()) == (None, ("old",), "2 passed, 1 known failure, none new")


@pytest.mark.parametrize("name", ["good", "new"])
@pytest.mark.parametrize("outcome", ["failed", "unloaded"])
def test_a_regression_behind_a_known_failure_is_reported_alone(name, outcome):
    judged = against(reported(output="a thousand lines", old="failed", **{name: outcome}), RED)
    assert judged.problem == "1 test failed"
    assert f"FAILED {name}\n    why {name}" in judged.report()
    assert "why old" not in judged.report() and "a thousand lines" not in judged.report()


@pytest.mark.parametrize(
    "result",
    [
        reported(flaw="it was cut off", old="failed"),
        reported(code=139, old="failed"),
        reported(code=None, old="failed"),
        reported(good="passed"),
        reported(),
        plain(""),
        reported(code=2, old="failed"),
    ],
    ids=["flawed", "crashed", "timed out", "unexplained", "empty", "missing", "another code"],
)
def test_a_known_failure_excuses_nothing_that_the_report_does_not_explain(result):
    assert against(result, RED).problem


@pytest.mark.parametrize("start", [plain("", 0), plain("", None), reported(0, old="passed")])
def test_nothing_is_known_of_a_start_that_passed_or_did_not_end(start):
    assert against(reported(old="failed"), start).problem
    assert against(plain(""), start).problem


def test_a_linter_that_says_only_what_it_said_is_a_known_failure():
    before = plain("a.py:3:1: F401 unused os\nsee /tmp/x1/log\nFound 1 error in 20ms")
    judged = against(plain("a.py:14:1: F401 unused os\nsee /tmp/y/log\nFound 1 error in 1.2s"), before)
    assert (judged.problem, judged.known) == (None, ("lint",))


def test_a_new_line_of_a_linter_is_a_regression_and_is_all_that_is_shown():
    judged = against(plain("a.py:3: unused os\nb.py:9: unused re"), plain("a.py:3: unused os"))
    assert judged.problem and "b.py:9" in judged.report() and "a.py" not in judged.report()
    assert new_lines("a.py:3: too long", "a.py:3: too long\na.py:7: too long") == ["a.py:7: too long"]


def test_a_test_that_newly_fails_is_a_regression_though_the_script_exits_0():
    start = reported(0, old="failed", good="passed")
    assert against(reported(0, old="failed", good="failed"), start).problem == "1 test failed"
    assert against(start, start) == start


def test_a_crash_is_no_known_failure_though_the_start_crashed_too():
    crashed = reported(flaw="it was cut off")
    assert against(crashed, crashed).problem


def test_fewer_errors_are_nothing_new():
    assert (
        new_lines(
            "Found 2 errors in 2 files (checked 9 source files)", "Found 1 error in 1 file (checked 9 source files)"
        )
        == []
    )
