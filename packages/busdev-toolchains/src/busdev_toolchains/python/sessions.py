"""tox's environments and nox's sessions.

Both tools install before they test, and a check has no network. So neither is run: their commands are, in the project's
own environment.
"""

import ast
import configparser
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from busdev_toolchains.data import read_toml, strings, table
from busdev_toolchains.errors import ToolchainError
from busdev_toolchains.files import read_config
from busdev_toolchains.protocol import Words
from busdev_toolchains.task_runners.protocol import elsewhere

_BASE = "testenv"
_FOR_TESTS = ("test", "tests", "unit", "unit_tests", "pytest", _BASE)
_POSITIONAL = re.compile(r"\{posargs(?::([^{}]*))?\}|(?<!\S)\[\](?!\S)")
_ELSEWHERE = {"changedir", "change_dir", "ignore_outcome"}
_FACTORS = re.compile(r"[\w!{},.-]+: ")
_REQUIREMENT = re.compile(r"(?:-[rc] ?)?[\w.][\w./\[\],<>=!~* -]*")


class Session(NamedTuple):
    source: str
    lines: Sequence[str]
    # Arguments of `pip install`.
    requirements: Sequence[str] = ()
    variables: Mapping[str, str] = {}


def task_lines(root: Path, words: Words) -> list[str] | None:
    """A call that names no known session runs the tests."""
    if words[0] not in _READERS:
        return None
    sessions = _READERS[words[0]](root)
    own = words[1 : words.index("--")] if "--" in words else words[1:]
    names = [name for word in own for name in re.sub(r"^-e|^--\w+=", "", word).split(",") if name in sessions]
    chosen = [sessions[name] for name in names or _for_tests(sessions)]
    return [line for session in chosen for line in session.lines] or None


def declared_lines(root: Path) -> Iterator[tuple[str, str]]:
    for read in _READERS.values():
        for session in read(root).values():
            yield from ((session.source, line) for line in session.lines)


def test_session(root: Path) -> Session | None:
    for read in _READERS.values():
        try:
            sessions = read(root)
        except ToolchainError:
            continue  # Reading `declared_lines` gives the note.
        for name in _for_tests(sessions):
            return sessions[name]
    return None


def _for_tests(sessions: Mapping[str, Session]) -> list[str]:
    return [name for name in _FOR_TESTS if name in sessions and sessions[name].lines][:1]


def _tox(root: Path) -> dict[str, Session]:
    found = {}
    for source in ("tox.toml", "pyproject.toml"):
        settings = read_toml(root, source)
        if source == "pyproject.toml":
            settings = table(settings, "tool", "tox")
        base = table(settings, "env_run_base")
        for name, own in ({_BASE: base} | table(settings, "env")).items():
            if own:
                found[name] = _tox_table(source, base | table(own))
        found |= _tox_ini(source, str(settings.get("legacy_tox_ini", "")))
    return found | _tox_ini("tox.ini", read_config(root, "tox.ini"))


def _tox_ini(source: str, text: str) -> dict[str, Session]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ToolchainError(f"{source} is not valid INI text") from error
    base = dict(parser[_BASE]) if parser.has_section(_BASE) else {}
    found = {}
    for section in (each for each in parser.sections() if each.startswith(_BASE)):
        settings = {key: _filled(value).replace("\\\n", " ") for key, value in (base | dict(parser[section])).items()}
        lines = [_tox_line(line, settings) for line in settings.get("commands", "").splitlines() if line]
        pairs = (line.partition("=") for line in settings.get("setenv", settings.get("set_env", "")).splitlines())
        variables = _variables({name.strip(): value.strip() for name, _, value in pairs})
        requirements = _requirements(settings.get("deps", "").splitlines())
        found[section.removeprefix(f"{_BASE}:")] = Session(source, lines, requirements, variables)
    return found


def _tox_table(source: str, settings: dict[str, Any]) -> Session:
    """Each command is a list of words. A table among them stands for the user's arguments, and may have a default."""
    lines = []
    commands = settings.get("commands")
    for command in commands if isinstance(commands, list) else ():
        parts = command if isinstance(command, list) else []
        words = strings([part.get("default") if isinstance(part, dict) else part for part in parts])
        lines.append(_tox_line(shlex.join(map(_filled, words)), settings))
    variables = {name: _filled(value) for name, value in table(settings, "set_env").items() if isinstance(value, str)}
    return Session(source, lines, _requirements(strings(settings.get("deps"))), _variables(variables))


def _tox_line(line: str, settings: Mapping[str, object]) -> str:
    """A line may be for some environments only, or be allowed to fail."""
    bare = (_FACTORS.sub("", line, count=1) if _FACTORS.match(line) else line).lstrip("- ")
    return line if bare == line and "{" not in line and _ELSEWHERE.isdisjoint(settings) else elsewhere(bare)


def _filled(text: str) -> str:
    text = _POSITIONAL.sub(lambda found: found[1] or "", text)
    return re.sub(r"\{(toxinidir|tox_root)\}", ".", re.sub(r"\{env_?python\}", "python", text))


def _variables(given: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in given.items() if re.fullmatch(r"[A-Z_][A-Z_\d]*", name) and "{" not in value}


def _requirements(lines: Sequence[str]) -> list[str]:
    given = (line.partition("#")[0].strip() for line in lines)
    return [re.sub(r"^(-[rc]) ", r"\1", line) for line in given if _REQUIREMENT.fullmatch(line)]


def _nox(root: Path) -> dict[str, Session]:
    try:
        tree = ast.parse(read_config(root, "noxfile.py"))
    except (SyntaxError, ValueError) as error:
        raise ToolchainError("noxfile.py is not valid Python") from error
    return {node.name: _nox_session(node) for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}


def _nox_session(function: ast.FunctionDef) -> Session:
    lines = []
    requirements = []
    variables: dict[str, str] = {}
    calls = sorted((node for node in ast.walk(function) if isinstance(node, ast.Call)), key=lambda node: node.lineno)
    moves = any(ast.unparse(call.func) in ("session.chdir", "session.cd") for call in calls)
    for call in calls:
        given = [each for each in call.args if ast.unparse(each) != "*session.posargs"]
        words = [str(each.value) if isinstance(each, ast.Constant) else f"{{{ast.unparse(each)}}}" for each in given]
        is_whole = all(isinstance(each, ast.Constant) for each in given)
        if words and ast.unparse(call.func) == "session.run":
            lines.append(shlex.join(words) if is_whole and not moves else elsewhere(shlex.join(words)))
            variables |= _nox_variables(call)
        elif is_whole and ast.unparse(call.func) == "session.install":
            joined = re.sub(r"(?m)^(-.*)\n", r"\1 ", "\n".join(words))
            requirements += _requirements([line for line in joined.splitlines() if not line.startswith(".")])
    return Session("noxfile.py", lines, requirements, _variables(variables))


def _nox_variables(call: ast.Call) -> dict[str, str]:
    given = [each.value for each in call.keywords if each.arg == "env" and isinstance(each.value, ast.Dict)]
    return {
        str(name.value): str(value.value)
        for each in given
        for name, value in zip(each.keys, each.values, strict=True)
        if isinstance(name, ast.Constant) and isinstance(value, ast.Constant)
    }


_READERS: dict[str, Callable[[Path], dict[str, Session]]] = {"tox": _tox, "nox": _nox}
