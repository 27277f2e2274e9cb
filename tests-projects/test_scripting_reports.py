"""What RSpec, minitest, PHPUnit and ExUnit report, with the habits of real projects."""

import os
import subprocess

import pytest

from busdev_toolchains.reports import Collection, command_for, lacks_a_name, prepare, read_report
from support.bootstrap import conda_programs

SPEC = """\
RSpec.describe "sums" do
  it("passes é") { expect(1).to eq 1 }
  it("fails") { expect(1).to eq 2 }
  it("lacks") { Missing.new }
  xit("waits") {}
  context "twice" do
    it { expect(1).to eq 1 }
    it { expect(2).to eq 2 }
  end
end
"""
MINITEST = """\
require "minitest/autorun"
describe "sums" do
  it("passes é") { assert true }
  it("fails") { assert_equal 1, 2 }
  it("lacks") { 1.missing }
  it("waits") { skip }
  it("passes é") { assert true }
end
"""
PHPUNIT = """\
<?php
namespace App;
class SumsTest extends \\PHPUnit\\Framework\\TestCase {
    function testFails() { $this->assertSame(1, 2); }
    function testLacks() { missing(); }
    function testWaits() { $this->markTestSkipped(); }
    /** @runInSeparateProcess */
    function testPasses() { $this->assertFalse(getenv("BUS_DEV_REPORTING")); }
    /** @testWith [1]
     *            [2]
     */
    function testPassesRows($n) { $this->assertSame(1, $n); }
}
"""
EXUNIT = """\
defmodule SumsTest do
  use ExUnit.Case
  doctest App
  describe "sums" do
    test "2 > 1 é", do: assert(true)
    test "fails", do: assert(App.one() == 2)
  end
  test "lacks", do: App.missing()
  @tag :skip
  test "waits", do: :ok
end
"""
MIX = {
    "mix.exs": 'defmodule P do\nuse Mix.Project\ndef project, do: [app: :app, version: "0.1.0"]\nend\n',
    "lib/app.ex": 'defmodule App do\n@doc """\n    iex> App.one()\n    1\n"""\ndef one, do: 1\nend\n',
    "test/test_helper.exs": "ExUnit.start()\n",
    "test/a_test.exs": EXUNIT,
}
PROJECTS = {
    "rspec --fail-fast": (
        {"spec/a_spec.rb": SPEC},
        {
            "spec/a_spec.rb::sums > passes é": "passed",
            "spec/a_spec.rb::sums > fails": "failed",
            "spec/a_spec.rb::sums > lacks": "failed",
            "spec/a_spec.rb::sums > waits": "skipped",
            "spec/a_spec.rb::sums > twice > (unnamed)": "passed",
            "spec/a_spec.rb::sums > twice > (unnamed) #2": "passed",
        },
    ),
    "ruby test/a_test.rb": (
        {"test/a_test.rb": MINITEST},
        {
            "test/a_test.rb::sums > passes é": "passed",
            "test/a_test.rb::sums > fails": "failed",
            "test/a_test.rb::sums > lacks": "failed",
            "test/a_test.rb::sums > waits": "skipped",
            "test/a_test.rb::sums > passes é #2": "passed",
        },
    ),
    "phpunit --stop-on-failure --log-junit own.xml tests": (
        {"tests/SumsTest.php": PHPUNIT},
        {
            "tests/SumsTest.php::App\\SumsTest > testPassesRows with data set #0": "passed",
            "tests/SumsTest.php::App\\SumsTest > testFails": "failed",
            "tests/SumsTest.php::App\\SumsTest > testLacks": "failed",
            "tests/SumsTest.php::App\\SumsTest > testWaits": "skipped",
            "tests/SumsTest.php::App\\SumsTest > testPassesRows with data set #1": "failed",
            "tests/SumsTest.php::App\\SumsTest > testPasses": "passed",
        },
    ),
    "mix test --max-failures 1": (
        MIX,
        {
            "test/a_test.exs::SumsTest > App.one/0 [doctest] #1": "passed",
            "test/a_test.exs::SumsTest > sums > fails": "failed",
            "test/a_test.exs::SumsTest > lacks": "failed",
            "test/a_test.exs::SumsTest > waits": "skipped",
            "test/a_test.exs::SumsTest > sums > 2 \\> 1 é": "passed",
        },
    ),
}


@pytest.fixture
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("my app")
    home = tmp_path_factory.mktemp("home")

    def run(line, files, only=None):
        env = {"PATH": os.environ["PROJECT_TOOLS"], "HOME": str(home), "LANG": "C.UTF-8"}
        if "mix " in line:
            env["PATH"] += f":{conda_programs('elixir1.19', 'elixir=1.19').resolve()}"
        for name, text in files.items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(text)
        collection = Collection(tmp_path_factory.mktemp("the reports"), root, env, only)
        done = subprocess.run(["sh", "-c", line], cwd=root, env=env | prepare(collection), check=False)
        return done.returncode, read_report(collection)

    return run


@pytest.mark.parametrize("line", PROJECTS)
def test_each_test_is_reported_and_can_be_run_alone(run, line):
    files, expected = PROJECTS[line]

    code, report = run(line, files)

    assert code
    assert ({case.id: case.outcome for case in report.cases}, report.flaw) == (expected, "")
    cases = {case.id: case for case in report.cases}
    _, fails, lacks, *_, last = map(cases.get, expected)
    assert list(filter(lacks_a_name, report.cases)) == [lacks]
    assert run(line, {}, only=[last]) == (0, ((last,), ""))
    code, hinted = run(command_for(fails), {})
    assert code
    assert [case.id for case in hinted.cases if case.outcome != "skipped"] == [fails.id]


@pytest.mark.parametrize(
    ("line", "settings"),
    [("phpunit --fail-on-skipped .", "<phpunit/>"), ("phpunit .", '<phpunit failOnSkipped="true"/>')],
)
def test_what_phpunit_is_told_to_fail_on_is_a_failed_test(run, line, settings):
    _, report = run(line, {"SumsTest.php": PHPUNIT, "phpunit.xml": settings})

    assert [case.outcome for case in report.cases if "testWaits" in case.id] == ["failed"]


def test_rspec_goes_on_after_a_file_that_does_not_load(run):
    code, report = run("rspec", {"spec/a_spec.rb": "RSpec.describe Missing", "spec/b_spec.rb": SPEC})

    assert (code, report.flaw, len(report.cases)) == (1, "", 7)
    assert report.cases[0][:3] == ("spec/a_spec.rb", "spec/a_spec.rb", "unloaded")


@pytest.mark.parametrize(
    ("line", "files", "flaw"),
    [
        ("rspec", {"spec/a_spec.rb": SPEC.replace("Missing.new", "exit")}, "did not finish"),
        ("rspec", {"spec/a_spec.rb": SPEC + "RSpec.configure { |c| c.after(:suite) { raise } }"}, "outside"),
        ("ruby a.rb", {"a.rb": MINITEST.replace("1.missing", "raise Interrupt")}, "did not finish"),
        ("phpunit .", {"SumsTest.php": PHPUNIT.replace("missing()", "exit(0)")}, "did not finish"),
        ("phpunit .", {"SumsTest.php": PHPUNIT, "phpunit.xml": '<phpunit stopOnFailure="true"/>'}, "stopOn"),
        ("MIX_ENV=test mix do test + missing", MIX, "ended with an error"),
    ],
)
def test_a_run_that_is_cut_short_has_a_flaw(run, line, files, flaw):
    assert flaw in run(line, files)[1].flaw
