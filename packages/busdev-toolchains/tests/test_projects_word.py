"""The checks are those that the project's own files name."""

import json

import pytest

from busdev_toolchains import guess_checks, lint_action

CRATE = {"Cargo.toml": '[package]\nname = "app"\n'}
PYTHON = {"pyproject.toml": '[project]\nname = "app"\n', "tests/test_a.py": "def test_a(): pass\n"}


def workflow(*lines, on="push", **step):
    steps = [{"uses": "actions/checkout@v4"}, *({"run": line, **step} for line in lines)]
    return {".github/workflows/ci.yml": json.dumps({"on": on, "jobs": {"check": {"steps": steps}}})}


def package(main="index.js", **scripts):
    return {"package.json": json.dumps({"name": "app", "main": main, "scripts": scripts}), "pnpm-lock.yaml": ""}


@pytest.fixture
def guess(project):
    def of(files, **options):
        project.write(files)
        return guess_checks(project.root, **options)

    return of


def lines(guess):
    return {check.name: check.text.splitlines()[-1].removeprefix("exec ") for check in guess.checks}


def programs(project, **bodies):
    project.write({f"bin/{name}": f"#!/bin/sh\n{body}\n" for name, body in bodies.items()})
    for name in bodies:
        (project.root / "bin" / name).chmod(0o755)
    project.env["PATH"] = f"{project.root}/bin:{project.env['PATH']}"


def test_a_crate_whose_ci_has_no_clippy_gets_none(guess):
    found = guess({**CRATE, **workflow("cargo test --all-features")})
    assert lines(found) == {"test": 'cargo test --workspace --all-features "$@"'}
    assert found.notes == ()


def test_clippy_gets_the_flags_of_ci_and_no_others(guess):
    found = guess({**CRATE, **workflow("cargo clippy -- -W clippy::all")})
    assert lines(found)["lint-clippy"] == 'cargo clippy "$@" -- -W clippy::all'


def test_a_flag_of_only_one_job_is_not_taken(guess):
    found = guess({**CRATE, **workflow("cargo test --features nightly", "cargo test")})
    assert "nightly" not in lines(found)["test"]


def test_what_ci_and_tox_both_run_is_one_check(guess):
    tox = "\ufeff[testenv:lint]\r\ncommands =\r\n  ruff format --check .\r\n  mypy {posargs:src}\r\n"
    found = guess({**PYTHON, "ruff.toml": "", "tox.ini": tox, **workflow("uv run --frozen ruff format --check .")})
    assert lines(found) == {
        "test": 'python3 -m pytest "$@"',
        "lint-ruff-format": 'ruff format --check . "$@"',
        "lint-mypy": 'mypy src "$@"',
    }


@pytest.mark.parametrize(
    "files",
    [
        {".gitlab-ci.yml": "lint:\n  before_script: !reference [.a, b]\n  script:\n    - black --check . # why\n"},
        {"pyproject.toml": '[tool.tox.env.style]\ncommands = [["black", "--check", {default = ["."]}]]\n'},
        {"noxfile.py": 'def lint(session):\n    session.run("black", "--check", ".", *session.posargs)\n'},
        {".pre-commit-config.yaml": "repos:\n- hooks:\n  - id: black\n"},
        {"Makefile": "PY = python3\nstyle:\n\t@$(PY) -m black --check .\n", **workflow("make style")},
        {"Makefile": "lint: tools\n\tblack --check .\ntools:\n\tpip install black\n"},
    ],
)
def test_each_source_is_read(guess, files):
    assert lines(guess(files)) == {"lint-black": 'black --check . "$@"'}


@pytest.mark.parametrize(
    "files",
    [
        workflow("black ."),
        workflow("ruff check --fix"),
        workflow("mypy --install-types"),
        workflow("mypy $(touch x)"),
        workflow("mypy ${{ matrix.folder }}"),
        workflow("mypy . || true"),
        workflow("mypy . > report"),
        workflow("mypy --cache-dir=/elsewhere ."),
        workflow("cd docs\nmypy ."),
        workflow("mypy .", **{"continue-on-error": True}),
        workflow("mypy .", **{"working-directory": "docs"}),
        workflow("./tools/spelling"),
        {"Makefile": "lint:\n\tblack .\n"},
        package(lint="eslint --fix ."),
        package(test="pnpm install && mocha"),
        {**package(), "pnpm-workspace.yaml": "- a", "a/package.json": '{"scripts": {"lint": "eslint --fix"}}'},
    ],
)
def test_what_cannot_be_a_check_is_left_out_with_a_note(guess, files):
    found = guess(files)
    assert found.checks == ()
    assert found.notes[0].startswith("left out `")


@pytest.mark.parametrize("event", ["schedule", {"push": {"tags": ["*"]}}])
def test_a_scheduled_or_release_workflow_says_nothing_of_the_checks(guess, event):
    assert guess(workflow("mypy .", on=event)).checks == ()


def test_a_lint_target_whose_linter_is_not_installed_is_left_out(guess):
    found = guess({"Makefile": "lint:\n\tgolangci-lint run\n"}, path="")
    assert found.checks == ()
    assert "not installed" in found.notes[0]


def test_a_linter_that_only_pre_commit_installs_is_left_out(guess):
    found = guess({".pre-commit-config.yaml": "repos:\n- hooks:\n  - id: black\n"}, path="")
    assert found.checks == ()
    assert "it is not installed" in found.notes[0]


def test_a_broken_workflow_is_named_and_the_tests_are_still_found(guess):
    found = guess({**PYTHON, ".github/workflows/ci.yml": "a: ["})
    assert list(lines(found)) == ["test"]
    assert found.notes == (".github/workflows/ci.yml was not read: it is not valid YAML",)


@pytest.mark.parametrize("test", ["pnpm lint && vitest run", "eslint . && vitest run", "run-s lint"])
def test_a_test_script_that_lints_is_the_only_check(guess, test):
    found = guess({**package(test=test, lint="eslint ."), **workflow("pnpm install", "pnpm lint", "pnpm test")})
    assert list(lines(found)) == ["test"]
    assert found.notes == ()


@pytest.mark.parametrize(("loaded", "builds"), [("../src/a.js", False), ("../dist/a.js", True), ("app", True)])
def test_a_package_is_built_only_for_tests_that_load_the_build(guess, loaded, builds):
    found = guess({**package("dist/a.js", test="mocha", build="tsc"), "test/a.js": f'require("{loaded}")'})
    assert ("pnpm run build" in found.checks[0].text) == builds


def test_an_audit_after_the_tests_is_not_run(guess):
    found = guess({"package.json": json.dumps({"scripts": {"test": "tape", "posttest": "npm audit"}})})
    assert lines(found) == {"test": 'npm run test --ignore-scripts -- "$@"'}


@pytest.mark.parametrize(("needs", "names"), [("ready", ["test", "lint-make"]), ("lint", ["test"])])
def test_a_lint_target_is_a_check_unless_the_test_target_runs_it(guess, needs, names):
    found = guess({"Makefile": f"test: {needs}\n\tpytest\nlint: ready\n\tmypy .\nready:\n\ttest -d src\n"})
    assert list(lines(found)) == names


def test_an_extra_that_names_only_plugins_is_installed(guess):
    project = '[project]\nname = "app"\n[project.optional-dependencies]\ntest = ["pytest-cov"]\ndocs = ["sphinx"]\n'
    assert "-e '.[test]'" in guess({**PYTHON, "pyproject.toml": project}).setup.text


def test_a_make_target_that_installs_is_not_the_check(guess):
    found = guess({**PYTHON, "Makefile": "test: deps\n\tpytest\n\ndeps:\n\tpython -m pip install -e .\n"})
    assert lines(found) == {"test": 'python3 -m pytest "$@"'}
    assert found.notes == ("left out `make test`, since it runs `pip install -e .`",)


@pytest.mark.parametrize(("mypy", "flake8"), [(0, 0), (1, 0), (0, 1)])
def test_lint_runs_every_linter_with_its_words_and_fails_if_any_does(project, guess, mypy, flake8):
    programs(project, mypy=f'echo "$1"; exit {mypy}', flake8=f"echo flake8; exit {flake8}")
    found = guess(workflow("mypy 'a; touch x'", "flake8"))
    result = project.run("sh", "-c", lint_action(found.checks).text)
    assert result.stdout == "a; touch x\nflake8\n"
    assert result.returncode == max(mypy, flake8)


@pytest.mark.parametrize(("listed", "code"), [("", 0), ("a.go", 1)])
def test_gofmt_fails_when_it_lists_a_file(project, guess, listed, code):
    programs(project, gofmt=f"echo {listed}")
    found = guess(workflow('test -z "$(gofmt -l .)"'))
    assert project.run("sh", "-c", found.checks[0].text).returncode == code


@pytest.mark.parametrize(("plugin", "is_noted"), [("maven-failsafe-plugin", True), ("maven-jar-plugin", False)])
def test_integration_tests_that_only_ci_runs_are_named(guess, plugin, is_noted):
    found = guess({"pom.xml": f"<artifactId>{plugin}</artifactId>", **workflow("mvn verify")})
    assert found.notes == ("left out `mvn verify`, which .github/workflows/ci.yml runs",) * is_noted
