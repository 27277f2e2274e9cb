"""What a language's module has to say, and how it reads the project."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from busdev_prompts.errors import PromptError


class Summary(NamedTuple):
    """Two patterns for `grep -E`: a line that sums up a group of tests, and such a line when no test ran."""

    result: str
    empty: str


@dataclass(frozen=True)
class Command:
    """A shell line that forwards "$@", after the lines in `setup`.

    Some tools succeed when their arguments select no test. Those have a `summary`, by which the script can tell.
    """

    tool: str
    line: str
    setup: str = ""
    summary: Summary | None = None
    # Another line to run when there are arguments.
    selecting: str = ""


class Toolchain(Protocol):
    """A module of this package."""

    @property
    def SUMMARY(self) -> Summary:
        """How its test runners sum up."""

    def checks(self, root: Path, path: str | None) -> dict[str, Command]:
        """Return whichever of `test` and `lint` the project has. `path` is the PATH that they get, if it is known."""

    def install(self, root: Path) -> Command | None:
        """Return what installs the project's dependencies into its own folder, if it is written in this language."""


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


def upwards(root: Path) -> Iterator[Path]:
    """Yield a package's folder and those above it in its repository, where a workspace keeps what is shared."""
    folders = [root, *root.absolute().parents]
    top = next((number for number, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    return iter(folders[: top + 1])


def above(root: Path, name: str) -> bool:
    """Tell whether the package, or the workspace around it, has this file."""
    return any((folder / name).exists() for folder in upwards(root))
