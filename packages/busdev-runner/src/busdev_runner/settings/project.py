"""`.bus/dev.yml`: the settings that a project commits. Checked by hand, as pydantic would slow every command."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

import busdev_gitops as gitops
from busdev_runner.errors import UsageError
from busdev_runner.settings import fields
from busdev_runner.settings.fields import Reader, WrongSetting, wrong
from busdev_runner.settings.sparse import absent_rules
from busdev_runner.settings.values import SELECTORS, valid
from busdev_runner.settings.yaml_file import BLANK, line_of, read_yaml

if TYPE_CHECKING:
    from busdev_agentbridge import Executor, Prices

FILE = ".bus/dev.yml"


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
    teardown: str | None = None
    # Where worktrees and clean checkouts go. None is beside the main checkout.
    dir: str | None = None


@dataclass(frozen=True)
class SandboxSettings:
    # None leaves it to the command.
    mode: str | None = None
    # None stands for the package registries.
    hosts: tuple[str, ...] | None = None
    # Allowed as well, whatever `hosts` is.
    extra_hosts: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()
    ports: tuple[int, ...] = ()
    # Variables that are passed although they look like secrets.
    env: tuple[str, ...] = ()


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
    branch_prefix: str = "bus-dev/"
    publish: str | None = None
    tasks_dir: str = "docs/tasks"
    features_dir: str = "docs/features"
    worktree: WorktreeSettings = field(default_factory=WorktreeSettings)
    prove: str = "warn"
    commit_requires_checks: bool = False
    sandbox: SandboxSettings = field(default_factory=SandboxSettings)


def read_settings(root: Path, repo: gitops.Repository | None = None) -> Settings:
    """The module's settings; the defaults if it has no file. With `repo`, the file may be outside a sparse cone."""
    with _holding_file(root, repo) as folder:
        try:
            return Settings(**fields.mapping(_document(folder), "", _KEYS))
        except WrongSetting as error:
            line = line_of(folder / FILE, error.key, _usual_spelling)
            raise UsageError(f"{FILE}:{line}: {error}", _hint_for(error)) from None


@contextmanager
def _holding_file(root: Path, repo: gitops.Repository | None) -> Iterator[Path]:
    """Give `root`, or a temporary folder with the file that a sparse checkout keeps from `root`."""
    if repo is None or (root / FILE).exists() or FILE not in absent_rules(repo, root):
        yield root
        return
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, FILE).parent.mkdir()
        Path(folder, FILE).write_bytes(gitops.read_outside_cone(repo, (root / FILE).relative_to(repo.root).as_posix()))
        yield Path(folder)


def project_document(root: Path, repo: gitops.Repository | None = None) -> dict[str, Any]:
    """What a valid settings file sets, for telling a setting that was written from a default."""
    with _holding_file(root, repo) as folder:
        written = _without_blanks(_document(folder))
    if written.get("sandbox") is not None and not isinstance(written["sandbox"], dict):
        written["sandbox"] = {"mode": written["sandbox"]}
    return written


def _without_blanks(mapping: dict[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in mapping.items() if value is not BLANK}
    return {key: _without_blanks(value) if isinstance(value, dict) else value for key, value in given.items()}


def _document(root: Path) -> Any:
    if (root / ".bus" / "dev.yaml").exists() and not (root / FILE).exists():
        raise UsageError(".bus/dev.yaml is not read", f"rename it to {FILE}")
    document = read_yaml(root / FILE, blanks=True)
    return {} if document is None or document is BLANK else _respelled(document)


def _usual_spelling(key: object) -> str:
    return re.sub(r"[-\s]", "_", str(key).strip().lower())


def _respelled(value: object) -> Any:
    """The value with each key in its usual spelling, so that `Budget` and `usd-per-day` are read."""
    if isinstance(value, list):
        return [_respelled(item) for item in value]
    if not isinstance(value, dict):
        return value
    found: dict[str, object] = {}
    for key, item in value.items():
        name = _usual_spelling(key)
        if name in found:
            raise WrongSetting(name, f"{name} is given twice, in different spellings", "remove one of the two")
        found[name] = _respelled(item)
    return found


def _hint_for(error: WrongSetting) -> str | None:
    """A key that has lost its indentation is told where it belongs."""
    for group, kind in {"budget": Budget, "worktree": WorktreeSettings, "sandbox": SandboxSettings}.items():
        if error.key not in _KEYS and error.key in kind.__annotations__:
            return f"indent it by two spaces, below a line `{group}:`"
    return error.hint


def _worktree(value: object, key: str) -> WorktreeSettings:
    readers: dict[str, Reader] = {
        "copy": fields.names,
        "setup": fields.text,
        "teardown": fields.text,
        "dir": _worktree_folder,
    }
    return WorktreeSettings(**fields.mapping(value, key, readers))


def _worktree_folder(value: object, key: str) -> str:
    folder = fields.text(value, key)
    if not folder.isprintable() or re.match(r"~[^/]|\$", folder):
        raise fields.wrong(key, "a path from the repository, from `~/` or from `/`")
    if not {".git", ".bus"}.isdisjoint(Path(folder.lower()).parts):
        raise fields.wrong(key, "outside .git and .bus, where agents may not write")
    return folder


def _budget(value: object, key: str) -> Budget:
    readers: dict[str, Reader] = {
        "usd_per_day": fields.dollars,
        "tokens_per_day": fields.tokens,
        "usd_per_run": fields.dollars,
        "tokens_per_run": fields.tokens,
    }
    # A limit that was left blank would be no limit at all.
    return Budget(**fields.mapping(value, key, readers, may_be_blank=False))


def _branch_prefix(value: object, key: str) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"(\w[\w-]*/)*(\w[\w-]*)?", value):
        raise wrong(key, "letters, digits, - and /, such as feature/")
    return value


def _folder(value: object, key: str) -> str:
    path = PurePosixPath(fields.text(value, key))
    if path.is_absolute() or not path.parts or ".." in path.parts or ".git" in path.parts:
        raise wrong(key, "a folder inside the repository")
    if "\\" in str(path) or str(path).startswith("~"):
        raise wrong(key, "a folder inside the repository, written with / and no ~")
    return str(path)


def _prices(value: object, key: str) -> Prices:
    from busdev_agentbridge import Prices

    given = fields.mapping(value, key, dict.fromkeys(("input", "output", "cached_input"), fields.dollars))
    if not given.keys() >= {"input", "output"}:
        raise wrong(key, "written {input: 1.25, output: 10}, in US dollars for a million tokens")
    return Prices(**given)


def _executors(value: object, key: str) -> tuple[Executor, ...]:
    from busdev_agentbridge import TIERS, Executor, runtime_names

    if isinstance(value, dict):
        value = [value]
    if not isinstance(value, list):
        raise wrong(key, "a list of {name, agent, model, tier}")
    readers: dict[str, Reader] = {
        "name": fields.text,
        "agent": fields.one_of(runtime_names()),
        "model": lambda model, where: valid("model", model, f"{FILE}: {where}"),
        "tier": fields.one_of(TIERS),
        "script": fields.text,
        "prices": _prices,
    }
    found: dict[str, Executor] = {}
    for number, item in enumerate(value, 1):
        given = fields.mapping(item, f"{key}[{number}]", readers)
        if "agent" not in given:
            raise wrong(f"{key}[{number}].agent", f"one of {', '.join(runtime_names())}")
        name = given.get("name", given["agent"])
        if name in found or name in SELECTORS:
            raise wrong(f"{key}[{number}].name", "a name of its own, and neither auto nor inline")
        if ("script" in given) != (given["agent"] == "acp"):
            raise wrong(f"{key}[{number}].script", "given with `agent: acp`, and only then: it starts that agent")
        tier = given.get("tier", "standard")
        found[name] = Executor(name, given["agent"], given.get("model"), tier, given.get("script"), given.get("prices"))
    return tuple(found.values())


def _hosts(value: object, key: str) -> tuple[str, ...]:
    from busdev_sandbox import SandboxError, host_rule

    for host in (hosts := fields.names(value, key)):
        try:
            host_rule(host)
        except SandboxError as error:
            raise WrongSetting(key, f"in {key}, {error}", error.hint) from None
    return hosts


def _ports(value: object, key: str) -> tuple[int, ...]:
    ports = fields.items(value)
    if not all(str(port).isdecimal() and 1024 <= int(port) < 1 << 16 for port in ports):
        raise wrong(key, "a list of ports from 1024 to 65535, written [5432]")
    return tuple(map(int, ports))


def _paths(value: object, key: str) -> tuple[str, ...]:
    paths = fields.names(["~" if item is None else item for item in fields.items(value)], key)
    if any(sign in path for path in paths for sign in "*$\0"):
        raise wrong(key, "a list of plain paths, with no * or $; ~ is the home")
    return paths


def _variables(value: object, key: str) -> tuple[str, ...]:
    from busdev_runner.settings.keys import variable_names

    if isinstance(value, dict):
        raise fields.wrong(key, "a list of variables' names with no values, written [API_KEY, AWS_*]")
    return tuple(variable_names(list(fields.names(value, key)), f"{key} in {FILE}"))


def _sandbox(value: object, key: str) -> SandboxSettings:
    mode = fields.one_of(("auto", "require", "off"))
    if not isinstance(value, dict):
        return SandboxSettings(mode(value, key))
    readers = {"mode": mode, "hosts": _hosts, "read": _paths, "write": _paths, "hide": _paths, "ports": _ports}
    readers["env"] = _variables
    readers["extra_hosts"] = _hosts
    return SandboxSettings(**fields.mapping(value, key, readers))


_KEYS: dict[str, Reader] = {
    "version": lambda value, key: int(fields.one_of(["1"])(value, key)),
    "checks": fields.names,
    "executors": _executors,
    "budget": _budget,
    "allow_network": fields.names,
    "allow_secrets": fields.names,
    "on_violation": fields.one_of(("ask", "restore", "fail")),
    "notify": fields.text,
    "prove": fields.one_of(("warn", "require", "off")),
    "commit_requires_checks": fields.switch,
    "base": fields.text,
    "deliver": fields.one_of(("merge", "branch")),
    "branch_prefix": _branch_prefix,
    "publish": fields.text,
    "tasks_dir": _folder,
    "features_dir": _folder,
    "sandbox": _sandbox,
    "worktree": _worktree,
}
