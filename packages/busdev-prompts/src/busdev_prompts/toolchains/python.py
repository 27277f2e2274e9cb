"""Python: pytest or unittest, and ruff or flake8, in a virtual environment or through uv or Poetry."""

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

from busdev_prompts.errors import PromptError
from busdev_prompts.toolchains.base import Command, Summary, above, read_config, upwards

SUMMARY = Summary("^Ran [0-9]+ tests? in|[0-9] passed.* in [0-9.]+s", "^Ran 0 ")
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt")
_CONFIG = ("pyproject.toml", "setup.cfg", "tox.ini", *_REQUIREMENTS)
_TESTS = ("test_*.py", "test*/**/test_*.py", "test*/**/*_test.py")
_NEEDS_PYTEST = re.compile(r"^(async )?def test|^class Test\w*:|^\s*(import|from) pytest", re.MULTILINE)
_TOOLS = ("pytest", "ruff", "flake8")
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


def checks(root: Path, path: str | None) -> dict[str, Command]:
    """With a `path`, a linter that the project configures but neither declares nor has is left out."""
    config, venv = "".join(read_config(root, name) for name in _CONFIG), _virtualenv(root)
    manager = _manager(root)
    run = {"uv": f"uv run{_options(root, '--extra', '--group')} ", "poetry": "poetry run ", "": ""}[manager]
    setup = "" if manager else f'if [ -d {venv}/bin ]; then PATH="$PWD/{venv}/bin:$PATH"; fi\n'

    def has(*patterns: str) -> bool:
        return any(next(root.glob(pattern), None) for pattern in patterns)

    def lacks(tool: str) -> bool:
        is_declared = re.search(rf"(?m)(^\s*|[\"']){tool}([\"'<>=~\s]|$)", config)
        is_there = has(f"{venv}/bin/{tool}") or path is None or shutil.which(tool, path=path)
        return bool(manager or has(venv)) and not is_declared and not is_there

    commands = {}
    names_pytest = "pytest" in config or has("pytest.ini", "conftest.py", "test*/conftest.py")
    if not names_pytest and not has(f"{venv}/bin/pytest") and (start := _unittest_start(root)):
        # `discover` takes options such as -k, and only the plain command takes the name of a test.
        choice = f'case "${{1:--}}" in -*) start="discover -s {start}" ;; *) start= ;; esac\n'
        commands["test"] = Command("unittest", f'{run}python3 -m unittest $start "$@"', setup + choice, SUMMARY)
    elif names_pytest or has(*_TESTS):
        commands["test"] = Command("pytest", f'{run}python3 -m pytest "$@"', setup)
    if ("[tool.ruff" in config or has("ruff.toml", ".ruff.toml")) and not lacks("ruff"):
        commands["lint"] = Command("ruff", f'{run}ruff check --no-fix "$@"', setup)
    elif ("[flake8]" in config or has(".flake8")) and not lacks("flake8"):
        commands["lint"] = Command("flake8", f'{run}flake8 "$@"', setup)
    return commands


def install(root: Path) -> Command | None:
    """Never into the user's own Python, where an editable install would then lead to a worktree."""
    project, manager = _pyproject(root), _manager(root)
    if project and manager == "uv":
        return Command("uv", f"uv sync --inexact{_options(root, '--extra', '--group')}")
    if project and manager == "poetry":
        return Command("poetry", f"poetry check --lock || poetry lock\npoetry install{_options(root, '-E', '--with')}")
    what = [word for name in _REQUIREMENTS if (root / name).is_file() for word in ("-r", name)]
    if project.keys() & {"project", "build-system"} or (root / "setup.py").is_file():
        extras = ",".join(_having_tools(_table(project, "project", "optional-dependencies")))
        what += ["-e", f".[{extras}]" if extras else "."]
    return Command("pip", _PIP.format(venv=_virtualenv(root), what=shlex.join(what))) if what else None


def _manager(root: Path) -> str:
    return "uv" if above(root, "uv.lock") else "poetry" if (root / "poetry.lock").exists() else ""


def _virtualenv(root: Path) -> str:
    found = (folder / name for folder in upwards(root) for name in (".venv", "venv", "env", ".env"))
    return next((os.path.relpath(path, root) for path in found if (path / "pyvenv.cfg").is_file()), ".venv")


def _options(root: Path, for_extra: str, for_group: str) -> str:
    """The options that add the extras and groups in which the tools of the checks are declared."""
    project = _pyproject(root)
    extras = _having_tools(_table(project, "project", "optional-dependencies"))
    groups = _having_tools(_table(project, "dependency-groups") | _table(project, "tool", "poetry", "group"))
    pairs = [*((for_extra, name) for name in extras), *((for_group, name) for name in groups)]
    return "".join(f" {option} {shlex.quote(name)}" for option, name in pairs)


def _having_tools(lists: dict[str, Any]) -> list[str]:
    """For each tool the shortest list that has it, since `all` or `dev` may be far larger than `test`."""
    by_size = sorted(lists, key=lambda name: len(str(lists[name])))
    having = ([name for name in by_size if re.search(rf"'{tool}(?![\w-])", str(lists[name]))] for tool in _TOOLS)
    return sorted({names[0] for names in having if names})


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


def _pyproject(root: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read_config(root, "pyproject.toml"))
    except tomllib.TOMLDecodeError as error:
        raise PromptError(f"pyproject.toml is not valid TOML: {error}", hint="fix it, then try again") from error


def _table(table: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}
