"""What the user has defined, and which definition a name means."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from busdev_tokens.builtin import OPERATIONS
from busdev_tokens.errors import TokenError
from busdev_tokens.folder import FOLDER, Folder, decode
from busdev_tokens.names import is_name
from busdev_tokens.pipelines import parse_preference, parse_yaml
from busdev_tokens.scripts import SCRIPT_SUFFIXES, command_line

Kind = Literal["prompt", "script", "repo", "prefs"]
PREFERENCE_PREFIX = "bus-dev.pipeline."
_ENABLE = {".sh": "chmod +x", ".bat": "git add --chmod=+x", ".ps1": "chmod +r"}


class Definition(NamedTuple):
    """One thing that a user has defined. A preference has no file."""

    name: str
    kind: Kind
    file: str = ""

    @property
    def source(self) -> str:
        return f"{FOLDER}/{self.file}" if self.file else PREFERENCE_PREFIX + self.name


class Definitions(NamedTuple):
    """The definitions of a repository and a user, as they were when `files` was listed."""

    folder: Folder
    files: frozenset[str]
    preferences: Mapping[str, object]
    in_repository: bool
    windows: bool
    is_tracked_executable: Callable[[Path], bool] | None

    def stems(self, *suffixes: str) -> list[str]:
        """The sorted names, valid or not, of the files with these suffixes."""
        return sorted({file.removesuffix(end) for file in self.files for end in suffixes if file.endswith(end)})

    def names(self) -> list[str]:
        """Every name that is in use, valid or not, sorted."""
        return sorted({*self.stems(".txt", ".yml", *SCRIPT_SUFFIXES), *self.preferences})

    def variants(self, name: str) -> tuple[str, ...]:
        return tuple(suffix for suffix in SCRIPT_SUFFIXES if name + suffix in self.files)

    def script(self, name: str) -> Definition | None:
        """This platform's variant of a script, enabled or not."""
        files = (name + suffix for suffix in ((".ps1", ".bat") if self.windows else (".sh",)))
        return next((Definition(name, "script", file) for file in files if file in self.files), None)

    def named(self, name: str) -> list[Definition]:
        """Every definition of a name on this platform, in order of precedence. A disabled script is one."""
        candidates = (
            Definition(name, "prompt", f"{name}.txt") if f"{name}.txt" in self.files else None,
            self.script(name),
            Definition(name, "repo", f"{name}.yml") if f"{name}.yml" in self.files else None,
            Definition(name, "prefs") if name in self.preferences else None,
        )
        return [found for found in candidates if found]

    def resolve(self, name: str) -> Definition | None:
        """The one enabled definition that a name means, if it has any."""
        if name in OPERATIONS or not is_name(name):
            return None
        found = [one for one in self.named(name) if one.kind != "script" or self.enabled(one)]
        if len(found) > 1:
            sources = " and ".join(one.source for one in found)
            raise TokenError(f'"{name}" is ambiguous: it is defined by {sources}', "remove or rename all but one")
        return found[0] if found else None

    def enabled(self, script: Definition) -> bool:
        path = self.folder.path(script.file)
        if path.suffix == ".bat":
            return self.is_tracked_executable is not None and self.is_tracked_executable(path)
        if path.suffix == ".ps1":
            return os.access(path, os.R_OK)
        try:
            return bool(path.stat().st_mode & 0o111)
        except OSError:
            return True  # a dangling link: reading it names the real cause

    def tokens(self, pipeline: Definition) -> tuple[str, ...]:
        if pipeline.kind == "prefs":
            return parse_preference(self.preferences[pipeline.name], pipeline.source)
        return parse_yaml(decode(self.folder.read(pipeline.file), pipeline.source), pipeline.source)

    def prompt(self, action: Definition) -> str:
        text = decode(self.folder.read(action.file), action.source)
        if not text.strip():
            raise TokenError(f"{action.source} is empty", "write the prompt in it, or remove it")
        return text

    def command(self, script: Definition) -> list[str]:
        data = self.folder.read(script.file)
        if not self.enabled(script):
            raise disabled(script)
        return command_line(self.folder.path(script.file), data, script.source)


def disabled(script: Definition) -> TokenError:
    """The error for a script that is there but may not run."""
    hint = f"enable it with `{_ENABLE[Path(script.file).suffix]} {script.source}`"
    return TokenError(f"{script.source} is disabled, because it is not executable", hint)
