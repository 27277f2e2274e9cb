"""A parsed source file. Positions count characters, after any byte order mark."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot

from busdev_toolchains.syntax.languages import Language, language_of

_LARGEST_SOURCE = 1024 * 1024
_BOM = "\ufeff"


class Edit(NamedTuple):
    """The text that replaces a stretch of a file."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Source:
    """A file's text, with its line ends as they were, and its tree."""

    language: Language
    bom: str
    text: str
    root: SgNode

    def edited(self, edits: Iterable[Edit]) -> str:
        """The text with these edits. One that lies inside another is left out."""
        pieces = []
        position = 0
        for edit in sorted(edits, key=lambda edit: edit.start):
            if edit.start >= position:
                pieces += [self.text[position : edit.start], edit.text]
                position = edit.end
        return "".join([*pieces, self.text[position:]])

    def saved(self, edits: Iterable[Edit]) -> bytes:
        """The whole file with these edits."""
        return (self.bom + self.edited(edits)).encode(errors="surrogateescape")


def parse(path: str, data: bytes | None) -> Source | None:
    """None for a file that is absent, huge, binary or in no known language."""
    language = language_of(path)
    if language is None or data is None or len(data) > _LARGEST_SOURCE or b"\0" in data:
        return None
    text = data.decode(errors="surrogateescape")
    bom = _BOM if text.startswith(_BOM) else ""
    text = text.removeprefix(bom)
    # The parser gets one question mark for each byte that is not UTF-8, so positions stay the same.
    root = SgRoot(text.encode(errors="replace").decode(), language.name).root()
    return Source(language, bom, text, root)


def replacing(node: SgNode, text: str) -> Edit:
    """The edit that puts this text in a node's place."""
    place = node.range()
    return Edit(place.start.index, place.end.index, text)


def walk(root: SgNode, skip: Callable[[SgNode], bool] | None = None) -> Iterator[SgNode]:
    """Every node in the file's order, except those to skip and all inside them."""
    pending = [root]
    while pending:
        node = pending.pop()
        if skip is None or not skip(node):
            yield node
            pending += reversed(node.children())
