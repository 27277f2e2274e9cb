"""make, just, Task, mise, tox and nox are read alike, and so is the CI at the top of a monorepo."""

import json

import pytest

from busdev_toolchains import guess_checks

GO = {"go.mod": "module app\n"}
PYTHON = {"pyproject.toml": '[project]\nname = "app"\n', "tests/test_a.py": "def test_a(): pass\n"}
CALLS = {
    "make": "make {}",
    "just": "just {}",
    "task": "task --force --exit-code {}",
    "mise": "mise run --force {}",
}


def tasks(tool, name, command, before="true"):
    """A task that runs `command`, after another that runs `before`."""
    return {
        "make": {"Makefile": f"ready:\n\t{before}\n{name}: ready\n\t@{command}\n"},
        "just": {
            "justfile": f"x := 'a:b'\n\nready:\n  {before}\n\n[group('a')]\n@{name} y='c:d': ready\n  @{command}\n"
        },
        "task": {"Taskfile.yml": json.dumps({"tasks": {"ready": before, name: {"deps": ["ready"], "cmd": command}}})},
        "mise": {"mise.toml": f"[tasks]\nready = '{before}'\n{name} = {{depends = ['ready'], run = '{command}'}}\n"},
    }[tool]


def workflow(*steps, **job):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": {"check": {"steps": steps, **job}}})}


def lines(guess):
    """What each check runs when it has no arguments."""
    found = {check.name: check.text.partition("exec ")[2].splitlines()[0] for check in guess.checks}
    return {name: line.removesuffix(' "$@"') for name, line in found.items()}


@pytest.fixture
def guess(project):
    def of(files, folder=".", **options):
        project.write(files)
        return guess_checks(project.root / folder, **options)

    return of


@pytest.mark.parametrize("tool", CALLS)
class TestEachRunner:
    @pytest.mark.parametrize("name", ["test", "lint"])
    def test_a_task_is_the_check(self, guess, tool, name):
        assert list(lines(guess(tasks(tool, name, "./verify"))).values()) == [CALLS[tool].format(name)]

    def test_a_file_may_have_a_bom_and_crlf(self, guess, tool):
        files = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in tasks(tool, "test", "./verify").items()}
        assert lines(guess(files)) == {"test": CALLS[tool].format("test")}

    @pytest.mark.parametrize("before", ["go install a@1", "docker compose up", "tox -e py", "watchexec go test"])
    def test_a_task_that_needs_the_network_or_never_ends_gives_way(self, guess, tool, before):
        found = guess(GO | tasks(tool, "test", "go test ./...", before))
        assert lines(found) == {"test": "go test ./..."}
        assert found.notes == (f"left out `{CALLS[tool].format('test')}`, since it runs `{before}`",)

    def test_a_runner_that_is_not_installed_gives_way(self, guess, tool):
        found = guess(GO | tasks(tool, "test", "go test ./..."), path="")
        assert lines(found) == {"test": "go test ./..."}
        assert found.notes == (f"left out `{tool} test`, since {tool} is not installed",)

    def test_the_commands_of_a_task_that_ci_calls_are_its_own(self, guess, tool):
        found = guess(GO | tasks(tool, "ci", "go test -short ./...", "go vet ./...") | workflow(f"{tool} ci"))
        assert lines(found) == {"test": "go test -short ./...", "lint-vet": 'go vet "$@" ./...'}
        assert found.notes == ()

    def test_the_task_with_which_ci_tests_may_have_any_name(self, guess, tool):
        found = guess(tasks(tool, "unit", "go test -C src ./...") | workflow(f"{tool} unit"))
        assert lines(found) == {"test": CALLS[tool].format("unit")}

    def test_arguments_that_the_task_would_drop_are_refused(self, project, guess, tool):
        script = guess(tasks(tool, "test", "./a && ./b")).checks[0].text
        result = project.run("sh", "-c", script, "test", "-k", "anything")
        assert result.returncode == 2
        assert "takes no arguments" in result.stderr


@pytest.mark.parametrize("name", ["Taskfile.yml", "mise.toml", "tox.ini", "noxfile.py"])
def test_a_broken_file_is_named_and_the_tests_are_still_found(guess, name):
    found = guess(PYTHON | {name: "a: ["} | workflow("task a", "mise a", "tox", "nox"))
    assert list(lines(found)) == ["test"]
    assert f"{name} is not valid" in found.notes[0]


def test_a_recipe_that_needs_an_argument_is_no_check(guess):
    assert guess({"justfile": "test name:\n  ./verify {{name}}\n"}).checks == ()


def test_a_file_may_be_a_task_of_mise(guess):
    assert lines(guess({".mise/tasks/test": '#!/bin/sh\n./verify "$@"\n'})) == {"test": "mise run --force test"}


@pytest.mark.parametrize(
    "files",
    [
        {"tox.ini": "[testenv]\ndeps =\n  pytest>=8\n  old: six\ncommands = pytest -m fast {posargs}\n"},
        {"tox.toml": '[env_run_base]\ndeps = ["pytest>=8"]\ncommands = [["pytest", "-m", "fast"]]\n'},
        {"noxfile.py": 'def tests(session):\n session.install("pytest>=8")\n session.run("pytest", "-m", "fast")\n'},
    ],
)
def test_the_commands_of_tox_and_nox_run_in_the_projects_environment(guess, files):
    found = guess(PYTHON | files | workflow("nox -s tests" if "noxfile.py" in files else "tox -e ${{ matrix.py }}"))
    assert lines(found) == {"test": "python3 -m pytest -m fast"}
    assert "pip install -e . 'pytest>=8'\n" in found.setup.text
    assert found.notes == ()


def test_tox_may_name_another_runner_and_its_variables(guess):
    tox = "[testenv]\nsetenv =\n  SETTINGS = a b\ncommands = {envpython} -m django test {posargs}\n"
    found = guess(PYTHON | {"tox.ini": tox})
    assert found.checks[0].text.endswith("""export SETTINGS='a b'\nexec python3 -m django test "$@"\n""")


def test_the_script_with_which_ci_tests_is_the_last_resort(guess):
    files = {"scripts/test.sh": "./verify\n"} | workflow("bash scripts/test.sh")
    assert lines(guess(files)) == {"test": "bash scripts/test.sh"}
    assert lines(guess({"scripts/test.sh": "npm install\n./verify\n"})) == {}
    assert lines(guess(files | GO)) == {"test": "go test ./..."}


def test_the_package_script_with_which_ci_tests_may_have_any_name(guess):
    found = guess({"package.json": '{"scripts": {"unit": "jest"}}'} | workflow("npm run unit"))
    assert lines(found) == {"test": "npm run unit --"}


def test_of_two_toolchains_the_one_that_ci_tests_with_is_taken(guess):
    assert lines(guess(GO | PYTHON)) == {"test": "go test ./..."}
    assert lines(guess(workflow("pytest"))) == {"test": "python3 -m pytest"}


def test_a_task_that_ci_passes_over_gives_way(guess):
    files = GO | {"Makefile": "test:\n\t./by-hand\n"}
    assert lines(guess(files | workflow("go test ./..."))) == {"test": "go test ./..."}
    assert lines(guess(files | workflow("go test ./...", "make test"))) == {"test": "make test"}


def test_circleci_is_read(guess):
    config = "jobs:\n  a:\n    steps:\n    - checkout\n    - run: mypy .\n    - run: {command: flake8}\n"
    assert list(lines(guess({".circleci/config.yml": config}))) == ["lint-mypy", "lint-flake8"]


MONOREPO = {".git": "", "libs/b/src/b.py": "", "top.ini": "", "libs/a/src/a.py": ""}
MONOREPO |= {f"libs/a/{name}": text for name, text in PYTHON.items()}


@pytest.mark.parametrize(
    ("files", "line"),
    [
        (workflow({"run": "mypy src", "working-directory": "./libs/a/"}), "mypy src"),
        (workflow("cd libs/a && mypy src"), "mypy src"),
        (workflow("mypy src", defaults={"run": {"working-directory": "libs/a"}}), "mypy src"),
        (
            workflow(
                {"run": "mypy src", "working-directory": "libs/${{ matrix.name }}"},
                strategy={"matrix": {"name": ["a", "b"]}},
            ),
            "mypy src",
        ),
        ({".gitlab-ci.yml": "a:\n  script: [cd libs, cd a, mypy src]\n"}, "mypy src"),
        (workflow("mypy libs/a/src libs/b/src"), "mypy src"),
        (workflow("mypy --strict libs"), "mypy --strict ."),
        (workflow("make types") | {"Makefile": "types:\n\tmypy .\n"}, "mypy ."),
        (workflow({"run": "mypy src", "working-directory": "libs/b"}), None),
        (workflow("mypy libs/b"), None),
        (workflow("mypy --config-file top.ini ."), None),
        (workflow("mypy --config-file=top.ini ."), None),
        (workflow("mypy --exclude libs/a ."), None),
        (workflow("cargo clippy"), None),
    ],
)
def test_a_package_has_the_linters_that_the_top_runs_on_it(guess, files, line):
    found = lines(guess(MONOREPO | files, "libs/a"))
    assert found.pop("test") == "python3 -m pytest"
    assert list(found.values()) == ([line] if line else [])


def test_a_package_has_the_flags_of_its_own_tests(guess):
    found = guess(MONOREPO | workflow("pytest -m fast libs/a", "pytest -m slow libs/b"), "libs/a")
    assert lines(found) == {"test": "python3 -m pytest -m fast"}


def test_a_folder_that_is_no_package_has_no_checks(guess):
    assert guess(MONOREPO | workflow("mypy ."), "libs").checks == ()


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("python -Wd runtests.py", "python3 -Wd runtests.py"),
        ("coverage run manage.py test app", "coverage run manage.py test app"),
        ("python -m flake8 tests", "python3 -m pytest"),
        ("python setup.py test", "python3 -m pytest"),
    ],
)
def test_only_a_test_runner_in_tox_replaces_the_usual_one(guess, command, line):
    assert lines(guess(PYTHON | {"tox.ini": f"[testenv]\ncommands = {command}\n"}))["test"] == line


def test_a_runner_behind_a_variable_is_known(guess):
    found = guess(PYTHON | {"scripts/test": "#!/bin/sh\n${BIN}pytest\n"} | workflow("scripts/test"))
    assert found.notes == ()
