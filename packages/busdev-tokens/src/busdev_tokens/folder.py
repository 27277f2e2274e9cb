"""The files of `.bus/dev`: no read or write goes outside the repository."""

import os
from pathlib import Path
from typing import NamedTuple

from busdev_tokens.errors import TokenError

FOLDER = ".bus/dev"
MAX_BYTES = 1024 * 1024


def check_size(data: bytes, source: str) -> None:
    """Refuse a definition that is over the limit."""
    if len(data) > MAX_BYTES:
        raise TokenError(f"{source} is over the limit of 1 MB", "move the bulk to a file that the definition names")


def decode(data: bytes, source: str) -> str:
    """The text of a definition, the same whichever editor saved it."""
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise TokenError(f"{source} is not UTF-8 (at byte {error.start})", "save it as UTF-8") from None


class Folder(NamedTuple):
    """The `.bus/dev` of one module. Its methods take the name of a file in it."""

    root: Path
    repository: Path

    def path(self, file: str) -> Path:
        return self.root / f"{FOLDER}/{file}"

    def files(self) -> frozenset[str]:
        # Names are compared with this list, so `Test.sh` is not `test.sh` on a file system that ignores case.
        try:
            return frozenset(os.listdir(f"{self.root}/{FOLDER}"))  # noqa: PTH208 (Path is slow)
        except (FileNotFoundError, NotADirectoryError):
            return frozenset()
        except OSError as error:
            raise TokenError(f"cannot read {FOLDER}: {error.strerror}", "check its permissions") from None

    def read(self, file: str) -> bytes:
        source = f"{FOLDER}/{file}"
        path = self._inside(source)
        try:
            if not path.is_file() and path.exists():
                raise TokenError(f"{source} is not a regular file", "replace it with one, or remove it")
            with path.open("rb") as stream:
                data = stream.read(MAX_BYTES + 1)
        except OSError as error:
            raise TokenError(f"cannot read {source}: {error.strerror}", "restore the file, or remove it") from None
        check_size(data, source)
        return data

    def write(self, file: str, data: bytes, *, executable: bool = False) -> Path:
        source = f"{FOLDER}/{file}"
        check_size(data, source)
        target = self._inside(source)
        draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("xb") as stream:
                    stream.write(data)
                    stream.flush()
                    os.fsync(stream.fileno())
                if executable:
                    draft.chmod(0o755)
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            hint = f"check that {FOLDER} is a writable folder, and that the disk has room"
            raise TokenError(f"cannot write {source}: {error.strerror}", hint, usage=False) from None
        return self.path(file)

    def remove(self, file: str) -> None:
        try:
            (self._inside(FOLDER) / file).unlink(missing_ok=True)
        except OSError as error:
            hint = f"check the permissions of {FOLDER}"
            raise TokenError(f"cannot remove {FOLDER}/{file}: {error.strerror}", hint, usage=False) from None

    def _inside(self, source: str) -> Path:
        path = self.root / source
        # Resolving the whole path for every file was a quarter of the time to check many modules.
        if not any(os.path.islink(f"{self.root}/{part}") for part in (".bus", FOLDER, source)):  # noqa: PTH114
            return path
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(os.path.realpath(self.repository)):
            raise TokenError(f"{source} leads outside the repository, to {real}", "replace the symlink with a copy")
        return real
