"""pytest and unittest run for real, through a shell line that is not edited."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from busdev_toolchains.reports import Case, Collection, command_for, lacks_a_name, prepare, read_report

TESTS = """\
import os, unittest
class T(unittest.TestCase):
    def test_fails(self):
        print('PASSED tests/test_a.py::T::test_fails\\ntest_fails (T) ... ok')
        self.assertEqual(1, 2)
    def test_new_name(self):
        os.not_yet()
    def test_passes(self):
        pass
    @unittest.expectedFailure
    def test_todo(self):
        self.fail()
"""
SUITE = {"tests/__init__.py": "", "tests/test_a.py": TESTS, "tests/test_b.py": "import not_yet\n"}
LINES = {"pytest -x": "::", "pytest -x -n 1": "::", "PYTHONPATH=src pytest": "::", "python -m unittest -f": "."}


@pytest.fixture
def run(tmp_path):
    def run(line, files=None, only=None, **variables):
        root = tmp_path / "the app"
        for name, text in {"pytest.ini": "", **(files or {})}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        folder = tmp_path / f"folder {len(list(tmp_path.iterdir()))}"
        folder.mkdir()
        env = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", "HOME": str(tmp_path), **variables}
        env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "-p xdist.plugin" if "-n" in line else ""}
        collection = Collection(folder, root, env, only)
        run.done = subprocess.run(line, shell=True, cwd=root, env=env | prepare(collection), capture_output=True)
        return read_report(collection)

    return run


def outcomes(report):
    return {case.id: case.outcome for case in report.cases}


@pytest.mark.parametrize(("line", "separator"), LINES.items())
def test_each_test_is_reported_and_can_be_selected(run, line, separator):
    report = run(line, SUITE)

    prefix = f"tests/test_a.py::T{separator}test_"
    cases = {case.id.removeprefix(prefix): case for case in report.cases}
    assert (report.flaw, run.done.returncode) == ("", 1)
    assert {name: (case.outcome, lacks_a_name(case)) for name, case in cases.items()} == {
        "fails": ("failed", False),
        "new_name": ("failed", True),
        "passes": ("passed", False),
        "todo": ("skipped", False),
        "tests/test_b.py": ("unloaded", True),
    }
    assert "1 != 2" in cases["fails"].message
    assert outcomes(run(line, only=[cases["passes"]])) == {prefix + "passes": "passed"}
    assert outcomes(run(command_for(cases["fails"]))) == {prefix + "fails": "failed"}


@pytest.mark.parametrize("line", ["pytest", "python -m unittest"])
def test_a_failing_subtest_hides_no_other_row(run, line):
    tests = (
        "import os, unittest\nclass T(unittest.TestCase):\n    def test_rows(self):\n        for row in 1, 2:\n"
        "            with self.subTest(row=row):\n                self.assertNotIn(str(row), os.environ['BAD'])\n"
    )
    before = run(line, {"test_a.py": tests}, BAD="1")
    (new,) = [case for case in run(line, BAD="12").cases if case.id not in outcomes(before)]

    assert (new.outcome, before.flaw) == ("failed", "")
    assert "row=" in new.id
    assert outcomes(run(line, only=[new], BAD="1"))[new.id] == "passed"
    assert "subtest" not in command_for(new)


def test_a_runner_with_nothing_selected_lets_the_script_go_on(run):
    wanted = Case("tests/test_b.py", "tests/test_b.py", "unloaded", runner="unittest")
    assert outcomes(run("pytest && python -m unittest", SUITE, only=[wanted])) == {"tests/test_b.py": "unloaded"}


def test_a_runner_that_a_test_starts_neither_reports_nor_is_filtered(run):
    outer = "import subprocess\ndef test_outer():\n    assert subprocess.call(['pytest', 'inner.py']) == 1\n"
    files = {"test_a.py": outer, "inner.py": "def test_inner():\n    assert False\n"}
    wanted = Case("test_a.py::test_outer", "test_a.py", "passed", runner="pytest")
    assert outcomes(run("pytest", files, only=[wanted])) == {wanted.id: "passed"}


def test_the_users_own_settings_stay(run):
    files = {"mine/sitecustomize.py": "print('mine')", "test_a.py": "def test_a(): pass"}
    report = run("pytest --junitxml=o.xml && test -s o.xml", files, PYTHONPATH="mine")
    assert (outcomes(report), run.done.returncode) == ({"test_a.py::test_a": "passed"}, 0)
    assert run.done.stdout.startswith(b"mine\n")


def test_the_failure_wins_between_two_runs(run):
    files = {"test_a.py": "import os\ndef test_a():\n    assert os.environ['OK']"}
    assert outcomes(run("OK= pytest; OK=1 pytest", files)) == {"test_a.py::test_a": "failed"}


@pytest.mark.parametrize("ending", ["os._exit(0)", "pytest.exit('', returncode=0)", "request.session.testsfailed += 1"])
def test_a_known_failure_does_not_explain_a_run_that_went_wrong(run, ending):
    tests = f"import os, pytest\ndef test_a():\n    assert False\ndef test_b(request):\n    {ending}\n"
    assert run("pytest", {"test_a.py": tests}).flaw


def test_output_alone_is_no_report(run):
    assert run("python -c 'print(\"test_a.py::test_a PASSED\")'") is None


def test_junit_xml_is_read(run):
    xml = (
        '<testsuite name="s"><testcase classname="A" name="a" file="a.rb"><failure message="no"/></testcase>'
        '<testcase name="b"><system-out>FAILED</system-out></testcase><testcase name="c"><skipped/></testcase>'
        "</testsuite>"
    )
    report = run('cp r.xml "$BUS_DEV_REPORTS"', {"r.xml": xml})
    assert outcomes(report) == {"A::a": "failed", "s::b": "passed", "s::c": "skipped"}
    assert (report.flaw, report.cases[0].file, report.cases[0].message) == ("", "a.rb", "no")


@pytest.mark.parametrize(
    ("name", "content", "flaw"),
    [
        ("junit/a.xml", '<testsuite><testcase name="a"/>', "cut off"),
        ("junit/a.xml", "", "cut off"),
        ("junit/a.xml", "<html/>", "malformed"),
        ("junit/a.xml", '<testsuite errors="1"><testcase name="a"/></testsuite>', "names no test"),
        ("junit/a.xml", 100_000_001, "over 100 MB"),
        ("junit/a.xml", None, "not a plain file"),
        ("records/a", 100_000_001, "over 100 MB"),
        ("records/a", '{"runner": "pytest"}\n', "did not finish"),
        ("records/a", '{"runner": "pytest"}\n{"id": "a', "cut off"),
        ("records/a", '[1]\n{"status": 0}\n', "malformed"),
        ("records/a", '{"id": "a", "file": "", "outcome": "fine"}\n{"status": 0}\n', "malformed"),
        ("records/a", '{"runner": "pytest"}\n{"status": 1}\n', "no test failed"),
    ],
)
def test_a_bad_report_has_a_flaw(tmp_path, name, content, flaw):
    collection = Collection(tmp_path, tmp_path, {})
    prepare(collection)
    if content is None:
        os.mkfifo(tmp_path / name)
    elif isinstance(content, int):
        (tmp_path / name).touch()
        os.truncate(tmp_path / name, content)
    else:
        (tmp_path / name).write_text(content)
    assert flaw in read_report(collection).flaw
