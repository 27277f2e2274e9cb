import json

import pytest

from busdev_toolchains import ToolchainError, guess_checks, lint_action

PYTEST = {"tests/test_a.py": "def test_empty_input(): pass\ndef test_other(): assert False\n"}
GO = {
    "go.mod": "module app\n",
    "a_test.go": 'package app\nimport "testing"\nfunc TestOne(t *testing.T) {}\n',
    "sub/b.go": "package sub\n",
}
CARGO = {"Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\n', "src/lib.rs": "#[test]\nfn one() {}\n"}
NODE = {"a.test.js": 'const t = require("node:test");\nt.describe("all", () => t.it("one", () => {}));\n'}
UNITTEST = {"tests/test_a.py": "import unittest\nclass T(unittest.TestCase):\n    def test_one(self): pass\n"}
ARGUMENTS = ["-k", "a b", "it's", "$(touch x)", "`id`;", "#", "\\", ""]


def package(**fields):
    return json.dumps(fields)


def adoptable(root, **options):
    checks = guess_checks(root, **options).checks
    return tuple(filter(None, [*(check for check in checks if check.name == "test"), lint_action(checks)]))


def setup_action(root):
    return guess_checks(root).setup


def run_test(project, *arguments):
    project.write({"test.sh": adoptable(project.root)[0].text})
    return project.run("sh", "test.sh", *arguments)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, {}),
        ({"Makefile": "test := 1\nunit-test:\n.PHONY: lint\n"}, {}),
        ({"Makefile": "\ufefftest lint: build\r\n"}, {"test": "make", "lint": "make"}),
        ({"Makefile": "test:\n", **GO}, {"test": "make"}),
        (CARGO, {"test": "cargo"}),
        ({**PYTEST, "pyproject.toml": "[tool.ruff]\n"}, {"test": "pytest", "lint": "ruff"}),
        ({"package.json": '{"scripts": {"test": "jest", "lint": "eslint ."}}'}, {"test": "npm", "lint": "npm"}),
        ({"package.json": '{"scripts": {"test": "jest"}}', "pnpm-lock.yaml": ""}, {"test": "pnpm"}),
        ({"package.json": '{"scripts": {"test": "echo Error: no test specified && exit 1"}}'}, {}),
        ({"package.json": "[]"}, {}),
        (UNITTEST, {"test": "unittest"}),
        ({**UNITTEST, "requirements-dev.txt": "pytest\n"}, {"test": "pytest"}),
        ({**UNITTEST, "tests/test_b.py": "import unittest.mock\ndef test_b(): pass\n"}, {"test": "pytest"}),
        ({**UNITTEST, "tests/deep/test_b.py": UNITTEST["tests/test_a.py"]}, {"test": "pytest"}),
        ({"package.json": package(scripts={"test": "jest"}, packageManager="yarn@4.1.0")}, {"test": "yarn"}),
    ],
)
def test_what_is_recognised(project, files, expected):
    project.write(files)
    assert {action.name: action.tool for action in adoptable(project.root)} == expected


@pytest.mark.parametrize(("content", "cause"), [(b"{", "not valid JSON"), (b"\xff\xfe{", "not UTF-8")])
def test_a_broken_manifest_is_named(project, content, cause):
    (project.root / "package.json").write_bytes(content)
    with pytest.raises(ToolchainError, match=f"package.json is {cause}"):
        adoptable(project.root)


@pytest.mark.parametrize(
    ("tool", "files"),
    [
        ("make", {"Makefile": "test:\n\t@sh show.sh $(ARGS)\n"}),
        ("npm", {"package.json": json.dumps({"scripts": {"test": "sh show.sh"}})}),
    ],
)
def test_arguments_arrive_as_they_were_given(project, tool, files):
    project.needs(tool)
    project.write({**files, "show.sh": "printf '%s\\n' \"$@\" > seen\n"})
    assert run_test(project, *ARGUMENTS).returncode == 0
    assert (project.root / "seen").read_text().splitlines() == ARGUMENTS


def test_a_make_target_that_would_drop_arguments_refuses_them(project):
    project.needs("make")
    project.write({"Makefile": "test:\n\t@true\nrun:\n\t./app $(ARGS)\n"})
    assert run_test(project).returncode == 0
    result = run_test(project, "-k", "anything")
    assert result.returncode == 2
    assert "add $(ARGS)" in result.stderr


@pytest.mark.parametrize("makefile", [{}, {"Makefile": "test:\n\tpython3 -m pytest\n"}])
def test_pytest_runs_only_the_selected_test(project, makefile):
    project.needs("make")
    project.write({**PYTEST, **makefile})
    assert run_test(project).returncode != 0
    assert run_test(project, "-k", "empty_input").returncode == 0
    assert run_test(project, "-k", "no_such_test").returncode != 0


@pytest.mark.parametrize(
    ("tool", "files", "select"),
    [
        ("go", GO, ["-run", "TestOne"]),
        ("go", {**GO, "Makefile": "test:\n\tgo test ./... $(ARGS)\n"}, ["-run", "TestOne"]),
        ("cargo", CARGO, ["one"]),
        ("python3", UNITTEST, ["-k", "one"]),
        ("npm", {**NODE, "package.json": package(scripts={"test": "node --test"})}, ["--test-name-pattern", "one"]),
        (
            "npm",
            {**NODE, "package.json": package(scripts={"test": "node --test *.test.js"})},
            ["--test-name-pattern", "one"],
        ),
        ("node", {**NODE, "Makefile": "test:\n\tnode --test $(ARGS)\n"}, ["--test-name-pattern", "one"]),
    ],
)
def test_arguments_reach_the_runner(project, tool, files, select):
    project.needs("make", tool)
    project.write(files)
    assert run_test(project).returncode == 0
    assert run_test(project, *select).returncode == 0
    assert run_test(project, "--no-such-flag").returncode != 0


@pytest.mark.parametrize(
    ("tool", "files"),
    [
        (
            "cargo",
            {
                **CARGO,
                "Cargo.toml": CARGO["Cargo.toml"] + '[workspace]\nmembers = ["b"]\n',
                "b/Cargo.toml": '[package]\nname = "b"\nversion = "0.1.0"\n',
                "b/src/lib.rs": '#[test]\nfn two() { panic!("in the member") }\n',
            },
        ),
        (
            "go",
            {
                **GO,
                "go.work": "go 1.21\nuse .\nuse ./b\n",
                "b/go.mod": "module b\n",
                "b/b_test.go": 'package b\nimport "testing"\nfunc TestTwo(t *testing.T) { t.Fatal("in the member") }\n',
            },
        ),
        (
            "npm",
            {
                "package.json": package(workspaces=["packages/*"]),
                "packages/a/package.json": package(name="a"),
                "packages/b/package.json": package(name="b", scripts={"test": "echo in the member; exit 1"}),
            },
        ),
    ],
)
def test_a_failing_test_in_a_member_of_a_workspace_fails_the_check(project, tool, files):
    project.needs(tool)
    project.write(files)
    result = run_test(project)
    assert result.returncode != 0
    assert "in the member" in result.stdout


def test_a_package_whose_tests_load_its_build_is_built_first(project):
    project.needs("npm")
    scripts = {"build": "cp source.js dist/index.js", "test": "node ."}
    project.write({"package.json": package(main="dist/index.js", scripts=scripts), "dist/index.js": ""})
    project.write({"source.js": "process.exit(7)"})
    assert run_test(project).returncode == 7


def test_a_member_uses_its_workspaces_tool(project):
    project.write({".git": "", "pnpm-lock.yaml": "", "apps/web/package.json": package(scripts={"test": "jest"})})
    assert adoptable(project.root / "apps/web")[0].tool == setup_action(project.root / "apps/web").tool == "pnpm"


def test_uv_is_told_of_the_extra_and_the_group_that_hold_the_tools(project):
    extras = '[project.optional-dependencies]\nall = ["pytest", "torch"]\ntests = ["pytest>=9"]\nx = ["pytest-cov"]\n'
    project.write({"uv.lock": "", "pyproject.toml": f'{extras}[dependency-groups]\nlint = ["ruff"]\n[tool.ruff]\n'})
    for action in (*adoptable(project.root, path=""), setup_action(project.root)):
        assert " --extra tests --group lint" in action.text


def test_a_linter_that_could_not_run_is_left_out(project):
    project.write({"pyproject.toml": "[tool.ruff]\n", ".venv/pyvenv.cfg": ""})
    assert adoptable(project.root, path="") == ()
    project.write({".venv/bin/ruff": ""})
    assert [action.tool for action in adoptable(project.root, path="")] == ["ruff"]


def test_the_set_up_installs_each_part_with_its_own_tool(project):
    assert setup_action(project.root) is None
    project.write({"go.mod": "", "my ui/package.json": "{}", "my ui/node_modules/x": "", "docs/package.json": "{}"})
    project.write({f"bin/{tool}": f'#!/bin/sh\necho {tool} "$1" in "${{PWD##*/}}"\n' for tool in ("go", "npm")})
    project.run("chmod", "+x", "bin/go", "bin/npm")
    project.env["PATH"] = f"{project.root}/bin:{project.env['PATH']}"
    assert project.run("sh", "-c", setup_action(project.root).text).stdout == "npm install in my ui\ngo mod in my app\n"
