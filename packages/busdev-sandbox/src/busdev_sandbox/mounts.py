"""A layout as bubblewrap's arguments."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from busdev_sandbox.policy import Layout
from busdev_sandbox.replacement import Replacement, original_path

SYSTEM = ("--dev", "/dev", "--proc", "/proc")


def mounts(layout: Layout, stand_ins: Mapping[Path, bytes], scratch: Path) -> Iterator[str | Path]:
    """Files that are shown with other content are written to `scratch`."""
    contents = {path.resolve(): content for path, content in stand_ins.items() if path.is_file()}
    hidden_files = []
    places = _Places(layout)
    for path, access in layout.changes():
        if path in layout.replaced:
            yield from ("--bind", layout.replaced[path], places.of(path))
        elif access != "hide":
            # A file that another process removes meanwhile is no reason to fail.
            yield from ("--bind-try" if access == "write" else "--ro-bind-try", path, places.of(path))
        elif path.is_dir():
            yield from ("--tmpfs", places.of(path))
        else:
            hidden_files.append(places.of(path))
        if path == path.parent:
            yield from SYSTEM
        if path == Path("/run"):
            for original in layout.originals:
                yield from ("--ro-bind-try", original, original_path(original))
    for path in _hidden_in_originals(layout):
        if path.is_dir():
            yield from ("--tmpfs", original_path(path))
        else:
            hidden_files.append(Path(original_path(path)))
    yield from _links(layout)
    files = {places.of(path): content for path, content in contents.items() if layout.rules.get(path) != "hide"}
    files |= {places.of(path): b"" for path in contents if layout.rules.get(path) == "hide"}
    files |= dict.fromkeys(hidden_files, b"")
    for number, (path, content) in enumerate(files.items()):
        (scratch / str(number)).write_bytes(content)
        yield from ("--ro-bind", scratch / str(number), path)


class _Places:
    """Where each path is mounted: at that path, unless a replacement has a link to an original on the way to it."""

    def __init__(self, layout: Layout) -> None:
        self._replaced = layout.replaced
        self._mounted: dict[Path, Path] = {}

    def of(self, path: Path) -> Path:
        """Ask for the outer paths first."""
        if not str(path).startswith(tuple(f"{folder}/" for folder in self._replaced)):
            return path
        outer = next(parent for parent in path.parents if parent in self._replaced or parent in self._mounted)
        if outer in self._replaced:
            self._mounted[path] = Replacement(self._replaced[outer]).place_for(path.relative_to(outer), outer)
        else:
            self._mounted[path] = self._mounted[outer] / path.relative_to(outer)
        return self._mounted[path]


def _hidden_in_originals(layout: Layout) -> list[Path]:
    inside = tuple(f"{original}/" for original in layout.originals)
    hidden = (path for path, access in layout.rules.items() if access == "hide" and path not in layout.replaced)
    return [path for path in hidden if str(path).startswith(inside)]


def _links(layout: Layout) -> Iterator[str | Path]:
    """The links that lead to what is shown, and that lie where all else is hidden."""
    for link, target in layout.links.items():
        place = layout.deciding(link)
        if place in layout.replaced and place != link:
            # It may be there from an earlier launch, which bubblewrap would refuse.
            with suppress(OSError):
                Replacement(layout.replaced[place]).link(str(link.relative_to(place)), target)
        elif layout.rules[place] == "hide":
            yield from ("--symlink", target, link)
