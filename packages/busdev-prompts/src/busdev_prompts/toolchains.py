"""Recognising a project's own test and lint tools from its files."""

from dataclasses import dataclass
from pathlib import Path

from busdev_prompts.errors import PromptError

_VENV = 'if [ -d .venv/bin ]; then PATH="$PWD/.venv/bin:$PATH"; fi\n'
_PYTHON_CONFIG = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")


@dataclass(frozen=True)
class Command:
    """A shell line that forwards "$@".

    Some tools succeed when their arguments select no test. For those, `result` matches each line that sums up a
    group of tests, and `empty` matches such a line if no test ran.
    """

    tool: str
    line: str
    setup: str = ""
    result: str = ""
    empty: str = ""


_GO = {
    "test": Command("go", 'go test ./... "$@"', result="^(ok|[?]) ", empty="no tests to run|no test files"),
    "lint": Command("go", 'go vet "$@" ./...'),
}
_CARGO = {
    "test": Command("cargo", 'cargo test "$@"', result="^test result", empty=" 0 passed"),
    "lint": Command("cargo", 'cargo clippy --all-targets "$@" -- -D warnings'),
}


def native_commands(root: Path) -> dict[str, Command]:
    """Return the `test` and `lint` commands found. Of several languages, go wins, then cargo, pytest and npm."""
    return {
        **_node(root),
        **_python(root),
        **(_CARGO if (root / "Cargo.toml").is_file() else {}),
        **(_GO if (root / "go.mod").is_file() else {}),
    }


def read_config(root: Path, *names: str) -> str:
    """Return the text of the first of these files that exists, or ""."""
    for path in (root / name for name in names):
        try:
            if path.is_file():
                return path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise PromptError(f"{path.name} is not UTF-8 text", hint="save it as UTF-8") from error
        except OSError as error:
            raise PromptError(f"cannot read {path.name}: {error.strerror}", usage=False) from error
    return ""


def _python(root: Path) -> dict[str, Command]:
    config = "".join(read_config(root, name) for name in _PYTHON_CONFIG)

    def has(*patterns: str) -> bool:
        return any(next(root.glob(pattern), None) for pattern in patterns)

    managed = "uv run " if has("uv.lock") else "poetry run " if has("poetry.lock") else ""
    setup = "" if managed else _VENV
    commands = {}
    if "pytest" in config or has("pytest.ini", "conftest.py", "test_*.py", "test*/**/test_*.py", "test*/**/*_test.py"):
        commands["test"] = Command("pytest", f'{managed}python3 -m pytest "$@"', setup)
    if "[tool.ruff" in config or has("ruff.toml", ".ruff.toml"):
        commands["lint"] = Command("ruff", f'{managed}ruff check "$@"', setup)
    elif "[flake8]" in config or has(".flake8"):
        commands["lint"] = Command("flake8", f'{managed}flake8 "$@"', setup)
    return commands


def _node(root: Path) -> dict[str, Command]:
    import json

    try:
        package = json.loads(read_config(root, "package.json") or "{}")
    except ValueError as error:
        raise PromptError(f"package.json is not valid JSON: {error}", hint="fix it, then try again") from error
    scripts = package.get("scripts") if isinstance(package, dict) else None
    if not isinstance(scripts, dict):
        return {}
    tool = "pnpm" if (root / "pnpm-lock.yaml").exists() else "yarn" if (root / "yarn.lock").exists() else "npm"
    separator = " --" if tool == "npm" else ""
    return {
        name: Command(tool, f'{tool} run {name}{separator} "$@"')
        for name in ("test", "lint")
        # `npm init` leaves a test script that only says so, and fails.
        if name in scripts and "no test specified" not in str(scripts[name])
    }
