"""Reading a project's files."""

from collections.abc import Iterator
from pathlib import Path

from busdev_toolchains.errors import ToolchainError


def read_config(root: Path, *names: str) -> str:
    """Return the text of the first of these files that exists, or ""."""
    for path in (root / name for name in names):
        try:
            if path.is_file():
                return path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise ToolchainError(f"{path.name} is not UTF-8 text", hint="save it as UTF-8") from error
        except OSError as error:
            raise ToolchainError(f"cannot read {path.name}: {error.strerror}", usage=False) from error
    return ""


def upwards(root: Path) -> Iterator[Path]:
    """Yield a package's folder and those above it in its repository, where a workspace keeps what is shared."""
    folders = [root, *root.absolute().parents]
    top = next((number for number, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    return iter(folders[: top + 1])


def above(root: Path, name: str) -> bool:
    """Tell whether the package, or the workspace around it, has this file."""
    return any((folder / name).exists() for folder in upwards(root))
