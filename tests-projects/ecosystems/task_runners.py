"""A Python project whose tests pass only as its task runner starts them, since that sets a variable."""

import json

from ecosystems.sample import Sample

_PYTEST = "python -m pytest"
_FILES = {
    ".gitignore": "__pycache__/\n",
    "conftest.py": 'import os\n\nassert os.environ["STARTED_BY"] == "the task"\n',
}
_SET_UP = "python3 -m venv .venv\n.venv/bin/pip install -q pytest"
_JUSTFILE = f'export STARTED_BY := "the task"\n\ntest *args:\n    .venv/bin/{_PYTEST} {{{{args}}}}\n'
_TASK = {"env": {"STARTED_BY": "the task"}, "sources": ["conftest.py"], "cmd": f".venv/bin/{_PYTEST} {{{{.CLI_ARGS}}}}"}
_MISE = f'[tasks.test]\nenv.STARTED_BY = "the task"\nsources = ["conftest.py"]\nrun = ".venv/bin/{_PYTEST}"\n'
_TOX = """\
[tox]
no_package = true

[testenv]
deps = pytest
setenv = STARTED_BY = the task
commands = pytest {posargs}
"""
_NOX = """\
import nox


@nox.session
def tests(session):
    session.install("pytest")
    session.run("pytest", *session.posargs, env={"STARTED_BY": "the task"})
"""


def _code(twice=False, **numbers):
    functions = [f"def {name}():\n    return {number}\n" for name, number in numbers.items()]
    return {"app.py": "\n\n".join(functions + ["def twice(n):\n    return n * 2\n"] * twice)}


def _test(name, call, number):
    return {f"test_{name}.py": f"import app\n\n\ndef test_{name}():\n    assert app.{call} == {number}\n"}


def _sample(name, files, set_up=_SET_UP, **options):
    return Sample(name, _code, _test, _FILES | files, set_up=set_up, **options)


def _only_with(tool, options=""):
    """The contributor has never made an environment of the project's own. The suite has a known failure."""
    return f"python3 -m venv ../runner\n../runner/bin/pip install -q {tool}\n../runner/bin/{tool} {options} -- -k keeps"


SAMPLES = [
    _sample("just", {"justfile": _JUSTFILE}, conda=("just",)),
    _sample("taskfile", {"Taskfile.yml": json.dumps({"version": "3", "tasks": {"test": _TASK}})}, conda=("go-task",)),
    _sample("mise-task", {"mise.toml": _MISE}, f"{_SET_UP}\nmise trust", conda=("mise",)),
    _sample("tox", {"tox.ini": _TOX, ".gitignore": "__pycache__/\n.tox/\n"}, _only_with("tox", "run")),
    _sample("nox", {"noxfile.py": _NOX, ".gitignore": "__pycache__/\n.nox/\n"}, _only_with("nox")),
]
