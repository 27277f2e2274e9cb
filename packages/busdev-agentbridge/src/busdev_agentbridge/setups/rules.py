"""The user's own rules for an agent, and what they lead to elsewhere: links, imports, and the programs of hooks."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ..needs import Checkout, Needs
from .files import entries, home_of, path_of, read_text

# The settings whose text is a command, or one word of it.
_COMMAND_KEYS = ("command", "args", "bash", "notify", "otelHeadersHelper", "discoveryCommand", "callCommand")
# The settings that name a file or a folder of rules.
_PATH_KEYS = (
    "adminPolicyPaths",
    "config_file",
    "experimental_compact_prompt_file",
    "installLocation",
    "instructions",
    "model_catalog_json",
    "model_instructions_file",
    "paths",
    "plugin",
    "policyPaths",
    "skillDirectories",
)
_SCRIPT_SUFFIXES = (".awk", ".bash", ".cjs", ".jar", ".jq", ".js", ".mjs", ".pl", ".py", ".rb", ".sh", ".ts", ".zsh")
_PACKAGE_FILES = ("package.json", "node_modules")
# Whatever names them, these stay hidden, with all that is in them.
_KEY_STORES = re.compile(r"(^|/)(\.(ssh|gnupg|password-store)|keyrings)(/|$)")
_LOGINS = re.compile(
    r"(^|/)(\.(aws|azure|docker|kube|netrc|npmrc|pgpass|pypirc|git-credentials)|\.config/(gh|gcloud|op))(/|$)"
)
_SECRET_FILE = re.compile(
    r"^\.?env\b|^id_|^auth\.json|(^|[._-])(secrets?|cred(ential)?s?|passwords?|keys?|tokens?|pem|history)([._-]|$)",
    re.IGNORECASE,
)
# Folders of the home that hold many programs' files, or one program's login.
_CROWDED = re.compile(r"\.(?!agents$|dotfiles$)[^/]+|\.local/(share|state)|Desktop|Documents|Downloads|Library")
_PATH_WORD = re.compile(r"(?<![\w./}-])(?:~|\$\{?\w+\}?)?/[^\s\"'`;|&<>(),:=]+")
_OUTPUT = re.compile(r">\s*\S+")
_IMPORT = re.compile(r"(?<!\S)@([~./\w][^\s`]*)")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_LINK_DEPTH = 3
_LARGEST_SCRIPT = 1 << 20


class Rules:
    """Collects what is to be shown. Only files that no agent can write may be added, as each can bring in others."""

    def __init__(self, env: Mapping[str, str], checkout: Checkout | None) -> None:
        self._env = env
        self._home = home_of(env).resolve()
        self._project = checkout.root.resolve() if checkout else None
        self._shown: dict[Path, None] = {}
        self._unshown: list[Path] = []

    def needs(self) -> Needs:
        return Needs(settings=list(self._shown), unshown=self._unshown)

    def add(self, folder: Path, *patterns: str) -> None:
        """Show the entries of a folder that match, and what they link to or import."""
        for pattern in patterns:
            for path in sorted(folder.glob(pattern)):
                self._add_path(path)

    def add_settings(self, settings: object, folder: Path) -> None:
        """Show the programs and the files of rules that settings name. `folder` is where the settings lie."""
        for key, value in entries(settings):
            if key in _COMMAND_KEYS:
                for path in named_paths(value, self._env):
                    self._add_named(path)
            elif key in _PATH_KEYS:
                self._add_path(path_of(value.removeprefix("file://"), self._env, folder))

    def add_login_command(self, command: str) -> None:
        """Show a command that prints a key, and the files that it reads."""
        for path in named_paths(command, self._env):
            is_script = _is_program(path) and not self.is_in_project(path)
            for file in (path, *(named_paths(read_text(path), self._env) if is_script else ())):
                self.add_login_file(file)

    def add_login_file(self, path: Path) -> None:
        if path.is_absolute() and os.path.isfile(path) and not _KEY_STORES.search(str(path.resolve())):  # noqa: PTH113
            self._shown[path] = None

    def mention_settings(self, settings: object) -> None:
        """For settings that an agent could have written: the programs that they name are only reported."""
        commands = (value for key, value in entries(settings) if key in _COMMAND_KEYS)
        self._unshown += [path for text in commands for path in named_paths(text, self._env) if _is_program(path)]

    def mention_imports(self, file: Path) -> None:
        """For instructions that an agent could have written: what they import is only reported."""
        self._unshown += [path for path in self._imports(file) if not self.is_in_project(path)]

    def is_in_project(self, path: Path) -> bool:
        return self._project is not None and Path(os.path.realpath(path)).is_relative_to(self._project)

    def _add_path(self, path: Path, depth: int = _LINK_DEPTH) -> None:
        if not self._show(path):
            return
        if path.is_dir():
            self._search(path, depth)
        elif path.suffix == ".md":
            self._add_imports(path)

    def _search(self, folder: Path, depth: int) -> None:
        if self.is_in_project(folder) or not depth:
            return
        with suppress(OSError):
            for entry in folder.iterdir():
                if entry.is_symlink():
                    self._add_path(entry, depth - 1)
                elif entry.is_dir() and entry.name not in (".git", "node_modules"):
                    self._search(entry, depth - 1)
                elif entry.suffix == ".md" and depth == _LINK_DEPTH:
                    self._add_imports(entry)

    def _add_imports(self, file: Path) -> None:
        if self.is_in_project(file):
            self.mention_imports(file)
            return
        for path in self._imports(file):
            self._add_path(path)

    def _imports(self, file: Path) -> Iterator[Path]:
        for name in _IMPORT.findall(_CODE.sub("", read_text(file))):
            paths = (path_of(name.rstrip(".,;:)"), self._env, at.parent) for at in (file, file.resolve()))
            yield from filter(os.path.isfile, paths)

    def _add_named(self, path: Path) -> None:
        """A guard names the very files that it protects, so of the home only programs are shown."""
        if not (path.is_relative_to(home_of(self._env)) or Path(os.path.realpath(path)).is_relative_to(self._home)):
            return
        if _is_program(path):
            self._add_program(path)
        elif os.path.isfile(path) and not self._is_private(path):  # noqa: PTH113
            self._unshown.append(path)

    def _add_program(self, program: Path) -> None:
        if not self._show(program) or self.is_in_project(program):
            return
        real = program.resolve()
        for path in _installation(program):
            self._show(path)
        script = read_text(real) if real.stat().st_size < _LARGEST_SCRIPT else ""
        if "\0" in script:
            return
        for path in named_paths(script, self._env):
            self._add_named(path)
        for folder in dict.fromkeys((program.parent.resolve(), real.parent)):
            if folder.is_relative_to(self._home):
                self._add_neighbours(folder, set(re.findall(r"[\w-]+(?:\.[\w-]+)*", script)))

    def _add_neighbours(self, folder: Path, words: set[str]) -> None:
        """Show what a script names of the files beside it, as in `source "$(dirname "$0")/lib.sh"`."""
        is_crowded = self._is_private(folder)
        stems = {word.partition(".")[0] for word in words}
        with suppress(OSError):
            for entry in folder.iterdir():
                if _is_program(entry) and entry.stem in stems:
                    self._add_program(entry)
                elif not is_crowded and (entry.name in words or (entry.name in stems and entry.is_dir())):
                    self._show(entry)

    def _show(self, path: Path) -> bool:
        """Tell whether the path is newly shown."""
        if path in self._shown or not path.is_absolute() or not os.path.exists(path):  # noqa: PTH110
            return False
        if self._is_private(path):
            return False
        self._shown[path] = None
        return True

    def _is_private(self, path: Path) -> bool:
        real = path.resolve()
        if self._home.is_relative_to(real) or _KEY_STORES.search(str(real)) or _LOGINS.search(str(real)):
            return True
        if real.is_dir():
            return bool(_CROWDED.fullmatch(os.path.relpath(real, self._home))) or real.parent == Path("/")
        return bool(_SECRET_FILE.search(real.name)) and real.suffix != ".md" and not _is_program(real)


def named_paths(command: str, env: Mapping[str, str]) -> list[Path]:
    """The absolute paths in a shell command or a script, apart from those that it writes to."""
    command = _OUTPUT.sub("", command)
    words = _PATH_WORD.findall(command.replace('"/', "/"))
    words += _PATH_WORD.findall(command)
    # A path with a space in it is quoted, or is the whole of a setting.
    if "\n" not in command:
        words.append(command)
        with suppress(ValueError):
            words += shlex.split(command)
    paths = (path_of(word, env) for word in words if "\0" not in word)
    return [path for path in dict.fromkeys(paths) if path.is_absolute()]


def _is_program(path: Path) -> bool:
    return os.path.isfile(path) and (path.suffix in _SCRIPT_SUFFIXES or os.access(path, os.X_OK))  # noqa: PTH113


def _installation(program: Path) -> Iterable[Path]:
    """The packages that a program loads: its virtual environment, or the `node_modules` above it."""
    if (program.parent.parent / "pyvenv.cfg").is_file():
        return [program.parent.parent, *program.parent.glob("python"), (program.parent / "python").resolve().parents[1]]
    real = program.resolve()
    if "node_modules" in real.parts:
        return [Path(*real.parts[: real.parts.index("node_modules") + 1])]
    if real.suffix in (".js", ".mjs", ".cjs", ".ts"):
        return [folder / name for folder in real.parents[:2] for name in _PACKAGE_FILES]
    return []
