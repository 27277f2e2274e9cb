"""What a confined process may touch."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Access = Literal["read", "write", "hide"]
# They hold other programs' files and sockets, so each process gets empty ones of its own.
PRIVATE = ("/tmp", "/var/tmp", "/dev/shm", "/run")


@dataclass(frozen=True)
class Policy:
    """All else can be read and not written, and no host can be reached. The longest path that matches decides.

    For one and the same path `hide` wins over `write`, and `write` over `read`. A path that is missing is skipped.
    """

    write: Sequence[str | Path] = ()
    read: Sequence[str | Path] = ()
    # A folder looks empty, and what is written there is dropped. A file looks empty.
    hide: Sequence[str | Path] = ()
    # Files that are shown, read-only, with other content.
    stand_ins: Mapping[Path, bytes] = field(default_factory=dict)
    # As `host_rule` takes them.
    hosts: Sequence[str] = ()
    # Gives further hosts that are costly to find. It is called once, when a host is asked for that `hosts` lacks.
    more_hosts: Callable[[], Iterable[str]] = tuple
    # Ports of this machine's loopback that are forwarded.
    ports: Sequence[int] = ()
    # Folders that are hidden, each with the folder that is shown, writable, in its place. In a hidden folder they
    # need not exist. A file can be replaced by a file.
    replaced: Mapping[Path, Path] = field(default_factory=dict)
    # Folders that are shown, read-only, at `original_path`, for links in a replacement to lead to.
    originals: Sequence[Path] = ()

    def __post_init__(self) -> None:
        for items in (self.write, self.read, self.hide, self.hosts):
            if isinstance(items, str):  # It would be read as one item for each letter.
                raise TypeError(f"a policy takes a list, such as [{items!r}]")

    def hidden(self, paths: Iterable[Path]) -> list[Path]:
        """Return those of the paths that a process cannot see."""
        layout = Layout(self)
        return [path for path in paths if layout.access(path.resolve()) == "hide"]


class Layout:
    """The access that a policy gives to each real path."""

    def __init__(self, policy: Policy, also_read: Iterable[str | Path] = ()) -> None:
        self.rules: dict[Path, Access] = {Path("/"): "read"}
        # The links on the way to a path that is shown, and where each points.
        self.links: dict[Path, str] = {}
        groups: list[tuple[Access, Iterable[str | Path]]] = [
            ("read", [*also_read, *policy.read]),
            ("write", policy.write),
            ("hide", [*PRIVATE, *policy.hide]),
        ]
        for access, paths in groups:
            for path in dict.fromkeys(paths):
                if os.path.exists(path):  # noqa: PTH110 - Path.exists raises where a folder may not be entered
                    real = self._follow(Path(path).absolute()) if access != "hide" else Path(path).resolve()
                    self.rules[real] = access
        replaced = {self._follow(path.absolute()): other for path, other in policy.replaced.items()}
        self.replaced = {
            path: other for path, other in replaced.items() if os.access(path, os.F_OK) or self.access(path) != "read"
        }
        self.originals = [path.resolve() for path in policy.originals]
        self.rules.update(dict.fromkeys(self.replaced, "hide"))
        for path in policy.stand_ins:
            self._follow(path.absolute())

    def access(self, path: Path) -> Access:
        return self.rules[self.deciding(path)]

    def deciding(self, path: Path) -> Path:
        """The longest path with a rule that `path` lies in."""
        return next(place for place in (path, *path.parents) if place in self.rules)

    def changes(self) -> list[tuple[Path, Access]]:
        """The rules that differ from what holds around them, the outermost first.

        Each that allows writing is among them, as a mount cannot be renamed, and so replaced with what is in it.
        """
        rules = sorted(self.rules.items(), key=lambda rule: len(rule[0].parts))
        always = {Path("/"), *map(Path, PRIVATE), *self.replaced}
        return [
            (path, access)
            for path, access in rules
            if path in always or access == "write" or access != self.access(path.parent)
        ]

    def _follow(self, path: Path) -> Path:
        real = Path("/")
        for part in path.parts[1:]:
            real = real.parent if part == ".." else real / part
            if real.is_symlink():
                self.links[real] = str(real.readlink())
                real = self._follow(real.parent / self.links[real])
        return real
