"""The catalog: reading, expanding and writing a repository's tokens."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from busdev_tokens.builtin import OPERATIONS
from busdev_tokens.definitions import Definition, Definitions, Kind, disabled
from busdev_tokens.errors import TokenError
from busdev_tokens.folder import FOLDER, Folder, check_size, decode
from busdev_tokens.names import is_name, quoted, validate_name, validate_token
from busdev_tokens.pipelines import dump_yaml
from busdev_tokens.scripts import SCRIPT_SUFFIXES

if TYPE_CHECKING:
    from busdev_tokens.expansion import Expansion, Step
    from busdev_tokens.listing import Listing, ScriptEntry

_KINDS: Mapping[str, Kind] = {".txt": "prompt", ".yml": "repo", **dict.fromkeys(SCRIPT_SUFFIXES, "script")}


class Catalog:
    """The built-ins, the definitions in `root/.bus/dev`, and the user's preference pipelines by name.

    It keeps nothing between calls, so each call sees the files as they are. `root` is None outside a repository.
    If `root` is only a folder of its `repository`, symlinks may lead anywhere in that.
    On Windows a `.bat` is enabled only if `is_tracked_executable` says that git has it with mode 100755.
    """

    def __init__(
        self,
        root: str | Path | None,
        preferences: Mapping[str, object],
        *,
        repository: str | Path | None = None,
        platform: str = sys.platform,
        is_tracked_executable: Callable[[Path], bool] | None = None,
    ) -> None:
        self._root = None if root is None else Path(root)
        self._folder = Folder(Path(root or ""), Path(repository or root or ""))
        self._preferences = preferences
        self._windows = platform.startswith("win")
        self._is_tracked_executable = is_tracked_executable

    def expand(self, tokens: Iterable[str], *, also_suggest: Iterable[str] = ()) -> Expansion:
        """The normalized steps of the tokens. `also_suggest` holds the caller's commands, for hints."""
        from busdev_tokens.expansion import Expander

        return Expander(self._scan(), frozenset(also_suggest)).expand(tokens)

    def defines(self, name: str) -> bool:
        """Whether the user has defined this name, even if the definition is broken or disabled."""
        return is_name(name) and name not in OPERATIONS and bool(self._scan().named(name))

    def script(self, name: str) -> Step:
        """The enabled script action of this name."""
        from busdev_tokens.expansion import Expander

        definitions = self._scan()
        definition = definitions.resolve(name)
        if definition and definition.kind == "script":
            return Expander(definitions).steps_of(definition)[0]
        if definition is None and self.defines(name) and (script := definitions.script(name)):
            raise disabled(script)
        hint = f"it needs an executable {FOLDER}/NAME.sh; `bus-dev script list` shows those that there are"
        raise TokenError(f"{quoted(name)} is not a script action in this repository", hint)

    def read_prompt(self, step: Step) -> str:
        """The template of a prompt action."""
        return self._scan().prompt(Definition(step.name, "prompt", f"{step.name}.txt"))

    def script_command(self, step: Step) -> list[str]:
        """The command line of a script action. It raises if the script cannot run."""
        return self._scan().command(Definition(step.name, "script", step.path.name if step.path else step.name))

    def entries(self) -> Listing:
        """Every token that can be run, and what is wrong with the definitions that cannot."""
        from busdev_tokens.listing import list_tokens

        return list_tokens(self._scan())

    def scripts(self) -> list[ScriptEntry]:
        """Every script action, also the disabled ones and those of other platforms."""
        from busdev_tokens.listing import list_scripts

        return list(list_scripts(self._scan()))

    def check_free(self, name: str, suffix: str | None) -> None:
        """Raise unless `name` may be defined by a file with this suffix, or by a preference (None)."""
        validate_name(name)
        kind = _KINDS[suffix] if suffix else "prefs"
        if others := [one.source for one in self._scan().named(name) if one.kind != kind]:
            raise TokenError(
                f'"{name}" is already defined by {" and ".join(others)}', "unset that, or use another name"
            )

    def write_pipeline(self, name: str, tokens: Sequence[str]) -> Path:
        """Create or replace a repository pipeline. Its tokens need not be defined yet."""
        for token in tokens:
            validate_token(token)
        return self.write(name, ".yml", dump_yaml(tokens).encode())

    def write(self, name: str, suffix: str, content: bytes) -> Path:
        """Create or replace a definition, atomically. A `.sh` is made executable."""
        self.check_free(name, suffix)
        self._require_root()
        source = f"the content for {FOLDER}/{name}{suffix}"
        check_size(content, source)
        text = decode(content, source)
        if not text.strip():
            raise TokenError(f"{source} is empty", "nothing was written; `unset` removes a definition")
        # cmd.exe and PowerShell give a meaning to CRLF and a BOM, so theirs are kept.
        data = content if suffix in (".bat", ".ps1") else text.encode()
        return self._folder.write(name + suffix, data, executable=suffix == ".sh")

    def remove(self, name: str, suffix: str) -> bool:
        """Remove a definition's file, and say whether it was there."""
        validate_name(name)
        self._require_root()
        present = name + suffix in self._folder.files()
        if present:
            self._folder.remove(name + suffix)
        return present

    def _require_root(self) -> None:
        if self._root is None:
            raise TokenError(f"there is no repository to hold {FOLDER}", "run this inside a Git repository")

    def _scan(self) -> Definitions:
        files = self._folder.files() if self._root else frozenset()
        return Definitions(
            self._folder, files, self._preferences, bool(self._root), self._windows, self._is_tracked_executable
        )
