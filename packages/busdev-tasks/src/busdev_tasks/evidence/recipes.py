"""Files that are part exam and part code: a Makefile has build rules too, and a manifest dependencies."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from busdev_tasks.evidence.testcode import bytes_of, lines_of

# What runs or names a check.
CHECKING = re.compile(
    r"(?<![a-z])(?:(?:py|unit|vi|doc|go)?test(?:s|ing)?|specs?|(?:es|py)?lint|check|vet|e2e|jest|mocha|tox|nox|bats"
    r"|ruff|flake8|mypy|clippy)(?![a-z])",
    re.IGNORECASE,
)
_MAKEFILE = re.compile(r"(?:GNUm|M|m)akefile|.*\.mk|[jJ]ustfile")
_MAKE_RULE = re.compile(r"(?P<targets>[^\s:=#][^:=#]*?)\s*::?(?![:=])(?P<needs>[^;#]*)")
_MAKE_VARIABLE = re.compile(r"(?:(?:export|override)\s+)*(?P<name>[\w.]+)\s*[:?+!]*=")
_MAKE_SWITCHES = {".IGNORE", ".ONESHELL", "SHELL", ".SHELLFLAGS", "MAKEFLAGS"}
_SECTIONS = {
    "pyproject.toml": r"tool\.(?:pytest|ruff|mypy|pyright|pylint|flake8|coverage|tox|black|isort)\b",
    "setup.cfg": r"tool:pytest|flake8|mypy|pylint|coverage:|isort",
    "Cargo.toml": r"(?:workspace\.)?lints\b|\[test\]",
}
_PACKAGE_KEYS = ("jest", "mocha", "ava", "vitest", "tap", "c8", "nyc", "eslintConfig", "eslintIgnore", "xo")

# A stretch of a file, under the names that it defines.
_Part = tuple[tuple[str, ...], list[str]]


def is_mixed(name: str) -> bool:
    """Whether a file of this name may hold both."""
    return name == "package.json" or name in _SECTIONS or bool(_MAKEFILE.fullmatch(name))


def exam_text(name: str, data: bytes | None, other: bytes | None = None) -> str:
    """The part of such a file that is exam, here or in its `other` version, less comments and blank lines."""
    if name == "package.json":
        package = _package(data)
        scripts = _scripts(package)
        exam = {key: package[key] for key in _PACKAGE_KEYS if key in package}
        exam |= {
            f"scripts.{key}": scripts[key]
            for key in _checking_scripts([scripts, _scripts(_package(other))]) & scripts.keys()
        }
        return json.dumps(exam, sort_keys=True, ensure_ascii=False) if exam else ""
    parts, is_exam = _parts(name, [lines_of(data), lines_of(other)])
    lines = (line.rstrip() for names, own in parts[0] if is_exam(names) for line in own)
    return "\n".join(line for line in lines if line and not line.startswith("#"))


def code_differs(name: str, old: bytes | None, new: bytes | None) -> bool:
    """Whether two versions of such a file differ in more than their exam."""
    if name == "package.json":
        packages = _package(old), _package(new)
        scripts = _checking_scripts(map(_scripts, packages))
        blank = dict.fromkeys(_PACKAGE_KEYS)
        old_code, new_code = (one | blank | {"scripts": _scripts(one) | dict.fromkeys(scripts)} for one in packages)
        return old_code != new_code
    parts, is_exam = _parts(name, [lines_of(old), lines_of(new)])
    before, after = (
        [line for names, own in version if not is_exam(names) for line in own if line.strip()] for version in parts
    )
    return before != after


def mix(name: str, code: bytes | None, exam: bytes | None) -> bytes | None:
    """The file `code` with its exam taken from the file `exam`."""
    if exam_text(name, code, exam) == exam_text(name, exam, code):
        return code
    if name == "package.json":
        return _mix_package(_package(code), _package(exam))
    (ours, theirs), is_exam = _parts(name, [lines_of(code), lines_of(exam)])
    incoming = [part for part in theirs if is_exam(part[0])]
    lines: list[str] = []
    for names, own in ours:
        if not is_exam(names):
            lines += own
            continue
        lines += [line for part in incoming if part[0] == names for line in part[1]]
        incoming = [part for part in incoming if part[0] != names]
    return bytes_of([*lines, *(line for _, own in incoming for line in own)])


def _parts(name: str, versions: list[list[str]]) -> tuple[list[list[_Part]], Callable[[tuple[str, ...]], bool]]:
    if name in _SECTIONS:
        return [_sections(lines) for lines in versions], lambda names: bool(re.match(_SECTIONS[name], names[0]))
    parts = [_make_parts(lines) for lines in versions]
    chosen = _checking_names([part for version in parts for part in version])
    return parts, lambda names: not chosen.isdisjoint(names)


def _sections(lines: Sequence[str]) -> list[_Part]:
    parts: list[_Part] = [(("",), [])]
    for line in lines:
        if header := re.match(r"\[(.+)\]\s*(?:#.*)?$", line):
            parts.append(((header[1].strip(),), []))
        parts[-1][1].append(line)
    return parts


def _make_parts(lines: Sequence[str]) -> list[_Part]:
    parts: list[_Part] = [((), [])]
    for line in lines:
        continued = bool(parts[-1][1]) and parts[-1][1][-1].endswith("\\")
        if line[:1].strip() and not line.startswith("#") and not continued:
            variable, rule = _MAKE_VARIABLE.match(line), _MAKE_RULE.match(line)
            names = [variable["name"]] if variable else rule["targets"].split() if rule else []
            parts.append((tuple(names), []))
        parts[-1][1].append(line)
    return parts


def _checking_names(parts: Sequence[_Part]) -> set[str]:
    """The checks' targets and variables, and those that they use which run a check in some version."""
    chosen = _MAKE_SWITCHES | {name for names, _ in parts for name in names if CHECKING.search(name)}
    checking = {name for names, own in parts for name in names if CHECKING.search("\n".join(own))} - {".PHONY"}
    while True:
        text = "\n".join(line for names, own in parts if not chosen.isdisjoint(names) for line in own)
        programs = re.findall(r"^\t[@+-]*\$[({](\w+)[)}].*(?i:test|lint)", text, re.MULTILINE)
        if not (more := (checking.intersection(re.findall(r"[\w.-]+", text)) | set(programs)) - chosen):
            return chosen
        chosen |= more


def _package(data: bytes | None) -> dict[str, Any]:
    try:
        package = json.loads(data or b"{}")
    except (ValueError, RecursionError):
        return {}
    return package if isinstance(package, dict) else {}


def _scripts(package: dict[str, Any]) -> dict[str, Any]:
    scripts = package.get("scripts")
    return scripts if isinstance(scripts, dict) else {}


def _checking_scripts(versions: Iterable[dict[str, Any]]) -> set[str]:
    pairs = ((key, text) for scripts in versions for key, text in scripts.items())
    return {key for key, text in pairs if CHECKING.search(f"{re.sub('^(?:pre|post)', '', key)} {text}")}


def _mix_package(code: dict[str, Any], exam: dict[str, Any]) -> bytes:
    def taking(ours: dict[str, Any], theirs: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
        chosen = set(keys)
        merged = ours | {key: value for key, value in theirs.items() if key in chosen}
        return {key: value for key, value in merged.items() if key in theirs or key not in chosen}

    versions = _scripts(code), _scripts(exam)
    package = taking(code, exam, _PACKAGE_KEYS) | {"scripts": taking(*versions, _checking_scripts(versions))}
    return f"{json.dumps(package, indent=2)}\n".encode()
