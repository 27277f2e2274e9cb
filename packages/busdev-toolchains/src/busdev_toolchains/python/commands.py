"""Python's test runners and linters, in a virtual environment or through uv or Poetry."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from busdev_toolchains.data import read_toml, strings, table
from busdev_toolchains.files import above, read_config, upwards
from busdev_toolchains.protocol import Command, Linter, Words
from busdev_toolchains.python.sessions import test_session
from busdev_toolchains.words import Said, commands_in, common_flags

LINTERS = (
    Linter("ruff-format", "ruff format", ("--check", "--diff"), {"ruff-format": "ruff format --check"}),
    Linter("ruff", "ruff check", hooks={"ruff": "ruff check", "ruff-check": "ruff check"}),
    Linter("flake8", "flake8", hooks={"flake8": "flake8"}),
    Linter("black", "black", ("--check",), {"black": "black --check ."}),
    Linter("isort", "isort", ("--check", "--check-only", "-c"), {"isort": "isort --check ."}),
    Linter("mypy", "mypy"),
    Linter("pyright", "pyright"),
    Linter("pylint", "pylint"),
)
LAUNCHERS = (
    "uv run",
    "uvx",
    "uv tool run",
    "pipx run",
    "poetry run",
    "pdm run",
    "pipenv run",
    "python -m",
    "python3 -m",
    "coverage run",
)
INSTALLING = (
    r"(uv )?pip[3x]? install|uv (sync|tool|python|publish)|(poetry|pdm|pipenv) (install|sync|publish)|twine|[nt]ox"
)
TEST_RUNNERS = ("pytest", "unittest")
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt")
_CONFIG = ("pyproject.toml", "setup.cfg", "tox.ini", *_REQUIREMENTS)
_TESTS = ("test_*.py", "test*/**/test_*.py", "test*/**/*_test.py")
_NEEDS_PYTEST = re.compile(r"^(async )?def test|^class Test\w*:|^\s*(import|from) pytest", re.MULTILINE)
_OWN_RUNNER = re.compile(
    r"(?:(?:python3?|coverage run)(?: -\S+)* )?"
    r"(?:(?:\S*manage\.py|django(?:-admin)?) test|\S*(?:run_?|\b)tests?\.py|(?:twisted\.)?trial)(?: .*)?"
)
_TOOLS = ("pytest", *dict.fromkeys(linter.program.split()[0] for linter in LINTERS))
_PIP = """\
if [ ! -d {venv} ]; then
  python3 -m venv --system-site-packages {venv}
  echo '*' >{venv}/.gitignore
fi
if {venv}/bin/python -m pip --version >/dev/null 2>&1; then
  {venv}/bin/python -m pip install {what}
else
  uv pip install --python {venv}/bin/python {what}
fi"""


def test_command(root: Path, said: Sequence[Words]) -> Command | None:
    """pytest, unless the project does without it and unittest finds every test."""
    run, setup = _launcher(root)
    is_said = any(words[0] == "pytest" for words in said)
    if session := test_session(root):
        setup += "".join(f"export {name}={shlex.quote(value)}\n" for name, value in session.variables.items())
        commands = [command for line in session.lines for command in commands_in(session.source, line)]
        calls = [each.words[each.words.index("pytest") :] for each in commands if "pytest" in each.words]
        if not is_said and not calls and (own := _own_runner(commands)):
            return Command("python", f'{run}{shlex.join(own)} "$@"', setup)
        said = said if is_said else [call for call in calls if "{" not in "".join(call)]
        is_said = is_said or bool(calls)
    names_pytest = (
        is_said or "pytest" in _settings(root) or _has(root, "pytest.ini", "conftest.py", "test*/conftest.py")
    )
    if not names_pytest and not _has(root, f"{_virtualenv(root)}/bin/pytest") and (start := _unittest_start(root)):
        # `discover` takes options such as -k, and only the plain command takes the name of a test.
        choice = f'case "${{1:--}}" in -*) start="discover -s {start}" ;; *) start= ;; esac\n'
        return Command("unittest", f'{run}python3 -m unittest $start "$@"', setup + choice)
    if names_pytest or _has(root, *_TESTS):
        flags = common_flags(said, "pytest", ["--doctest-modules", "--strict-markers"], ["-m", "-W", "--ignore"])
        return Command("pytest", f'{run}python3 -m pytest{flags} "$@"', setup)
    return None


def _own_runner(commands: Sequence[Said]) -> Words | None:
    """A session's one command for tests, such as Django's or a `runtests.py`."""
    found = [each for each in commands if _OWN_RUNNER.fullmatch(" ".join(each.words))]
    if len(found) != 1 or not found[0].stands_alone:
        return None
    program, *rest = found[0].words
    return ("python3" if program == "python" else program, *rest)


def lint_command(root: Path, path: str | None, words: Words) -> Command | None:
    """With a `path`, a linter that the project neither declares nor has is left out."""
    tool = words[0]
    declarations = "\n".join(read_config(root, name) for name in _CONFIG if name != "tox.ini")
    is_declared = re.search(rf"(?m)(^\s*|[\"']){tool}([\"'<>=~\s]|$)", declarations)
    is_there = path is None or _has(root, f"{_virtualenv(root)}/bin/{tool}") or shutil.which(tool, path=path)
    if not is_declared and not is_there:
        return None
    if words[:2] == ("ruff", "check") and "--no-fix" not in words:
        words = (*words[:2], "--no-fix", *words[2:])  # Its settings may say `fix = true`.
    run, setup = _launcher(root)
    return Command(tool, f'{run}{shlex.join(words)} "$@"', setup)


def configured_linters(root: Path) -> list[str]:
    settings = _settings(root)
    if "[tool.ruff" in settings or _has(root, "ruff.toml", ".ruff.toml"):
        return ["ruff check"]
    return ["flake8"] if "[flake8]" in settings or _has(root, ".flake8") else []


def install(root: Path) -> Command | None:
    """Never into the user's own Python, where an editable install would then lead to a worktree."""
    project, manager = read_toml(root, "pyproject.toml"), _manager(root)
    if project and manager == "uv":
        return Command("uv", f"uv sync --inexact{_options(root, '--extra', '--group')}")
    if project and manager == "poetry":
        return Command("poetry", f"poetry check --lock || poetry lock\npoetry install{_options(root, '-E', '--with')}")
    what = [word for name in _REQUIREMENTS if (root / name).is_file() for word in ("-r", name)]
    if project.keys() & {"project", "build-system"} or (root / "setup.py").is_file():
        extras = ",".join(_having_tools(table(project, "project", "optional-dependencies")))
        what += ["-e", f".[{extras}]" if extras else "."]
    groups = table(project, "dependency-groups")
    what += [name for group in _having_tools(groups) for name in strings(groups[group]) if not name.startswith("-")]
    if session := test_session(root):
        what += session.requirements
    return Command("pip", _PIP.format(venv=_virtualenv(root), what=shlex.join(what))) if what else None


def _settings(root: Path) -> str:
    return "\n".join(read_config(root, name) for name in _CONFIG)


def _has(root: Path, *patterns: str) -> bool:
    return any(next(root.glob(pattern), None) for pattern in patterns)


def _launcher(root: Path) -> tuple[str, str]:
    """The words before a tool's name, and the lines before its command."""
    manager = _manager(root)
    if manager == "uv":
        return f"uv run{_options(root, '--extra', '--group')} ", ""
    if manager == "poetry":
        return "poetry run ", ""
    venv = _virtualenv(root)
    return "", f'if [ -d {venv}/bin ]; then PATH="$PWD/{venv}/bin:$PATH"; fi\n'


def _manager(root: Path) -> str:
    return "uv" if above(root, "uv.lock") else "poetry" if (root / "poetry.lock").exists() else ""


def _virtualenv(root: Path) -> str:
    found = (folder / name for folder in upwards(root) for name in (".venv", "venv", "env", ".env"))
    return next((os.path.relpath(path, root) for path in found if (path / "pyvenv.cfg").is_file()), ".venv")


def _options(root: Path, for_extra: str, for_group: str) -> str:
    """The options that add the extras and groups in which the tools of the checks are declared."""
    project = read_toml(root, "pyproject.toml")
    extras = _having_tools(table(project, "project", "optional-dependencies"))
    groups = _having_tools(table(project, "dependency-groups") | table(project, "tool", "poetry", "group"))
    pairs = [*((for_extra, name) for name in extras), *((for_group, name) for name in groups)]
    return "".join(f" {option} {shlex.quote(name)}" for option, name in pairs)


def _having_tools(lists: dict[str, Any]) -> list[str]:
    """For each tool the shortest list that has it, since `all` or `dev` may be far larger than `test`."""
    by_size = sorted(lists, key=lambda name: len(str(lists[name])))
    chosen = set()
    for tool in _TOOLS:
        having = [name for name in by_size if re.search(rf"'{tool}(?![\w-])", str(lists[name]))]
        # A plugin brings its tool along.
        having_plugin = [name for name in by_size if f"'{tool}-" in str(lists[name])]
        chosen.update((having or having_plugin)[:1])
    return sorted(chosen)


def _unittest_start(root: Path) -> str | None:
    """The folder from which unittest finds every test, if there is one. It would pass over the others in silence."""
    files = {path for pattern in _TESTS for path in root.glob(pattern)}
    starts = {path.relative_to(root).parent.parts[:1] for path in files}
    if len(starts) != 1 or not re.fullmatch(r"[\w.-]+", start := "".join(starts.pop()) or "."):
        return None
    for path in files:
        text, folders = path.read_text(errors="replace"), path.relative_to(root / start).parents[:-1]
        in_packages = all((root / start / folder / "__init__.py").exists() for folder in folders)
        if not in_packages or not path.name.startswith("test") or "unittest" not in text or _NEEDS_PYTEST.search(text):
            return None
    return f"{start} -t ." if (root / start / "__init__.py").exists() else start
