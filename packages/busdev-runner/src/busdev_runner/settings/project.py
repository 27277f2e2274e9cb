"""`.bus/dev.yml`: the settings that a project commits. Checked by hand, as pydantic would slow every command."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from busdev_runner.errors import UsageError, did_you_mean
from busdev_runner.settings.values import SELECTORS, valid
from busdev_runner.settings.yaml_file import read_yaml

if TYPE_CHECKING:
    from busdev_agentbridge import Executor, Prices

FILE = ".bus/dev.yml"
_LIMITS = ("usd_per_day", "tokens_per_day", "usd_per_run", "tokens_per_run")
_Reader = Callable[[Any, str], Any]


@dataclass(frozen=True)
class Budget:
    usd_per_day: float | None = None
    tokens_per_day: float | None = None
    usd_per_run: float | None = None
    tokens_per_run: float | None = None


@dataclass(frozen=True)
class WorktreeSettings:
    copy: tuple[str, ...] = ()
    setup: str | None = None


@dataclass(frozen=True)
class SandboxSettings:
    # None leaves it to the command.
    mode: str | None = None
    # None stands for the package registries.
    hosts: tuple[str, ...] | None = None
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()
    ports: tuple[int, ...] = ()


@dataclass(frozen=True)
class Settings:
    version: int = 1
    checks: tuple[str, ...] | None = None
    executors: tuple[Executor, ...] = ()
    budget: Budget = field(default_factory=Budget)
    allow_network: tuple[str, ...] = ()
    allow_secrets: tuple[str, ...] = ()
    on_violation: str | None = None
    notify: str | None = None
    # The branch where work in worktrees starts and lands; None for the current one.
    base: str | None = None
    deliver: str = "merge"
    publish: str | None = None
    tasks_dir: str = "docs/tasks"
    features_dir: str = "docs/features"
    worktree: WorktreeSettings = field(default_factory=WorktreeSettings)
    prove: str = "warn"
    commit_requires_checks: bool = False
    sandbox: SandboxSettings = field(default_factory=SandboxSettings)


def read_settings(root: Path) -> Settings:
    """The module's settings; the defaults if it has no file."""
    return Settings(**_fields(project_document(root), "", _KEYS))


def project_document(root: Path) -> Any:
    """The settings file as it is written, unchecked."""
    if (root / ".bus" / "dev.yaml").exists() and not (root / FILE).exists():
        raise UsageError(".bus/dev.yaml is not read", f"rename it to {FILE}")
    document = read_yaml(root / FILE)
    return {} if document is None else document


def _wrong(key: str, wanted: str) -> UsageError:
    return UsageError(f"{FILE}: {key or 'the file'} must be {wanted}", "fix it; `bus-dev doctor` checks every setting")


def _fields(value: object, key: str, readers: dict[str, _Reader]) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _wrong(key, f"a mapping with keys from {', '.join(readers)}")
    prefix = f"{key}." if key else ""
    for name in value:
        if isinstance(name, int | float) and value[name] is None:  # In {a: 1,000} the comma starts a key.
            raise _wrong(key, "written with no commas in its numbers")
        if name not in readers:
            hint = did_you_mean(str(name), list(readers), f"the keys are {', '.join(readers)}")
            raise UsageError(f'{FILE}: "{prefix}{name}" is not a setting', hint)
    return {name: readers[name](item, prefix + name) for name, item in value.items() if item is not None}


def _text(value: object, key: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise _wrong(key, "a name")
    if "\0" in value:
        raise _wrong(key, "written with no NUL character")
    return value.strip()


def _names(value: object, key: str) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise _wrong(key, "a list, written [a, b]")
    return tuple(_text(item, f"each of {key}") for item in value)


def _amount(value: object, key: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not value >= 0:
        raise _wrong(key, "a number, 0 or more, with no unit, commas or quotes")
    return value


def _folder(value: object, key: str) -> str:
    path = PurePosixPath(_text(value, key))
    if path.is_absolute() or not path.parts or ".." in path.parts or ".git" in path.parts:
        raise _wrong(key, "a folder inside the repository")
    if "\\" in str(path) or str(path).startswith("~"):
        raise _wrong(key, "a folder inside the repository, written with / and no ~")
    return str(path)


def _one_of(choices: Collection[str]) -> _Reader:
    def read(value: object, key: str) -> str:
        if str(value).lower() not in choices:
            raise _wrong(key, f"one of {', '.join(choices)}")
        return str(value).lower()

    return read


def _prices(value: object, key: str) -> Prices:
    from busdev_agentbridge import Prices

    given = _fields(value, key, dict.fromkeys(("input", "output", "cached_input"), _amount))
    if not given.keys() >= {"input", "output"}:
        raise _wrong(key, "written {input: 1.25, output: 10}, in US dollars for a million tokens")
    return Prices(**given)


def _executors(value: object, key: str) -> tuple[Executor, ...]:
    from busdev_agentbridge import TIERS, Executor, runtime_names

    if not isinstance(value, list):
        raise _wrong(key, "a list of {name, agent, model, tier}")
    readers: dict[str, _Reader] = {
        "name": _text,
        "agent": _one_of(runtime_names()),
        "model": lambda model, where: valid("model", model, f"{FILE}: {where}"),
        "tier": _one_of(TIERS),
        "script": _text,
        "prices": _prices,
    }
    found: dict[str, Executor] = {}
    for number, item in enumerate(value, 1):
        given = _fields(item, f"{key}[{number}]", readers)
        if "agent" not in given:
            raise _wrong(f"{key}[{number}].agent", f"one of {', '.join(runtime_names())}")
        name = given.get("name", given["agent"])
        if name in found or name in SELECTORS:
            raise _wrong(f"{key}[{number}].name", "a name of its own, and neither auto nor inline")
        if ("script" in given) != (given["agent"] == "acp"):
            raise _wrong(f"{key}[{number}].script", "given with `agent: acp`, and only then: it starts that agent")
        tier = given.get("tier", "standard")
        found[name] = Executor(name, given["agent"], given.get("model"), tier, given.get("script"), given.get("prices"))
    return tuple(found.values())


def _hosts(value: object, key: str) -> tuple[str, ...]:
    from busdev_sandbox import SandboxError, host_rule

    for host in (hosts := _names(value, key)):
        try:
            host_rule(host)
        except SandboxError as error:
            raise UsageError(f"{FILE}: in {key}, {error}", error.hint) from None
    return hosts


def _ports(value: object, key: str) -> tuple[int, ...]:
    if not isinstance(value, list) or not all(str(port).isdecimal() and 1024 <= int(port) < 1 << 16 for port in value):
        raise _wrong(key, "a list of ports from 1024 to 65535, written [5432]")
    return tuple(map(int, value))


def _paths(value: object, key: str) -> tuple[str, ...]:
    paths = _names(["~" if item is None else item for item in value] if isinstance(value, list) else value, key)
    if any(sign in path for path in paths for sign in "*$\0"):
        raise _wrong(key, "a list of plain paths, with no * or $; ~ is the home")
    return paths


def _sandbox(value: object, key: str) -> SandboxSettings:
    mode = _one_of(("auto", "require", "off"))
    if not isinstance(value, dict):
        return SandboxSettings(mode(value, key))
    readers = {"mode": mode, "hosts": _hosts, "read": _paths, "write": _paths, "hide": _paths, "ports": _ports}
    return SandboxSettings(**_fields(value, key, readers))


_KEYS: dict[str, _Reader] = {
    "version": lambda value, key: int(_one_of(["1"])(value, key)),
    "checks": _names,
    "executors": _executors,
    "budget": lambda value, key: Budget(**_fields(value, key, dict.fromkeys(_LIMITS, _amount))),
    "allow_network": _names,
    "allow_secrets": _names,
    "on_violation": _one_of(("ask", "restore", "fail")),
    "notify": _text,
    # To YAML 1.1, `off` is false.
    "prove": lambda value, key: _one_of(("warn", "require", "off"))("off" if value is False else value, key),
    "commit_requires_checks": lambda value, key: _one_of(("true", "false"))(value, key) == "true",
    "base": _text,
    "deliver": _one_of(("merge", "branch")),
    "publish": _text,
    "tasks_dir": _folder,
    "features_dir": _folder,
    "sandbox": _sandbox,
    "worktree": lambda value, key: WorktreeSettings(**_fields(value, key, {"copy": _names, "setup": _text})),
}
