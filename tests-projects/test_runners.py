"""Each test runner, for real and confined, behind a script that stops at the first failure."""

import json
import subprocess
from dataclasses import dataclass, field

import pytest

from busdev_toolchains.reports import Collection, prepare, read_report
from harness.changes import REVIEW
from harness.confining import allow_confining
from projects import Change, Recipe


@dataclass(frozen=True)
class Runner:
    """A project in which `one()` and `answer()` each give a number. The texts are templates for `%`."""

    name: str
    source_file: str
    source: str
    test_file: str
    test: str
    # An expression that removes a folder, and is true if that folder was there.
    removes: str
    set_up: str
    files: dict[str, str]
    env: dict[str, str] = field(default_factory=dict)

    def code(self, one=1, answer=42):
        return {self.source_file: self.source % {"one": one, "answer": answer}}

    def tests(self, **conditions):
        return {self.test_file % name: self.test % {"name": name, "holds": holds} for name, holds in conditions.items()}

    def recipe(self):
        # The failing test comes first, by its name and by its file's.
        tests = self.tests(broken_before="one() == 7", keeps_one="one() == 1")
        files = {**self.files, **self.code(answer=0), **tests}
        return Recipe(f"runner-{self.name}", ":", self.set_up, Change(), Change(), Change(), files, self.env)


def _python(name, command, packages):
    return Runner(
        name,
        "numbers_app.py",
        "def one():\n    return %(one)s\n\n\ndef answer():\n    return %(answer)s\n",
        "test_%s.py",
        "import os\nimport unittest\n\nfrom numbers_app import answer, one\n\n\n"
        "class Numbers(unittest.TestCase):\n    def test_%(name)s(self):\n        self.assertTrue(%(holds)s)\n",
        '(os.path.isdir("%(folder)s") and not os.rmdir("%(folder)s"))',
        "uv venv -q" + (f"; uv pip install -q {packages}" if packages else ""),
        {"Makefile": f"test:\n\t.venv/bin/python -m {command}\n", ".gitignore": "__pycache__/\n.pytest_cache/\n"},
    )


def _node(name, command, packages, first_line=""):
    is_module = name == "vitest"
    imports = (
        'const assert = require("assert");\nconst fs = require("fs");\nconst { one, answer } = require("./app");\n'
    )
    exports = "module.exports = { one, answer };\n"
    if is_module:
        imports = 'import assert from "assert";\nimport fs from "fs";\nimport { one, answer } from "./app";\n'
        exports = "export { one, answer };\n"
    manifest = {"name": "app", "private": True, "scripts": {"test": command}, "devDependencies": packages}
    return Runner(
        name,
        "app.js",
        "function one() { return %(one)s; }\nfunction answer() { return %(answer)s; }\n" + exports,
        "%s.test.js",
        first_line + imports + 'it("%(name)s", () => { assert.ok(%(holds)s); });\n',
        '(fs.existsSync("%(folder)s") && !fs.rmdirSync("%(folder)s"))',
        "npm install --silent",
        {"package.json": json.dumps(manifest), ".gitignore": "node_modules/\n"},
    )


def _rust(name, command):
    return Runner(
        name,
        "src/lib.rs",
        "pub fn one() -> u8 {\n    %(one)s\n}\n\npub fn answer() -> u8 {\n    %(answer)s\n}\n",
        "tests/%s.rs",
        "use app::*;\n\n#[test]\nfn %(name)s() {\n    assert!(%(holds)s);\n}\n",
        'std::fs::remove_dir("%(folder)s").is_ok()',
        "cargo generate-lockfile -q",
        {
            "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n',
            "Makefile": f"test:\n\t{command}\n",
            ".gitignore": "target/\n",
        },
    )


_GO = Runner(
    "go",
    "app.go",
    "package app\n\nfunc one() int { return %(one)s }\n\nfunc answer() int { return %(answer)s }\n",
    "%s_test.go",
    'package app\n\nimport (\n\t"os"\n\t"testing"\n)\n\nvar _ = os.Remove\n\n'
    "func Test_%(name)s(t *testing.T) {\n\tif !(%(holds)s) {\n\t\tt.Fail()\n\t}\n}\n",
    '(os.Remove("%(folder)s") == nil)',
    "go vet ./...",
    {"go.mod": "module example.test/app\n\ngo 1.21\n", "Makefile": "test:\n\tgo test -v -failfast ./...\n"},
    {"GOTOOLCHAIN": "local"},
)
RUNNERS = (
    _python("pytest", "pytest -x", "pytest==9.2.0"),
    _python("unittest", "unittest -f", ""),
    _node("jest", "jest --bail --runInBand", {"jest": "30.5.2"}),
    _node("vitest", "vitest run --bail 1", {"vitest": "4.1.12"}, 'import { it } from "vitest";\n'),
    _node("mocha", "mocha --bail '*.test.js'", {"mocha": "12.0.3"}),
    _node("node", "node --test", {}, 'const { it } = require("node:test");\n'),
    _GO,
    _rust("cargo", "cargo test -q"),
    _rust("nextest", "cargo nextest run"),
)


@pytest.fixture(
    params=[pytest.param(each, id=each.name, marks=pytest.mark.xdist_group(f"runner-{each.name}")) for each in RUNNERS]
)
def runner(request):
    return request.param


@pytest.fixture
def recipe(runner):
    return runner.recipe()


@pytest.fixture
def do(sandbox, project, runner):
    """Runs `do` for a change that mends `answer()` and tests it."""

    def do(one=1, shell=":"):
        allow_confining(sandbox)
        change = {**runner.code(one=one), **runner.tests(gives_answer="answer() == 42")}
        project.agents.on("implement", write=change, shell=shell)
        project.agents.on("review", say=REVIEW)
        return project.run("do", "Give the answer", "--json")

    return do


def names_only(ids, name):
    return len(ids) == 1 and name in ids[0]


def test_a_known_failure_is_named_and_costs_no_fix(do, project):
    result = do()

    made = result.json
    assert (made["status"], made["evidence"]) == ("delivered", "proven"), result.err
    assert names_only(made["known_failures"], "broken_before"), made
    assert names_only(made["proving_tests"], "gives_answer"), made
    assert project.agents.steps() == ["implement", "review"]
    assert project.ok("runs", "show", str(made["run"]), "--json").json["confined"] is True


def test_fix_gets_the_regression_behind_a_known_failure(do, project, runner):
    project.agents.on("fix", write=runner.code())

    result = do(one=2)

    assert project.agents.steps() == ["implement", "fix", "review"], result.err
    prompt = project.agents.calls("fix")[0].prompt
    assert "keeps_one" in prompt
    assert "broken_before" not in prompt
    assert result.json["status"] == "delivered", result.err


def test_a_test_that_fails_once_costs_no_fix(do, project, runner):
    # The stub's folder is the one place that every confined run can write to.
    once = project.agents.folder / "fail-once"
    once.mkdir()
    removes = runner.removes % {"folder": once}
    holds = f"answer() == 0 or not {removes}" if runner.source_file.endswith(".py") else f"answer() == 0 || !{removes}"
    project.commit(runner.tests(is_flaky=holds))

    result = do()

    assert not once.exists()
    assert project.agents.steps() == ["implement", "review"], result.err
    assert result.json["status"] == "delivered", result.err
    assert names_only(result.json["proving_tests"], "gives_answer")


def test_a_dropped_test_that_would_fail_needs_a_person(do, runner):
    result = do(one=2, shell=f"rm {runner.test_file % 'keeps_one'}")

    assert result.code == 3, result.err
    assert "PARTIAL" in result.out + result.err
    assert "keeps_one" in result.out + result.err


IN_SOURCE = {
    "cargo": "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn gives_answer() {\n"
    "        assert_eq!(super::answer(), 42);\n    }\n}\n",
    "vitest": 'if (import.meta.vitest) {\n  it("gives_answer", () => { expect(answer()).toBe(42); });\n}\n',
}


@pytest.mark.parametrize(
    "runner",
    [
        pytest.param(each, id=each.name, marks=pytest.mark.xdist_group(f"runner-{each.name}"))
        for each in RUNNERS
        if each.name in IN_SOURCE
    ],
)
def test_a_test_in_the_source_file_proves_a_fix(sandbox, project, runner):
    allow_confining(sandbox)
    if runner.name == "vitest":
        project.commit({"vitest.config.mjs": 'export default { test: { globals: true, includeSource: ["app.js"] } };'})
    source = runner.code()[runner.source_file] + IN_SOURCE[runner.name]
    project.agents.on("implement", write={runner.source_file: source})
    project.agents.on("review", say=REVIEW)

    result = project.run("do", "Give the answer", "--json")

    assert result.json["evidence"] == "proven", result.err
    assert names_only(result.json["proving_tests"], "gives_answer")


SELECTING = {
    "pytest": ".venv/bin/python -m pytest -k %s",
    "unittest": ".venv/bin/python -m unittest -k %s",
    "jest": "npm test -- -t %s",
    "vitest": "npm test -- -t %s",
    "mocha": "npm test -- --grep %s",
    "node": "node --test --test-name-pattern=%s",
    "go": "go test -run %s ./...",
    "cargo": "cargo test %s",
    "nextest": "cargo nextest run %s",
}


def test_arguments_that_select_no_test_give_a_report_without_a_pass(sandbox, project, runner, tmp_path):
    """A proof with such a report fails with "no test matches"."""

    def passing(name):
        (tmp_path / name).mkdir()
        collection = Collection(tmp_path / name, project.root, sandbox.env)
        env = sandbox.env | prepare(collection)
        subprocess.run(SELECTING[runner.name] % name, shell=True, cwd=project.root, env=env, check=False)
        return [case.id for case in read_report(collection).cases if case.outcome == "passed"]

    assert names_only(passing("keeps_one"), "keeps_one")
    assert passing("no_such_test") == []
