import json

import pytest

from busdev_prompts import PromptError, adoptable

PYTEST = {"tests/test_a.py": "def test_empty_input(): pass\ndef test_other(): assert False\n"}
GO = {
    "go.mod": "module app\n",
    "a_test.go": 'package app\nimport "testing"\nfunc TestOne(t *testing.T) {}\n',
    "sub/b.go": "package sub\n",
}
CARGO = {"Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\n', "src/lib.rs": "#[test]\nfn one() {}\n"}
ARGUMENTS = ["-k", "a b", "it's", "$(touch x)", "`id`;", "#", "\\", ""]


def run_test(project, *arguments):
    project.write({"test.sh": adoptable(project.root)[0].text})
    return project.run("sh", "test.sh", *arguments)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, {}),
        ({"Makefile": "test := 1\nunit-test:\n.PHONY: lint\n"}, {}),
        ({"Makefile": "\ufefftest lint: build\r\n"}, {"test": "make", "lint": "make"}),
        ({"Makefile": "test:\n", **GO}, {"test": "make", "lint": "go"}),
        (CARGO, {"test": "cargo", "lint": "cargo"}),
        ({**PYTEST, "pyproject.toml": "[tool.ruff]\n"}, {"test": "pytest", "lint": "ruff"}),
        ({"package.json": '{"scripts": {"test": "jest", "lint": "eslint ."}}'}, {"test": "npm", "lint": "npm"}),
        ({"package.json": '{"scripts": {"test": "jest"}}', "pnpm-lock.yaml": ""}, {"test": "pnpm"}),
        ({"package.json": '{"scripts": {"test": "echo Error: no test specified && exit 1"}}'}, {}),
        ({"package.json": "[]"}, {}),
    ],
)
def test_what_is_recognised(project, files, expected):
    project.write(files)
    assert {action.name: action.tool for action in adoptable(project.root)} == expected


@pytest.mark.parametrize(("content", "cause"), [(b"{", "not valid JSON"), (b"\xff\xfe{", "not UTF-8")])
def test_a_broken_manifest_is_named(project, content, cause):
    (project.root / "package.json").write_bytes(content)
    with pytest.raises(PromptError, match=f"package.json is {cause}"):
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
    ],
)
def test_arguments_that_select_no_test_fail(project, tool, files, select):
    project.needs("make", tool)
    project.write(files)
    assert run_test(project).returncode == 0
    assert run_test(project, *select).returncode == 0
    result = run_test(project, *select[:-1], "Nothing")
    assert result.returncode == 1
    assert "no test matches" in result.stderr
