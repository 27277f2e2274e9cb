"""Script actions: their variants, and how each is started."""

import os
from collections.abc import Mapping
from pathlib import Path

from busdev_tokens.errors import TokenError
from busdev_tokens.names import quoted

SCRIPT_PLATFORMS: Mapping[str, tuple[str, ...]] = {
    "unix": (".sh",),
    "windows": (".bat",),
    "windows-ps1": (".ps1",),
    "both": (".sh", ".bat"),
}
SCRIPT_SUFFIXES = (".sh", ".bat", ".ps1")
_LAUNCHERS = {
    ".bat": ("cmd.exe", "/C"),
    ".ps1": ("powershell.exe", "-NoProfile", "-ExecutionPolicy", "Bypass", "-File"),
}


def command_line(path: Path, data: bytes, source: str) -> list[str]:
    """The command that starts a script whose content is `data`."""
    if path.suffix in _LAUNCHERS:
        return [*_LAUNCHERS[path.suffix], str(path)]
    if b"\r\n" in data:
        line = data.count(b"\n", 0, data.index(b"\r\n")) + 1
        hint = "save it with LF line ends; `*.sh text eol=lf` in .gitattributes keeps them so"
        raise TokenError(f"{source} has CRLF line ends (from line {line}), which a shell cannot read", hint)
    if b"\r" in data and b"\n" not in data:
        raise TokenError(f"{source} has CR line ends, so a shell reads it as one line", "save it with LF line ends")
    if data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        hint = "save it as UTF-8 without a BOM"
        raise TokenError(f"{source} starts with a byte order mark, which a shell cannot read", hint)
    if not data.startswith(b"#!"):
        return ["/bin/sh", str(path)]
    interpreter = os.fsdecode(next(iter(data[2:].partition(b"\n")[0].split()), b""))
    if "\0" in interpreter or not os.access(interpreter, os.X_OK):
        hint = "install it, or change the first line, for example to `#!/usr/bin/env bash`"
        raise TokenError(f"{source} needs the interpreter {quoted(interpreter)}, which is not there", hint)
    return [str(path)]
